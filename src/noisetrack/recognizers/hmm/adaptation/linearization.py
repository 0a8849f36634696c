"""The first-order vector Taylor series of a tile of Gaussians, with one Gaussian in each SIMD lane.

A tile's rows are the log-mel means, their deltas and their delta-deltas, and then the features' clean variances.
"""

from functools import cache
from typing import NamedTuple

import numpy as np

from noisetrack._common.arrays import Array, to_float32
from noisetrack._kernels.lanes import LANE_COUNT, load_lanes, store_lanes
from noisetrack._kernels.numerics import exp, f32, inline, kernel, log
from noisetrack._kernels.tiles import copy_tile, multiply_tile


class Expansion(NamedTuple):
    """The point of the expansion and its constants, all in float32."""

    noise: Array
    """(3, bands) log-mel mean, delta and delta-delta."""
    channel: Array
    """(bands,)"""
    noise_variance: Array
    """(features,)"""
    sharpness: np.float32
    """The s in y = log(e^(s x) + e^(s n)) / s. 1 adds powers, and 0.5 magnitudes, as the largest phase term does."""
    dct: Array
    """(cepstra, bands)"""
    cosines: Array
    """From `get_cosine_basis`."""


@cache
def get_cosine_basis(band_count: int, cepstrum_count: int) -> Array:
    """Return the (2 cepstra - 1, bands) cosines that span the products of any two rows of the DCT."""
    angles = np.pi * (np.arange(band_count) + 0.5) / band_count
    return to_float32(np.cos(np.outer(np.arange(2 * cepstrum_count - 1), angles)) / band_count)


@inline
def _linearize_tile(tile: Array, expansion: Expansion, means: Array, jacobian: Array) -> None:
    """Write the (features, lanes) noisy `means`, and the (cepstra * cepstra, lanes) dy/dx.

    The deltas use the continuous-time approximation: those of speech and noise, weighted by dy/dx and dy/dn.
    """
    cepstrum_count, band_count = expansion.dct.shape
    spectra = np.empty((3 * band_count, LANE_COUNT), f32)
    derivatives = np.empty((band_count, LANE_COUNT), f32)
    inverse_sharpness = f32(1) / expansion.sharpness
    for band in range(band_count):
        speech = load_lanes(tile, band, 0) + expansion.channel[band]
        total = f32(1) + exp(min(expansion.sharpness * (expansion.noise[0, band] - speech), f32(60)))
        derivative = f32(1) / total
        store_lanes(spectra, band, 0, speech + log(total) * inverse_sharpness)
        store_lanes(derivatives, band, 0, derivative)
        for stream in range(1, 3):
            row = stream * band_count + band
            noise_delta = expansion.noise[stream, band]
            store_lanes(spectra, row, 0, noise_delta + derivative * (load_lanes(tile, row, 0) - noise_delta))
    for stream in range(3):
        multiply_tile(expansion.dct, spectra[stream * band_count :], means[stream * cepstrum_count :])

    # cos(i a) cos(j a) is the mean of cos((i - j) a) and cos((i + j) a), so a few sums give all entries.
    cosine_sums = np.empty((len(expansion.cosines), LANE_COUNT), f32)
    multiply_tile(expansion.cosines, derivatives, cosine_sums)
    for i in range(cepstrum_count):
        for j in range(i + 1):
            scale = (f32(1) if i else f32(np.sqrt(0.5))) * (f32(1) if j else f32(np.sqrt(0.5)))
            entry = scale * (load_lanes(cosine_sums, i - j, 0) + load_lanes(cosine_sums, i + j, 0))
            store_lanes(jacobian, i * cepstrum_count + j, 0, entry)
            store_lanes(jacobian, j * cepstrum_count + i, 0, entry)


@inline
def compensate_tile(tile: Array, expansion: Expansion, means: Array, variances: Array) -> None:
    """Write the (features, lanes) noisy `means`, and each stream's diagonal of J S_x J' + (I - J) S_n (I - J)'."""
    cepstrum_count, band_count = expansion.dct.shape
    feature_count = 3 * cepstrum_count
    summed_variances = np.empty((feature_count, LANE_COUNT), f32)
    jacobian = np.empty((cepstrum_count**2, LANE_COUNT), f32)
    _linearize_tile(tile, expansion, means, jacobian)
    for feature in range(feature_count):
        clean_variance = load_lanes(tile, 3 * band_count + feature, 0)
        store_lanes(summed_variances, feature, 0, clean_variance + expansion.noise_variance[feature])
    for first_feature in range(0, feature_count, cepstrum_count):
        for i in range(cepstrum_count):
            diagonal_entry = load_lanes(jacobian, i * cepstrum_count + i, 0)
            total = (f32(1) - f32(2) * diagonal_entry) * expansion.noise_variance[first_feature + i]
            for j in range(cepstrum_count):
                entry = load_lanes(jacobian, i * cepstrum_count + j, 0)
                total += entry * entry * load_lanes(summed_variances, first_feature + j, 0)
            store_lanes(variances, first_feature + i, 0, total)


@kernel
def compute_noisy_gaussians(tiles: Array, gaussian_count: int, expansion: Expansion) -> tuple[Array, Array]:
    """Return the (features, gaussians) means and variances of `compensate_tile`."""
    feature_count = 3 * len(expansion.dct)
    means = np.empty((feature_count, gaussian_count), f32)
    variances = np.empty((feature_count, gaussian_count), f32)
    tile_means = np.empty((feature_count, LANE_COUNT), f32)
    tile_variances = np.empty((feature_count, LANE_COUNT), f32)
    for index in range(len(tiles)):
        compensate_tile(tiles[index], expansion, tile_means, tile_variances)
        copy_tile(tile_means, means, index * LANE_COUNT)
        copy_tile(tile_variances, variances, index * LANE_COUNT)
    return means, variances
