import numpy as np
import pytest
import synthetic_data
from scipy import signal

from noisetrack.noise_estimation.autoregression import fit_autoregression
from noisetrack.noise_estimation.slow_autoregression import fit_slow_autoregression


def test_fit_recovers_the_slow_process_where_least_squares_fits_the_jitter(rng):
    frames = synthetic_data.generate_drifting_noise(20_000, 8, rng, memory=0.95, jitter=1.0)
    common = np.full(8, 8**-0.5)
    true_innovation = 8 * (1 - 0.95**2)
    slow = fit_slow_autoregression(frames, order=1, direction_count=4)
    assert common @ slow.coefficients @ common == pytest.approx(0.95, abs=0.01)
    assert np.trace(slow.innovation_covariance) == pytest.approx(true_innovation, rel=0.25)
    assert np.trace(slow.marginal_covariance) == pytest.approx(8, rel=0.15)
    assert np.trace(fit_autoregression(frames, order=1).innovation_covariance) > 10 * true_innovation


def test_order_2_recovers_an_oscillation(rng):
    coefficients = [2 * 0.95 * np.cos(0.3), -(0.95**2)]
    process = signal.lfilter([0.2], [1, *np.negative(coefficients)], rng.standard_normal(20_000))
    model = fit_slow_autoregression((process + rng.standard_normal(len(process)))[:, None], order=2, direction_count=1)
    np.testing.assert_allclose(model.coefficients[0], coefficients, atol=0.08)


@pytest.mark.parametrize("order", [0, 1, 3, 10])
@pytest.mark.parametrize("scale", [0, 1])
def test_model_is_stable_for_constant_and_white_spectra(rng, order, scale):
    model = fit_slow_autoregression(scale * rng.standard_normal((100, 3)), order=order, direction_count=16)
    assert model.order == order
    assert np.linalg.eigvalsh(model.innovation_covariance).min() > -1e-9
    if order:
        companion = np.vstack([model.coefficients, np.eye(3 * order)[:-3]])
        assert np.abs(np.linalg.eigvals(companion)).max() < 1
