"""A network that maps a noisy spectrogram to a complex mask.

The spectrogram is cut into patches of a few frames and bins. Residual blocks of a dilated depthwise convolution and a
gated linear unit share their weights across frequency. After every few, a context block connects all bands of a
frame, and all frames of a band. The functions take NumPy or JAX arrays, so training and inference share them.
"""

from collections.abc import Callable, Mapping

from noisetrack._common.arrays import Array, multiply_last_axis

RATE_HZ = 16000
BIN_COUNT = 256
"""The network covers the bins under 8 kHz, which are 31.25 Hz apart."""
BAND_GROUPS = ((0, 64, 4), (64, 128, 8), (128, 256, 16))
"""The first bin, the stop bin and the bins per band of each frequency range."""
PATCH_FRAME_COUNT = 2
DILATIONS = (1, 2, 4, 8, 1, 2, 4, 8)
CONTEXT_BLOCKS = (1, 3, 5)
"""The indices of the residual blocks that a context block follows."""
FEATURE_COUNT = 7
PROFILE_FEATURE_COUNT = 3
NORM_EPSILON = 1e-4
_LEVEL_BINS = slice(3, 128)
"""The level is measured between 100 Hz and 4 kHz, which every supported rate has."""
_POWER_FLOOR = 1e-6

type Weights = Mapping[str, Array]
type Convolution = Callable[[Array, Array, Array, int], Array]
"""(hidden, taps, bias, dilation) to the RMS-normalized depthwise convolution of hidden (steps, bands, channels)."""


def _normalize_level(spectra: Array) -> tuple[Array, Array]:
    """Return complex (frames, bins) scaled to a mean power of 1, and their floored power."""
    power = spectra.real**2 + spectra.imag**2
    inverse_level = 1 / (power[:, _LEVEL_BINS].mean() + 1e-4 * power.mean() + 1e-30)
    return spectra * inverse_level**0.5, power * inverse_level + _POWER_FLOOR


def compute_noise_profile(spectra: Array) -> Array:
    """Return (BIN_COUNT, 3) for a noise sample's complex spectra: a flag, and the log power's mean and deviation."""
    xp = spectra.__array_namespace__()
    log_power = xp.log(_normalize_level(spectra)[1])
    mean = log_power.mean(axis=0)
    return xp.stack([xp.ones_like(mean), 0.2 * mean + 0.6, log_power.std(axis=0) - 1.3], axis=-1)


def _compute_features(spectra: Array) -> Array:
    """Return (FEATURE_COUNT, frames, bins): the power on three scales, and the phase change along each axis."""
    xp = spectra.__array_namespace__()
    spectra, power = _normalize_level(spectra)
    log_power = xp.log(power)
    magnitude = xp.sqrt(power)
    phasors = spectra * (1 / magnitude)
    conjugates = xp.conj(phasors)
    # At a hop of half a frame, the centre frequency of bin k advances by k * pi.
    bin_signs = xp.asarray([1, -1] * (BIN_COUNT // 2), dtype=power.dtype)
    time_change = phasors * xp.roll(conjugates, 1, axis=0) * bin_signs
    frequency_change = phasors * xp.roll(conjugates, 1, axis=1)
    levels = [0.25 * log_power + 0.75, 0.5 * (log_power - log_power.mean(axis=0)), xp.sqrt(magnitude) - 0.6]
    return xp.stack([*levels, time_change.real, time_change.imag, frequency_change.real, frequency_change.imag])


def _encode_patches(weights: Weights, features: Array, noise_profile: Array) -> Array:
    """Return (steps, bands, channels), with one step for every PATCH_FRAME_COUNT frames."""
    xp = features.__array_namespace__()
    step_count = features.shape[1] // PATCH_FRAME_COUNT
    groups = []
    offsets = []
    for index, (start, stop, width) in enumerate(BAND_GROUPS):
        band_count = (stop - start) // width
        patches = features[..., start:stop].reshape(FEATURE_COUNT, step_count, PATCH_FRAME_COUNT, band_count, width)
        patches = patches.transpose(1, 3, 0, 2, 4).reshape(step_count, band_count, -1)
        groups.append(multiply_last_axis(patches, weights[f"encoder{index}"]))
        offsets.append(noise_profile[start:stop].reshape(band_count, -1) @ weights[f"profile{index}"])
    return xp.concat(groups, axis=1) + (xp.concat(offsets) + weights["band_embedding"])


def _compute_gated_update(weights: Weights, hidden: Array, index: int, convolve: Convolution) -> Array:
    xp = hidden.__array_namespace__()
    filtered = convolve(hidden, weights[f"taps{index}"], weights[f"tap_bias{index}"], DILATIONS[index])
    gate = multiply_last_axis(filtered, weights[f"gate{index}"])
    gate = xp.maximum(gate, weights[f"gate_threshold{index}"])
    gate *= multiply_last_axis(filtered, weights[f"value{index}"])
    return multiply_last_axis(gate, weights[f"output{index}"])


def _compute_context_update(weights: Weights, hidden: Array, index: int) -> Array:
    xp = hidden.__array_namespace__()
    step_count, band_count, _ = hidden.shape
    frames = multiply_last_axis(hidden, weights[f"squeeze{index}"]).reshape(step_count, -1)
    frames /= xp.sqrt((frames**2).mean(axis=1, keepdims=True) + NORM_EPSILON)
    frames = xp.maximum(frames @ weights[f"full_band_input{index}"] + weights[f"full_band_bias{index}"], 0)
    frames = frames @ weights[f"full_band_output{index}"]
    update = multiply_last_axis(frames.reshape(step_count, band_count, -1), weights[f"expand{index}"])
    update += hidden.mean(axis=0) @ weights[f"time_mean{index}"]
    return update


def _decode_patches(weights: Weights, hidden: Array) -> Array:
    """Return (2, frames, bins): the activations of the mask's real and imaginary parts."""
    xp = hidden.__array_namespace__()
    groups = []
    first_band = 0
    for index, (start, stop, width) in enumerate(BAND_GROUPS):
        band_count = (stop - start) // width
        patches = multiply_last_axis(hidden[:, first_band : first_band + band_count], weights[f"decoder{index}"])
        patches = patches.reshape(len(hidden), band_count, 2, PATCH_FRAME_COUNT, width)
        groups.append(patches.transpose(2, 0, 3, 1, 4).reshape(2, -1, stop - start))
        first_band += band_count
    return xp.concat(groups, axis=2)


def compute_mask(weights: Weights, spectra: Array, noise_profile: Array, convolve: Convolution) -> Array:
    """Return the complex mask for complex (frames, BIN_COUNT) spectra. Their level does not affect it.

    `noise_profile` is from `compute_noise_profile`, or zeros if there is no noise sample.
    """
    xp = spectra.__array_namespace__()
    frame_count = len(spectra)
    spectra = xp.pad(spectra, ((0, -frame_count % PATCH_FRAME_COUNT), (0, 0)), mode="edge")
    hidden = _encode_patches(weights, _compute_features(spectra), noise_profile)
    for index in range(len(DILATIONS)):
        hidden += _compute_gated_update(weights, hidden, index, convolve)
        if index in CONTEXT_BLOCKS:
            hidden += _compute_context_update(weights, hidden, index)
    real, imaginary = _decode_patches(weights, hidden)[:, :frame_count]
    # x / sqrt(1 + x^2) is a sigmoid that costs less than tanh.
    gain = 0.5 + 0.5 * real / xp.sqrt(1 + real**2)
    return gain * (1 + 1j * imaginary) * (1 / xp.sqrt(1 + imaginary**2))
