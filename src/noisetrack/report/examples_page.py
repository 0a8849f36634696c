"""examples.html: all that report.html leaves out, because it identifies the study's speech."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple

from noisetrack.report.example import DYNAMIC_RANGE_DB, MAX_SECONDS, Example, compute_colour_stops
from noisetrack.report.rendering import render_template
from noisetrack.scoring.alignment import Alignment


class WorstUtterance(NamedTuple):
    id: str
    speaker: str
    condition: str
    alignment: Alignment


def render_examples(
    study_name: str,
    examples: Iterable[Example],
    worst_utterances: Mapping[str, Sequence[WorstUtterance]],
    *,
    notices: Sequence[str],
    settings: Mapping[str, Any],
) -> str:
    """Return examples.html. `worst_utterances` are by method, and `settings` name the study's files and speakers."""
    return render_template(
        "examples.html",
        study_name=study_name,
        examples=examples,
        worst_utterances=worst_utterances,
        notices=notices,
        settings=settings,
        colour_stops=compute_colour_stops(),
        dynamic_range_db=DYNAMIC_RANGE_DB,
        max_seconds=MAX_SECONDS,
    )
