"""Read one transcript file in any supported format: a table, Kaldi's text, or sclite's trn, stm or ctm."""

import re
from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Literal

from noisetrack._common.spreadsheet import unescape_formula
from noisetrack.errors import InputError
from noisetrack.scoring.timed_transcripts import join_words_by_recording, parse_ctm, parse_stm
from noisetrack.scoring.transcript_tables import Side, is_table, is_workbook, read_transcript_rows
from noisetrack.text.files import normalize_label, read_lines
from noisetrack.text.tables import TableRow

type TranscriptFormat = Literal["table", "trn", "stm", "ctm", "text"]

_SAMPLE_SIZE = 200
"""Lines from which a format is detected."""
_TRN_ID = re.compile(r"\([ \t]*([^\s()]+)(?:[ \t]+[-+]?\d+(?:\.\d+)?)?[ \t]*\)(?:\n|\Z)")
"""The end of a line: sclite's `(ID)`, or pocketsphinx's `(ID SCORE)`."""
_CTM_LINE = re.compile(r"\S+\s+\S+\s+(\d+\.\d*\s+[\d.]+|\*\s+\*)\s+\S+(\s+[-+.\deE]+)?$")
_STM_LINE = re.compile(r"\S+\s+\S+\s+\S+\s+\d+\.\d*\s+\d+\.\d*(\s|$)")
_DELIMITED_ID = re.compile(r"[^\s,;|]+[,;|]\S|[^\s,;|\d]*\d[^\s,;|]*[,;|]")
_DIGIT = re.compile(r"\d")


@dataclass(frozen=True)
class Transcripts:
    texts: dict[str, str]
    """Raw text by utterance id, in the order of the file."""
    speakers: dict[str, str] = field(default_factory=dict)
    """By utterance id, if the format has speakers."""


class TranscriptFile:
    """A file that holds the transcripts of `side`. Its format is detected from its name and its content."""

    def __init__(self, path: Path, *, side: Side) -> None:
        self.path = path
        self.side = side
        self.lines = [] if is_workbook(path) else read_lines(path)
        stripped_lines = enumerate(map(str.strip, self.lines), 1)
        self.content_lines = {number: line for number, line in stripped_lines if line and not line.startswith(";;")}
        """By line number, without blank lines and sclite's comments."""
        self.format = self._detect_format()

    @property
    def is_nist(self) -> bool:
        return self.format in ("trn", "stm", "ctm")

    @cached_property
    def rows(self) -> list[TableRow]:
        return read_transcript_rows(self.path, sides=[self.side])

    def parse_with_ids(self) -> Transcripts:
        """Parse the file. In the `text` format, the first word of each line is taken as its id."""
        match self.format:
            case "table":
                return parse_rows(self.rows, side=self.side)
            case "stm":
                segments = parse_stm(self.path, self.content_lines)
                speakers = {segment_id: segment.speaker for segment_id, segment in segments.items()}
                return Transcripts({segment_id: segment.text for segment_id, segment in segments.items()}, speakers)
            case "ctm":
                return Transcripts(join_words_by_recording(parse_ctm(self.path, self.content_lines)))
            case "trn":
                return Transcripts(_parse_trn(self.path, self.content_lines))
            case "text":
                return Transcripts(_parse_kaldi_text(self.path, self.content_lines))

    def parse_without_ids(self) -> list[str]:
        """Return the texts in the order of the file. In the `text` format, a blank line is an empty text."""
        if self.format == "text":
            return [line.strip() for line in (self.lines if self.lines[-1] else self.lines[:-1])]
        if self.format == "table":
            return [unescape_formula(row.cells[self.side]) for row in self.rows]
        return list(self.parse_with_ids().texts.values())

    def reject_table_without_header(self) -> None:
        """Raise InputError if a `text` file has columns, which would be taken for ids or words."""
        sample = _sample_lines(self.content_lines)
        if _is_majority(line.startswith('{"') for line in sample):
            raise InputError(f"{self.path} has other text before its first JSON line. Remove that text.")
        tab_counts = {line.count("\t") for line in sample}
        has_extra_column = len(tab_counts) == 1 and min(tab_counts) > 1
        if has_extra_column or _is_majority(map(_DELIMITED_ID.match, sample)):
            raise InputError(
                f"{self.path} seems to be a table, but has no header with the columns id and text. Add one, or rename "
                "the columns. If each line is only a transcript, give --ids none."
            )

    def _detect_format(self) -> TranscriptFormat:
        if is_workbook(self.path):
            return "table"
        if not self.content_lines:
            raise InputError(
                f"{self.path} has no transcripts. Write one on each line, as 'ID WORDS' or as 'WORDS (ID)'."
            )
        if "\0" in "".join(self.lines):
            raise InputError(f"{self.path} has NUL bytes, so it is not UTF-8 text. Save it as UTF-8.")
        if is_table(self.path, self.lines):
            return "table"
        sample = _sample_lines(self.content_lines)
        if _is_majority(map(_TRN_ID.search, sample)) and not self._has_extension("stm", "ctm"):
            return "trn"
        if self._has_extension("ctm") or (not self._has_extension("stm") and all(map(_CTM_LINE.match, sample))):
            return "ctm"
        if self._has_extension("stm") or all(map(_STM_LINE.match, sample)):
            return "stm"
        return "text"

    def _has_extension(self, *extensions: str) -> bool:
        name_parts = self.path.name.lower().split(".")
        return name_parts[-2 if name_parts[1:] and name_parts[-1] in ("gz", "bz2", "xz", "zst") else -1] in extensions


