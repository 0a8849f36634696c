"""A recognizer that is a program."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from noisetrack._common.formatting import format_count
from noisetrack.custom_code.command import CustomCommand
from noisetrack.data.pcm_file import write_pcm_file
from noisetrack.recognizers.interface import Recognizer, RecognizerConfig, Resources, SpeakerBatch
from noisetrack.stages import StageContext

LIST_PLACEHOLDER = "{list}"


@dataclass(frozen=True)
class CommandConfig(RecognizerConfig):
    """The program reads a list of WAV files, and prints a line for each: in order, or starting with its path."""

    command: CustomCommand
    declared_resources: Resources = field(default_factory=Resources, repr=False)

    @property
    def resources(self) -> Resources:
        return self.declared_resources

    @property
    def batch_size(self) -> int:
        return 100  # The program loads its model on each call.

    @property
    def code_digests(self) -> list[str]:
        return [self.command.digest]

    def prepare(self, context: StageContext, tuned_values: Mapping[str, Any]) -> Recognizer:
        return _CommandRecognizer(self.command, context.front_end.rate)

    def describe(self) -> dict[str, Any]:
        return self.command.describe()


@dataclass(frozen=True)
class _CommandRecognizer(Recognizer):
    command: CustomCommand
    rate: int

    def transcribe(self, batch: SpeakerBatch) -> list[str]:
        with TemporaryDirectory(prefix="noisetrack-") as directory:
            # Numbers, because an utterance's id may reveal its transcript.
            paths = [Path(directory, f"{index:04}.wav") for index in range(len(batch.recordings))]
            for path, recording in zip(paths, batch.recordings, strict=True):
                write_pcm_file(path, recording.samples, self.rate)
            list_path = Path(directory, "files.txt")
            list_path.write_text("".join(f"{path}\n" for path in paths), encoding="utf-8")
            output = self.command.run({LIST_PLACEHOLDER: list_path})

        lines = re.split(r"\r?\n", output.removesuffix("\n")) if output else []
        if len(lines) != len(paths):
            raise self.command.create_error(
                f"printed {format_count(len(lines), 'line')} for {format_count(len(paths), 'file')}. "
                "Print one line for each file, empty for no words, and send all other output to stderr"
            )
        texts = {path: line.removeprefix(str(path)) for line in lines for path in paths if line.startswith(str(path))}
        if texts and len(texts) < len(paths):
            raise self.command.create_error("must start either each line or no line with its file's path")
        return [texts.get(path, line).strip() for path, line in zip(paths, lines, strict=True)]
