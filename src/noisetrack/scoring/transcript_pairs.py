"""Pair the utterances of a reference file with those of a hypothesis file: by id, by time or by position."""

import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from noisetrack._common.formatting import format_count
from noisetrack._common.spreadsheet import unescape_formula
from noisetrack.errors import InputError
from noisetrack.scoring.timed_transcripts import assign_words_to_segments, parse_ctm, parse_stm
from noisetrack.scoring.transcript_tables import read_transcript_rows
from noisetrack.scoring.transcripts import TranscriptFile, match_id_case, parse_rows

type IdMode = Literal["auto", "first-word", "none"]

_IGNORED_SEGMENT = "ignore_time_segment_in_scoring"
_ID_PATTERN = re.compile(r"[0-9_]|[A-Za-z][-./:][A-Za-z]")
_ID_OPTIONS = "Give --ids first-word if each line starts with an id, or --ids none to pair the lines in order."
_SAMPLE_SIZE = 1000


@dataclass
class TranscriptPair:
    """Raw texts by utterance id. Either side may have ids that the other lacks."""

    references: dict[str, str]
    hypotheses: dict[str, str]
    speakers: dict[str, str] = field(default_factory=dict)
    reference_is_nist: bool = False
    hypothesis_is_nist: bool = False
    """Whether the side is in a format in which `(word)` is an optional word."""
    notices: list[str] = field(default_factory=list)


def read_transcript_pair(reference_path: Path, hypothesis_path: Path | None, *, ids: IdMode = "auto") -> TranscriptPair:
    """Read two files, or one table with both sides. Segments that are marked as ignored are removed."""
    if hypothesis_path is None:
        pair = _read_combined_table(reference_path, ids)
    else:
        reference_file = TranscriptFile(reference_path, side="reference")
        hypothesis_file = TranscriptFile(hypothesis_path, side="hypothesis")
        pair = _pair_files(reference_file, hypothesis_file, ids)
        pair.reference_is_nist = reference_file.is_nist
        pair.hypothesis_is_nist = hypothesis_file.is_nist
        if hypothesis_file.format == "table" and pair.references == pair.hypotheses:
            pair.notices.append(
                f"Every hypothesis is identical to its reference. If the recognizer's output is in another column "
                f"of {hypothesis_path}, name that column hypothesis."
            )
    ignored_ids = [utterance_id for utterance_id, text in pair.references.items() if _IGNORED_SEGMENT in text.lower()]
    for utterance_id in ignored_ids:
        del pair.references[utterance_id]
        pair.hypotheses.pop(utterance_id, None)
    if ignored_ids:
        pair.notices.append(f"Not scored: {format_count(len(ignored_ids), 'segment')} marked {_IGNORED_SEGMENT}.")
    return pair


def _read_combined_table(path: Path, ids: IdMode) -> TranscriptPair:
    rows = read_transcript_rows(path, sides=["reference", "hypothesis"])
    if ids == "none" or "id" not in rows[0].cells:
        return TranscriptPair(
            _index_by_position([unescape_formula(row.cells["reference"]) for row in rows]),
            _index_by_position([unescape_formula(row.cells["hypothesis"]) for row in rows]),
        )
    references = parse_rows(rows, side="reference")
    return TranscriptPair(references.texts, parse_rows(rows, side="hypothesis").texts, references.speakers)


