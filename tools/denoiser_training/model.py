"""The mask network's initial weights, and the JAX forms of the operations that inference does in NumPy and numba."""

import jax
import jax.numpy as jnp
import numpy as np

from noisetrack.enhancement import mask_network as network

CHANNEL_COUNT = 48
GATE_COUNT = 48
SQUEEZED_CHANNEL_COUNT = 6
FULL_BAND_UNIT_COUNT = 192
HOP = network.BIN_COUNT
WINDOW = np.sin(np.pi * (np.arange(2 * HOP, dtype=np.float32) + 0.5) / (2 * HOP))


def initialize_weights(rng):
    def draw_matrix(row_count, column_count, scale=1.0):
        return scale * rng.standard_normal((row_count, column_count)) / np.sqrt(row_count)

    band_count = sum((stop - start) // width for start, stop, width in network.BAND_GROUPS)
    frame_size = band_count * SQUEEZED_CHANNEL_COUNT
    weights = {"band_embedding": draw_matrix(band_count, CHANNEL_COUNT)}
    for index, (_, _, width) in enumerate(network.BAND_GROUPS):
        patch_size = network.PATCH_FRAME_COUNT * width
        weights[f"encoder{index}"] = draw_matrix(network.FEATURE_COUNT * patch_size, CHANNEL_COUNT)
        weights[f"profile{index}"] = draw_matrix(network.PROFILE_FEATURE_COUNT * width, CHANNEL_COUNT, 0.1)
        weights[f"decoder{index}"] = draw_matrix(CHANNEL_COUNT, 2 * patch_size, 0.1)
    for index in range(len(network.DILATIONS)):
        taps = draw_matrix(9, CHANNEL_COUNT, 0.7).reshape(3, 3, CHANNEL_COUNT)
        taps[1, 1] += 0.5
        weights[f"taps{index}"] = taps
        weights[f"tap_bias{index}"] = np.zeros(CHANNEL_COUNT)
        weights[f"gate{index}"] = draw_matrix(CHANNEL_COUNT, GATE_COUNT)
        weights[f"gate_threshold{index}"] = np.zeros((band_count, GATE_COUNT))
        weights[f"value{index}"] = draw_matrix(CHANNEL_COUNT, GATE_COUNT)
        weights[f"output{index}"] = draw_matrix(GATE_COUNT, CHANNEL_COUNT, 0.3)
    for index in network.CONTEXT_BLOCKS:
        weights[f"squeeze{index}"] = draw_matrix(CHANNEL_COUNT, SQUEEZED_CHANNEL_COUNT)
        weights[f"full_band_input{index}"] = draw_matrix(frame_size, FULL_BAND_UNIT_COUNT)
        weights[f"full_band_bias{index}"] = np.zeros(FULL_BAND_UNIT_COUNT)
        weights[f"full_band_output{index}"] = draw_matrix(FULL_BAND_UNIT_COUNT, frame_size)
        weights[f"expand{index}"] = draw_matrix(SQUEEZED_CHANNEL_COUNT, CHANNEL_COUNT, 0.2)
        weights[f"time_mean{index}"] = draw_matrix(CHANNEL_COUNT, CHANNEL_COUNT, 0.1)
    return {name: values.astype(np.float32) for name, values in weights.items()}


def convolve_depthwise(hidden, taps, bias, dilation):
    """Implement `mask_network.Convolution`."""
    step_count, band_count, _ = hidden.shape
    padded = jnp.pad(hidden, ((dilation, dilation), (1, 1), (0, 0)))
    filtered = bias + sum(
        taps[row, column] * padded[row * dilation : row * dilation + step_count, column : column + band_count]
        for row, column in np.ndindex(3, 3)
    )
    return filtered * jax.lax.rsqrt(jnp.mean(filtered**2, axis=-1, keepdims=True) + network.NORM_EPSILON)


def compute_stft(samples):
    """Return (frames, BIN_COUNT) as `noisetrack.features.stft` does, without the padding and the Nyquist bin."""
    blocks = samples.reshape(-1, HOP)
    return jnp.fft.rfft(jnp.hstack([blocks[:-1], blocks[1:]]) * WINDOW)[:, :HOP]


def compute_istft(spectra):
    """Invert `compute_stft`, except for the first and the last HOP samples."""
    frames = jnp.fft.irfft(spectra, 2 * HOP) * WINDOW
    return (frames[:-1, HOP:] + frames[1:, :HOP]).ravel()


def denoise_segment(weights, samples, noise_profile):
    """Return the denoised `samples[HOP:-HOP]`."""
    spectra = compute_stft(samples)
    return compute_istft(spectra * network.compute_mask(weights, spectra, noise_profile, convolve_depthwise))
