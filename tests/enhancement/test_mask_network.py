from pathlib import Path

import numpy as np
import pytest
from scipy import ndimage

from noisetrack.enhancement.mask_network import BIN_COUNT, NORM_EPSILON, compute_mask, compute_noise_profile
from noisetrack.enhancement.network_inference import SHIPPED_WEIGHTS, convolve_depthwise, load_weights
from noisetrack.features.stft import istft, stft


@pytest.mark.parametrize(("step_count", "dilation"), [(1, 1), (5, 8), (20, 1), (20, 4)])
def test_convolution_matches_scipy(rng, step_count, dilation):
    hidden = rng.standard_normal((step_count, 7, 5), dtype=np.float32)
    taps = rng.standard_normal((3, 3, 5), dtype=np.float32)
    bias = rng.standard_normal(5, dtype=np.float32)
    dilated_taps = np.zeros((2 * dilation + 1, 3, 5))
    dilated_taps[::dilation] = taps
    channels = [ndimage.correlate(hidden[..., index], dilated_taps[..., index], mode="constant") for index in range(5)]
    expected = np.stack(channels, axis=-1) + bias
    expected /= np.sqrt(np.mean(expected**2, axis=-1, keepdims=True) + NORM_EPSILON)
    np.testing.assert_allclose(convolve_depthwise(hidden, taps, bias, dilation), expected, atol=1e-5)


def test_weights_are_under_one_megabyte():
    assert SHIPPED_WEIGHTS.stat().st_size < 1_000_000


@pytest.mark.parametrize("frame_count", [1, 2, 33])
def test_mask_never_amplifies(rng, frame_count):
    spectra = stft(rng.standard_normal(9000) ** 5, BIN_COUNT)[:frame_count, :BIN_COUNT]
    mask = compute_mask(load_weights(), spectra, compute_noise_profile(spectra), convolve_depthwise)
    assert mask.shape == spectra.shape
    assert np.abs(mask).max() <= 1 + 1e-6


def test_training_model_matches_inference(rng, monkeypatch):
    monkeypatch.syspath_prepend(Path(__file__).parents[2] / "tools")
    import jax
    from denoiser_training.model import denoise_segment, initialize_weights

    weights = load_weights()
    expected_shapes = {name: values.shape for name, values in weights.items()}
    assert {name: values.shape for name, values in initialize_weights(rng).items()} == expected_shapes

    times = np.arange(21 * BIN_COUNT)
    samples = (np.sin(0.06 * times + 2e-6 * times**2) ** 9 + 0.1 * rng.standard_normal(len(times))).astype(np.float32)
    spectra = stft(samples, BIN_COUNT)[1:-1, :BIN_COUNT]
    profile = compute_noise_profile(spectra)
    masked = np.pad(spectra * compute_mask(weights, spectra, profile, convolve_depthwise), ((0, 0), (0, 1)))
    expected = istft(masked, len(samples))
    np.testing.assert_allclose(jax.jit(denoise_segment)(weights, samples, profile), expected, atol=1e-3)
