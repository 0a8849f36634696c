"""Posterior means of speech and noise, given a noise track with any variance. Spectra are in natural-log power."""

from typing import NamedTuple

import numpy as np

from noisetrack._common.arrays import Array, Frames, to_float32
from noisetrack._kernels.numerics import apply_row_softmax, compute_coarse_log, f32, kernel
from noisetrack.noise_estimation.shortlist import TransposedPrior, compute_ranking_scores, select_highest
from noisetrack.noise_estimation.speech_prior import SpeechPrior
from noisetrack.noise_estimation.stationary import compute_softplus_and_jacobian

_MIN_VARIANCE = 0.01
_MAX_VARIANCE = 100
_MAX_LEVEL_DIFFERENCE = 40
"""A track is limited to this distance from the mixture, which keeps float32 arithmetic finite."""


class PosteriorMeans(NamedTuple):
    """Each is (frames, bands), and averaged over the speech prior's Gaussians."""

    speech: Frames
    """Each Gaussian's conditional mean of the speech."""
    shift: Frames
    """log(1 + exp(n - mu)), which Raj et al., Eq. 19 subtracts from the mixture."""
    noise: Frames
    """Each Gaussian's conditional mean of the noise, which includes the frame's own deviation from the track."""


def compute_posterior_means(
    log_mel: Frames, track: Frames, variance: Array, prior: SpeechPrior, *, candidate_count: int = 64
) -> PosteriorMeans:
    """Expand Raj et al., Eq. 7 to first order around each frame of the (frames, bands) noise `track`.

    `variance` is (bands,) or (frames, bands). `prior` is at the level of `log_mel`. Each frame evaluates
    `candidate_count` of its Gaussians.
    """
    track = to_float32(track.clip(log_mel - _MAX_LEVEL_DIFFERENCE, log_mel + _MAX_LEVEL_DIFFERENCE))
    variance = to_float32(np.broadcast_to(variance, log_mel.shape).clip(_MIN_VARIANCE, _MAX_VARIANCE))
    transposed_prior = TransposedPrior(prior.log_weights, to_float32(prior.means.T), to_float32(prior.variances.T))
    candidate_count = min(candidate_count, len(prior.means))
    return PosteriorMeans(*_compute_means(log_mel, track, variance, prior, transposed_prior, candidate_count))


@kernel
def _compute_means(
    log_mel: Frames,
    track: Frames,
    noise_variance: Frames,
    prior: SpeechPrior,
    transposed_prior: TransposedPrior,
    candidate_count: int,
) -> Array:
    """Return (3, frames, bands): the fields of `PosteriorMeans`."""
    frame_count, band_count = log_mel.shape
    means = np.zeros((3, frame_count, band_count), f32)
    ranking_scores = np.empty(len(prior.means), f32)
    indices = np.empty(candidate_count, np.uint32)
    scores = np.empty(candidate_count, f32)
    speech_terms = np.empty((candidate_count, band_count), f32)
    shift_terms = np.empty_like(speech_terms)
    noise_terms = np.empty_like(speech_terms)
    for t in range(frame_count):
        compute_ranking_scores(log_mel[t], track[t], noise_variance[t], transposed_prior, ranking_scores)
        select_highest(ranking_scores, indices)
        for row, k in enumerate(indices):
            distance = f32(0)
            for d in range(band_count):
                shift, jacobian = compute_softplus_and_jacobian(track[t, d] - prior.means[k, d])
                speech_covariance = jacobian * prior.variances[k, d]
                noise_covariance = (f32(1) - jacobian) * noise_variance[t, d]
                variance = jacobian * speech_covariance + (f32(1) - jacobian) * noise_covariance
                error = log_mel[t, d] - prior.means[k, d] - shift
                scaled_error = error / variance
                distance += error * scaled_error + compute_coarse_log(variance)
                speech_terms[row, d] = prior.means[k, d] + speech_covariance * scaled_error
                shift_terms[row, d] = shift
                noise_terms[row, d] = track[t, d] + noise_covariance * scaled_error
            scores[row] = prior.log_weights[k] - f32(0.5) * distance
        apply_row_softmax(scores.reshape(1, candidate_count))
        for row, posterior in enumerate(scores):
            if posterior > 1e-4:
                for d in range(band_count):
                    means[0, t, d] += posterior * speech_terms[row, d]
                    means[1, t, d] += posterior * shift_terms[row, d]
                    means[2, t, d] += posterior * noise_terms[row, d]
    return means
