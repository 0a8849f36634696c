import numpy as np
import pytest
from scipy.ndimage import correlate1d

from noisetrack._common.arrays import to_float32
from noisetrack.networks.convolutional import compute_logits, cut_patches, initialize_weights


def compute_plain_logits(weights, spectra):
    """Evaluate the network for (frames, 12, channels) `spectra`, with a loop for each convolution."""

    def normalize_rms(values):
        return values / np.sqrt(np.mean(values**2, axis=1, keepdims=True) + 1e-5)

    padded = np.pad(spectra, ((2, 4), (0, 0), (0, 0)), mode="edge")
    steps = []
    for start in range(0, len(spectra), 3):
        patches = [padded[start : start + 7, band : band + 6].swapaxes(0, 1).ravel() for band in range(0, 7, 2)]
        features = np.maximum(patches @ weights["patch_matrix"] + weights["patch_bias"][0], 0)
        steps.append(np.maximum(features.ravel() @ weights["group_matrix"] + weights["group_bias"][0, 0], 0))
    hidden = steps @ weights["step_matrix"]
    for block, dilation in enumerate([1, 1, 2]):
        kernels = np.zeros((4 * dilation + 1, hidden.shape[1]))
        kernels[::dilation] = weights[f"taps_{block}"][:, 0]
        filtered = [correlate1d(*pair, mode="constant") for pair in zip(hidden.T, kernels.T, strict=True)]
        units = normalize_rms(np.transpose(filtered)) @ weights[f"hidden_matrix_{block}"]
        hidden = hidden + np.maximum(units + weights[f"hidden_bias_{block}"], 0) @ weights[f"update_matrix_{block}"]
    return normalize_rms(hidden) @ weights["output_matrix"] + weights["output_bias"]


def test_logits_match_plain_convolutions(rng):
    spectra = to_float32(rng.standard_normal((40, 12, 2)))
    patches = cut_patches(spectra, np.arange(0, 40, 3))
    weights = initialize_weights(patches.shape[1:], (8, 16, 8), 5, rng)
    weights = {name: to_float32(values + rng.normal(0, 0.05, values.shape)) for name, values in weights.items()}
    actual = compute_logits(weights, patches[None])[0]
    np.testing.assert_allclose(actual, compute_plain_logits(weights, spectra), atol=1e-3)


@pytest.mark.parametrize("band_count", [1, 13, 23, 32, 42])
def test_every_band_reaches_the_logits(rng, band_count):
    spectra = to_float32(rng.standard_normal((1, band_count, 2)))
    starts = np.zeros((1, 1), int)
    weights = initialize_weights(cut_patches(spectra, starts).shape[2:], (8,), 3, rng)
    unchanged = compute_logits(weights, cut_patches(spectra, starts))
    for offsets in np.eye(band_count, dtype=np.float32):
        assert not np.allclose(compute_logits(weights, cut_patches(spectra + offsets[:, None], starts)), unchanged)
