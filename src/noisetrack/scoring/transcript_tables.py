"""Transcripts in the columns of a table: CSV, TSV, JSON lines or a workbook."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import Literal

from noisetrack.errors import InputError
from noisetrack.text.tables import WORKBOOK_SUFFIXES, MissingHeaderError, TableRow, is_json, read_table

type Side = Literal["reference", "hypothesis"]

# Column names in order of precedence.
_ID_NAMES = (
    *("utterance_id", "utt_id", "uttid", "utterance", "utt", "segment_id", "audio_id", "sample_id", "key"),
    *("audio_filepath", "audio_path", "path", "file_name", "filename", "wav_filename", "file", "audio", "wav"),
)
_SPEAKER_NAMES = ("speaker_id", "spk_id", "spk", "client_id")
_TEXT_NAMES = ("text", "transcript", "transcription", "sentence", "words")
_SIDE_NAMES = {
    "reference": ("ref", "references", "reference_text", "ref_text", "ground_truth", "truth", "target"),
    "hypothesis": (
        *("hyp", "hypotheses", "hypothesis_text", "hyp_text"),
        *("pred_text", "prediction", "predictions", "predicted_text", "predicted", "pred"),
    ),
}
_ALL_TEXT_NAMES = {*_TEXT_NAMES, *_SIDE_NAMES, *_SIDE_NAMES["reference"], *_SIDE_NAMES["hypothesis"]}
_TITLE_LINE_LIMIT = 50


def is_workbook(path: Path) -> bool:
    return path.suffix.lower() in WORKBOOK_SUFFIXES


def is_table(path: Path, lines: Sequence[str]) -> bool:
    """Return whether `lines` are JSON, or have a header. Without an id column, only a .csv or .tsv has one."""
    has_table_suffix = not {".csv", ".tsv"}.isdisjoint(suffix.lower() for suffix in path.suffixes)
    for index, line in enumerate(lines[:_TITLE_LINE_LIMIT]):
        names = {re.sub(r"[\s-]", "_", cell.strip("\"' \xa0")) for cell in re.split(r"[\t;,|]", line[:2000].lower())}
        text_names = names & _ALL_TEXT_NAMES
        if text_names and not names.isdisjoint(("id", *_ID_NAMES)):
            return True
        if text_names and has_table_suffix and (index == 0 or len(text_names) > 1):
            return True
    return is_json(lines)


def read_transcript_rows(path: Path, *, sides: Sequence[Side]) -> list[TableRow]:
    """Return rows whose cells include each of `sides`, and `id` and `speaker` if the table has them."""
    if path.exists() and not path.is_file():
        raise InputError(f"{path}: a table cannot be read from a pipe or a directory. Give a file.")
    aliases: dict[str, tuple[str, ...]] = {side: _SIDE_NAMES[side] for side in sides}
    aliases[sides[0]] += _TEXT_NAMES
    column_aliases = {"id": _ID_NAMES, "speaker": _SPEAKER_NAMES, **aliases}
    for required in (["id", *sides], sides):
        try:
            rows = read_table(path, required=required, aliases=column_aliases, unique_columns=["id", *sides])
        except MissingHeaderError:
            continue
        if not rows:
            raise InputError(f"{path} has no transcripts under its header. Add a row for each utterance.")
        return rows
    if len(sides) > 1:
        raise InputError(f"{path} has no header with the columns reference and hypothesis. Add them, or give HYP too.")
    raise InputError(f"{path} has no header with a column named text or {sides[0]}. Add one, or rename the column.")
