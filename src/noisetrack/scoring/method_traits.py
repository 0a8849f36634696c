"""What methods.csv says of each method, as far as it decides which comparisons are fair."""

from pathlib import Path
from typing import NamedTuple

from noisetrack.scoring.table_rows import read_result_rows

_SPEAKER_REQUIREMENT = "several utterances of the speaker"
_OUTSIDE_REQUIREMENT = "an outside recognizer"


class MethodTraits(NamedTuple):
    is_upper_bound: bool = False
    adapts_to_speaker: bool = False
    is_outside_recognizer: bool = False
    bare_recognizer: str = ""
    """For a recognizer behind an enhancer, the same recognizer without it."""


def read_method_traits(path: Path) -> dict[str, MethodTraits]:
    """Return the traits in the methods.csv at `path`, by each method's name in lower case."""
    return {
        row.get_name("method").lower(): MethodTraits(
            is_upper_bound=row.parse_boolean("is_upper_bound"),
            adapts_to_speaker=_SPEAKER_REQUIREMENT in row.get_text("requires"),
            is_outside_recognizer=_OUTSIDE_REQUIREMENT in row.get_text("requires") or bool(row.get_text("enhancer")),
            bare_recognizer=row.get_text("baseline").lower(),
        )
        for row in read_result_rows(path, required=["method", "is_upper_bound"])
    }
