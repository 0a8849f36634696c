"""Read lhotse's manifests: supervisions with the recordings beside them, or cuts."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from noisetrack.data.audio_commands import AudioSource, parse_audio_command
from noisetrack.data.manifest_entry import DEFAULT_NORMALIZER, Manifest, resolve_recipe_path
from noisetrack.errors import InputError
from noisetrack.text.files import read_lines
from noisetrack.text.normalizers import TextNormalizer
from noisetrack.text.tables import format_cell, parse_json_records


class _Record(BaseModel):
    model_config = ConfigDict(coerce_numbers_to_str=True, allow_inf_nan=False)


class _Source(_Record):
    type: Literal["file", "command"]
    channels: list[int]
    source: str


class _Transform(_Record):
    name: Literal["Resample"]
    """Any other transform would make the audio differ from the file's."""


class _Recording(_Record):
    id: str
    sources: list[_Source]
    transforms: list[_Transform] | None = None


class _Supervision(_Record):
    id: str
    recording_id: str
    start: float
    duration: Annotated[float, Field(gt=0)]
    text: str
    channel: int | list[int] = 0
    speaker: str | None = None
    language: str | None = None
    gender: str | None = None
    custom: dict[str, Any] | None = None


class _Cut(_Record):
    type: Literal["MonoCut", "MultiCut", "Cut"] = "MonoCut"
    start: float
    channel: int | list[int] | None = None
    recording: _Recording
    supervisions: Annotated[list[_Supervision], Field(min_length=1)]


def read_lhotse_cuts(path: Path, *, normalizer: TextNormalizer = DEFAULT_NORMALIZER) -> Manifest:
    """Read each supervision of each cut as an utterance."""
    manifest = Manifest(normalizer)
    for origin, record in parse_json_records(path, read_lines(path)):
        with _collect_problem(manifest, origin):
            cut = _Cut.model_validate(record)
            for supervision in cut.supervisions:
                supervision.start += cut.start
                if isinstance(cut.channel, int):
                    supervision.channel = cut.channel
                _add_supervision(manifest, supervision, cut.recording, directory=path.parent, origin=origin)
    return manifest


def read_lhotse_supervisions(path: Path, *, normalizer: TextNormalizer = DEFAULT_NORMALIZER) -> Manifest:
    """Read a pair of files whose names differ in 'supervisions' and 'recordings'. `path` may be either."""
    supervisions_path = path.with_name(path.name.replace("recordings", "supervisions"))
    recordings_path = path.with_name(path.name.replace("supervisions", "recordings"))
    if supervisions_path == recordings_path or not (supervisions_path.is_file() and recordings_path.is_file()):
        raise InputError(
            f"{path} is one of lhotse's two manifests. Put both in one directory, with names that differ only in "
            "'supervisions' and 'recordings'."
        )
    manifest = Manifest(normalizer)
    recordings: dict[str, _Recording | None] = {}
    for origin, record in parse_json_records(recordings_path, read_lines(recordings_path)):
        with _collect_problem(manifest, origin):
            recording_id = str(record.get("id"))
            if recording_id in recordings:
                raise InputError(f"the id '{recording_id}' is repeated. Make it unique.")
            recordings[recording_id] = None  # If it is invalid, its supervisions need no message of their own.
            recordings[recording_id] = _Recording.model_validate(record)
    for origin, record in parse_json_records(supervisions_path, read_lines(supervisions_path)):
        with _collect_problem(manifest, origin):
            supervision = _Supervision.model_validate(record)
            if supervision.recording_id not in recordings:
                raise InputError(f"the recording '{supervision.recording_id}' is not in {recordings_path}. Add it.")
            if recording := recordings[supervision.recording_id]:
                _add_supervision(manifest, supervision, recording, directory=path.parent, origin=origin)
    return manifest


@contextmanager
def _collect_problem(manifest: Manifest, origin: str) -> Iterator[None]:
    try:
        yield
    except ValidationError as error:
        detail = error.errors()[0]
        key = ".".join(map(str, detail["loc"]))
        manifest.problems.append(f"{origin}: {key}: {detail['msg']}. Correct it, or save the audio as plain files.")
    except InputError as error:
        manifest.problems.append(f"{origin}: {error}")


def _add_supervision(
    manifest: Manifest, supervision: _Supervision, recording: _Recording, *, directory: Path, origin: str
) -> None:
    start = round(supervision.start, 9)
    if start < 0:
        raise InputError(f"'{supervision.id}' starts {-start:g} s before its recording. Correct its start.")
    channels = [supervision.channel] if isinstance(supervision.channel, int) else supervision.channel
    source = _select_source(recording, channels)
    attributes = {"language": supervision.language, "gender": supervision.gender, **(supervision.custom or {})}
    manifest.add_entry(
        supervision.id,
        speaker=supervision.speaker or "",
        text=supervision.text,
        path=resolve_recipe_path(directory, source.listed_path),
        origin=origin,
        span=(start, round(start + supervision.duration, 9)),
        channel=source.channel,
        attributes={name: format_cell(value) for name, value in attributes.items() if value is not None},
    )


def _select_source(recording: _Recording, channels: list[int]) -> AudioSource:
    """Map the recording's channel numbers to a file and a channel of that file."""
    for source in recording.sources:
        is_whole_source = set(channels) == set(source.channels)
        if is_whole_source or (len(channels) == 1 and channels[0] in source.channels):
            audio = parse_audio_command(source.source) if source.type == "command" else AudioSource(source.source)
            return audio if is_whole_source else AudioSource(audio.listed_path, source.channels.index(channels[0]))
    raise InputError(f"no file of the recording '{recording.id}' has just the channels {channels}. Name one channel.")
