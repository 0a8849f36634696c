"""Maximum-likelihood linear regression of means and variances (Leiner, Eq. 14-15; Gales 1998)."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Annotated, ClassVar

import numpy as np
from annotated_types import Interval

from noisetrack._common.arrays import Array, to_float32
from noisetrack._common.constraints import Fraction
from noisetrack.recognizers.hmm.adaptation.occupation import decode_occupation
from noisetrack.recognizers.hmm.adaptation.regression import (
    RegressionStatistics,
    assemble_transforms,
    assign_regression_classes,
)
from noisetrack.recognizers.hmm.adaptation.speaker import SpeakerTransform
from noisetrack.recognizers.hmm.gaussians import Gaussians
from noisetrack.recognizers.hmm.search.viterbi import DecoderWeights
from noisetrack.recognizers.hmm.stages import Adaptation, Trial
from noisetrack.stages import StageContext

if TYPE_CHECKING:
    from noisetrack.recognizers.hmm.model import GmmHmm

_MIN_VARIANCE_SCALE = 0.05


@dataclass(frozen=True)
class Mllr(SpeakerTransform):
    """Transforms the model's means and scales its variances, with one transform per regression class."""

    variance_power: Fraction = 1.0
    """The exponent of the diagonal variance transform. With 0, only the means are adapted."""

    constrained: ClassVar[bool] = False

    def transform_trials(
        self, trials: Sequence[Trial], statistics: RegressionStatistics, classes: Array
    ) -> list[Trial]:
        counts, moments = self.regularize_statistics(statistics, trials[0].model)
        rows = np.linalg.solve(moments[..., :-1, :-1], moments[..., :-1, -1:])[..., 0]
        residuals = (moments[..., -1, -1] - (rows * moments[..., -1, :-1]).sum(axis=-1)) / counts[:, None]
        matrices, offsets = map(to_float32, assemble_transforms(rows))
        scales = to_float32(np.maximum(residuals, _MIN_VARIANCE_SCALE)[classes].T[:, None] ** self.variance_power)

        def transform_model(model: GmmHmm) -> GmmHmm:
            # The layout is (features, components, densities), which `Gaussians` scores without a copy.
            means = to_float32(model.means_.T)
            variances = to_float32(model.covars_.T)
            class_means = (matrices @ means.reshape(len(means), -1) + offsets[..., None]).reshape(-1, *means.shape)
            adapted_means = class_means[0]
            for label in range(1, len(class_means)):
                np.copyto(adapted_means, class_means[label], where=classes == label)
            return model.with_gaussians(Gaussians(model.weights_, adapted_means.T, (variances * scales).T))

        adapted_models = {model: transform_model(model) for model in dict.fromkeys(trial.model for trial in trials)}
        return [replace(trial, model=adapted_models[trial.model]) for trial in trials]


@dataclass(frozen=True)
class IncrementalMllr(Mllr):
    """Each utterance's transform is estimated from the utterances up to and including it."""

    rounds: Annotated[int, Interval(ge=0, le=1)] = 1

    def prepare(self, context: StageContext) -> Adaptation:
        if not self.rounds:
            return super().prepare(context)
        classes = assign_regression_classes(context.recognizer, self.classes)

        def adapt_trials(trials: Sequence[Trial], speaker: str, weights: DecoderWeights) -> list[Trial]:
            totals = self.load_enrolment(context, speaker)
            adapted_trials: list[Trial] = []
            for index, trial in enumerate(trials):
                if index and trial.model is trials[index - 1].model:
                    first_pass = replace(trial, model=adapted_trials[-1].model)
                elif totals is not None:
                    (first_pass,) = self.transform_trials([trial], totals, classes)
                else:
                    first_pass = trial
                statistics = self.accumulate_statistics([trial], [decode_occupation(first_pass, weights)], classes)
                totals = statistics if totals is None else statistics + totals
                adapted_trials += self.transform_trials([trial], totals, classes)
            return adapted_trials

        return adapt_trials
