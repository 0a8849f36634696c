"""Constrained MLLR: one transform for means and variances, applied to the features (Gales 1998)."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import ClassVar

import numpy as np

from noisetrack._common.arrays import Array, to_float32
from noisetrack._kernels.numerics import kernel
from noisetrack.recognizers.hmm.adaptation.regression import RegressionStatistics, assemble_transforms
from noisetrack.recognizers.hmm.adaptation.speaker import SpeakerTransform
from noisetrack.recognizers.hmm.stages import Trial

_ITERATIONS = 20


@dataclass(frozen=True)
class Cmllr(SpeakerTransform):
    """Transforms a speaker's features, with one affine transform per regression class."""

    constrained: ClassVar[bool] = True

    @property
    def produces_emissions(self) -> bool:
        """With several classes, each has different features, so only log-likelihoods can be passed on."""
        return self.classes > 1

    def transform_trials(
        self, trials: Sequence[Trial], statistics: RegressionStatistics, classes: Array
    ) -> list[Trial]:
        statistics = self.regularize_statistics(statistics, trials[0].model)
        matrices, offsets = map(to_float32, solve_constrained_transforms(statistics))
        log_determinants = np.linalg.slogdet(matrices).logabsdet

        def transform_trial(trial: Trial) -> Trial:
            class_features = trial.heard.features @ matrices.swapaxes(1, 2) + offsets[:, None]
            if not self.produces_emissions:
                return Trial(replace(trial.heard, features=class_features[0]), trial.model)
            frame_count = class_features.shape[1]
            emissions = np.empty((frame_count, len(classes)), np.float32)
            for label in np.unique(classes):
                densities = np.flatnonzero(classes == label)
                scores = trial.model.gaussians_.estimate_log_likelihoods(class_features[label], densities=densities)
                emissions[:, densities] = scores + log_determinants[label]
            # The next round uses each frame under the transform of its most likely density.
            features = class_features[classes[emissions.argmax(axis=1)], np.arange(frame_count)]
            return Trial(replace(trial.heard, features=features), trial.model, emissions)

        return [transform_trial(trial) for trial in trials]


def solve_constrained_transforms(statistics: RegressionStatistics) -> tuple[Array, Array]:
    """Return each class's A and b that maximize the likelihood of A x + b, including the Jacobian term log |A|.

    A is (classes, features, features), and b is (classes, features).
    """
    counts, moments = statistics
    block_size = moments.shape[-1] - 2
    inverses = np.linalg.inv(moments[..., :-1, :-1])
    inverses = inverses.reshape(len(counts), -1, block_size, block_size + 1, block_size + 1)
    cross_moments = np.ascontiguousarray(moments[..., -1, :-1]).reshape(inverses.shape[:-1])
    rows = [
        _solve_block(inverses[label, block], cross_moments[label, block], counts[label])
        for label, block in np.ndindex(inverses.shape[:2])
    ]
    return assemble_transforms(np.reshape(rows, (len(counts), -1, block_size + 1)))


@kernel
def _solve_block(inverses: Array, cross_moments: Array, count: float) -> Array:
    """Return one block's (size, size + 1) matrix [A b]. Each row has a closed form, given its cofactors.

    In the notation of Gales 1998, `inverses` holds each row's inverse of G, and `cross_moments` its k.
    """
    size = len(cross_moments)
    rows = np.eye(size, size + 1)
    cofactors = np.zeros(size + 1)
    for _ in range(_ITERATIONS):
        inverse = np.linalg.inv(rows[:, :size])
        for i in range(size):
            cofactors[:size] = inverse[:, i]
            previous_row = rows[i, :size].copy()
            direction = np.dot(inverses[i], cofactors)
            # The step along `direction` is the positive root of a x^2 + b x - count.
            a = np.dot(direction, cofactors)
            b = np.dot(direction, cross_moments[i])
            rows[i] = (np.sqrt(b * b + 4 * a * count) - b) / (2 * a) * direction + np.dot(inverses[i], cross_moments[i])
            change = np.dot(rows[i, :size] - previous_row, inverse)  # Sherman-Morrison update of the inverse.
            inverse -= np.outer(cofactors[:size], change / (1 + change[i]))
    return rows
