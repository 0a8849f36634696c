"""Log-likelihoods of Gaussian mixtures in 16-bit integer arithmetic, which is 2 to 3 times as fast as float32.

A log density is the dot product of a frame's [z, z^2 - 1] with a Gaussian's coefficients, where z is the standardized
frame. Both vectors are scaled to a fixed norm and rounded, so the product cannot overflow an int32. The error is about
1e-5 of the product of the norms: some thousandths of a nat for speech.
"""

from typing import NamedTuple

import numpy as np

from noisetrack._common.arrays import Array, Frames
from noisetrack._kernels.integer_lanes import add_pair_products, convert_to_float, zero_integer_lanes
from noisetrack._kernels.lanes import LANE_COUNT, fill_lanes, load_lanes, store_lanes
from noisetrack._kernels.numerics import exp, f32, inline, kernel, log

_INTEGER_NORM = 32767.0
_BLOCK_FRAMES = 16
"""Frames scored at a time, so that their scores and one component's coefficients fit in the L1 cache. It is even."""


class QuantizedGaussians(NamedTuple):
    pairs: Array
    """(features, components, densities) int32, each holding the int16 coefficients of z and of z^2 - 1."""
    scales: Array
    """(components, densities) the value of one integer step of the coefficients."""
    constants: Array
    """(components, densities)"""
    centre: Array
    """(features,)"""
    deviations: Array
    """(features,) z is (x - centre) / deviations."""


def quantize_gaussians(coefficients: Array, centre: Array, deviations: Array) -> QuantizedGaussians:
    """Round the float32 (2 features + 1, components, densities) coefficients of [x, x^2, 1], for x less `centre`."""
    shape = coefficients.shape[1:]
    pairs, scales, constants = _quantize_coefficients(coefficients.reshape(len(coefficients), -1), deviations)
    return QuantizedGaussians(
        pairs.reshape(-1, *shape), scales.reshape(shape), constants.reshape(shape), centre, deviations
    )


@inline
def _pack_pair(first: float, second: float) -> np.int32:
    return np.int32((np.int32(np.rint(first)) & 0xFFFF) | (np.int32(np.rint(second)) << 16))


@kernel
def _quantize_coefficients(coefficients: Array, deviations: Array) -> tuple[Array, Array, Array]:
    feature_count = len(deviations)
    gaussian_count = coefficients.shape[1]
    constants = coefficients[-1].copy()
    squared_norms = np.zeros(gaussian_count, f32)
    for d in range(feature_count):
        deviation = deviations[d]
        for g in range(gaussian_count):
            linear = coefficients[d, g] * deviation
            quadratic = coefficients[feature_count + d, g] * deviation * deviation
            squared_norms[g] += linear * linear + quadratic * quadratic
            constants[g] += quadratic
    gains = f32(_INTEGER_NORM) / np.sqrt(squared_norms)
    pairs = np.empty((feature_count, gaussian_count), np.int32)
    for d in range(feature_count):
        deviation = deviations[d]
        for g in range(gaussian_count):
            gain = gains[g] * deviation
            pairs[d, g] = _pack_pair(coefficients[d, g] * gain, coefficients[feature_count + d, g] * gain * deviation)
    return pairs, f32(1) / gains, constants


@inline
def _quantize_frames(features: Frames, centre: Array, deviations: Array) -> tuple[Array, Array]:
    """Return the (frames + 1, features) pairs of z and z^2 - 1, and their (frames + 1,) scales. The last is padding."""
    frame_count, feature_count = features.shape
    pairs = np.zeros((frame_count + 1, feature_count), np.int32)
    scales = np.zeros(frame_count + 1, f32)
    z = np.empty(feature_count, f32)
    for t in range(frame_count):
        squared_norm = f32(0)
        for d in range(feature_count):
            z[d] = (features[t, d] - centre[d]) / deviations[d]
            squared_norm += z[d] * z[d] + (z[d] * z[d] - f32(1)) ** 2
        gain = f32(_INTEGER_NORM) / np.sqrt(squared_norm)
        scales[t] = f32(1) / gain
        for d in range(feature_count):
            pairs[t, d] = _pack_pair(z[d] * gain, (z[d] * z[d] - f32(1)) * gain)
    return pairs, scales


@kernel
def score_quantized(gaussians: QuantizedGaussians, features: Frames, densities: Array) -> Array:
    """Return the (frames, len(densities)) log-likelihoods of float32 (frames, features), for uint32 `densities`."""
    frame_count, feature_count = features.shape
    component_count = len(gaussians.scales)
    frame_pairs, frame_scales = _quantize_frames(features, gaussians.centre, gaussians.deviations)
    emissions = np.empty((frame_count, len(densities)), f32)

    # A tile holds one density per lane.
    tile_pairs = np.zeros((component_count * feature_count, LANE_COUNT), np.int32)
    tile_scales = np.zeros((component_count, LANE_COUNT), f32)
    tile_constants = np.zeros((component_count, LANE_COUNT), f32)
    scores = np.empty((_BLOCK_FRAMES * component_count, LANE_COUNT), f32)
    log_sums = np.empty((1, LANE_COUNT), f32)
    for tile_start in range(0, len(densities), LANE_COUNT):
        tile_densities = densities[tile_start : tile_start + LANE_COUNT]
        for m in range(component_count):
            for lane in range(len(tile_densities)):
                tile_scales[m, lane] = gaussians.scales[m, tile_densities[lane]]
                tile_constants[m, lane] = gaussians.constants[m, tile_densities[lane]]
            for d in range(feature_count):
                row = np.uint64(m * feature_count + d)
                for lane in range(len(tile_densities)):
                    tile_pairs[row, lane] = gaussians.pairs[d, m, tile_densities[lane]]

        for block_start in range(0, frame_count, _BLOCK_FRAMES):
            block_stop = min(block_start + _BLOCK_FRAMES, frame_count)
            for m in range(component_count):
                # Two frames share each load of the coefficients.
                for t in range(block_start, block_stop, 2):
                    first_total = zero_integer_lanes()
                    second_total = zero_integer_lanes()
                    for d in range(feature_count):
                        row = np.uint64(m * feature_count + d)
                        first_total = add_pair_products(tile_pairs, row, 0, frame_pairs[t, d], first_total)
                        second_total = add_pair_products(tile_pairs, row, 0, frame_pairs[t + 1, d], second_total)
                    scales = load_lanes(tile_scales, m, 0)
                    constants = load_lanes(tile_constants, m, 0)
                    first_score = convert_to_float(first_total) * scales * frame_scales[t] + constants
                    second_score = convert_to_float(second_total) * scales * frame_scales[t + 1] + constants
                    store_lanes(scores, (t - block_start) * component_count + m, 0, first_score)
                    store_lanes(scores, (t + 1 - block_start) * component_count + m, 0, second_score)

            for t in range(block_start, block_stop):
                first_row = (t - block_start) * component_count
                maxima = load_lanes(scores, first_row, 0)
                if component_count > 1:
                    for m in range(1, component_count):
                        maxima = max(maxima, load_lanes(scores, first_row + m, 0))
                    totals = fill_lanes(0)
                    for m in range(component_count):
                        totals += exp(load_lanes(scores, first_row + m, 0) - maxima)
                    maxima += log(totals)
                if len(tile_densities) == LANE_COUNT:
                    store_lanes(emissions, t, tile_start, maxima)
                else:
                    store_lanes(log_sums, 0, 0, maxima)
                    for lane in range(len(tile_densities)):
                        emissions[t, tile_start + lane] = log_sums[0, lane]
    return emissions
