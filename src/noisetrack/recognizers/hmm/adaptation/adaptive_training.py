"""Speaker-adaptive training (Anastasakos et al. 1996), with Gales's constrained transforms."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

from noisetrack._common.arrays import Array, Frames, to_float32
from noisetrack._common.constraints import Count, Positive, Rounds
from noisetrack.data.speech import group_by_speaker
from noisetrack.recognizers.hmm.adaptation.cmllr import Cmllr, solve_constrained_transforms
from noisetrack.recognizers.hmm.adaptation.occupation import compute_occupation, decode_occupation
from noisetrack.recognizers.hmm.search.viterbi import DecoderWeights
from noisetrack.recognizers.hmm.stages import Adaptation, Adapter, Trial
from noisetrack.stages import Reiterable, StageContext, Trainable, TrainingData

_MAX_UTTERANCES_PER_SPEAKER = 100
"""The number from which a training speaker's transform is estimated."""


@dataclass(frozen=True)
class CanonicalModel(Trainable):
    """The recognizer, re-estimated on features that are normalized by each speaker's transform."""

    transform: Cmllr
    rounds: int

    kind: ClassVar[str] = "canonical"
    follows: ClassVar[str] = "train"

    def fit_parameters(self, training_data: TrainingData) -> dict[str, Any]:
        base_model = training_data.context.recognizer
        utterances = training_data.load_clean()
        model = base_model.with_gaussians(base_model.gaussians_)
        model.n_iter = 2
        classes = np.zeros(model.n_components, int)
        speaker_indices = group_by_speaker(training_data.speakers)
        transforms: dict[str, tuple[Array, Array]] = {}
        identity = (np.eye(model.n_features)[None], np.zeros((1, model.n_features), np.float32))

        def normalize_features(index: int) -> Frames:
            matrices, offsets = transforms.get(training_data.speakers[index], identity)
            return to_float32(utterances[index].features @ to_float32(matrices[0]).T + offsets[0])

        clean_features = (utterance.features for utterance in utterances)
        alignments = base_model.align_transcripts(clean_features, training_data.transcripts)
        normalized_features = Reiterable(lambda: map(normalize_features, range(len(utterances))))
        for _ in range(self.rounds):
            for speaker, indices in speaker_indices.items():
                subset = indices[:_MAX_UTTERANCES_PER_SPEAKER]
                occupations = [
                    compute_occupation(model.gaussians_, normalize_features(index), alignments[index])
                    for index in subset
                ]
                trials = [Trial(utterances[index], model) for index in subset]
                statistics = self.transform.accumulate_statistics(trials, occupations, classes)
                statistics = self.transform.regularize_statistics(statistics, model)
                transforms[speaker] = solve_constrained_transforms(statistics)
            model.fit_utterances(normalized_features, training_data.transcripts)
        return model.to_arrays()


@dataclass(frozen=True)
class SpeakerAdaptive(Adapter):
    """The speaker-independent model decodes the first pass, and the canonical model the others."""

    training_rounds: Count = 3
    """Rounds of fitting the training speakers' transforms and the model."""
    rounds: Rounds = 2
    """Rounds of decoding a speaker's utterances and fitting the transform."""
    full: bool = False
    """Whether statics and deltas may mix. After `lda` they always may."""
    prior_frames: Positive = 3
    """The weight of the prior on the identity transform, in frames."""

    requirements: ClassVar[tuple[str, ...]] = Cmllr.requirements
    replaces_model: ClassVar[bool] = True

    @property
    def trainables(self) -> tuple[CanonicalModel]:
        transform = Cmllr(classes=1, full=self.full, prior_frames=self.prior_frames)
        return (CanonicalModel(transform, self.training_rounds),)

    def prepare(self, context: StageContext) -> Adaptation:
        (trainable,) = self.trainables
        model = type(context.recognizer).from_arrays(context.parameters[trainable])
        classes = np.zeros(model.n_components, int)

        def adapt_trials(trials: Sequence[Trial], speaker: str, weights: DecoderWeights) -> list[Trial]:
            canonical_trials = [Trial(trial.heard, model) for trial in trials]
            adapted_trials = list(trials)
            for _ in range(self.rounds):
                occupations = [decode_occupation(trial, weights) for trial in adapted_trials]
                statistics = trainable.transform.accumulate_statistics(canonical_trials, occupations, classes)
                adapted_trials = trainable.transform.transform_trials(canonical_trials, statistics, classes)
            return adapted_trials

        return adapt_trials
