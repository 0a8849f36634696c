"""The phases of one step of the particle filter, and the state that they share. Equation numbers refer to Raj et al."""

from typing import NamedTuple

import numpy as np

from noisetrack._common.arrays import Array
from noisetrack._kernels.numerics import apply_row_softmax, f32, inline, log
from noisetrack.noise_estimation.draws import Draws, draw_pairs, draw_unconstrained
from noisetrack.noise_estimation.likelihoods import (
    MEANS,
    VARIANCES,
    Shortlist,
    SpeechTables,
    compute_exact_scores,
    compute_taylor_ranking_scores,
    compute_taylor_scores,
    convert_to_posteriors,
    estimate_speech,
)
from noisetrack.noise_estimation.particle_arrays import (
    allocate_aligned,
    compute_feasible_weight,
    compute_moments,
    compute_powers,
    normalize_weights,
    predict_noise,
    resample_systematic,
)
from noisetrack.noise_estimation.shortlist import TransposedPrior, compute_ranking_scores, select_highest

_PROPOSAL_EXPONENT = f32(0.7)
"""Tempers the ranking scores, since a proposal should be wider than its target."""


class Step(NamedTuple):
    """The inputs of one step."""

    observed: Array
    """(bands,) log-mel spectrum."""
    uniforms: Array
    """(bands + 1, lanes) uniform integers. The last row is for resampling the particles and the Gaussians."""
    cholesky: Array
    """(bands, bands) factor of the innovation covariance."""
    innovation_variance: Array
    """(bands,) diagonal of that covariance."""


class Particles(NamedTuple):
    """The state that persists between steps, with one particle per column. Columns past `size` are padding."""

    size: int
    histories: Array
    """(order * bands, lanes) states of Eq. 6."""
    weights: Array
    """(1, lanes) normalized weights. Between `move_*` and `reweight_particles` they are unnormalized logs."""


class Workspace(NamedTuple):
    """Buffers that every step reuses."""

    draws: Draws
    shortlist: Shortlist
    parents: Array
    """(particles,) resampled indices."""
    ancestors: Array
    """(order * bands, lanes) histories of `parents`."""
    noise_powers: Array
    """(bands, lanes) exp(draws.noise)."""
    equal_weights: Array
    """(1, lanes) weights after resampling."""
    log_likelihoods: Array
    """(1, lanes) log of Eq. 11."""
    noise_mean: Array
    """(bands,)"""
    noise_variance: Array
    """(bands,)"""


@inline
def allocate_workspace(particles: Particles, speech: SpeechTables, candidate_count: int) -> Workspace:
    gaussian_count, band_count = speech.means.shape
    state_size, width = particles.histories.shape
    buffers = allocate_aligned(5 * band_count, width).reshape(5, band_count, width)
    buffers[:] = 1  # Keeps the padding columns finite.
    equal_weights = allocate_aligned(1, width)
    equal_weights[0, : particles.size] = 1 / particles.size
    return Workspace(
        draws=Draws(noise=buffers[0], speech=buffers[1], speech_stds=buffers[2], normals=buffers[3]),
        shortlist=Shortlist(
            ranking_scores=np.empty(gaussian_count, f32),
            indices=np.empty(candidate_count, np.uint32),
            scores=allocate_aligned(candidate_count, width),
        ),
        parents=np.empty(particles.size, np.uint32),
        ancestors=allocate_aligned(state_size, width),
        noise_powers=buffers[4],
        equal_weights=equal_weights,
        log_likelihoods=allocate_aligned(1, width),
        noise_mean=np.empty(band_count, f32),
        noise_variance=np.empty(band_count, f32),
    )


@inline
def resample_and_predict(step: Step, transition: Array, particles: Particles, work: Workspace) -> None:
    """Select each particle's parent (Eq. 16), and write its AR prediction (Eq. 1) to `work.draws.noise`."""
    resample_systematic(particles.weights[0, : particles.size], step.uniforms[-1, 0], work.parents)
    predict_noise(particles.histories, work.parents, transition, work.ancestors, work.draws.noise)


