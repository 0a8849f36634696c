"""The weighted linear regressions of MLLR and CMLLR: regression classes, statistics and transforms."""

from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from noisetrack._common.arrays import Array
from noisetrack._kernels.numerics import kernel
from noisetrack.recognizers.hmm.lexicon import SILENCE_STATES

if TYPE_CHECKING:
    from noisetrack.recognizers.hmm.model import GmmHmm


class RegressionStatistics(NamedTuple):
    """The sufficient statistics of a weighted regression of each feature on its block, for each class."""

    counts: Array
    """(classes,) expected frame counts."""
    moments: Array
    """(classes, features, block size + 2, block size + 2) precision-weighted outer products of [inputs, 1, target]."""

    def __add__(self, other: Any) -> RegressionStatistics:
        return RegressionStatistics(self.counts + other.counts, self.moments + other.moments)


def assign_regression_classes(model: GmmHmm, class_count: int) -> Array:
    """Return the (densities,) class labels.

    With several classes, silence is class 0, and the largest speech class is repeatedly split on its principal axis.
    """
    classes = np.full(model.n_components, min(class_count - 1, 1))
    classes[:SILENCE_STATES] = 0
    centroids = np.einsum("sm,smf->sf", model.weights_, model.means_) / np.sqrt(model.covars_.mean(axis=(0, 1)))
    for label in range(2, class_count):
        members = np.flatnonzero(classes == 1 + np.bincount(classes)[1:].argmax())
        deviations = centroids[members] - centroids[members].mean(axis=0)
        principal_axis = np.linalg.svd(deviations, full_matrices=False).Vh[0]
        classes[members[deviations @ principal_axis * np.sign(principal_axis.sum()) > 0]] = label
    return classes


def compute_regression_moments(inputs: Array, target_sums: Array, block_count: int) -> Array:
    """Return one class's (features, block size + 2, block size + 2) moments.

    `inputs` holds the distinct (inputs, features) vectors, and `target_sums` their sums from `accumulate_targets`.
    """
    feature_count = inputs.shape[1]
    block_size = feature_count // block_count
    moments = np.empty((feature_count, block_size + 2, block_size + 2))
    rows, columns = np.tril_indices(block_size + 1)
    for block in range(block_count):
        span = slice(block * block_size, (block + 1) * block_size)
        regressors = np.vstack([inputs[:, span].T, np.ones(len(inputs))])
        input_moments = ((regressors[rows] * regressors[columns]) @ target_sums[:, 0, span]).T
        cross_moments = (regressors @ target_sums[:, 1, span]).T
        moments[span, rows, columns] = input_moments
        moments[span, columns, rows] = input_moments
        moments[span, -1, :-1] = cross_moments
        moments[span, :-1, -1] = cross_moments
        moments[span, -1, -1] = target_sums[:, 2, span].sum(axis=0)
    return moments


@kernel
def accumulate_targets(
    target_sums: Array, input_indices: Array, targets: Array, variances: Array, posteriors: Array
) -> None:
    """Add w, w y and w y^2 to the (inputs, 3, features) `target_sums`, where w = posterior / variance.

    The targets y and `variances` are (entries, features). `input_indices` and `posteriors` are (entries,).
    """
    for entry, index in enumerate(input_indices):
        for d in range(targets.shape[1]):
            weight = np.float64(posteriors[entry] / variances[entry, d])
            target = targets[entry, d]
            target_sums[index, 0, d] += weight
            target_sums[index, 1, d] += weight * target
            target_sums[index, 2, d] += weight * target * target


def compute_identity_moments(model: GmmHmm, block_size: int, *, frames_are_inputs: bool) -> Array:
    """Return the expected moments of one frame drawn from `model`, for which the identity is the best transform.

    The frames are the inputs and the means the targets if `frames_are_inputs`, and otherwise the reverse.
    """
    means = model.means_.reshape(-1, model.n_features)
    variances = model.covars_.mean(axis=(0, 1))
    global_mean = means.mean(axis=0)
    variance_of_means = means.var(axis=0) + 1e-3 * variances
    features = np.arange(model.n_features)
    block_features = features[:, None] // block_size * block_size + np.arange(block_size)
    first_moments = np.column_stack([global_mean[block_features], np.ones(len(features)), global_mean])
    moments = first_moments[:, :, None] * first_moments[:, None, :]
    input_variances = variance_of_means + frames_are_inputs * variances
    moments[:, range(block_size), range(block_size)] += input_variances[block_features]
    moments[features, features % block_size, -1] += variance_of_means
    moments[features, -1, features % block_size] += variance_of_means
    moments[:, -1, -1] += variance_of_means + (not frames_are_inputs) * variances
    return moments / variances[:, None, None]


def assemble_transforms(rows: Array) -> tuple[Array, Array]:
    """Convert (classes, features, block size + 1) regression coefficients to affine transforms.

    Return the block-diagonal (classes, features, features) matrices and the (classes, features) offsets.
    """
    class_count, feature_count = rows.shape[:2]
    block_size = rows.shape[2] - 1
    matrices = np.zeros((class_count, feature_count, feature_count))
    features = np.arange(feature_count)[:, None]
    matrices[:, features, features // block_size * block_size + np.arange(block_size)] = rows[..., :-1]
    return matrices, rows[..., -1]
