"""Operations on float32 arrays that have one particle per column. Equation numbers refer to Raj et al.

Rows are padded to a multiple of `LANE_COUNT` columns, and the padding has zero weight. Weights are (1, lanes).
"""

import numpy as np

from noisetrack._common.arrays import Array
from noisetrack._kernels.lanes import LANE_COUNT, fill_lanes, load_lanes, store_lanes, sum_lanes, where
from noisetrack._kernels.numerics import exp, f32, inline
from noisetrack.noise_estimation.draws import UNIFORM_RESOLUTION, multiply_row


@inline
def allocate_aligned(row_count: int, width: int) -> Array:
    """Return (row_count, width) zeros aligned to 64 bytes, so that no vector load spans two cache lines."""
    memory = np.zeros(row_count * width + 16, f32)
    offset = np.int64(-np.int64(memory.ctypes.data) % 64) // 4
    return memory[offset : offset + row_count * width].reshape(row_count, width)


@inline
def resample_systematic(weights: Array, uniform: int, indices: Array) -> None:
    """Fill `indices` with a sorted systematic sample of the normalized 1-D `weights`, from one uniform integer."""
    source = 0
    cumulative_weight = weights[0]
    for p in range(len(indices)):
        while cumulative_weight * len(indices) < p + (uniform + 0.5) / UNIFORM_RESOLUTION and source < len(weights) - 1:
            source += 1
            cumulative_weight += weights[source]
        indices[p] = source


@inline
def predict_noise(histories: Array, parents: Array, transition: Array, ancestors: Array, predicted: Array) -> None:
    """Copy the `histories` of `parents` to `ancestors`, and write their Eq. 1 to (bands, lanes) `predicted`."""
    for row in range(len(histories)):
        for p in range(len(parents)):
            ancestors[row, p] = histories[row, parents[p]]
    for column in range(0, predicted.shape[1], LANE_COUNT):
        for d in range(len(predicted)):
            store_lanes(predicted, d, column, multiply_row(transition, d, ancestors, column, len(ancestors)))


@inline
def normalize_weights(weights: Array, log_likelihoods: Array, likelihood_exponent: float, count: int) -> np.float32:
    """Add scaled `log_likelihoods` to log `weights`, apply Eq. 15 in place, and return the effective sample size."""
    maximum = f32(-np.inf)
    total = f32(0)
    sum_of_squares = f32(0)
    for p in range(count):
        weights[0, p] += likelihood_exponent * log_likelihoods[0, p]
        maximum = max(maximum, weights[0, p])
    for column in range(0, weights.shape[1], LANE_COUNT):
        store_lanes(weights, 0, column, exp(max(load_lanes(weights, 0, column) - maximum, -30)))
    weights[0, count:] = 0
    for p in range(weights.shape[1]):
        total += weights[0, p]
        sum_of_squares += weights[0, p] ** 2
    for p in range(weights.shape[1]):
        weights[0, p] /= total
    return total * total / sum_of_squares


@inline
def compute_moments(particles: Array, weights: Array, mean: Array, variance: Array) -> None:
    """Write the weighted (bands,) `mean` and `variance` of (bands, lanes) `particles`."""
    for d in range(len(particles)):
        first_moment = fill_lanes(0)
        second_moment = fill_lanes(0)
        for column in range(0, particles.shape[1], LANE_COUNT):
            weighted = load_lanes(weights, 0, column) * load_lanes(particles, d, column)
            first_moment += weighted
            second_moment += weighted * load_lanes(particles, d, column)
        mean[d] = sum_lanes(first_moment)
        variance[d] = max(sum_lanes(second_moment) - mean[d] * mean[d], f32(0))


@inline
def update_histories(noise: Array, ancestors: Array, histories: Array, is_first_frame: bool) -> None:
    """Prepend `noise` to `ancestors` in `histories` (Eq. 5). In the first frame it fills every lag (Eq. 17)."""
    band_count = len(noise)
    for column in range(0, histories.shape[1], LANE_COUNT):
        for offset in range(0, len(histories), band_count):
            for d in range(band_count):
                if is_first_frame or offset == 0:
                    value = load_lanes(noise, d, column)
                else:
                    value = load_lanes(ancestors, offset - band_count + d, column)
                store_lanes(histories, offset + d, column, value)


@inline
def compute_feasible_weight(observed: Array, noise: Array, weights: Array) -> np.float32:
    """Return the total weight of the particles whose `noise` exceeds the (bands,) `observed` spectrum in no band."""
    total = f32(0)
    for column in range(0, noise.shape[1], LANE_COUNT):
        excess = fill_lanes(-np.inf)
        for d in range(len(observed)):
            excess = max(excess, load_lanes(noise, d, column) - observed[d])
        total += sum_lanes(where(excess > 0, 0, load_lanes(weights, 0, column)))
    return total


@inline
def compute_powers(particles: Array, powers: Array) -> None:
    """Write exp(`particles`) to `powers`."""
    for column in range(0, particles.shape[1], LANE_COUNT):
        for d in range(len(particles)):
            store_lanes(powers, d, column, exp(load_lanes(particles, d, column)))
