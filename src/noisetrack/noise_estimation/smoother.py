"""A noise track smoothed over the whole utterance.

The noise is the utterance's mean, plus a few spectral directions that each follow a slow AR(1) process, plus white
jitter. Gaussian posteriors alternate with a Gauss-Newton step on the whole track. Spectra are in natural-log power.
"""

from typing import NamedTuple

import numpy as np
from scipy.linalg import solveh_banded

from noisetrack._common.arrays import Array, Frames, to_float32
from noisetrack._kernels.numerics import apply_row_softmax, compute_coarse_log, f32, kernel
from noisetrack.noise_estimation.noise_hmm import remove_local_mean
from noisetrack.noise_estimation.shortlist import TransposedPrior, compute_ranking_scores, select_highest
from noisetrack.noise_estimation.speech_prior import SpeechPrior
from noisetrack.noise_estimation.stationary import LogMelDistortion, compute_softplus_and_jacobian

_TRACK_CANDIDATE_COUNT = 16
_SPEECH_CANDIDATE_COUNT = 64
"""Gaussians evaluated per frame. Masked Gaussians imply the same noise but different speech, so speech needs more."""
_DRIFT_VARIANCE_RATIO = 25
"""The generic dynamics have a fast component, and a drift over seconds with this multiple of its variance."""
_LAG_FRAMES = 4
"""Frames at this lag share no samples, so their covariance excludes the jitter."""
_GRADIENT, _CURVATURE, _CLEAN = range(3)


class SlowNoise(NamedTuple):
    """A low-rank AR(1) model of a noise's deviation from its mean."""

    directions: Array
    """(bands, directions), each scaled to its standard deviation."""
    ar_coefficients: Array
    """(directions,) at the frame rate."""
    jitter: Array
    """(bands,) residual variance."""


class Evidence(NamedTuple):
    """A quadratic approximation of each frame's log-likelihood around the current track. Each is (frames, bands)."""

    gradient: Frames
    curvature: Frames


def fit_slow_noise(log_mel: Frames, *, direction_count: int, generic_variance: float) -> SlowNoise:
    """Fit the model to a noise's (frames, bands) `log_mel`, from the eigenvectors of its lagged covariance.

    `generic_variance` adds spectrally smooth dynamics that do not depend on the sample.
    """
    centered = remove_local_mean(log_mel).astype(np.float64)
    bands = np.arange(log_mel.shape[1])
    generic_correlation = 0.5 + 0.5 * np.exp(-0.5 * ((bands[:, None] - bands) * 10 / len(bands)) ** 2)

    def compute_covariance(lag: int) -> Array:
        products = centered[lag:].T @ centered[: len(centered) - lag] / len(centered)
        generic_scale = generic_variance * (0.97**lag + _DRIFT_VARIANCE_RATIO * 0.998**lag)
        return (products + products.T) / 2 + generic_scale * generic_correlation

    eigenvalues, eigenvectors = np.linalg.eigh(compute_covariance(_LAG_FRAMES))
    variances = np.maximum(eigenvalues[::-1][:direction_count], 1e-4)
    vectors = eigenvectors[:, ::-1][:, :direction_count]
    lagged_variances = np.einsum("di,de,ei->i", vectors, compute_covariance(3 * _LAG_FRAMES), vectors)
    ar_coefficients = (lagged_variances / variances).clip(0.2, 0.985) ** (1 / (2 * _LAG_FRAMES))
    jitter = np.maximum(np.diag(compute_covariance(0)) - vectors**2 @ variances, 0.1)
    return SlowNoise(to_float32(vectors * np.sqrt(variances)), ar_coefficients, to_float32(jitter))


def update_deviation(deviation: Frames, evidence: Evidence, model: SlowNoise, *, evidence_weight: float) -> Frames:
    """Return the MAP (frames, bands) deviation of the noise from its mean, by one banded solve.

    `evidence_weight` discounts the likelihood, since neighboring frames and bands are correlated.
    """
    frame_count = len(deviation)
    direction_count = len(model.ar_coefficients)
    rows, columns = np.tril_indices(direction_count)
    direction_products = model.directions[:, rows] * model.directions[:, columns]
    # The posterior precision, in LAPACK's lower banded storage.
    precision = np.zeros((frame_count, direction_count, direction_count + 1))
    precision[:, columns, rows - columns] = evidence_weight * evidence.curvature @ direction_products
    innovation_precision = 1 / (1 - model.ar_coefficients**2)
    precision[:, :, 0] += 1
    precision[1:, :, 0] += innovation_precision - 1
    precision[:-1, :, 0] += innovation_precision - 1
    precision[:-1, :, direction_count] = -model.ar_coefficients * innovation_precision
    information = evidence_weight * (evidence.gradient + evidence.curvature * deviation) @ model.directions
    solution = solveh_banded(
        precision.reshape(-1, direction_count + 1).T,
        information.ravel().astype(np.float64),
        lower=True,
        check_finite=False,
    )
    return to_float32(solution.reshape(frame_count, direction_count) @ model.directions.T)