@inline
def detect_dropout(step: Step, work: Workspace) -> bool:
    """Return whether Eq. 12 would be zero for every unconstrained draw. It overwrites `work.noise_powers`."""
    trial_noise = work.noise_powers
    draw_unconstrained(work.draws.noise, step.cholesky, step.uniforms, work.draws.normals, trial_noise)
    return compute_feasible_weight(step.observed, trial_noise, work.equal_weights) == 0


@inline
def move_taylor(step: Step, speech: SpeechTables, particles: Particles, work: Workspace) -> None:
    """Draw the noise by Eq. 13, and score the shortlisted Gaussians by the Taylor likelihood."""
    noise = work.draws.noise
    shortlist = work.shortlist
    draw_unconstrained(noise, step.cholesky, step.uniforms, work.draws.normals, noise)
    compute_moments(noise, work.equal_weights, work.noise_mean, work.noise_variance)
    compute_taylor_ranking_scores(step.observed, work.noise_mean, speech, shortlist.ranking_scores)
    select_highest(shortlist.ranking_scores, shortlist.indices)
    particles.weights[:] = 0
    compute_powers(noise, work.noise_powers)
    compute_taylor_scores(step.observed, work.noise_powers, speech, shortlist.indices, shortlist.scores)


@inline
def move_exact(step: Step, speech: SpeechTables, particles: Particles, work: Workspace, guided: bool) -> None:
    """Draw noise and speech that sum to the observation, and score the shortlisted Gaussians by Eq. 12."""
    shortlist = work.shortlist
    variance = work.noise_variance
    compute_moments(work.draws.noise, work.equal_weights, work.noise_mean, variance)
    variance += step.innovation_variance
    prior = TransposedPrior(speech.log_weights, speech.by_band[MEANS], speech.by_band[VARIANCES])
    compute_ranking_scores(step.observed, work.noise_mean, variance, prior, shortlist.ranking_scores)
    select_highest(shortlist.ranking_scores, shortlist.indices)
    _assign_gaussians(speech, shortlist, step.uniforms[-1], particles, work.draws)
    if not guided:
        particles.weights[:] = 0
    draw_pairs(step.observed, step.cholesky, step.uniforms, work.draws, particles.weights, guided)
    compute_exact_scores(work.draws.speech, speech, shortlist.indices, shortlist.scores)
    compute_powers(work.draws.noise, work.noise_powers)


@inline
def reweight_particles(particles: Particles, work: Workspace, includes_likelihood: bool) -> np.float32:
    """Apply Eq. 11, 15 and 20, and return the effective sample size.

    Guided draws sample the sum of Eq. 11, so their log weights already include the likelihood.
    """
    convert_to_posteriors(work.shortlist.scores, work.log_likelihoods)
    return normalize_weights(particles.weights, work.log_likelihoods, f32(not includes_likelihood), particles.size)


@inline
def compute_estimates(
    step: Step, speech: SpeechTables, particles: Particles, work: Workspace, clean: Array, noise: Array
) -> None:
    """Write Eq. 21 to `clean` and the mean of Eq. 18 to `noise`, both (bands,)."""
    estimate_speech(step.observed, work.noise_powers, particles.weights, speech, work.shortlist, clean)
    compute_moments(work.draws.noise, particles.weights, noise, work.noise_variance)


@inline
def _assign_gaussians(
    speech: SpeechTables, shortlist: Shortlist, uniforms: Array, particles: Particles, draws: Draws
) -> None:
    """Sample each particle's speech Gaussian by its ranking score, and set its log importance weight."""
    count = particles.size
    probabilities = shortlist.ranking_scores[shortlist.indices] * _PROPOSAL_EXPONENT
    sampled_rows = np.empty(count, np.uint32)
    apply_row_softmax(probabilities.reshape(1, len(shortlist.indices)))
    resample_systematic(probabilities, uniforms[1], sampled_rows)
    for p in range(count):
        # Both systematic samples are sorted, so a stride and a random offset decorrelate parents and Gaussians.
        row = sampled_rows[(p * (7 if count % 7 else 1) + uniforms[2]) % count]
        k = shortlist.indices[row]
        particles.weights[0, p] = speech.log_weights[k] - log(probabilities[row])
        for d in range(len(draws.speech)):
            draws.speech[d, p] = speech.means[k, d]
            draws.speech_stds[d, p] = speech.stds[k, d]
