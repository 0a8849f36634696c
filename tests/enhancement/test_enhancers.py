import numpy as np
import pytest
import synthetic_data
from scipy.special import gamma, hyp1f1

from noisetrack._common.arrays import to_float32
from noisetrack.enhancement.mmse_stsa import MmseStsa
from noisetrack.enhancement.spectral_subtraction import SpectralSubtraction


def test_spectral_subtraction_matches_eq_5_with_floor():
    magnitudes = to_float32([[10, 4, 1]])
    mean_noise = 1.0
    noise = to_float32(np.full((1, 3), 4 / np.pi * mean_noise**2))
    gains = SpectralSubtraction(over_subtraction=2, floor=0.1, averaging=False).compute_gains(magnitudes**2, noise)
    np.testing.assert_allclose(gains, [[0.8, 0.5, 0.1]], rtol=1e-5)


def test_mmse_stsa_matches_confluent_hypergeometric_form(rng):
    posterior_snr = to_float32(10 ** rng.uniform(-2, 2.5, (40, 6)))
    expected = []
    previous_snr = np.ones(6)
    for row in posterior_snr.astype(float):
        prior_snr = np.maximum(0.98 * previous_snr + 0.02 * np.maximum(row - 1, 0), 0.01)
        v = prior_snr / (1 + prior_snr) * row
        expected.append(gamma(1.5) * np.sqrt(v) / row * hyp1f1(-0.5, 1, -v))
        previous_snr = expected[-1] ** 2 * row
    gains = MmseStsa(smoothing=0.98, least_prior_snr_db=-20).compute_gains(posterior_snr, np.ones_like(posterior_snr))
    np.testing.assert_allclose(gains, expected, rtol=1e-3)


@pytest.mark.parametrize("enhancer", [SpectralSubtraction(), MmseStsa()])
@pytest.mark.parametrize("start", [0, 4500])
def test_enhancer_reduces_white_noise_by_3_db_with_or_without_leading_pause(rng, enhancer, start):
    speech = synthetic_data.generate_bursts(rng)[start:]
    noise = to_float32(0.02 * rng.standard_normal(len(speech)))
    assert np.var(enhancer.enhance(speech + noise, 8000) - speech) < 0.5 * noise.var()


def test_spectral_subtraction_without_floor_is_eq_5_alone():
    magnitudes = to_float32([[10, 4, 0.5]])
    noise = to_float32(np.full((1, 3), 4 / np.pi))
    enhancer = SpectralSubtraction(over_subtraction=1, floor="none", averaging=False)
    np.testing.assert_allclose(enhancer.compute_gains(magnitudes**2, noise), 1 - 1 / magnitudes, rtol=1e-5)
