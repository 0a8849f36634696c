"""Adapt a user's function or class to each stage's interface. docs/own-method.md gives the contract."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np

from noisetrack._common.arrays import Array, Frames
from noisetrack.custom_code.function import CustomFunction, utterance_ids
from noisetrack.features.spectrum import FrontEnd
from noisetrack.features.stages import FeatureExtractor, Normalizer
from noisetrack.noise_estimation.estimator import NoiseEstimate, NoiseEstimation, NoiseEstimator
from noisetrack.recognizers.hmm.search.viterbi import DecoderWeights
from noisetrack.recognizers.hmm.stages import Adaptation, Adapter, Decoding, Search, Trial
from noisetrack.recognizers.hmm.training import Training
from noisetrack.stages import Compensator, Enhancer, Mapper, StageContext, Words

if TYPE_CHECKING:
    from noisetrack.noise_estimation.speech_prior import SpeechPrior
    from noisetrack.recognizers.hmm.model import GmmHmm


@dataclass(frozen=True)
class CustomStage:
    function: CustomFunction

    argument_count: ClassVar[int] = 1
    accepts_knowledge: ClassVar[bool] = True

    @cached_property
    def _call_without_knowledge(self) -> Callable[..., Any]:
        return self.function.bind()


class CustomTransform(CustomStage, Enhancer, Compensator, Mapper):
    """Maps an array to one of the same shape."""

    def prepare(self, context: StageContext) -> Callable[..., Array]:
        transform = self.function.bind(knowledge=context)
        return lambda values, *_: self.function.validate_array(transform(values), values.shape)


class CustomNoiseEstimator(CustomStage, NoiseEstimator):
    """Maps log-mel spectra to the noise's, or to a pair of the noise's and its variance."""

    @property
    def name(self) -> str:
        return self.function.describe()["algorithm"]

    def prepare(self, context: StageContext, prior: SpeechPrior) -> NoiseEstimation:
        estimate_noise = self.function.bind(knowledge=context)
        # A copy, since the compensation reads the spectra after the user's code.
        return lambda log_mel, *_: self._validate_estimate(estimate_noise(log_mel.copy()), log_mel.shape)

    def _validate_estimate(self, result: Any, shape: tuple[int, ...]) -> NoiseEstimate:
        noise, variance = result if isinstance(result, tuple) and len(result) == 2 else (result, None)
        noise = np.broadcast_to(self._validate_spectra(noise, shape), shape)
        if variance is None:
            return NoiseEstimate(noise)
        if isinstance(variance, float | int | np.number):
            variance = np.full(shape[1], variance)
        variance = self._validate_spectra(variance, shape)
        if variance.min() < 0:
            raise self.function.create_error(f"returned the negative variance {variance.min():g}")
        return NoiseEstimate(noise, variance)

    def _validate_spectra(self, values: Any, shape: tuple[int, ...]) -> Array:
        """Accept (frames, bands), or (bands,) for all frames."""
        is_constant = isinstance(values, np.ndarray) and values.ndim == 1
        return self.function.validate_array(values, shape[1:] if is_constant else shape)


class CustomFeatureExtractor(CustomStage, FeatureExtractor):
    accepts_knowledge = False

    def compute_static(self, power: Frames, log_mel: Frames, front_end: FrontEnd) -> Frames:
        return self.function.validate_array(self._call_without_knowledge(log_mel.copy()), (len(log_mel), None))


class CustomNormalizer(CustomStage, Normalizer):
    accepts_knowledge = False

    def normalize(self, utterances: Sequence[Frames]) -> list[Frames]:
        normalized = []
        for index, static in enumerate(utterances):
            with utterance_ids.set(utterance_ids.get()[index:]):
                normalized.append(self.function.validate_array(self._call_without_knowledge(static), static.shape))
        return normalized


class CustomAdapter(CustomStage, Adapter):
    produces_emissions = True
    accepts_emissions = True

    def prepare(self, context: StageContext) -> Adaptation:
        compute_emissions = self.function.bind(knowledge=context)

        def adapt_trial(trial: Trial) -> Trial:
            shape = (len(trial.heard.features), trial.model.n_components)
            with utterance_ids.set((trial.heard.id,)):
                return replace(trial, emissions=self.function.validate_array(compute_emissions(trial), shape))

        return lambda trials, *_: [adapt_trial(trial) for trial in trials]


class CustomSearch(CustomStage, Search):
    argument_count = 2
    accepts_emissions = True

    def prepare(self, context: StageContext) -> Decoding:
        search = self.function.bind(knowledge=context)

        def decode(trial: Trial, weights: DecoderWeights) -> Words:
            with utterance_ids.set((trial.heard.id,)):
                words = search(trial, weights)
                if not isinstance(words, list | tuple) or not all(isinstance(word, str) for word in words):
                    raise self.function.create_error(f"must return a list of words, and returned {words!r:.60}")
            return tuple(" ".join(words).split())

        return lambda trial, candidates: [decode(trial, weights) for weights in candidates]


@dataclass(frozen=True)
class CustomTraining(Training):
    """The standard training, followed by the user's."""

    function: CustomFunction = field(kw_only=True)

    argument_count: ClassVar[int] = 3
    accepts_knowledge: ClassVar[bool] = False

    def finalize_model(self, model: GmmHmm, features: Iterable[Frames], transcripts: Sequence[Words]) -> GmmHmm:
        result = self.function.bind()(model, features, transcripts)
        if not isinstance(result, type(model)) or result.means_.shape[::2] != model.means_.shape[::2]:
            raise self.function.create_error("must return a recognizer with the same states and features")
        if not (result.gaussians_.are_finite and result.covars_.min() > 0):
            raise self.function.create_error("returned NaN, infinite means, or variances that are not positive")
        return result


CUSTOM_STAGES: dict[str, Any] = {
    "enhance": CustomTransform,
    "compensate": CustomTransform,
    "noise_estimator": CustomNoiseEstimator,
    "features": CustomFeatureExtractor,
    "normalize": CustomNormalizer,
    "map": CustomTransform,
    "train": CustomTraining,
    "adapt": CustomAdapter,
    "search": CustomSearch,
}
