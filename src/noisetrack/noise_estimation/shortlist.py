"""Gaussian selection: ranking the speech prior's Gaussians cheaply, so that only the best are evaluated."""

from typing import NamedTuple

import numpy as np

from noisetrack._common.arrays import Array
from noisetrack._kernels.numerics import compute_coarse_log, f32, find_maximum, inline


class TransposedPrior(NamedTuple):
    """A speech prior with (bands, gaussians) means and variances, so that loops over Gaussians vectorize."""

    log_weights: Array
    means: Array
    variances: Array


@inline
def compute_ranking_scores(
    observed: Array, noise: Array, noise_variance: Array, prior: TransposedPrior, scores: Array
) -> None:
    """Write approximate log joint densities of the (bands,) `observed` log-mel spectrum to (gaussians,) `scores`.

    A parabola approximates the softplus of Raj et al., Eq. 7. The speech variance shrinks as the noise masks it.
    """
    log_weights, means, variances = prior
    for k in range(len(scores)):
        scores[k] = log_weights[k]
    for d in range(len(observed)):
        noise_level = noise[d]
        band_noise_variance = noise_variance[d]
        mixture = observed[d]
        for k in range(len(scores)):
            noise_weight = min(max(f32(0.5) + f32(0.18) * (noise_level - means[d, k]), f32(0)), f32(1))
            error = mixture - max(noise_level, means[d, k] + f32(1 / 0.36) * noise_weight * noise_weight)
            speech_weight = f32(1) - f32(0.9) * noise_weight
            variance = (
                speech_weight * speech_weight * variances[d, k] + noise_weight * noise_weight * band_noise_variance
            )
            scores[k] -= f32(0.5) * (error * error / variance + compute_coarse_log(variance))


@inline
def select_highest(values: Array, indices: Array) -> None:
    """Fill `indices` with the indices of the highest `values`. Bisection on a threshold is faster than sorting."""
    high = find_maximum(values)
    low = high - f32(256)
    for _ in range(14):
        threshold = f32(0.5) * (low + high)
        count_above = np.int32(0)
        for k in range(len(values)):
            count_above = np.int32(count_above + (values[k] > threshold))
        if count_above > len(indices):
            low = threshold
        else:
            high = threshold
        if count_above == len(indices):
            break
    selected_count = 0
    # The second and third intervals break ties.
    for lower_bound, upper_bound in ((high, f32(np.inf)), (low, high), (f32(-np.inf), low)):
        for k in range(len(values)):
            if selected_count == len(indices):
                return
            indices[selected_count] = k
            selected_count += (values[k] > lower_bound) & (values[k] <= upper_bound)
