"""A recognizer that is a user's function or class."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from noisetrack.custom_code.function import CustomFunction, utterance_ids
from noisetrack.recognizers.interface import Recognizer, RecognizerConfig, Resources, SpeakerBatch
from noisetrack.stages import Recording, StageContext


@dataclass(frozen=True)
class FunctionConfig(RecognizerConfig):
    """Maps (samples, rate) to text. A class is instantiated once per process."""

    function: CustomFunction
    declared_resources: Resources = field(default_factory=Resources, repr=False)

    @property
    def resources(self) -> Resources:
        return self.declared_resources

    @property
    def batch_size(self) -> int:
        return 1

    @property
    def code_digests(self) -> list[str]:
        return [self.function.digest]

    def list_opened_files(self) -> list[str]:
        return self.function.list_opened_files()

    def prepare(self, context: StageContext, tuned_values: Mapping[str, Any]) -> Recognizer:
        self.function.check_signature(argument_count=2)
        return _FunctionRecognizer(self.function, context.front_end.rate)

    def describe(self) -> dict[str, Any]:
        return self.function.describe()


class _FunctionRecognizer(Recognizer):
    def __init__(self, function: CustomFunction, rate: int) -> None:
        self._function = function
        self._call = function.bind_once()
        self._rate = rate

    def transcribe(self, batch: SpeakerBatch) -> list[str]:
        return [self._transcribe_recording(recording) for recording in batch.recordings]

    def _transcribe_recording(self, recording: Recording) -> str:
        with utterance_ids.set((recording.id,)):
            text = self._call(recording.samples.copy(), self._rate)
            if not isinstance(text, str):
                raise self._function.create_error(f"must return text, and returned {text!r:.60}")
        return text
