"""Occupation probabilities: the posterior of each Gaussian in each frame, given an alignment."""

from typing import NamedTuple

import numpy as np

from noisetrack._common.arrays import Array, Frames, to_float32
from noisetrack._kernels.numerics import f32, kernel, log, softmax_rows
from noisetrack.recognizers.hmm.gaussians import Gaussians
from noisetrack.recognizers.hmm.search.viterbi import DecoderWeights
from noisetrack.recognizers.hmm.stages import Trial

_MIN_POSTERIOR = 0.02


class Occupation(NamedTuple):
    """A sparse array of posteriors. Each field is (entries,), with one entry per pair of a frame and a Gaussian."""

    frames: Array
    densities: Array
    components: Array
    posteriors: Array

    def select_parameters(self, parameters: Array) -> Array:
        """Return the (entries, ...) rows of (densities, components, ...) `parameters`."""
        return parameters[self.densities, self.components]


def compute_occupation(gaussians: Gaussians, features: Frames, alignment: Array) -> Occupation:
    """Return the components' posteriors for (frames, features), given the (frames,) densities in `alignment`."""
    parameters = (gaussians.weights, gaussians.means, gaussians.variances)
    posteriors = _score_aligned_components(*parameters, to_float32(features), alignment.astype(np.int32))
    softmax_rows(posteriors)
    frames, components = np.nonzero(posteriors > min(_MIN_POSTERIOR, 0.5 / posteriors.shape[1]))
    return Occupation(frames, alignment[frames], components, posteriors[frames, components])


@kernel
def _score_aligned_components(
    weights: Array, means: Array, variances: Array, features: Frames, alignment: Array
) -> Array:
    """Return the (frames, components) log weight plus log density in each frame's density, up to a constant."""
    _, component_count, feature_count = means.shape
    scores = np.empty((len(features), component_count), f32)
    current_means = np.empty((component_count, feature_count), f32)
    precisions = np.empty((component_count, feature_count), f32)
    constants = np.empty(component_count, f32)
    for t, density in enumerate(alignment):
        if t == 0 or density != alignment[t - 1]:
            for m in range(component_count):
                for d in range(feature_count):
                    current_means[m, d] = means[density, m, d]
                    precisions[m, d] = variances[density, m, d]
                log_determinant = f32(0)
                for d in range(feature_count):
                    log_determinant += log(precisions[m, d])
                    precisions[m, d] = f32(1) / precisions[m, d]
                constants[m] = log(f32(weights[density, m])) - f32(0.5) * log_determinant
        for m in range(component_count):
            distance = f32(0)
            for d in range(feature_count):
                distance += (features[t, d] - current_means[m, d]) ** 2 * precisions[m, d]
            scores[t, m] = constants[m] - f32(0.5) * distance
    return scores


def decode_occupation(trial: Trial, weights: DecoderWeights) -> Occupation:
    """Return the occupation along the best path of `trial`."""
    return compute_occupation(trial.model.gaussians_, trial.heard.features, trial.align_best_path(weights))
