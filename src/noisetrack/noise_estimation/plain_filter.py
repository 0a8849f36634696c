"""The particle filter of Raj, Singh and Stern as printed: Eq. 6 to 21, with plain draws and every Gaussian.

Eq. 12 is zero if a particle's noise exceeds the observation in any band. In many frames that holds for all particles,
and Eq. 15 and 20 are then 0 / 0. The filter takes their limit as a band's zero is replaced by a vanishing constant:
the particles with the fewest such bands survive, and those bands are left out of the product. In any frame where
the printed equations are defined, that changes nothing.
"""

from typing import NamedTuple

import numpy as np

from noisetrack._common.arrays import Array, Frames, to_float32
from noisetrack._kernels.numerics import apply_row_softmax, exp, f32, inline, kernel, log
from noisetrack.noise_estimation.particle_filter import Dynamics, FilterResult
from noisetrack.noise_estimation.speech_prior import SpeechPrior

_DRAWS_PER_BLOCK = 1 << 20
"""Bounds the memory of the innovations."""
_MIN_POSTERIOR = f32(1e-5)
"""Eq. 21 skips a pair of a particle and a Gaussian whose posterior is lower."""
_MIN_SPEECH_FRACTION = f32(1e-5)
"""The precision of 1 - exp(n - y) in a kernel."""


class _Model(NamedTuple):
    """The distributions, laid out so that the inner loops vectorize."""

    transition: Array
    """(bands, order * bands): A'."""
    log_weights: Array
    """(gaussians,)"""
    inverse_powers: Array
    """(gaussians, bands) exp(-means)."""
    by_band: Array
    """(3, bands, gaussians) means, half precisions and log normalizers."""


class _Posterior(NamedTuple):
    """The particles of nonzero weight in Eq. 18, one per row. Later rows are unused."""

    histories: Array
    """(particles, order * bands) states of Eq. 6."""
    predictions: Array
    """(particles, bands) of Eq. 1."""
    cumulative_weights: Array
    """(particles,) which reach 1 at the last row in use."""


def filter_noise_plainly(
    log_mel: Frames,
    prior: SpeechPrior,
    dynamics: Dynamics,
    noise_mean: Array,
    rng: np.random.Generator,
    *,
    particles: int = 25,
) -> FilterResult:
    """Track the noise in (frames, bands) `log_mel` as an AR process around the (bands,) `noise_mean`, and remove it.

    Spectra are in natural-log power, at the level of `prior`. `dropout` is evaluated in every frame.
    """
    frame_count, band_count = log_mel.shape
    # Levels are relative to `noise_mean`, which keeps float32 powers in range.
    observed = to_float32(log_mel - noise_mean)
    log_weights, means, variances = prior.apply_channel(-noise_mean)
    by_band = to_float32([means.T, 0.5 / variances.T, -0.5 * np.log(2 * np.pi * variances.T)])
    model = _Model(dynamics.transition, to_float32(log_weights), np.exp(-means), by_band)
    posterior = _Posterior(
        histories=np.zeros((particles, dynamics.transition.shape[1]), f32),
        predictions=np.zeros((particles, band_count), f32),
        cumulative_weights=np.ones(particles, f32),
    )
    result = FilterResult(
        speech=observed.copy(),
        noise=np.zeros_like(observed),
        sample_size=np.zeros(frame_count, f32),
        dropout=np.zeros(frame_count, f32),
    )
    innovation_factor, initial_factor = dynamics.cholesky_factors
    block_size = 1 + _DRAWS_PER_BLOCK // (particles * band_count)
    for start in range(0, frame_count, block_size):
        block = slice(start, start + block_size)
        normals = rng.standard_normal((len(observed[block]), particles, band_count), f32)
        uniforms = rng.random(normals.shape[:2], f32)
        innovations = (normals.reshape(-1, band_count) @ innovation_factor.T).reshape(normals.shape)
        if start == 0:
            innovations[0] = normals[0] @ initial_factor.T
        block_result = FilterResult(*(array[block] for array in result))
        _filter_block(observed[block], innovations, uniforms, start, model, posterior, block_result)
    offset = to_float32(noise_mean)
    return result._replace(speech=result.speech + offset, noise=result.noise + offset)


