"""An AR model of the slow part of a noise's log-mel spectra, without each frame's jitter.

Even a stationary noise's spectrum varies from frame to frame by 3 to 4 dB. Least squares (Raj et al., Eq. 2) takes
that jitter for motion, so its innovation is mostly jitter in all bands, which 25 particles cannot sample. Frames that
share no samples have independent jitter, so the autocovariance at such lags is that of the slow part alone.
"""

import numpy as np

from noisetrack._common.arrays import Array, Frames
from noisetrack._common.seeding import create_rng
from noisetrack.noise_estimation.autoregression import Autoregression

FIRST_DISJOINT_LAG = 3
"""Frames of 25 ms every 10 ms share no samples from this lag on."""
_LAGS = np.arange(FIRST_DISJOINT_LAG, 13)
_MAX_REFLECTION = 0.99
_MIN_FIRST_REFLECTION = 0.75
"""A faster decay leaves too little covariance at `_LAGS` to be told from jitter."""
_SHRINKAGE = 0.1
"""Pulls the later reflection coefficients, which `_LAGS` determine only weakly, towards 0."""
_MIN_VARIANCE = 1e-4
_SEARCH_STEPS = np.geomspace(0.3, 0.003, 12)
_TRIALS_PER_COEFFICIENT = 24


def fit_slow_autoregression(frames: Frames, *, order: int, direction_count: int) -> Autoregression:
    """Fit independent AR processes along the `direction_count` principal directions of the lagged covariance.

    `frames` is (frames, bands). Order 0 has the variances of order 1, and no memory.
    """
    mean = frames.mean(axis=0, dtype=np.float64)
    centered = frames - mean
    products = centered[FIRST_DISJOINT_LAG:].T @ centered[:-FIRST_DISJOINT_LAG]
    directions = np.linalg.eigh(products + products.T).eigenvectors[:, -direction_count:]
    variances, reflections = _fit_autocovariances(centered @ directions, max(order, 1))
    reflections = reflections[:order]
    coefficients, _ = _convert_reflections(reflections)

    def build_matrix(diagonal: Array) -> Array:
        return (directions * diagonal) @ directions.T

    return Autoregression(
        mean=mean,
        coefficients=np.hstack([np.empty((len(mean), 0)), *map(build_matrix, coefficients)]),
        innovation_covariance=build_matrix(variances * np.prod(1 - reflections**2, axis=0)),
        marginal_covariance=build_matrix(variances),
    )


def _fit_autocovariances(trajectories: Array, order: int) -> tuple[Array, Array]:
    """Fit an AR process to the autocovariance at `_LAGS` of each of the (frames, directions) `trajectories`.

    Return the (directions,) variances and the (order, directions) reflection coefficients, whose bounds keep the
    process stable. A random search with a shrinking step fits all directions at once. scipy's `least_squares`, for
    one direction at a time, took as long as the filter does for minutes of audio.
    """
    direction_count = trajectories.shape[1]
    total_variances = np.mean(trajectories**2, axis=0) + _MIN_VARIANCE
    measured = np.array([np.mean(trajectories[lag:] * trajectories[:-lag], axis=0) for lag in _LAGS]) / total_variances
    measured = measured[:, None]
    rng = create_rng(0, "slow autoregression")
    reflections = np.zeros((order, direction_count))
    reflections[0] = 0.9
    for step in _SEARCH_STEPS:
        offsets = step * rng.standard_normal((order, order * _TRIALS_PER_COEFFICIENT, 1))
        offsets[:, 0] = 0
        trials = (reflections[:, None] + offsets).clip(-_MAX_REFLECTION, _MAX_REFLECTION)
        trials[0] = np.maximum(trials[0], _MIN_FIRST_REFLECTION)
        correlations = _convert_reflections(trials)[1][_LAGS]
        slow_fractions = (np.sum(correlations * measured, axis=0) / np.sum(correlations**2, axis=0)).clip(0, 1)
        costs = np.sum((slow_fractions * correlations - measured) ** 2, axis=0)
        costs += np.sum((_SHRINKAGE * trials[1:]) ** 2, axis=0)
        best = (costs.argmin(axis=0), np.arange(direction_count))
        reflections = trials[:, *best]
    return slow_fractions[best] * total_variances, reflections


def _convert_reflections(reflections: Array) -> tuple[Array, Array]:
    """Return the (order, ...) AR coefficients of (order, ...) `reflections`, and the (lags, ...) autocorrelations.

    This is Levinson's recursion in reverse. The lags run from 0 to the last of `_LAGS`.
    """
    coefficients = reflections[:0]
    correlations = np.ones((_LAGS[-1] + 1, *reflections.shape[1:]))
    for lag in range(1, len(correlations)):
        if lag <= len(reflections):
            reflection = reflections[lag - 1]
            coefficients = np.concatenate([coefficients - reflection * coefficients[::-1], [reflection]])
        correlations[lag] = np.sum(coefficients[::-1] * correlations[lag - len(coefficients) : lag], axis=0)
    return coefficients, correlations
