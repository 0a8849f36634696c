import numba
import numpy as np
import pytest
from scipy.special import logsumexp, softmax

from noisetrack._kernels.lanes import LANE_COUNT, fill_lanes, load_lanes, sqrt, store_lanes, sum_lanes, where
from noisetrack._kernels.numerics import compute_coarse_log, compute_fast_log, exp, log, softmax_rows


@numba.njit
def evaluate_scalars(x, y):
    outputs = np.empty((4, len(x)), np.float32)
    for i in range(len(x)):
        outputs[0, i] = exp(x[i])
        outputs[1, i] = log(y[i])
        outputs[2, i] = compute_fast_log(y[i])
        outputs[3, i] = compute_coarse_log(y[i])
    return outputs


@numba.njit
def evaluate_lanes(x, y):
    inputs = np.stack((x, y))
    outputs = np.empty((4, len(x)), np.float32)
    for column in range(0, len(x), LANE_COUNT):
        a = load_lanes(inputs, 0, column)
        b = load_lanes(inputs, 1, column)
        for row, values in enumerate((exp(a), log(b), compute_fast_log(b), compute_coarse_log(b))):
            store_lanes(outputs, row, column, values)
    return outputs


def test_lane_operations_match_numpy(rng):
    @numba.njit
    def evaluate_operations(inputs, integers, outputs):
        a = load_lanes(inputs, 0, LANE_COUNT)
        b = load_lanes(inputs, 1, LANE_COUNT)
        factor = fill_lanes(2)
        factor -= a / 3 - 0.5 * -b
        store_lanes(outputs, 0, 0, where(a < b, sqrt(abs(a)), 1) + where(a > 0.1, min(a, 0.3), max(-1, b)) * factor)
        store_lanes(outputs, 1, 0, 1 / (load_lanes(integers, 0, 0) + 1))
        return sum_lanes(a)

    inputs = rng.standard_normal((2, 2 * LANE_COUNT), np.float32)
    integers = rng.integers(1 << 16, size=(1, LANE_COUNT), dtype="u2")
    outputs = np.empty((2, LANE_COUNT), np.float32)
    a, b = inputs[:, LANE_COUNT:]
    assert evaluate_operations(inputs, integers, outputs) == pytest.approx(a.sum(), abs=1e-5)
    clamped = np.where(a > 0.1, np.minimum(a, 0.3), np.maximum(-1, b))
    np.testing.assert_allclose(outputs[0], np.where(a < b, abs(a) ** 0.5, 1) + clamped * (2 - a / 3 - b / 2), atol=1e-5)
    np.testing.assert_allclose(outputs[1], 1 / (integers[0] + 1.0), rtol=1e-6)


@pytest.mark.parametrize("evaluate", [evaluate_scalars, evaluate_lanes])
def test_approximations_meet_documented_error_bounds(evaluate):
    x = np.linspace(-80, 80, 51_200, dtype=np.float32)
    y = np.geomspace(1e-30, 1e30, 51_200).astype(np.float32)
    exps, logs, fast_logs, coarse_logs = evaluate(x, y)
    np.testing.assert_allclose(exps, np.exp(x.astype(float)), rtol=1.5e-5)
    np.testing.assert_allclose(logs, np.log(y.astype(float)), atol=3e-5)
    np.testing.assert_allclose(fast_logs, np.log(y.astype(float)), atol=0.004)
    np.testing.assert_allclose(coarse_logs, np.log(y.astype(float)), atol=0.035)


def test_softmax_matches_scipy_on_large_scores(rng):
    scores = (rng.normal(0, 5, (20, 37)) - 1e4).astype(np.float32)
    expected_probabilities = softmax(scores.astype(float), axis=1)
    expected_log_totals = logsumexp(scores.astype(float), axis=1)
    log_totals = softmax_rows(scores)
    np.testing.assert_allclose(scores, expected_probabilities, atol=1e-5)
    np.testing.assert_allclose(log_totals, expected_log_totals, rtol=1e-6)
