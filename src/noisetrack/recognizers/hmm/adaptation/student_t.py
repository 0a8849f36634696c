"""Likelihoods of compensated Gaussians with the heavy tails of Student's t distribution."""

import numpy as np

from noisetrack._common.arrays import Array, Frames
from noisetrack._kernels.lanes import LANE_COUNT, fill_lanes, load_lanes, store_lanes
from noisetrack._kernels.numerics import f32, kernel, log
from noisetrack._kernels.tiles import copy_tile
from noisetrack.recognizers.hmm.adaptation.linearization import Expansion, compensate_tile


@kernel
def score_student_t(
    features: Frames, gaussians: Array, indices: Array, expansion: Expansion, degrees_of_freedom: float
) -> Array:
    """Return the (frames, len(indices)) log densities of (frames, features).

    Each row of `gaussians` is a column of a tile for `compensate_tile`, and `indices` selects the rows.

    Each of the three streams has its own t distribution. The normalization constant is the Gaussian's: the
    t distribution's differs by a term that is the same for all Gaussians.
    """
    cepstrum_count = len(expansion.dct)
    frame_count, feature_count = features.shape
    tail_exponent = f32(0.5) * (degrees_of_freedom + f32(cepstrum_count))
    scores = np.empty((frame_count, len(indices)), f32)
    tile = np.empty((gaussians.shape[1], LANE_COUNT), f32)
    tile_scores = np.empty((frame_count, LANE_COUNT), f32)
    means = np.empty((feature_count, LANE_COUNT), f32)
    variances = np.empty((feature_count, LANE_COUNT), f32)
    scales = np.empty((feature_count, LANE_COUNT), f32)
    for tile_start in range(0, len(indices), LANE_COUNT):
        for lane in range(LANE_COUNT):
            gaussian = gaussians[indices[min(tile_start + lane, len(indices) - 1)]]
            for row in range(len(gaussian)):
                tile[row, lane] = gaussian[row]
        compensate_tile(tile, expansion, means, variances)
        log_normalizer = fill_lanes(-0.5 * feature_count * np.log(2 * np.pi))
        for feature in range(feature_count):
            variance = load_lanes(variances, feature, 0)
            log_normalizer -= f32(0.5) * log(variance)
            store_lanes(scales, feature, 0, f32(1) / (degrees_of_freedom * variance))
        for t in range(frame_count):
            log_density = log_normalizer
            for start in range(0, feature_count, cepstrum_count):
                total = fill_lanes(1)
                for feature in range(start, start + cepstrum_count):
                    error = features[t, feature] - load_lanes(means, feature, 0)
                    total += error * error * load_lanes(scales, feature, 0)
                log_density -= tail_exponent * log(total)
            store_lanes(tile_scores, t, 0, log_density)
        copy_tile(tile_scores, scores, tile_start)
    return scores