def _pair_files(reference_file: TranscriptFile, hypothesis_file: TranscriptFile, ids: IdMode) -> TranscriptPair:
    if ids == "none":
        return _pair_by_position(reference_file, hypothesis_file)
    if ids == "auto":
        for file in (reference_file, hypothesis_file):
            if file.format == "text":
                file.reject_table_without_header()
        if reference_file.format == hypothesis_file.format == "text" and not _detect_ids(
            reference_file, hypothesis_file
        ):
            pair = _pair_by_position(reference_file, hypothesis_file)
            pair.notices.append("The lines have no ids, so they are paired in order. --ids first-word overrides this.")
            return pair
    references = reference_file.parse_with_ids()
    if (reference_file.format, hypothesis_file.format) == ("stm", "ctm"):
        words = parse_ctm(hypothesis_file.path, hypothesis_file.content_lines)
        hypotheses = assign_words_to_segments(words, parse_stm(reference_file.path, reference_file.content_lines))
    else:
        hypotheses = match_id_case(hypothesis_file.parse_with_ids().texts, references.texts)
    return TranscriptPair(references.texts, hypotheses, references.speakers)


def _detect_ids(reference_file: TranscriptFile, hypothesis_file: TranscriptFile) -> bool:
    """Return whether the first word of each line is an id. Raise InputError if the files allow both readings."""
    files = (reference_file, hypothesis_file)
    for file in files:
        sample = list(file.content_lines.values())[:_SAMPLE_SIZE]
        if 2 * sum(map(_starts_with_id, sample)) > len(sample):
            return True
    # What remains are first words that could be speech, such as 'open', or ids, such as 'alpha'.
    reference_words, hypothesis_words = (
        [line.split(maxsplit=1)[0].casefold() for line in file.content_lines.values()] for file in files
    )
    if len(set(reference_words)) < len(reference_words) or len(set(hypothesis_words)) < len(hypothesis_words):
        return False
    first_words = {*reference_words, *hypothesis_words}
    if all(len(word) == 1 and word.isascii() for word in first_words) and not first_words <= {"a", "i"}:
        return True
    shared_words = set(reference_words) & set(hypothesis_words)
    if shared_words == first_words and reference_words != hypothesis_words:
        return True
    if not any(len(line.split(maxsplit=1)) > 1 for line in reference_file.content_lines.values()):
        return False
    same_line_words = {word for word, other in zip(reference_words, hypothesis_words, strict=False) if word == other}
    if shared_words == first_words or shared_words != same_line_words:
        raise InputError(
            f"The ids seem to be missing from {reference_file.path}, or its first words, such as "
            f"'{reference_words[0][:40]}', are ids. {_ID_OPTIONS}"
        )
    return False


def _starts_with_id(line: str) -> bool:
    first_word = line.split(maxsplit=1)[0]
    # A digit in a long run of non-ASCII characters is more likely part of a sentence without spaces.
    is_unspaced_sentence = first_word == line and not line.isascii()
    return line.startswith(f"{first_word}\t") or (not is_unspaced_sentence and bool(_ID_PATTERN.search(first_word)))


def _pair_by_position(reference_file: TranscriptFile, hypothesis_file: TranscriptFile) -> TranscriptPair:
    references = reference_file.parse_without_ids()
    hypotheses = hypothesis_file.parse_without_ids()
    line_counts = len(references), len(hypotheses)
    # A blank line is an empty transcript, unless it is beyond the end of the other file.
    utterance_count = min(line_counts)
    if any(references[utterance_count:]) or any(hypotheses[utterance_count:]):
        references = list(filter(None, references))
        hypotheses = list(filter(None, hypotheses))
        utterance_count = len(references)
        if len(hypotheses) != utterance_count:
            raise InputError(
                f"{reference_file.path} has {format_count(line_counts[0], 'line')} and {hypothesis_file.path} has "
                f"{line_counts[1]}, so lines without ids cannot be paired. Write a blank line for an empty transcript, "
                "or start each line with an id and give --ids first-word."
            )
    while utterance_count and not (references[utterance_count - 1] or hypotheses[utterance_count - 1]):
        utterance_count -= 1
    return TranscriptPair(
        _index_by_position(references[:utterance_count]), _index_by_position(hypotheses[:utterance_count])
    )


def _index_by_position(texts: list[str]) -> dict[str, str]:
    return {f"line-{number}": text for number, text in enumerate(texts, 1)}
