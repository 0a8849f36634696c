"""Read Kaldi data directories: wav.scp and text, and optionally utt2spk and segments."""

import math
from dataclasses import dataclass
from pathlib import Path

from noisetrack._common.decimals import parse_decimal
from noisetrack.data.audio_commands import AudioSource, parse_audio_command
from noisetrack.data.manifest_entry import (
    DEFAULT_NORMALIZER,
    WHOLE_FILE,
    Manifest,
    Span,
    parse_channel,
    resolve_recipe_path,
)
from noisetrack.errors import InputError
from noisetrack.text.files import normalize_label, read_lines
from noisetrack.text.normalizers import TextNormalizer


@dataclass(frozen=True)
class KeyedLine:
    value: str
    """The rest of the line, after its id."""
    origin: str


@dataclass(frozen=True)
class _Segment:
    recording_id: str
    span: Span = WHOLE_FILE
    channel: int | None = None


def read_keyed_lines(path: Path, problems: list[str]) -> dict[str, KeyedLine]:
    """Read a file of 'ID VALUE' lines, by id. A repeated id is added to `problems`."""
    table: dict[str, KeyedLine] = {}
    for line_number, line in enumerate(read_lines(path), 1):
        if fields := line.split(maxsplit=1):
            key = normalize_label(fields[0])
            origin = f"{path}, line {line_number}"
            if key in table:
                problems.append(f"{origin}: the id '{key}' is also on {table[key].origin}. Make it unique.")
            table[key] = KeyedLine("".join(fields[1:]).strip(), origin)
    return table


def read_kaldi(directory: Path, *, normalizer: TextNormalizer = DEFAULT_NORMALIZER) -> Manifest:
    """Read the utterances of a data directory, in the order of its `text`."""
    manifest = Manifest(normalizer)
    problems = manifest.problems
    file_names = ["wav.scp", "text", *(name for name in ("segments", "utt2spk") if (directory / name).exists())]
    tables = {name: read_keyed_lines(directory / name, problems) for name in file_names}
    audio_table_name = "segments" if "segments" in tables else "wav.scp"
    for key, line in tables[audio_table_name].items():
        if key not in tables["text"]:
            problems.append(f"{line.origin}: '{key}' has no line in {directory / 'text'}. Add its transcript.")
    sources = _read_sources(tables["wav.scp"], directory, problems)
    for key, transcript in tables["text"].items():
        try:
            for name in (audio_table_name, "utt2spk"):
                if name in tables and key not in tables[name]:
                    message = f"'{key}' has no line in {directory / name}. Add it, or remove this line."
                    raise InputError(f"{transcript.origin}: {message}")
            segment = _Segment(key)
            if "segments" in tables:
                segment = _parse_segment(tables["segments"][key], tables["wav.scp"])
            if segment.recording_id not in sources:  # Its command was refused.
                continue
            path, channel = sources[segment.recording_id]
            if channel is not None and segment.channel:
                message = f"channel {segment.channel} does not exist, since wav.scp selects one channel. Remove it."
                raise InputError(f"{tables['segments'][key].origin}: {message}")
        except InputError as error:
            problems.append(str(error))
            continue
        manifest.add_entry(
            key,
            speaker=tables["utt2spk"][key].value if "utt2spk" in tables else "",
            text=transcript.value,
            path=path,
            origin=transcript.origin,
            span=segment.span,
            channel=segment.channel if channel is None else channel,
        )
    return manifest


def _read_sources(
    recordings: dict[str, KeyedLine], directory: Path, problems: list[str]
) -> dict[str, tuple[Path, int | None]]:
    """Return the file and channel of each line of wav.scp."""
    sources = {}
    for key, line in recordings.items():
        try:
            source = parse_audio_command(line.value) if line.value.endswith("|") else AudioSource(line.value.strip('"'))
        except InputError as error:
            problems.append(f"{line.origin}: {error}")
        else:
            sources[key] = resolve_recipe_path(directory, source.listed_path), source.channel
    return sources


def _parse_segment(line: KeyedLine, recordings: dict[str, KeyedLine]) -> _Segment:
    """An end of -1 is the recording's own."""
    fields = line.value.split()
    if len(fields) in (3, 4):
        recording_id = normalize_label(fields[0])
        start = parse_decimal(fields[1])
        end = parse_decimal(fields[2])
        channel = parse_channel(fields[3]) if len(fields) == 4 else None
        has_valid_span = 0 <= start < (math.inf if end == -1 else end)
        if recording_id in recordings and has_valid_span and (len(fields) == 3 or channel is not None):
            return _Segment(recording_id, (start, None if end == -1 else end), channel)
    raise InputError(
        f"{line.origin}: write 'ID RECORDING START END [CHANNEL]', with a recording of wav.scp, times in seconds "
        "and a channel counted from 0."
    )
