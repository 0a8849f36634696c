"""NIST's time-marked formats: stm for reference segments, and ctm for recognized words."""

import math
import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from operator import attrgetter
from pathlib import Path
from typing import NamedTuple

from noisetrack.errors import InputError
from noisetrack.text.files import normalize_label

_STM_LAYOUT = "RECORDING CHANNEL SPEAKER START END WORDS"
_CTM_LAYOUT = "RECORDING CHANNEL START DURATION WORD [CONFIDENCE]"
_STM_LABELS = re.compile(r"^<[^<>\s]*>\s*")
_CTM_MARKUP = {"<alt_begin>": "{", "<alt>": "/", "<alt_end>": "}"}


class Segment(NamedTuple):
    """A line of an stm file, or a word or a group of alternatives of a ctm file. Times are in seconds."""

    recording: str
    channel: str
    start: float
    end: float
    text: str
    speaker: str = ""


def parse_stm(path: Path, lines: Mapping[int, str]) -> dict[str, Segment]:
    """Return the segments by an id, RECORDING-CHANNEL-START-END. `lines` are indexed by line number."""
    segments = {}
    for line_number, line in lines.items():
        origin = f"{path}, line {line_number}"
        fields = line.split(maxsplit=5)
        if len(fields) < 5:
            raise InputError(f"{origin}: expected '{_STM_LAYOUT}', got {len(fields)} fields. Correct the line.")
        recording, channel, speaker = map(normalize_label, fields[:3])
        start, end = (_parse_seconds(value, origin=origin, layout=_STM_LAYOUT) for value in fields[3:5])
        if end < start:
            raise InputError(f"{origin}: END {end:g} is before START {start:g}. Write '{_STM_LAYOUT}'.")
        segment_id = f"{recording}-{channel}-{start:.3f}-{end:.3f}"
        if segment_id in segments:
            segment_id += f"-{speaker}"
        if segment_id in segments:
            raise InputError(f"{origin}: an earlier line has the same recording, speaker and times. Remove one.")
        text = _STM_LABELS.sub("", "".join(fields[5:]))
        segments[segment_id] = Segment(recording, channel, start, end, text, speaker)
    return segments


def parse_ctm(path: Path, lines: Mapping[int, str]) -> list[Segment]:
    """Return the words. Those between <ALT_BEGIN> and <ALT_END> become one segment, `{ a / b }`."""
    words: list[Segment] = []
    alternatives: list[str] = []
    group_start = 0
    for line_number, line in lines.items():
        origin = f"{path}, line {line_number}"
        fields = line.split()
        # The fields after a word are its confidence, type and speaker. A second word there would be lost.
        if not 5 <= len(fields) <= 8 or (len(fields) > 5 and not re.fullmatch(r"[-+.,\deE]+|(?i:nan?)", fields[5])):
            raise InputError(f"{origin}: expected '{_CTM_LAYOUT}', with one word. Correct the line.")
        markup = _CTM_MARKUP.get(fields[4].lower())
        if markup is None:
            start = _parse_seconds(fields[2], origin=origin, layout=_CTM_LAYOUT)
            duration = _parse_seconds(fields[3], origin=origin, layout=_CTM_LAYOUT)
            words.append(Segment(normalize_label(fields[0]), fields[1], start, start + duration, fields[4]))
        elif (markup == "{") == bool(alternatives):
            raise InputError(f"{origin}: unexpected {fields[4]}. Write <ALT_BEGIN>, <ALT> and <ALT_END> in that order.")
        if markup == "{":
            group_start = len(words)
        if markup or alternatives:
            alternatives.append(markup or fields[4])
        if markup == "}":
            if group := words[group_start:]:
                end = max(word.end for word in group)
                words[group_start:] = [group[0]._replace(end=end, text=" ".join(alternatives))]
            alternatives = []
    if alternatives:
        raise InputError(f"{path}: the last <ALT_BEGIN> has no <ALT_END>. Add it.")
    return words


def join_words_by_recording(words: Iterable[Segment]) -> dict[str, str]:
    """Return the text of each recording. Its id is RECORDING, or RECORDING-CHANNEL if it has several channels."""
    words_by_channel = _group_by_channel(words)
    channel_counts = Counter(recording for recording, _ in words_by_channel)
    texts = {}
    for (recording, _), channel_words in words_by_channel.items():
        first_word = channel_words[0]
        suffix = f"-{first_word.channel}" if channel_counts[recording] > 1 else ""
        texts[first_word.recording + suffix] = " ".join(word.text for word in channel_words)
    return texts


def assign_words_to_segments(words: Iterable[Segment], segments: Mapping[str, Segment]) -> dict[str, str]:
    """Return the recognized text by segment id. A channel that `segments` lack is returned as RECORDING-CHANNEL.

    As in sclite, a word belongs to the first segment that ends after the word's midpoint, or else to the last.
    """
    segment_ids = {segment: segment_id for segment_id, segment in segments.items()}
    segments_by_channel = _group_by_channel(segments.values())
    texts = {}
    for channel_key, channel_words in _group_by_channel(words).items():
        if channel_segments := segments_by_channel.get(channel_key):
            for segment, text in zip(
                channel_segments, _split_at_segments(channel_words, channel_segments), strict=True
            ):
                texts[segment_ids[segment]] = text
        else:
            texts["-".join(channel_words[0][:2])] = " ".join(word.text for word in channel_words)
    return texts


def _split_at_segments(words: Sequence[Segment], segments: Sequence[Segment]) -> list[str]:
    segment_words: list[list[str]] = [[] for _ in segments]
    index = 0
    for word in words:
        midpoint = round((word.start + word.end) / 2, 6)
        while index < len(segments) - 1 and midpoint >= segments[index].end:
            index += 1
        segment_words[index].append(word.text)
    return list(map(" ".join, segment_words))


def _group_by_channel(segments: Iterable[Segment]) -> dict[tuple[str, str], list[Segment]]:
    """Group by case-folded (recording, channel), in order of start time."""
    groups: dict[tuple[str, str], list[Segment]] = {}
    for segment in segments:
        groups.setdefault((segment.recording.casefold(), segment.channel.casefold()), []).append(segment)
    return {channel_key: sorted(group, key=attrgetter("start")) for channel_key, group in groups.items()}


def _parse_seconds(value: str, *, origin: str, layout: str) -> float:
    try:
        seconds = float(value)
    except ValueError:
        seconds = math.nan
    if not 0 <= seconds < math.inf:
        raise InputError(f"{origin}: expected a time in seconds, such as 1.25, got '{value[:40]}'. Write '{layout}'.")
    return seconds
