"""Khan and Levinson's two views of an utterance: forward and reversed in time (Leiner, Section 3.4)."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from typing import Annotated, Any, ClassVar

import numpy as np
from annotated_types import Interval

from noisetrack._common.arrays import Frames
from noisetrack._common.constraints import TrainNoises, TrainSnrs
from noisetrack.recognizers.hmm.search.viterbi import DecoderWeights
from noisetrack.recognizers.hmm.stages import Decoding, Search, Trial
from noisetrack.recognizers.hmm.training import Training
from noisetrack.stages import NoisyTrainable, StageContext, TrainingData, Words


@dataclass(frozen=True)
class MultiView(Search):
    """Decodes both views. If their hypotheses differ, the one with the higher score summed over both is chosen."""

    lag: Annotated[int, Interval(ge=0, le=10)] = 2
    """The delay of the reversed view's deltas, in frames. With 0, that view adds no information."""

    def reverse_features(self, features: Frames) -> Frames:
        """Return the reversed view of (frames, features) (Leiner, Eq. 17)."""
        streams = np.hsplit(features[::-1], 3)
        times = np.arange(len(features))
        return np.hstack([stream[np.maximum(times - order * self.lag, 0)] for order, stream in enumerate(streams)])

    def get_companion_trainables(self, training: Training) -> tuple[ReversedTraining]:
        return (ReversedTraining(self, training, training.train_noises, training.train_snrs),)

    def prepare(self, context: StageContext) -> Decoding:
        trainable = next(trainable for trainable in context.parameters if isinstance(trainable, ReversedTraining))
        reversed_model = type(context.recognizer).from_arrays(context.parameters[trainable])

        def decode_trial(trial: Trial, weight_grid: Sequence[DecoderWeights]) -> list[Words]:
            model = trial.model
            emissions = trial.log_likelihoods()
            reversed_features = self.reverse_features(trial.heard.features)
            reversed_emissions = reversed_model.gaussians_.estimate_log_likelihoods(reversed_features)

            @cache
            def compute_acoustic_score(words: Words) -> float:
                forward_score = model.score_transcript(emissions, words)
                return forward_score + reversed_model.score_transcript(reversed_emissions, words[::-1])

            def compute_total_score(words: Words, weights: DecoderWeights) -> float:
                language_score = weights.language_scale * model.ngrams.compute_log_probability(words)
                # Each of the two views counts the language model and the word penalty.
                return compute_acoustic_score(words) + 2 * (language_score - weights.word_penalty * len(words))

            def select_hypothesis(forward: Words, backward: Words, weights: DecoderWeights) -> Words:
                if forward == backward:
                    return forward
                return max(forward, backward, key=lambda words: compute_total_score(words, weights))

            forwards = model.search_weight_grid(emissions, weight_grid)
            backwards = [words[::-1] for words in reversed_model.search_weight_grid(reversed_emissions, weight_grid)]
            return list(map(select_hypothesis, forwards, backwards, weight_grid, strict=True))

        return decode_trial


@dataclass(frozen=True)
class ReversedTraining(NoisyTrainable):
    """Trains the reversed view's model with the settings of the method's `train` stage."""

    view: MultiView
    training: Training
    train_noises: TrainNoises
    train_snrs: TrainSnrs

    kind: ClassVar[str] = "recognizer"
    follows: ClassVar[str] = "map"

    def fit_parameters(self, training_data: TrainingData) -> dict[str, Any]:
        utterances = self.training.load_features(training_data, transform=self.view.reverse_features)
        model = self.training.fit(utterances, training_data.transcripts, training_data.language, reverse=True)
        return model.to_arrays()
