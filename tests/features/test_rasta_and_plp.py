import numpy as np
import pytest
import synthetic_data
from scipy.linalg import solve_toeplitz

from noisetrack.features.plp import JRastaPlp, Plp, RastaPlp, compute_all_pole_cepstra, get_critical_bands
from noisetrack.features.rasta import RastaFilter
from noisetrack.features.spectrum import FrontEnd

FRONT_END = FrontEnd()


@pytest.mark.parametrize("frequency", [0.3, 4, 20])
def test_rasta_frequency_response_matches_eq_10(frequency):
    z = np.exp(2j * np.pi * frequency / 100)
    expected = abs(0.1 * z**4 * (2 + z**-1 - z**-3 - 2 * z**-4) / (1 - 0.98 / z))
    wave = np.sin(2 * np.pi * frequency * np.arange(4000) / 100)[:, None] + 7
    assert RastaFilter(pole=0.98).apply_rasta(wave)[1000:3000].std() * np.sqrt(2) == pytest.approx(expected, rel=0.01)


def test_all_pole_cepstra_match_log_model_spectrum(rng):
    lags = np.fft.irfft(rng.uniform(0.2, 3, 20))[:9]
    predictor = solve_toeplitz(lags[:-1], lags[1:])
    spectrum = (lags[0] - predictor @ lags[1:]) / np.abs(np.fft.rfft(np.r_[1, -predictor], 4096)) ** 2
    np.testing.assert_allclose(
        compute_all_pole_cepstra(lags[None], 13)[0], np.fft.irfft(np.log(spectrum))[:13], atol=1e-5
    )


def test_critical_band_slopes_match_hermansky():
    curves, loudness = get_critical_bands(FRONT_END, 1.0)
    bark = 6 * np.arcsinh(FRONT_END.frequencies / 600)
    decibels = 10 * np.log10(np.maximum(curves[:, 7], 1e-9))
    slopes = (np.diff(decibels) / np.diff(bark))[(decibels[1:] > -80) & (decibels[:-1] > -80)]
    assert (slopes[0], slopes[-1]) == pytest.approx((10, -25), abs=0.01)
    assert (np.diff(loudness) > 0).all()


def test_gain_shifts_only_plp_c0_by_log_cube_root(rng):
    power = FRONT_END.power(rng.standard_normal(2000))
    plp = Plp(compression=1 / 3)
    change = plp.compute_static(8 * power, None, FRONT_END) - plp.compute_static(power, None, FRONT_END)
    np.testing.assert_allclose(change, np.tile(np.r_[np.log(2), np.zeros(12)], (len(power), 1)), atol=1e-3)


def test_rasta_plp_suppresses_channel_and_j_rasta_suppresses_weak_noise(rng):
    speech = synthetic_data.generate_bursts(rng) + 1e-4 * rng.standard_normal(24_000)
    power = FRONT_END.power(speech)
    noisy = FRONT_END.power(speech + 2e-3 * rng.standard_normal(24_000))
    tilted = power * np.geomspace(0.3, 3, 129).astype(np.float32)

    def measure_feature_change(extractor, distorted_power):
        reference = extractor.compute_static(power, None, FRONT_END)
        return np.abs(extractor.compute_static(distorted_power, None, FRONT_END) - reference).mean()

    assert measure_feature_change(RastaPlp(), tilted) < 0.1 * measure_feature_change(Plp(), tilted)
    assert measure_feature_change(JRastaPlp(), noisy) < 0.2 * measure_feature_change(RastaPlp(), noisy)
