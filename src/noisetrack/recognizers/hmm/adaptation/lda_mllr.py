"""A second GMM-HMM that is adapted to the preceding stage's transcripts, and whose scores are added to that stage's.

Model compensation requires plain cepstra. This model has CMN and LDA instead, so it makes other errors.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Annotated, Any, ClassVar

from annotated_types import Interval

from noisetrack._common.arrays import Frames
from noisetrack._common.constraints import NonNegative, Positive
from noisetrack.features.cepstra import append_deltas, compute_cepstra
from noisetrack.features.cmn import Cmn
from noisetrack.recognizers.hmm.adaptation.mllr import Mllr
from noisetrack.recognizers.hmm.adaptation.occupation import compute_occupation
from noisetrack.recognizers.hmm.adaptation.regression import assign_regression_classes
from noisetrack.recognizers.hmm.projection import project_features
from noisetrack.recognizers.hmm.search.viterbi import DecoderWeights
from noisetrack.recognizers.hmm.stages import Adaptation, Adapter, Trial
from noisetrack.recognizers.hmm.training import Training
from noisetrack.stages import Reiterable, StageContext, Trainable, TrainingData
lazy from noisetrack.recognizers.hmm.model import GmmHmm

_MAX_CEPSTRA = 13
_MLLR = Mllr(prior_frames=100)


def _extract_features(log_mel: Frames) -> Frames:
    cepstra = compute_cepstra(log_mel, min(_MAX_CEPSTRA, log_mel.shape[1]))
    return append_deltas(Cmn().normalize([cepstra])[0])


@dataclass(frozen=True)
class LdaModel(Trainable):
    """A model of clean speech with the recognizer's own densities, so that their scores can be added."""

    kind: ClassVar[str] = "lda"
    follows: ClassVar[str] = "train"

    def fit_parameters(self, training_data: TrainingData) -> dict[str, Any]:
        recognizer = training_data.context.recognizer
        utterances = training_data.load_clean()
        transcripts = training_data.transcripts
        alignments = recognizer.align_transcripts((utterance.features for utterance in utterances), transcripts)
        features = Reiterable(lambda: (_extract_features(utterance.log_mel) for utterance in utterances))
        training = Training(gaussians=recognizer.n_mix)
        model, projected_features = training.fit_projected_model(recognizer.lexicon, features, transcripts, alignments)
        return training.grow_mixtures(model, projected_features, transcripts).to_arrays()


@dataclass(frozen=True)
class LdaMllr(Adapter):
    """Each round fits the speaker's MLLR transform to the best paths of the scores so far."""

    lda_rounds: Annotated[int, Interval(ge=1, le=100)] = 2
    """Rounds of decoding a speaker's utterances and fitting the transform."""
    preceding_weight: NonNegative = 0.5
    """The weight of the preceding stage's log-likelihoods."""
    lda_weight: Positive = 1.0
    """The weight of the LDA model's log-likelihoods."""

    produces_emissions = True
    accepts_emissions: ClassVar[bool] = True
    requirements: ClassVar[tuple[str, ...]] = _MLLR.requirements

    @property
    def trainables(self) -> tuple[LdaModel]:
        return (LdaModel(),)

    def prepare(self, context: StageContext) -> Adaptation:
        model = GmmHmm.from_arrays(context.parameters[LdaModel()])
        classes = assign_regression_classes(model, _MLLR.classes)

        def create_lda_trial(trial: Trial) -> Trial:
            features = project_features(_extract_features(trial.heard.log_mel), model.projection)
            return Trial(replace(trial.heard, features=features), model)

        def adapt_trials(trials: Sequence[Trial], speaker: str, weights: DecoderWeights) -> list[Trial]:
            trials = [replace(trial, emissions=trial.log_likelihoods()) for trial in trials]
            lda_trials = [create_lda_trial(trial) for trial in trials]
            adapted_trials = lda_trials
            joint_trials = list(trials)
            for _ in range(self.lda_rounds):
                occupations = [
                    compute_occupation(adapted.model.gaussians_, adapted.heard.features, joint.align_best_path(weights))
                    for adapted, joint in zip(adapted_trials, joint_trials, strict=True)
                ]
                statistics = _MLLR.accumulate_statistics(lda_trials, occupations, classes)
                adapted_trials = _MLLR.transform_trials(lda_trials, statistics, classes)
                for index, (trial, adapted) in enumerate(zip(trials, adapted_trials, strict=True)):
                    emissions = self.preceding_weight * trial.log_likelihoods()
                    emissions += self.lda_weight * adapted.log_likelihoods()
                    joint_trials[index] = replace(trial, emissions=emissions)
            return joint_trials

        return adapt_trials
