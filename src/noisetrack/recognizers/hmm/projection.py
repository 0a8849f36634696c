"""A projection of each frame and its neighbours that suits diagonal Gaussians.

LDA selects the directions that separate the states, and MLLT (Gales 1999) transforms them to minimize their
correlation within each state.
"""

from collections.abc import Iterable, Iterator, Sequence

import numpy as np
from scipy.linalg import eigh

from noisetrack._common.arrays import Array, Frames, to_float32
from noisetrack.networks.perceptron import stack_context
from noisetrack.recognizers.hmm.lexicon import SILENCE_STATES

CONTEXT_OFFSETS = np.array([-3, 0, 3])
"""The frames that are stacked, relative to the current one."""
_SILENCE_WEIGHT = 0.1
_MLLT_ITERATIONS = 20
_BATCH_UTTERANCES = 200


def project_features(features: Frames, projection: Array | None) -> Frames:
    """Apply a (3 features, features) `projection` to (frames, features). None leaves the features unchanged."""
    return features if projection is None else stack_context(features, CONTEXT_OFFSETS) @ projection


def _group_frames(utterances: Iterable[Frames], alignments: Sequence[Array]) -> Iterator[tuple[int, Array]]:
    """Yield each density with its (frames, 3 features) stacked frames, for one batch of utterances at a time."""
    iterator = iter(utterances)
    for start in range(0, len(alignments), _BATCH_UTTERANCES):
        batch = alignments[start : start + _BATCH_UTTERANCES]
        densities = np.concatenate(batch)
        frames = np.concatenate([stack_context(next(iterator), CONTEXT_OFFSETS) for _ in batch])
        order = np.argsort(densities, kind="stable")
        unique_densities, group_starts = np.unique(densities[order], return_index=True)
        yield from zip(unique_densities, np.split(frames[order].astype(np.float64), group_starts[1:]), strict=True)


def fit_projection(utterances: Iterable[Frames], alignments: Sequence[Array]) -> Array:
    """Return the (3 features, features) LDA and MLLT matrix, from each utterance's (frames,) densities."""
    feature_count = next(iter(utterances)).shape[1]
    counts = np.bincount(np.concatenate(alignments))
    weights = np.where(np.arange(len(counts)) < SILENCE_STATES, _SILENCE_WEIGHT, 1.0)
    means = np.zeros((len(counts), len(CONTEXT_OFFSETS) * feature_count))
    scatter = np.zeros(())
    for density, frames in _group_frames(utterances, alignments):
        means[density] += frames.sum(axis=0) / counts[density]
        scatter = scatter + weights[density] * (frames.T @ frames)
    weighted_counts = weights * counts
    within_class = (scatter - (means.T * weighted_counts) @ means) / weighted_counts.sum()
    # Deltas are linear in the neighbouring frames' statics, so the matrix needs regularization.
    within_class += np.diag(1e-4 * np.diag(within_class) + 1e-9)
    between_class = np.cov(means.T, aweights=weighted_counts, bias=True)
    _, eigenvectors = eigh(between_class, within_class)
    lda = eigenvectors[:, ::-1][:, :feature_count]

    covariances = np.tile(np.eye(feature_count), (len(counts), 1, 1))  # A pseudo-count of 1 keeps each invertible.
    for density, frames in _group_frames(utterances, alignments):
        centred = (frames - means[density]) @ lda
        covariances[density] += centred.T @ centred
    return to_float32(lda @ fit_mllt(covariances / (counts[:, None, None] + 1), weighted_counts).T)


def fit_mllt(covariances: Array, counts: Array) -> Array:
    """Return the (features, features) transform that maximizes the likelihood of diagonal Gaussians.

    `covariances` is (classes, features, features), and `counts` holds the (classes,) frame counts.
    The rows are updated in turn, as in Gales 1999.
    """
    matrix = np.eye(covariances.shape[1])
    for _ in range(_MLLT_ITERATIONS):
        variances = (matrix @ covariances * matrix).sum(axis=2)
        weighted_covariances = np.tensordot((counts[:, None] / variances).T, covariances, 1)
        for row, weighted_covariance in enumerate(weighted_covariances):
            cofactors = np.linalg.inv(matrix)[:, row]
            direction = np.linalg.solve(weighted_covariance, cofactors)
            matrix[row] = direction * np.sqrt(counts.sum() / (cofactors @ direction))
    return matrix
