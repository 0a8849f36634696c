"""The particle filter of Raj, Singh and Stern, Section 4, with their estimate of the clean speech."""

from typing import NamedTuple

import numpy as np

from noisetrack._common.arrays import Array, Frames, to_float32
from noisetrack._kernels.lanes import get_padded_width
from noisetrack._kernels.numerics import f32, kernel
from noisetrack.noise_estimation.autoregression import Autoregression
from noisetrack.noise_estimation.draws import draw_uniform_integers
from noisetrack.noise_estimation.likelihoods import SpeechTables
from noisetrack.noise_estimation.particle_arrays import update_histories
from noisetrack.noise_estimation.particle_steps import (
    Particles,
    Step,
    allocate_workspace,
    compute_estimates,
    detect_dropout,
    move_exact,
    move_taylor,
    resample_and_predict,
    reweight_particles,
)
from noisetrack.noise_estimation.speech_prior import SpeechPrior

_DROPOUT_STRIDE = 4
_DRAWS_PER_BLOCK = 1 << 20
"""Bounds the memory of the uniform draws."""


class Dynamics(NamedTuple):
    """The state equation (Raj et al., Eq. 6), precomputed for the kernels."""

    transition: Array
    """(bands, order * bands): A'."""
    cholesky_factors: Array
    """(2, bands, bands) factors of the covariances of the innovation and of the first frame."""
    variances: Array
    """(2, bands) diagonals of those covariances."""

    @classmethod
    def from_autoregression(cls, model: Autoregression, *, innovation_scale: float = 1.0) -> Dynamics:
        """Factor the covariances of `model`, multiplying their standard deviations by `innovation_scale`."""
        ridge = 1e-4 * np.eye(len(model.mean))
        covariances = np.stack([model.innovation_covariance, model.marginal_covariance]) + ridge
        factors = innovation_scale * np.linalg.cholesky(covariances)
        return cls(to_float32(model.coefficients), to_float32(factors), to_float32((factors**2).sum(axis=2)))


class FilterResult(NamedTuple):
    """The filter's estimates and diagnostics for each frame."""

    speech: Frames
    """(frames, bands) clean log-mel spectra, Eq. 21."""
    noise: Frames
    """(frames, bands) noise log-mel spectra, the mean of Eq. 18."""
    sample_size: Array
    """(frames,) effective number of particles."""
    dropout: Array
    """(frames,) 1 where Eq. 12 would be zero for all unconstrained draws. It is evaluated every fourth frame."""


class _FilterModel(NamedTuple):
    """The distributions and options that are constant over an utterance."""

    speech: SpeechTables
    dynamics: Dynamics
    exact: bool
    guided: bool
    candidate_count: int


def filter_noise(
    log_mel: Frames,
    prior: SpeechPrior,
    dynamics: Dynamics,
    noise_mean: Array,
    rng: np.random.Generator,
    *,
    exact: bool,
    guided: bool = True,
    particles: int = 25,
    candidates: int | None = None,
) -> FilterResult:
    """Track the noise in (frames, bands) `log_mel` as an AR process around the (bands,) `noise_mean`, and remove it.

    Spectra are in natural-log power, at the level of `prior`.

    Args:
        exact: Weight by Eq. 12, with the proposal of `draw_pairs`, instead of by the Taylor likelihood.
        guided: The option of `draw_pairs`. It is ignored unless `exact`.
        particles: The number of particles.
        candidates: The number of speech Gaussians evaluated per frame. The default is 16 if `exact`, where a particle
            determines the speech, and otherwise 64, because the Taylor likelihood fits every masked Gaussian.
    """
    frame_count, band_count = log_mel.shape
    width = get_padded_width(particles)
    # Levels are relative to `noise_mean`, which keeps float32 powers in range.
    observed = to_float32(log_mel - noise_mean)
    model = _FilterModel(
        speech=SpeechTables.from_prior(prior.apply_channel(-noise_mean)),
        dynamics=dynamics,
        exact=exact,
        guided=guided,
        candidate_count=min(candidates or (16 if exact else 64), len(prior.means)),
    )
    state = Particles(
        size=particles,
        histories=np.zeros((dynamics.transition.shape[1], width), f32),
        weights=np.zeros((1, width), f32),
    )
    result = FilterResult(
        speech=np.empty_like(observed),
        noise=np.empty_like(observed),
        sample_size=np.zeros(frame_count, f32),
        dropout=np.zeros(frame_count, f32),
    )
    block_size = 1 + _DRAWS_PER_BLOCK // (width * band_count)
    for start in range(0, frame_count, block_size):
        block = slice(start, start + block_size)
        uniforms = draw_uniform_integers(rng, (len(observed[block]), band_count + 1, width))
        block_result = FilterResult(*(array[block] for array in result))
        _filter_block(observed[block], uniforms, start, model, state, block_result)
    offset = to_float32(noise_mean)
    return result._replace(speech=result.speech + offset, noise=result.noise + offset)


@kernel
def _filter_block(
    observed: Frames, uniforms: Array, start: int, model: _FilterModel, particles: Particles, result: FilterResult
) -> None:
    """Advance `particles` through the `observed` frames, which begin at frame `start`, and fill `result`."""
    speech, dynamics, exact, guided, candidate_count = model
    work = allocate_workspace(particles, speech, candidate_count)
    for t in range(len(observed)):
        is_first_frame = start + t == 0
        index = int(is_first_frame)
        step = Step(observed[t], uniforms[t], dynamics.cholesky_factors[index], dynamics.variances[index])

        resample_and_predict(step, dynamics.transition, particles, work)
        if exact:
            if t % _DROPOUT_STRIDE == 0:
                result.dropout[t : t + _DROPOUT_STRIDE] = detect_dropout(step, work)
            move_exact(step, speech, particles, work, guided)
        else:
            move_taylor(step, speech, particles, work)
        result.sample_size[t] = reweight_particles(particles, work, exact and guided)
        compute_estimates(step, speech, particles, work, result.speech[t], result.noise[t])
        update_histories(work.draws.noise, work.ancestors, particles.histories, is_first_frame)
