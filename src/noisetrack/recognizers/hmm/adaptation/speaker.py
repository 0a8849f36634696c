"""The base class of MLLR and CMLLR: per-speaker statistics, adaptation rounds and supervised enrolment."""

from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Annotated, Any, ClassVar

import numpy as np
from annotated_types import Interval

from noisetrack._common.arrays import Array, to_float32
from noisetrack._common.constraints import NonNegative, Positive, Rounds, TrainNoises, TrainSnrs
from noisetrack.recognizers.hmm.adaptation.occupation import Occupation, compute_occupation, decode_occupation
from noisetrack.recognizers.hmm.adaptation.regression import (
    RegressionStatistics,
    accumulate_targets,
    assign_regression_classes,
    compute_identity_moments,
    compute_regression_moments,
)
from noisetrack.recognizers.hmm.search.viterbi import DecoderWeights
from noisetrack.recognizers.hmm.stages import Adaptation, Adapter, Trial
from noisetrack.stages import NoisyTrainable, StageContext, TrainingData

if TYPE_CHECKING:
    from noisetrack.recognizers.hmm.model import GmmHmm


@dataclass(frozen=True)
class SpeakerTransform(Adapter):
    """Unsupervised by default: each round decodes the speaker's utterances and fits the transform to the paths."""

    classes: Annotated[int, Interval(ge=1, le=32)] = 2
    """Regression classes, of which silence has one."""
    full: bool = False
    """Whether statics and deltas may mix. After `lda` they always may."""
    rounds: Rounds = 2
    """Rounds of decoding a speaker's utterances and fitting the transform."""
    least_frames: NonNegative = 200
    """A class with fewer frames uses the pooled statistics. A speaker with fewer is not adapted."""
    prior_frames: Positive = 20
    """The weight of the prior on the identity transform, in frames."""
    supervised: bool = False
    """Also enrol each speaker from transcribed dev speech, or training speech in a dev run."""

    requirements: ClassVar[tuple[str, ...]] = ("several utterances of the speaker",)

    constrained: ClassVar[bool]
    """Whether the transform maps frames to means. Otherwise it maps means to frames."""

    @abstractmethod
    def transform_trials(
        self, trials: Sequence[Trial], statistics: RegressionStatistics, classes: Array
    ) -> list[Trial]:
        """Solve the transforms from `statistics`, and apply them. `classes` holds the (densities,) class labels."""

    @property
    def trainables(self) -> tuple[Enrolment, ...]:
        return (Enrolment(replace(self, supervised=False, rounds=0)),) if self.supervised else ()

    def load_enrolment(self, context: StageContext, speaker: str) -> RegressionStatistics | None:
        """Return the speaker's supervised statistics, or None if there are none."""
        return self.trainables[0].load_parameters(context, speaker) if self.supervised else None

    def accumulate_statistics(
        self, trials: Sequence[Trial], occupations: Sequence[Occupation], classes: Array
    ) -> RegressionStatistics:
        """Return the statistics of the unadapted `trials`, under `occupations` that may come from adapted ones."""
        first_model = trials[0].model
        labels = [classes[occupation.densities] for occupation in occupations]

        # Many entries have the same input, a frame or a mean. Summing their targets first saves most of the products.
        keys = []
        for index, (trial, occupation) in enumerate(zip(trials, occupations, strict=True)):
            if self.constrained:
                source_index = index
                input_ids = occupation.frames
            else:
                source_index = 0 if trial.model is first_model else index
                input_ids = occupation.densities * trial.model.n_mix + occupation.components
            keys.append(((source_index << 32) + input_ids.astype(np.int64)) * self.classes + labels[index])
        unique_keys, input_indices = np.unique(np.concatenate(keys), return_inverse=True)
        trial_indices = np.split(input_indices, np.cumsum([len(trial_keys) for trial_keys in keys])[:-1])

        inputs = np.empty((len(unique_keys), first_model.n_features), np.float32)
        target_sums = np.zeros((len(unique_keys), 3, first_model.n_features))
        for trial, occupation, indices in zip(trials, occupations, trial_indices, strict=True):
            features = trial.heard.features[occupation.frames]
            means = to_float32(occupation.select_parameters(trial.model.means_))
            variances = to_float32(occupation.select_parameters(trial.model.covars_))
            inputs[indices] = features if self.constrained else means
            targets = means if self.constrained else features
            accumulate_targets(target_sums, indices, targets, variances, occupation.posteriors)

        block_count = 1 if self.full or first_model.projection is not None else 3  # A projection has no streams.
        masks = [unique_keys % self.classes == label for label in range(self.classes)]
        moments = [compute_regression_moments(inputs[mask], target_sums[mask], block_count) for mask in masks]
        posteriors = np.concatenate([occupation.posteriors for occupation in occupations])
        counts = np.bincount(np.concatenate(labels), posteriors, self.classes)
        return RegressionStatistics(counts, np.array(moments))

    def regularize_statistics(self, statistics: RegressionStatistics, model: GmmHmm) -> RegressionStatistics:
        """Back off the classes with fewer than `least_frames` to the pooled statistics, and add the prior."""
        backs_off = statistics.counts < self.least_frames
        pooled_weight = float(statistics.counts.sum() >= self.least_frames)
        counts = statistics.counts.copy()
        counts[backs_off] = pooled_weight * counts.sum()
        moments = statistics.moments.copy()
        moments[backs_off] = pooled_weight * moments.sum(axis=0)
        prior_moments = compute_identity_moments(model, moments.shape[-1] - 2, frames_are_inputs=self.constrained)
        return RegressionStatistics(counts + self.prior_frames, moments + self.prior_frames * prior_moments)

    def prepare(self, context: StageContext) -> Adaptation:
        classes = assign_regression_classes(context.recognizer, self.classes)

        def adapt_trials(trials: Sequence[Trial], speaker: str, weights: DecoderWeights) -> list[Trial]:
            enrolment = self.load_enrolment(context, speaker)
            adapted_trials = list(trials) if enrolment is None else self.transform_trials(trials, enrolment, classes)
            for _ in range(self.rounds):
                occupations = [decode_occupation(trial, weights) for trial in adapted_trials]
                statistics = self.accumulate_statistics(trials, occupations, classes)
                if enrolment is not None:
                    statistics += enrolment
                adapted_trials = self.transform_trials(trials, statistics, classes)
            return adapted_trials

        return adapt_trials


