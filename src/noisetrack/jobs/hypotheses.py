"""A condition's result on disk: hypotheses.tsv and run.json."""

import csv
import json
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from noisetrack._common.files import replace_atomically, write_text
from noisetrack._common.spreadsheet import escape_formulas, unescape_formula
from noisetrack.data.speech import SpeechSet

_COLUMNS = ["id", "speaker", "reference", "hypothesis"]


@dataclass(frozen=True)
class RunMetrics:
    real_time_factor: float | None = None
    """Processor seconds per second of audio. None if the study did not run the recognizer."""
    diagnostics: dict[str, float] = field(default_factory=dict)
    out_of_vocabulary_words: int = 0
    """How many of the reference words the recognizer cannot output."""

    def write(self, path: Path) -> None:
        write_text(path, json.dumps(vars(self)))

    @classmethod
    def read(cls, path: Path) -> RunMetrics:
        return cls(**json.loads(path.read_bytes()))


def write_hypotheses(path: Path, speech: SpeechSet, hypotheses: Sequence[str]) -> None:
    """Write each utterance's raw reference and hypothesis, in the order of `speech`."""
    one_line_hypotheses = [" ".join(text.split()) for text in hypotheses]
    columns = map(escape_formulas, (speech.ids, speech.speakers, speech.texts, one_line_hypotheses))
    with replace_atomically(path) as temporary_path, temporary_path.open("w", encoding="utf-8", newline="") as file:
        csv.writer(file, delimiter="\t", lineterminator="\n").writerows([_COLUMNS, *zip(*columns, strict=True)])


def read_hypotheses(path: Path) -> list[str]:
    """Return the raw hypotheses in order. A file that was edited is outdated, and is made again before this."""
    csv.field_size_limit(1 << 30)
    with path.open(encoding="utf-8", newline="") as file:
        return [unescape_formula(row["hypothesis"]) for row in csv.DictReader(file, delimiter="\t")]