@kernel
def _filter_block(
    observed: Frames,
    draws: Array,
    uniforms: Array,
    start: int,
    model: _Model,
    posterior: _Posterior,
    result: FilterResult,
) -> None:
    """Advance `posterior` through the `observed` frames, which begin at frame `start`, and complete `result`.

    `draws` has the (frames, particles, bands) innovations, and is overwritten with the noise of the survivors.
    """
    particle_count = draws.shape[1]
    gaussian_count = len(model.log_weights)
    ancestors = np.empty_like(posterior.histories)
    scores = np.empty((particle_count, gaussian_count), f32)
    for t in range(len(observed)):
        noise = draws[t]
        count, excess_band_count = _draw_survivors(observed[t], uniforms[t], posterior, noise, ancestors)
        result.dropout[t] = excess_band_count > 0
        for p in range(count):
            _compute_scores(observed[t], noise[p], model, scores[p])
        apply_row_softmax(scores[:count].reshape(1, count * gaussian_count))  # Eq. 11, 15 and 20

        total_weight = f32(0)
        sum_of_squares = f32(0)
        for p in range(count):
            weight = _subtract_shifts(noise[p], scores[p], model, result.speech[t])
            for d in range(noise.shape[1]):
                result.noise[t, d] += weight * noise[p, d]
            total_weight += weight
            sum_of_squares += weight * weight
            posterior.cumulative_weights[p] = total_weight
            _update_state(noise[p], ancestors[p], start + t == 0, model, posterior, p)
        posterior.cumulative_weights[count - 1] = 1
        result.sample_size[t] = 1 / sum_of_squares


@inline
def _draw_survivors(
    observed: Array, uniforms: Array, posterior: _Posterior, noise: Array, ancestors: Array
) -> tuple[int, int]:
    """Sample Eq. 16, and keep the draws that exceed `observed` in the fewest bands. Return both counts.

    The (particles, bands) `noise` has the innovations, and receives the survivors. `ancestors` receives their parents.
    """
    count = 0
    fewest_bands = len(observed)
    for p in range(len(noise)):
        parent = 0
        while posterior.cumulative_weights[parent] <= uniforms[p]:
            parent += 1
        band_count = 0
        for d in range(len(observed)):
            noise[p, d] += posterior.predictions[parent, d]
            band_count += noise[p, d] > observed[d]
        if band_count < fewest_bands:
            fewest_bands = band_count
            count = 0
        if band_count == fewest_bands:
            for d in range(len(observed)):
                noise[count, d] = noise[p, d]
            for j in range(ancestors.shape[1]):
                ancestors[count, j] = posterior.histories[parent, j]
            count += 1
    return count, fewest_bands


@inline
def _compute_scores(observed: Array, noise: Array, model: _Model, scores: Array) -> None:
    """Write log(c_k * Eq. 12) of one particle to (gaussians,) `scores`."""
    by_band = model.by_band
    for k in range(len(scores)):
        scores[k] = model.log_weights[k]
    for d in range(len(observed)):
        if noise[d] <= observed[d]:
            log_jacobian = log(max(f32(1) - exp(noise[d] - observed[d]), _MIN_SPEECH_FRACTION))
            clean = observed[d] + log_jacobian
            for k in range(len(scores)):
                error = clean - by_band[0, d, k]
                scores[k] += by_band[2, d, k] - log_jacobian - error * error * by_band[1, d, k]


@inline
def _subtract_shifts(noise: Array, joint_posteriors: Array, model: _Model, clean: Array) -> np.float32:
    """Subtract one particle's terms of Eq. 21 from (bands,) `clean`, and return the particle's weight."""
    weight = f32(0)
    for k in range(len(joint_posteriors)):
        weight += joint_posteriors[k]
    if weight > _MIN_POSTERIOR:
        for k in range(len(joint_posteriors)):
            joint_posterior = joint_posteriors[k]
            if joint_posterior > _MIN_POSTERIOR:
                for d in range(len(clean)):
                    clean[d] -= joint_posterior * log(f32(1) + exp(noise[d]) * model.inverse_powers[k, d])
    return weight


@inline
def _update_state(
    noise: Array, ancestor: Array, is_first_frame: bool, model: _Model, posterior: _Posterior, row: int
) -> None:
    """Prepend `noise` to `ancestor` (Eq. 5), or fill every lag with it (Eq. 17), and predict the next (Eq. 1)."""
    band_count = len(noise)
    history = posterior.histories[row]
    for offset in range(0, len(history), band_count):
        for d in range(band_count):
            history[offset + d] = noise[d] if is_first_frame or offset == 0 else ancestor[offset - band_count + d]
    for d in range(band_count):
        prediction = f32(0)
        for j in range(len(history)):
            prediction += model.transition[d, j] * history[j]
        posterior.predictions[row, d] = prediction
