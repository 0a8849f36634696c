"""Groups of utterances for `compare --by`: by speaker, or by a column of the manifest."""

import math
import re
from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from noisetrack._common.arrays import Array
from noisetrack._common.decimals import parse_decimal
from noisetrack._common.formatting import format_list
from noisetrack._common.spreadsheet import unescape_formula
from noisetrack.errors import InputError, suggest_name
from noisetrack.scoring.results import Results
from noisetrack.scoring.runs import Run
from noisetrack.text.files import normalize_label
from noisetrack.text.tables import read_table

BUILT_IN_GROUPINGS = ("noise", "snr", "condition", "speaker", "utterance")
EMPTY_LABEL = "(empty)"
_ATTRIBUTES_FILE_NAME = "attributes.csv"


def normalize_column_name(name: str) -> str:
    """Return `name` as tables spell their columns: 'Device ID' is device_id."""
    return re.sub(r"[ -]", "_", normalize_label(name).strip("\"' ").lower())


def group_utterances(runs: Sequence[Run], column: str, warnings: list[str]) -> dict[str, list[Array]]:
    """Return, for each value of `column` that has words in every run, its utterances' indices in each run."""
    all_results = [run.require_results(f"--by {column}") for run in runs]
    all_labels: set[str] = set()
    run_groups = []
    for results, labels in zip(all_results, _list_labels(runs, all_results, column), strict=True):
        indices_by_label = defaultdict(list)
        for index, label in enumerate(labels):
            indices_by_label[label].append(index)
        all_labels.update(indices_by_label)
        run_groups.append(
            {
                label: np.array(indices)
                for label, indices in indices_by_label.items()
                if results.word_counts[indices].any()
            }
        )
    shared_labels = all_labels.intersection(*run_groups)
    if not shared_labels:
        raise InputError(f"The runs share no {column}. Compare each run alone, or omit --by {column}.")
    if omitted_labels := sorted(all_labels - shared_labels):
        subject = "Speakers" if column == "speaker" else f"Values of {column}"
        warnings.append(f"{subject} omitted, as a run has no reference words of them: {format_list(omitted_labels)}.")
    return {label: [groups[label] for groups in run_groups] for label in sorted(shared_labels, key=_create_sort_key)}


def _create_sort_key(label: str) -> tuple[float, str]:
    """Numbers come first, by value."""
    number = parse_decimal(label, "")
    return math.inf if math.isnan(number) else number, label


def _list_labels(runs: Sequence[Run], all_results: Sequence[Results], column: str) -> list[list[str]]:
    """Return each run's value of `column` for each utterance.

    Runs with the same utterances take the values of the first that has them, so that their groups can be paired.
    """
    labels_by_ids: dict[tuple[str, ...], list[str]] = {}
    known_columns = dict.fromkeys(BUILT_IN_GROUPINGS)
    for run, results in zip(runs, all_results, strict=True):
        columns = {"speaker": results.speakers.tolist()} if column == "speaker" else _read_attributes(run, results)
        known_columns |= dict.fromkeys(columns)
        if column in columns:
            labels_by_ids.setdefault(tuple(results.utterance_ids), columns[column])
    for run, results in zip(runs, all_results, strict=True):
        if tuple(results.utterance_ids) not in labels_by_ids:
            remedy = "Add it to that study's manifest." if labels_by_ids else suggest_name(column, known_columns)
            raise InputError(f"--by '{column}' is no column of {run.path.with_name(_ATTRIBUTES_FILE_NAME)}. {remedy}")
    return [labels_by_ids[tuple(results.utterance_ids)] for results in all_results]


def _read_attributes(run: Run, results: Results) -> dict[str, list[str]]:
    """Return the columns of the run's attributes.csv, in the order of its test set. Empty if it has no such file."""
    path = run.path.with_name(_ATTRIBUTES_FILE_NAME)
    if not path.exists():
        return {}
    rows = read_table(path, required=["utterance"])
    cells_by_id = {unescape_formula(row.cells["utterance"]): row.cells for row in rows}
    if missing_ids := [name for name in results.utterance_ids if name not in cells_by_id]:
        raise InputError(f"{path} has no row for {format_list(missing_ids)}. Add them, or run its study again.")
    ordered_cells = [cells_by_id[name] for name in results.utterance_ids]
    return {
        column: [" ".join(unescape_formula(cells.get(column, "")).split()) or EMPTY_LABEL for cells in ordered_cells]
        for column in ordered_cells[0]
    }
