"""Proposal distributions of the particle filter, with one particle per lane.

Raj et al., Eq. 12 is zero unless the noise is below the observation in every band, which unconstrained draws seldom
satisfy. `draw_pairs` satisfies it by construction.
"""

from typing import NamedTuple

import numpy as np

from noisetrack._common.arrays import Array
from noisetrack._kernels.lanes import LANE_COUNT, Lanes, fill_lanes, load_lanes, sqrt, store_lanes, where
from noisetrack._kernels.numerics import exp, f32, inline, log

UNIFORM_RESOLUTION = 1 << 16
"""A uniform draw is an integer below this bound, so that one 64-bit word from the generator yields four."""
_LOG_2 = f32(0.6931472)
_MIN_NOISE_MARGIN = f32(1e-3)


class Draws(NamedTuple):
    """The (bands, lanes) buffers of one frame's proposals, in natural-log power."""

    noise: Array
    """The AR prediction before a draw, and the drawn noise after it."""
    speech: Array
    """The mean of each particle's speech Gaussian before `draw_pairs`, and the drawn speech after it."""
    speech_stds: Array
    """The standard deviations of each particle's speech Gaussian."""
    normals: Array
    """The whitened innovations."""


def draw_uniform_integers(rng: np.random.Generator, shape: tuple[int, ...]) -> Array:
    """Return uint16 values that are uniform below `UNIFORM_RESOLUTION`."""
    count = int(np.prod(shape))
    return rng.bit_generator.random_raw(count // 4 + 1).view(np.uint16)[:count].reshape(shape)


@inline
def _load_uniform(uniforms: Array, row: int, column: int) -> Lanes:
    """Convert uniform integers to the open interval (0, 1)."""
    return (load_lanes(uniforms, row, column) + 0.5) * (1 / UNIFORM_RESOLUTION)


@inline
def multiply_row(matrix: Array, row: int, vectors: Array, column: int, length: int) -> Lanes:
    """Return matrix[row, :length] @ vectors[:length, column : column + LANE_COUNT]."""
    product = fill_lanes(0)
    for j in range(length):
        product += matrix[row, j] * load_lanes(vectors, j, column)
    return product


@inline
def _compute_log_complement(log_probability: Lanes) -> Lanes:
    """Return log(1 - p) from log p."""
    return log(max(1 - exp(log_probability), 1e-7))


@inline
def _compute_log_cdf(z: Lanes) -> Lanes:
    """Return the standard normal log P(Z < z) within 1e-4, by a minimax fit to the tail."""
    t = 1 / (1 + 0.35 * abs(z))
    series = -1.9688261 + t * (1.0045629 + t * (0.3205482 + t * (0.346012 + t * (-0.5710089 + t * 0.1755117))))
    exponent = -0.5 * z * z
    tail = t * exp(series + where(z > 0, exponent, 0))
    return log(where(z > 0, 1 - tail, tail)) + where(z > 0, 0, exponent)


@inline
def _compute_quantile(log_tail: Lanes, is_lower_tail: Lanes) -> Lanes:
    """Return the standard normal quantile within 2e-4, from the log of a tail probability of at most 0.5."""
    s = sqrt(-2 * log_tail)
    w = 1 / sqrt(s)
    z = s - (-0.0112385 + w * (0.3597307 + w * (3.5053857 + w * (-5.0213514 + w * (3.3771563 - w * 0.941666)))))
    return where(is_lower_tail, -z, z)


@inline
def _compute_log_density(z: Lanes) -> Lanes:
    """Return the standard normal log density."""
    return -0.5 * z * z - 0.9189385


@inline
def draw_unconstrained(predicted: Array, cholesky: Array, uniforms: Array, normals: Array, noise: Array) -> None:
    """Sample Raj et al., Eq. 13 into `noise`, which may be `predicted` itself. `normals` is overwritten.

    `cholesky` is the (bands, bands) factor of the innovation covariance. The other arrays are (bands, lanes).
    """
    for column in range(0, noise.shape[1], LANE_COUNT):
        for d in range(len(cholesky)):
            uniform = _load_uniform(uniforms, d, column)
            store_lanes(normals, d, column, _compute_quantile(log(min(uniform, 1 - uniform)), uniform < 0.5))
        for d in range(len(cholesky)):
            value = load_lanes(predicted, d, column) + multiply_row(cholesky, d, normals, column, d + 1)
            store_lanes(noise, d, column, value)


@inline
def draw_pairs(
    observed: Array, cholesky: Array, uniforms: Array, draws: Draws, log_weights: Array, guided: bool
) -> None:
    """Draw noise and speech whose powers sum to that of the (bands,) `observed` spectrum, updating `draws` in place.

    Bands are drawn in sequence through the innovation's (bands, bands) `cholesky` factor. In each band, one source is
    drawn from its truncated Gaussian, and the other is the remainder of the observation. The (1, lanes) `log_weights`
    gain log(Eq. 13 * Eq. 12 / proposal density) of Raj et al.; if not `guided`, without the Gaussian of Eq. 12.

    If not `guided`, the noise is always the drawn source: the Geweke-Hajivassiliou-Keane sampler. That misses the
    narrow peak of Eq. 12 where speech is far below the noise. If `guided`, the weaker source is drawn, and is
    selected by its posterior probability.
    """
    noise, speech, speech_stds, normals = draws
    density_weight = f32(guided)
    min_probability = f32(1e-3) if guided else f32(1)
    max_probability = f32(0.999) if guided else f32(1)
    for column in range(0, noise.shape[1], LANE_COUNT):
        log_weight = load_lanes(log_weights, 0, column)
        for d, mixture in enumerate(observed):
            noise_mean = load_lanes(noise, d, column) + multiply_row(cholesky, d, normals, column, d)
            noise_std = cholesky[d, d]
            speech_mean = load_lanes(speech, d, column)
            speech_std = load_lanes(speech_stds, d, column)
            noise_scale = f32(1) / noise_std
            speech_scale = 1 / speech_std
            upper_bound = mixture - (_LOG_2 if guided else _MIN_NOISE_MARGIN)
            dominant_level = mixture - f32(0.2)
            noise_log_mass = _compute_log_cdf((upper_bound - noise_mean) * noise_scale)
            speech_log_mass = _compute_log_cdf((upper_bound - speech_mean) * speech_scale)

            # Select the source to draw.
            speech_dominance = noise_log_mass + _compute_log_density((dominant_level - speech_mean) * speech_scale)
            noise_dominance = speech_log_mass + _compute_log_density((dominant_level - noise_mean) * noise_scale)
            noise_probability = 1 / (1 + exp(noise_dominance - speech_dominance) * speech_std * noise_scale)
            noise_probability = min(max(noise_probability, min_probability), max_probability)
            uniform = _load_uniform(uniforms, d, column)
            is_noise = uniform < noise_probability
            probability = where(is_noise, noise_probability, 1 - noise_probability)
            log_mass = where(is_noise, noise_log_mass, speech_log_mass)

            # Draw it by inverse transform sampling, reusing the rescaled uniform.
            log_cdf = log_mass + log(max(where(is_noise, uniform, uniform - noise_probability) / probability, 1e-6))
            log_tail = where(log_cdf < -_LOG_2, log_cdf, _compute_log_complement(log_cdf))
            z = _compute_quantile(log_tail, log_cdf < -_LOG_2)
            drawn = min(where(is_noise, noise_mean + noise_std * z, speech_mean + speech_std * z), upper_bound)

            # Weight it by the density of the other source, and the Jacobian.
            remainder = mixture + _compute_log_complement(drawn - mixture)
            remainder_scale = where(is_noise, speech_scale, noise_scale)
            log_density = _compute_log_density((remainder - where(is_noise, speech_mean, noise_mean)) * remainder_scale)
            log_weight += (
                log_mass + mixture - remainder + density_weight * (log_density + log(remainder_scale / probability))
            )

            store_lanes(normals, d, column, (where(is_noise, drawn, remainder) - noise_mean) * noise_scale)
            store_lanes(noise, d, column, where(is_noise, drawn, remainder))
            store_lanes(speech, d, column, where(is_noise, remainder, drawn))
        store_lanes(log_weights, 0, column, log_weight)