@dataclass(frozen=True)
class Enrolment(NoisyTrainable):
    """Accumulates each speaker's statistics from transcribed speech outside the test set, in the training noise."""

    transform: SpeakerTransform
    train_noises: TrainNoises = ("tested",)
    train_snrs: TrainSnrs = (20.0, 15.0, 10.0, 5.0, 0.0)

    kind: ClassVar[str] = "enrolment"
    follows: ClassVar[str] = "train"
    enrolls_speakers: ClassVar[bool] = True

    def fit_parameters(self, training_data: TrainingData) -> dict[str, Any]:
        model = training_data.context.recognizer
        classes = assign_regression_classes(model, self.transform.classes)
        utterances = training_data.mix_noisy(0)
        totals: dict[str, RegressionStatistics] = {}
        for utterance, words, speaker in zip(
            utterances, training_data.transcripts, training_data.speakers, strict=True
        ):
            if set(words) <= model.lexicon.pronunciations.keys():
                alignment = model.align_transcript(utterance.features, words)
                occupation = compute_occupation(model.gaussians_, utterance.features, alignment)
                statistics = self.transform.accumulate_statistics([Trial(utterance, model)], [occupation], classes)
                totals[speaker] = totals[speaker] + statistics if speaker in totals else statistics
        return {
            "speakers": list(totals),
            "counts": [statistics.counts for statistics in totals.values()],
            "moments": [statistics.moments for statistics in totals.values()],
        }

    def load_parameters(self, context: StageContext, speaker: str) -> RegressionStatistics | None:
        """Return the speaker's statistics, or None if the speaker is not enrolled."""
        arrays = context.parameters[self]
        speakers = arrays["speakers"].tolist()
        if speaker not in speakers:
            return None
        index = speakers.index(speaker)
        return RegressionStatistics(arrays["counts"][index], arrays["moments"][index])
