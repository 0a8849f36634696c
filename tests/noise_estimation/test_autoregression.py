import numpy as np
import pytest
import synthetic_data

from noisetrack.noise_estimation.autoregression import fit_autoregression
from noisetrack.noise_estimation.predictability import compute_prediction_errors


def test_fit_recovers_known_ar2_process(rng):
    lag_1_matrix = np.array([[0.5, 0.3], [-0.2, 0.4]])
    lag_2_matrix = np.array([[0.1, 0], [0.2, -0.3]])
    cholesky = np.array([[1, 0], [0.5, 0.7]])
    frames = np.zeros((30_000, 2))
    for t in range(2, len(frames)):
        frames[t] = lag_1_matrix @ frames[t - 1] + lag_2_matrix @ frames[t - 2] + cholesky @ rng.standard_normal(2)
    model = fit_autoregression(frames + np.array([5, -9]), order=2)
    np.testing.assert_allclose(model.coefficients, np.hstack([lag_1_matrix, lag_2_matrix]), atol=0.02)
    np.testing.assert_allclose(model.innovation_covariance, cholesky @ cholesky.T, atol=0.03)
    np.testing.assert_allclose(model.mean, [5, -9], atol=0.06)


def test_order_0_predicts_mean(rng):
    frames = rng.normal(3, 1, (50, 4))
    np.testing.assert_allclose(
        fit_autoregression(frames, order=0).predict(frames), np.tile(frames.mean(axis=0), (50, 1))
    )


def test_prediction_error_matches_analytic_value(rng):
    train, test = (synthetic_data.generate_drifting_noise(20_000, 1, rng, memory=0.8, jitter=0) for _ in range(2))
    errors = {(error.domain, error.split, error.order): error for error in compute_prediction_errors(train, test)}
    assert [errors["log", "test", order].error for order in (0, 1, 5)] == pytest.approx([1, 0.36, 0.36], rel=0.06)
    assert errors["power", "test", 1].error_in_log > errors["log", "test", 1].error_in_log
