"""A clean model for each training speaker, by MAP adaptation (Gauvain and Lee 1994)."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, ClassVar

import numpy as np

from noisetrack._common.arrays import Array, to_float32
from noisetrack._common.constraints import Positive
from noisetrack.data.speech import group_by_speaker
from noisetrack.recognizers.hmm.gaussians import Gaussians, Moments
from noisetrack.recognizers.hmm.search.viterbi import DecoderWeights
from noisetrack.recognizers.hmm.stages import Adaptation, Adapter, Trial
from noisetrack.stages import StageContext, Trainable, TrainingData

_MAP_ITERATIONS = 2
_MAX_SPEAKERS = 200
_MAX_MEAN_VALUES = 30_000_000
"""The total size of all speakers' means."""
_MIN_UTTERANCES = 3


def _select_frequent_speakers(speakers: Sequence[str], *, max_count: int) -> Array:
    """Return the sorted ids of the speakers with the most utterances, given each utterance's speaker."""
    counts = Counter(speakers).most_common(min(max_count, _MAX_SPEAKERS))
    return np.array(sorted(speaker for speaker, count in counts if count >= _MIN_UTTERANCES), str)


@dataclass(frozen=True)
class KnownSpeakers(Adapter, Trainable):
    """Selects the speaker's model. An id that is not in the training speech keeps the speaker-independent model."""

    prior_frames: Positive = 4.0
    """The weight of the speaker-independent model, in frames per Gaussian."""

    kind: ClassVar[str] = "speakers"
    follows: ClassVar[str] = "train"
    keeps_model_clean: ClassVar[bool] = True
    requirements: ClassVar[tuple[str, ...]] = ("speakers seen in training (optional)",)

    @property
    def trainables(self) -> tuple[KnownSpeakers]:
        return (self,)

    def fit_parameters(self, training_data: TrainingData) -> dict[str, Any]:
        base_model = training_data.context.recognizer
        utterances = training_data.load_clean()
        speaker_indices = group_by_speaker(training_data.speakers)
        max_count = _MAX_MEAN_VALUES // base_model.means_.size
        speakers = _select_frequent_speakers(training_data.speakers, max_count=max_count)
        parameters: dict[str, list[Array]] = {"weights": [], "means": [], "variances": []}
        for speaker in speakers:
            indices = speaker_indices[speaker]
            transcripts = [training_data.transcripts[index] for index in indices]
            model = base_model
            for _ in range(_MAP_ITERATIONS):
                features = (utterances[index].features for index in indices)
                statistics, _ = model.accumulate_statistics(features, transcripts)
                model = base_model.with_gaussians(self._estimate_gaussians(base_model.gaussians_, statistics.moments))
            parameters["weights"].append(to_float32(model.weights_))
            parameters["means"].append(to_float32(model.means_))
            parameters["variances"].append(to_float32(model.covars_))
        return {"speakers": speakers} | {name: to_float32(arrays) for name, arrays in parameters.items()}

    def _estimate_gaussians(self, prior: Gaussians, moments: Moments) -> Gaussians:
        """Return the MAP estimate from a speaker's `moments`."""
        counts = moments.counts[..., None] + self.prior_frames
        means = (moments.sums + self.prior_frames * prior.means) / counts
        squares = (moments.squares + self.prior_frames * (prior.variances + prior.means**2)) / counts
        variances = np.maximum(squares - means**2, prior.variances.min(axis=(0, 1)))
        weights = moments.counts + self.prior_frames * prior.weights
        return Gaussians(weights / weights.sum(axis=1, keepdims=True), means, variances)

    def prepare(self, context: StageContext) -> Adaptation:
        arrays = context.parameters[self]

        def adapt_trials(trials: Sequence[Trial], speaker: str, weights: DecoderWeights) -> list[Trial]:
            if speaker not in arrays["speakers"]:
                return list(trials)
            index = arrays["speakers"].tolist().index(speaker)
            gaussians = Gaussians(arrays["weights"][index], arrays["means"][index], arrays["variances"][index])
            model = context.recognizer.with_gaussians(gaussians)
            return [replace(trial, model=model) for trial in trials]

        return adapt_trials