def read_transcript_texts(path: Path, *, expected_ids: Collection[str] = ()) -> dict[str, str]:
    """Return a recognizer's raw text by utterance id, from a file in any supported format that has ids.

    An id that differs only in case from one of `expected_ids` is returned in the expected spelling.
    """
    file = TranscriptFile(path, side="hypothesis")
    if file.format == "text":
        file.reject_table_without_header()
    return match_id_case(file.parse_with_ids().texts, expected_ids)


def match_id_case(texts: dict[str, str], expected_ids: Collection[str]) -> dict[str, str]:
    """Respell each id of `texts` that differs only in case from exactly one unmatched id of `expected_ids`."""
    missing_ids = [utterance_id for utterance_id in expected_ids if utterance_id not in texts]
    if not missing_ids:
        return texts
    unexpected_ids = texts.keys() - expected_ids
    counts = Counter(utterance_id.casefold() for utterance_id in (*missing_ids, *unexpected_ids))
    missing_by_folded_id = {utterance_id.casefold(): utterance_id for utterance_id in missing_ids}
    respellings = {
        utterance_id: missing_by_folded_id.get(utterance_id.casefold(), utterance_id)
        for utterance_id in unexpected_ids
        if counts[utterance_id.casefold()] == 2
    }
    return {respellings.get(utterance_id, utterance_id): text for utterance_id, text in texts.items()}


def parse_rows(rows: Sequence[TableRow], *, side: Side) -> Transcripts:
    """Return the column `side` of a table by its `id` column."""
    texts = {}
    speakers = {}
    origins: dict[str, str] = {}
    for row in rows:
        utterance_id = normalize_label(unescape_formula(row.cells.get("id", "")))
        if not utterance_id:
            raise InputError(f"{row.origin}: the row has no id. Give it one in a column named id, or give --ids none.")
        if utterance_id in origins:
            raise _create_duplicate_error(utterance_id, row.origin, origins[utterance_id].rpartition(", ")[2])
        origins[utterance_id] = row.origin
        texts[utterance_id] = unescape_formula(row.cells[side])
        if speaker := row.cells.get("speaker"):
            speakers[utterance_id] = normalize_label(unescape_formula(speaker))
    return Transcripts(texts, speakers)


def _parse_trn(path: Path, lines: Mapping[int, str]) -> dict[str, str]:
    pieces = _TRN_ID.split("\n".join(lines.values()))
    ids = pieces[1::2]
    if len(ids) < len(lines):
        line_number = next(line_number for line_number, line in lines.items() if not _TRN_ID.search(line))
        raise InputError(
            f"{path}, line {line_number}: the other lines end in '(ID)', and this one does not. Add its id."
        )
    # pocketsphinx writes (null) for an empty hypothesis.
    texts = ["" if text == "(null) " else text.rstrip() for text in pieces[:-1:2]]
    return _index_by_id(path, list(lines), ids, texts)


def _parse_kaldi_text(path: Path, lines: Mapping[int, str]) -> dict[str, str]:
    lines = {line_number: line for line_number, line in lines.items() if not line.startswith("# ")} or lines
    fields = [line.split(maxsplit=1) for line in lines.values()]
    ids = [line_fields[0] for line_fields in fields]
    first_numbered_index = next((index for index, name in enumerate(ids) if _DIGIT.search(name)), 0)
    if 0 < 2 * first_numbered_index <= len(ids) and all(map(_DIGIT.search, ids[first_numbered_index:])):
        line_number, line = next(iter(lines.items()))
        if ids[0].rstrip(":,").isalpha() and len(ids[0]) > 1:
            raise InputError(
                f"{path}, line {line_number}: '{line[:60]}' seems to be a title or a header, since its id is unlike "
                "the others. Remove it, or make the file a table with the header 'id<TAB>text'."
            )
    return _index_by_id(path, list(lines), ids, ["".join(line_fields[1:]) for line_fields in fields])


def _index_by_id(path: Path, line_numbers: Sequence[int], ids: Sequence[str], texts: Sequence[str]) -> dict[str, str]:
    if not "".join(ids).isascii():
        ids = list(map(normalize_label, ids))
    texts_by_id = dict(zip(ids, texts, strict=True))
    if len(texts_by_id) < len(ids):
        first_line_numbers: dict[str, int] = {}
        for line_number, utterance_id in zip(line_numbers, ids, strict=True):
            if (first_line_number := first_line_numbers.setdefault(utterance_id, line_number)) != line_number:
                raise _create_duplicate_error(utterance_id, f"{path}, line {line_number}", f"line {first_line_number}")
    return texts_by_id


def _create_duplicate_error(utterance_id: str, origin: str, first_origin: str) -> InputError:
    return InputError(
        f"{origin}: the id '{utterance_id}' is also on {first_origin}. Give each utterance one line with its own id. "
        "For lines that have no ids, `noisetrack score` takes --ids none."
    )


def _sample_lines(lines: Mapping[int, str]) -> list[str]:
    return list(lines.values())[:: max(1, len(lines) // _SAMPLE_SIZE)]


def _is_majority(matches: Iterable[object]) -> bool:
    votes = list(map(bool, matches))
    return 2 * sum(votes) > len(votes)
