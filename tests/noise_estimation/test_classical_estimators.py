import numpy as np
import pytest
import synthetic_data
from pyvoicebox.v_estnoiseg import v_estnoiseg
from pyvoicebox.v_estnoisem import v_estnoisem

from noisetrack.features.spectrum import FrontEnd
from noisetrack.noise_estimation.minimum_statistics import estimate_by_minimum_statistics
from noisetrack.noise_estimation.presence_probability import estimate_by_presence_probability


@pytest.fixture
def power(rng):
    """Mel powers of bursts in a noise that rises slowly, and then by 20 dB at once."""
    speech = synthetic_data.generate_bursts(rng, seconds=6)
    envelope = np.geomspace(0.003, 0.01, len(speech)) * np.repeat([1, 10], len(speech) // 2)
    return np.exp(FrontEnd().log_mel(speech + envelope * rng.standard_normal(len(speech))), dtype=float)


@pytest.mark.parametrize(
    ("hop", "window", "time_constant"), [(0.01, 1.536, 0.392), (0.016, 0.9, 0.2), (0.01, 0.2, 0.392)]
)
def test_minimum_statistics_equals_pyvoicebox(power, hop, window, time_constant):
    expected = v_estnoisem(power, hop, {"td": window, "tamax": time_constant})[0]
    actual = estimate_by_minimum_statistics(power, hop_seconds=hop, window_seconds=window, time_constant=time_constant)
    np.testing.assert_allclose(actual, expected, rtol=1e-6)


@pytest.mark.parametrize(("hop", "time_constant", "snr"), [(0.01, 0.0717, 15), (0.016, 0.2, 8)])
def test_presence_probability_equals_pyvoicebox(power, hop, time_constant, snr):
    expected = v_estnoiseg(power, hop, {"tax": time_constant, "asnr": snr})[0]
    actual = estimate_by_presence_probability(power, hop_seconds=hop, time_constant=time_constant, speech_snr_db=snr)
    np.testing.assert_allclose(actual, expected, rtol=1e-6)
