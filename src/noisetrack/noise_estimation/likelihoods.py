"""Sums over the speech prior's Gaussians k, with one particle n per lane (Raj et al., Eq. 11, 12 and 19-21).

Spectra are in natural-log power. `observed` is (bands,), and `indices` the (candidates,) shortlist of Gaussians.
"""

from typing import NamedTuple

import numpy as np

from noisetrack._common.arrays import Array, to_float32
from noisetrack._kernels.lanes import LANE_COUNT, fill_lanes, load_lanes, store_lanes, sum_lanes
from noisetrack._kernels.numerics import compute_coarse_log, compute_fast_log, exp, f32, inline, log
from noisetrack.noise_estimation.speech_prior import SpeechPrior

_MIN_POSTERIOR = f32(5e-4)
"""Eq. 21 skips a Gaussian whose posterior, summed over the particles, is lower."""
MEANS, VARIANCES, POWERS, HALF_PRECISIONS = range(4)
"""Indices into `SpeechTables.by_band`."""


class SpeechTables(NamedTuple):
    """The speech prior, precomputed for the kernels. Arrays are (gaussians, bands) unless stated."""

    means: Array
    powers: Array
    """exp(means), so that log(e^mu + e^n) costs one log."""
    stds: Array
    half_precisions: Array
    log_weights: Array
    """(gaussians,)"""
    log_constants: Array
    """(gaussians,) log weight plus log normalizer."""
    by_band: Array
    """(4, bands, gaussians) transposed copies, for loops over all Gaussians."""

    @classmethod
    def from_prior(cls, prior: SpeechPrior) -> SpeechTables:
        log_weights, means, variances = prior
        powers = np.exp(means)
        half_precisions = 0.5 / variances
        return cls(
            means=to_float32(means),
            powers=to_float32(powers),
            stds=to_float32(np.sqrt(variances)),
            half_precisions=to_float32(half_precisions),
            log_weights=to_float32(log_weights),
            log_constants=to_float32(log_weights - 0.5 * np.log(2 * np.pi * variances).sum(axis=1)),
            by_band=to_float32([means.T, variances.T, powers.T, half_precisions.T]),
        )


class Shortlist(NamedTuple):
    """The buffers for the Gaussians that are evaluated in one frame."""

    ranking_scores: Array
    """(gaussians,) approximate log joint densities."""
    indices: Array
    """(candidates,) the Gaussians with the highest `ranking_scores`."""
    scores: Array
    """(candidates, lanes) log joint densities, which `convert_to_posteriors` overwrites."""


@inline
def compute_exact_scores(clean: Array, speech: SpeechTables, indices: Array, scores: Array) -> None:
    """Write log(c_k * the Gaussian of Eq. 12) at the (bands, lanes) `clean` spectra to (candidates, lanes) `scores`."""
    for column in range(0, clean.shape[1], LANE_COUNT):
        for row, k in enumerate(indices):
            score = fill_lanes(speech.log_constants[k])
            for d in range(len(clean)):
                error = load_lanes(clean, d, column) - speech.means[k, d]
                score -= error * error * speech.half_precisions[k, d]
            store_lanes(scores, row, column, score)


@inline
def compute_taylor_scores(
    observed: Array, noise_powers: Array, speech: SpeechTables, indices: Array, scores: Array
) -> None:
    """Write log(c_k N(y; mu_k + log(1 + exp(n - mu_k)), sigma_k)) to (candidates, lanes) `scores`.

    `noise_powers` is the (bands, lanes) exp(n). The coarse log changes a score by about 0.1, whereas the sampling
    variation between particles is several nats.
    """
    for column in range(0, noise_powers.shape[1], LANE_COUNT):
        for row, k in enumerate(indices):
            score = fill_lanes(speech.log_constants[k])
            for d in range(len(observed)):
                error = observed[d] - compute_coarse_log(speech.powers[k, d] + load_lanes(noise_powers, d, column))
                score -= error * error * speech.half_precisions[k, d]
            store_lanes(scores, row, column, score)


@inline
def compute_taylor_ranking_scores(observed: Array, noise: Array, speech: SpeechTables, scores: Array) -> None:
    """Write the Taylor scores of all Gaussians, for one (bands,) `noise`, to (gaussians,) `scores`."""
    for k in range(len(scores)):
        scores[k] = speech.log_constants[k]
    for d in range(len(observed)):
        mixture = observed[d]
        noise_power = exp(noise[d])
        for k in range(len(scores)):
            error = mixture - compute_coarse_log(speech.by_band[POWERS, d, k] + noise_power)
            scores[k] -= error * error * speech.by_band[HALF_PRECISIONS, d, k]


@inline
def convert_to_posteriors(scores: Array, log_likelihoods: Array) -> None:
    """Replace (candidates, lanes) `scores` by Eq. 20, and write the log of Eq. 11 to (1, lanes) `log_likelihoods`."""
    for column in range(0, scores.shape[1], LANE_COUNT):
        maximum = fill_lanes(-np.inf)
        total = fill_lanes(0)
        for row in range(len(scores)):
            maximum = max(maximum, load_lanes(scores, row, column))
        for row in range(len(scores)):
            density = exp(max(load_lanes(scores, row, column) - maximum, -30))  # Denormal products are slow.
            store_lanes(scores, row, column, density)
            total += density
        scale = 1 / total
        for row in range(len(scores)):
            store_lanes(scores, row, column, load_lanes(scores, row, column) * scale)
        store_lanes(log_likelihoods, 0, column, maximum + log(total))


@inline
def estimate_speech(
    observed: Array, noise_powers: Array, weights: Array, speech: SpeechTables, shortlist: Shortlist, clean: Array
) -> None:
    """Write Eq. 21 to (bands,) `clean`, from the (1, lanes) particle `weights`. It overwrites `shortlist`."""
    indices = shortlist.indices
    posteriors = shortlist.scores
    width = weights.shape[1]
    kept_count = 0
    kept_mass = f32(0)
    min_posterior = min(_MIN_POSTERIOR, 0.5 / len(indices))
    clean[:] = 0
    for row, k in enumerate(indices):
        lane_posteriors = fill_lanes(0)
        for column in range(0, width, LANE_COUNT):
            joint_posterior = load_lanes(posteriors, row, column) * load_lanes(weights, 0, column)
            store_lanes(posteriors, kept_count, column, joint_posterior)
            lane_posteriors += load_lanes(posteriors, kept_count, column)
        posterior = sum_lanes(lane_posteriors)
        if posterior > min_posterior:
            indices[kept_count] = k
            kept_count += 1
            kept_mass += posterior
            for d in range(len(clean)):
                clean[d] += posterior * speech.means[k, d]
    for d in range(len(clean)):
        mixture = fill_lanes(0)
        for column in range(0, width, LANE_COUNT):
            noise_power = load_lanes(noise_powers, d, column)
            for row in range(kept_count):
                joint_posterior = load_lanes(posteriors, row, column)
                mixture += joint_posterior * compute_fast_log(speech.powers[indices[row], d] + noise_power)
        clean[d] = observed[d] + (clean[d] - sum_lanes(mixture)) / kept_mass
