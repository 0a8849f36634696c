"""Read manifests: tables with a path and a transcript in each row.

The aliases cover Common Voice, NeMo's JSON lines and the metadata of Hugging Face's audiofolder.
"""

import os
import posixpath
import re
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from noisetrack._common.decimals import parse_decimal
from noisetrack.data.manifest_entry import DEFAULT_NORMALIZER, WHOLE_FILE, Manifest, Span, parse_channel
from noisetrack.errors import InputError
from noisetrack.text.files import resolve_audio_path
from noisetrack.text.normalizers import TextNormalizer
from noisetrack.text.tables import TableRow, read_table

PATH_ALIASES = (
    "audio_filepath",
    "file_name",
    "audio_path",
    "file_path",
    "filepath",
    "wav_filename",
    "wav_path",
    "audio_file",
    "filename",
    "file",
    "audio",
    "wav",
)
_TIME_ALIASES = {
    "start": ("offset", "start_time", "begin", "begin_time", "start_s", "start_sec", "start_seconds"),
    "end": ("end_time", "stop", "stop_time", "end_s", "end_sec", "end_seconds"),
    "duration": ("duration_s", "duration_sec", "duration_seconds"),
    "start_ms": ("offset_ms", "start_time_ms", "begin_ms"),
    "end_ms": ("end_time_ms", "stop_ms"),
    "duration_ms": (),
}
_ALIASES = {
    "path": PATH_ALIASES,
    "text": ("sentence", "transcription", "transcript", "normalized_text"),
    "speaker": ("speaker_id", "client_id", "spk_id", "spk", "speaker_name"),
    "channel": ("channel_selector", "channel_id"),
    **_TIME_ALIASES,
}
_SECONDS_PER_UNIT = {
    **dict.fromkeys(("", "s", "sec", "secs", "seconds"), 1.0),
    **dict.fromkeys(("ms", "msec", "milliseconds"), 0.001),
}
_CLOCK_TIME = re.compile(r"(?:(\d{1,3}):)?(\d{1,3}):(\d\d(?:[.,]\d+)?)")


def read_manifest(path: Path, *, normalizer: TextNormalizer = DEFAULT_NORMALIZER) -> Manifest:
    """Read a manifest, whose audio paths are relative to itself or, as in Common Voice, to `clips/` beside it."""
    manifest = Manifest(normalizer)
    rows = read_table(
        path,
        required=("path", "text"),
        aliases=_ALIASES,
        unique_columns=("path", "text", "id", "speaker", "channel", "start", "end"),
        problems=manifest.problems,
    )
    # A column that never names a channel of a file is an attribute: a broadcaster, say, or "telephone".
    has_channels = any(parse_channel(row.cells.get("channel", "")) is not None for row in rows)
    used_columns = {"path", "text", "id", "speaker", *_TIME_ALIASES, *(["channel"] if has_channels else [])}
    has_clips_directory = (path.parent / "clips").is_dir()
    relative_paths = _compute_relative_paths([row.cells["path"] for row in rows])
    path_counts = Counter(relative_paths)
    for row, relative_path in zip(rows, relative_paths, strict=True):
        try:
            if not row.cells["path"]:
                raise InputError("there is no path. Fill it in, or remove the row.")
            span = _parse_span(row)
            channel = _parse_channel_cell(row) if has_channels else None
        except InputError as error:
            manifest.problems.append(f"{row.origin}: {error}")
            continue
        audio_path = resolve_audio_path(path.parent, row.cells["path"])
        if has_clips_directory and not os.path.isfile(audio_path):  # noqa: PTH113
            clip_path = resolve_audio_path(path.parent / "clips", row.cells["path"])
            audio_path = clip_path if os.path.isfile(clip_path) else audio_path  # noqa: PTH113
        id_suffix = _format_id_suffix(span, channel) if path_counts[relative_path] > 1 else ""
        manifest.add_entry(
            row.cells.get("id") or relative_path + id_suffix,
            speaker=row.cells.get("speaker", ""),
            text=row.cells["text"],
            path=audio_path,
            origin=row.origin,
            span=span,
            channel=channel,
            attributes={name: cell for name, cell in row.cells.items() if name not in used_columns},
        )
    return manifest


def _compute_relative_paths(listed_paths: Sequence[str]) -> list[str]:
    """Return the default ids. An id seeds its utterance's level and noise, so it must survive a move of the corpus."""
    posix_paths = [listed_path.replace("\\", "/") for listed_path in listed_paths]
    absolute_directories = {posixpath.dirname(path) for path in posix_paths if path.startswith("/")}
    root = posixpath.commonpath(absolute_directories or ["/"]) + "/"
    return [path.removeprefix(root).removeprefix("./") for path in posix_paths]


def _format_id_suffix(span: Span, channel: int | None) -> str:
    channel_suffix = "" if channel is None else f"-c{channel}"
    span_suffix = "" if span == WHOLE_FILE else f"-{round(span[0] * 1000):08}"
    return channel_suffix + span_suffix


def _parse_channel_cell(row: TableRow) -> int | None:
    text = row.cells.get("channel", "")
    channel = parse_channel(text)
    if text and channel is None:
        raise InputError(f"channel is '{text}'. Write its number, counted from 0, or A, B, left or right.")
    return channel


def _parse_span(row: TableRow) -> Span:
    """A duration without a start only describes the file."""
    start = _parse_time(row, "start")
    end = _parse_time(row, "end")
    if start is not None and end is None and (duration := _parse_time(row, "duration")) is not None:
        end = round(start + duration, 9)
    if start is None and end is not None and not row.cells.keys().isdisjoint({"start", "start_ms"}):
        raise InputError("the span has an end but no start. Fill it in.")
    start = start or 0.0
    if end is not None and end <= start:
        raise InputError(f"the span ends at {end:g} s, which is not after its start at {start:g} s. Correct the times.")
    return start, end


def _parse_time(row: TableRow, name: str) -> float | None:
    """Return the seconds in the column `name` or `name_ms`. None if it is empty, or is Kaldi's open end of -1."""
    column, unit = (name, row.units.get(name, "")) if name in row.cells else (f"{name}_ms", "ms")
    text = row.cells.get(column, "")
    if not text:
        return None
    if clock_time := _CLOCK_TIME.fullmatch(text):
        hours, minutes, seconds = map(parse_decimal, clock_time.groups("0"))
        return 3600 * hours + 60 * minutes + seconds
    if unit not in _SECONDS_PER_UNIT:
        raise InputError(f"{column} is in '{unit}'. Give it in seconds or ms.")
    if unit.startswith("m") and re.fullmatch(r"[1-9]\d{0,2}[.,]\d{3}", text):
        raise InputError(f"{column} is '{text}' ms, which may have a thousands separator. Write whole milliseconds.")
    value = parse_decimal(text, unit or "s")
    if name == "end" and value == -1:
        return None
    if not 0 <= value < 1e12:
        raise InputError(f"{column} is '{text}'. Write a time such as 83.5 or 1:23.5, or rename the column.")
    return round(value * _SECONDS_PER_UNIT[unit], 9)
