"""A pretrained recognizer, bare or behind an enhancer whose output is mixed with a fraction of its input."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from noisetrack._common.arrays import Waveform
from noisetrack.custom_code.function import utterance_ids
from noisetrack.enhancement.enhancer_config import EnhancerConfig, mix_with_input
from noisetrack.recognizers.interface import DevSet, Recognizer, RecognizerConfig, Resources, SpeakerBatch, TuningResult
from noisetrack.stages import Recording, StageContext

PRETRAINED = "a pretrained recognizer"
INPUT_WEIGHTS = (1.0, 0.6, 0.3, 0.0)
"""What `input_weight: auto` tries. In descending order, so that a tie keeps more of the input."""


@dataclass(frozen=True)
class EnhancedConfig(RecognizerConfig):
    recognizer: RecognizerConfig
    """Its text must depend on each utterance's audio alone: not on the batch, the speaker or the noise sample."""
    enhancer: EnhancerConfig | None = None
    is_candidate: bool = False
    """Whether it is one value of a `tune` setting, and so requires a WER on dev even with a fixed `input_weight`."""

    @property
    def resources(self) -> Resources:
        return self.recognizer.resources

    @property
    def requirements(self) -> list[str]:
        return [PRETRAINED]

    @property
    def code_digests(self) -> list[str]:
        return [*self.recognizer.code_digests, *(self.enhancer.code_digests if self.enhancer else ())]

    @property
    def is_tuned(self) -> bool:
        return self.is_candidate or len(self.input_weights) > 1

    @property
    def input_weights(self) -> tuple[float, ...]:
        if self.enhancer is None:
            return (1.0,)
        return INPUT_WEIGHTS if self.enhancer.input_weight is None else (self.enhancer.input_weight,)

    def get_input_weight(self, tuned_values: Mapping[str, Any]) -> float:
        return tuned_values.get("input_weight", self.input_weights[0])

    def tune(self, dev_sets: Iterable[DevSet]) -> TuningResult:
        """Choose the input weight with the fewest errors. Each recording is enhanced once."""
        assert self.enhancer
        error_counts = np.zeros(len(self.input_weights), int)
        for dev_set in dev_sets:
            recognizer = self.recognizer.prepare(dev_set.context, {})
            enhance = self.enhancer.prepare(dev_set.context, input_weight=0)
            hypotheses: list[list[str]] = [[] for _ in self.input_weights]
            for batch in dev_set.iterate_batches():
                pairs = [(recording, enhance_recording(enhance, recording)) for recording in batch.recordings]
                for texts, weight in zip(hypotheses, self.input_weights, strict=True):
                    recordings = [
                        replace(original, samples=mix_with_input(enhanced.samples, original.samples, weight))
                        for original, enhanced in pairs
                    ]
                    texts += recognizer.transcribe(batch._replace(recordings=recordings))
            error_counts += [dev_set.count_errors(texts) for texts in hypotheses]
        best_index = int(error_counts.argmin())
        return TuningResult({"input_weight": self.input_weights[best_index]}, int(error_counts[best_index]))

    def prepare(self, context: StageContext, tuned_values: Mapping[str, Any]) -> Recognizer:
        recognizer = self.recognizer.prepare(context, {})
        if self.enhancer is None:
            return recognizer
        enhance = self.enhancer.prepare(context, input_weight=self.get_input_weight(tuned_values))
        return _EnhancedRecognizer(recognizer, enhance)

    def describe(self) -> dict[str, Any]:
        enhancer = {"enhancer": self.enhancer.describe()} if self.enhancer else {}
        return enhancer | {"pretrained": self.recognizer.describe()}


@dataclass(frozen=True)
class _EnhancedRecognizer(Recognizer):
    recognizer: Recognizer
    enhance: Callable[[Waveform], Waveform]

    def transcribe(self, batch: SpeakerBatch) -> list[str]:
        recordings = [enhance_recording(self.enhance, recording) for recording in batch.recordings]
        return self.recognizer.transcribe(batch._replace(recordings=recordings))


def enhance_recording(enhance: Callable[[Waveform], Waveform], recording: Recording) -> Recording:
    """An error in a user's enhancer then names the utterance."""
    with utterance_ids.set((recording.id,)):
        return Recording(recording.id, enhance(recording.samples))
