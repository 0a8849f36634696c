"""Speaker adaptation of the clean model's means, estimated from noisy speech (after Wang and Gales 2012).

The VTS Jacobians give little weight to the bands that noise masks, so the transform does not model the noise.
"""

from collections.abc import Iterable

import numpy as np

from noisetrack._common.arrays import Array, to_float32
from noisetrack._kernels.numerics import kernel
from noisetrack.recognizers.hmm.adaptation.model_vts import Residuals
from noisetrack.recognizers.hmm.gaussians import Gaussians
from noisetrack.recognizers.hmm.lexicon import SILENCE_STATES


def adapt_clean_means(clean: Gaussians, segment_residuals: Iterable[Residuals], *, prior_frames: float) -> Gaussians:
    """Take one Gauss-Newton step on an affine transform of each stream's means, and apply it. Silence is unchanged.

    `prior_frames` is the weight of the prior on the identity transform, in frames.
    """
    cepstrum_count = clean.means.shape[2] // 3
    input_count = cepstrum_count + 1
    parameter_count = cepstrum_count * input_count

    # The inputs are (densities, components, 3, cepstra + 1): each stream's standardized mean, and a constant.
    speech_means = clean.means[SILENCE_STATES:]
    standardized = (clean.means - speech_means.mean(axis=(0, 1))) / (speech_means.std(axis=(0, 1)) + 1e-6)
    augmented = np.pad(standardized.reshape(-1, 3, cepstrum_count), ((0, 0), (0, 0), (0, 1)), constant_values=1)
    inputs = to_float32(augmented).reshape(*clean.weights.shape, 3, input_count)

    # The curvature is symmetric in its two cepstra and in its two inputs, so only the lower triangles are summed.
    input_rows, input_columns = np.tril_indices(input_count)
    curvature = np.zeros((3, cepstrum_count * (cepstrum_count + 1) // 2, len(input_rows)))
    gradient = np.zeros((3, cepstrum_count, input_count))
    for residuals in segment_residuals:
        is_speech = residuals.densities >= SILENCE_STATES
        entry_inputs = inputs[residuals.densities[is_speech], residuals.components[is_speech]]
        stream_inputs = to_float32(entry_inputs.transpose(1, 2, 0))
        jacobians = residuals.jacobians[is_speech]
        weights = (residuals.counts * residuals.precisions)[is_speech].reshape(-1, 3, cepstrum_count)
        weighted_errors = (residuals.precisions * residuals.error_sums)[is_speech].reshape(-1, 3, cepstrum_count)
        mean_hessians = _compute_mean_hessians(to_float32(jacobians.T), to_float32(weights.transpose(1, 2, 0)))
        curvature += mean_hessians @ (stream_inputs[:, input_rows] * stream_inputs[:, input_columns]).mT
        gradient += to_float32((weighted_errors @ jacobians).transpose(1, 2, 0)) @ stream_inputs.mT

    pair_indices = _get_pair_indices(cepstrum_count)[:, None, :, None]
    hessian = curvature[:, pair_indices, _get_pair_indices(input_count)[:, None]]
    hessian = hessian.reshape(3, parameter_count, parameter_count)
    mean_variances = clean.variances[SILENCE_STATES:].mean(axis=(0, 1)).reshape(3, -1)
    diagonal = np.arange(parameter_count)
    hessian[:, diagonal, diagonal] += prior_frames / mean_variances.repeat(input_count, axis=1)
    steps = to_float32(np.linalg.solve(hessian, gradient.reshape(3, -1, 1)).reshape(gradient.shape))
    offsets = np.concatenate([inputs[:, :, stream] @ steps[stream].T for stream in range(3)], axis=2)
    offsets[:SILENCE_STATES] = 0
    return Gaussians(clean.weights, clean.means + offsets, clean.variances)


def _get_pair_indices(size: int) -> Array:
    """Return the (size, size) index of each entry of a symmetric matrix in its flattened lower triangle."""
    larger = np.maximum.outer(np.arange(size), np.arange(size))
    return larger * (larger + 1) // 2 + np.minimum.outer(np.arange(size), np.arange(size))


@kernel
def _compute_mean_hessians(jacobians: Array, weights: Array) -> Array:
    """Return the (3, pairs, entries) lower triangles of J W J.

    `jacobians` is (cepstra, cepstra, entries), and `weights` holds the (3, cepstra, entries) diagonals of W.
    """
    size, _, entry_count = jacobians.shape
    hessians = np.zeros((3, size * (size + 1) // 2, entry_count), np.float32)
    for stream in range(3):
        pair = 0
        for i in range(size):
            for j in range(i + 1):
                for k in range(size):
                    for e in range(entry_count):
                        hessians[stream, pair, e] += jacobians[i, k, e] * weights[stream, k, e] * jacobians[j, k, e]
                pair += 1
    return hessians