def compute_evidence(log_mel: Frames, track: Frames, jitter: Array, prior: SpeechPrior) -> Evidence:
    """Expand the log-likelihood of (frames, bands) `log_mel` around the noise `track` of the same shape."""
    candidate_count = min(_TRACK_CANDIDATE_COUNT, len(prior.means))
    gradient, curvature, _ = _compute_expectations(log_mel, track, jitter, prior, candidate_count)
    return Evidence(gradient, curvature)


def estimate_clean_speech(log_mel: Frames, track: Frames, jitter: Array, prior: SpeechPrior) -> Frames:
    """Return the (frames, bands) posterior mean of the speech, given the noise `track` and its (bands,) variance."""
    candidate_count = min(_SPEECH_CANDIDATE_COUNT, len(prior.means))
    _, _, clean = _compute_expectations(log_mel, track, jitter, prior, candidate_count)
    return clean


@kernel
def _compute_expectations(
    log_mel: Frames, track: Frames, jitter: Array, prior: SpeechPrior, candidate_count: int
) -> tuple[Array, ...]:
    """Return the (frames, bands) gradient, curvature and clean speech, averaged over each frame's Gaussians."""
    frame_count, band_count = log_mel.shape
    transposed_prior = TransposedPrior(
        prior.log_weights, np.ascontiguousarray(prior.means.T), np.ascontiguousarray(prior.variances.T)
    )
    gradient = np.zeros_like(log_mel)
    curvature = np.zeros_like(log_mel)
    clean = np.zeros_like(log_mel)
    indices = np.empty(candidate_count, np.uint32)
    scores = np.empty(candidate_count, f32)
    terms = np.empty((3, candidate_count, band_count), f32)
    ranking_scores = np.empty(len(prior.means), f32)
    for t in range(frame_count):
        compute_ranking_scores(log_mel[t], track[t], jitter, transposed_prior, ranking_scores)
        select_highest(ranking_scores, indices)
        for row, k in enumerate(indices):
            distance = f32(0)
            for d in range(band_count):
                shift, jacobian = compute_softplus_and_jacobian(track[t, d] - prior.means[k, d])
                variance = jacobian * jacobian * prior.variances[k, d] + (f32(1) - jacobian) ** 2 * jitter[d]
                error = log_mel[t, d] - prior.means[k, d] - shift
                precision = f32(1) / variance
                distance += error * error * precision + compute_coarse_log(variance)
                terms[_GRADIENT, row, d] = (f32(1) - jacobian) * error * precision
                terms[_CURVATURE, row, d] = (f32(1) - jacobian) ** 2 * precision
                terms[_CLEAN, row, d] = prior.means[k, d] + jacobian * prior.variances[k, d] * error * precision
            scores[row] = prior.log_weights[k] - f32(0.5) * distance
        apply_row_softmax(scores.reshape(1, candidate_count))
        for row, posterior in enumerate(scores):
            for d in range(band_count):
                gradient[t, d] += posterior * terms[_GRADIENT, row, d]
                curvature[t, d] += posterior * terms[_CURVATURE, row, d]
                clean[t, d] += posterior * terms[_CLEAN, row, d]
    return gradient, curvature, clean


def smooth_noise(
    log_mel: Frames,
    prior: SpeechPrior,
    distortion: LogMelDistortion,
    model: SlowNoise,
    *,
    iterations: int,
    evidence_weight: float,
) -> Frames:
    """Return the (frames, bands) noise track under `log_mel`, initialized from the stationary `distortion`."""
    channel_prior = prior.apply_channel(distortion.channel)
    deviation = np.zeros_like(log_mel)
    mean = to_float32(distortion.noise)
    jitter = to_float32(distortion.noise_variance)
    for _ in range(iterations):
        evidence = compute_evidence(log_mel, mean + deviation, jitter, channel_prior)
        new_deviation = update_deviation(deviation, evidence, model, evidence_weight=evidence_weight)
        residual_gradient = evidence.gradient - evidence.curvature * (new_deviation - deviation)
        mean = mean + (residual_gradient.sum(axis=0) / (evidence.curvature.sum(axis=0) + 1)).clip(-1, 1)
        deviation = new_deviation
        jitter = model.jitter
    return mean + deviation
