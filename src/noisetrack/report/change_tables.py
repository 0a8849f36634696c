"""The tables of `noisetrack compare --by utterance` and `--confusions`."""

from collections.abc import Sequence

from noisetrack._common.formatting import format_count
from noisetrack.report.tables import Table
from noisetrack.scoring.runs import Run
from noisetrack.scoring.selection import SelectedMethod, Selection, format_conditions
from noisetrack.scoring.utterance_changes import MethodPair

_PAIR_COLUMNS = ["run", "method", "baseline_run", "baseline"]
_TRANSCRIPT_COLUMNS = ["reference", "baseline_hypothesis", "hypothesis"]
_NUMERIC_COLUMNS = {"snr", "words", "baseline_errors", "errors", "baseline_count", "count", "change"}


class ChangeTables:
    """Formats what changed within each of `pairs`. Building a table adds to `notes` and `warnings`.

    For CSV, all pairs share one table with fixed columns. Otherwise each has its own, whose title names it.
    """

    def __init__(self, runs: Sequence[Run], selection: Selection, pairs: Sequence[MethodPair], *, is_csv: bool) -> None:
        self._runs = runs
        self._selection = selection
        self._pairs = pairs
        self._is_csv = is_csv
        self.notes: list[str] = []
        self.warnings: list[str] = []

    def build_utterance_tables(self) -> list[Table]:
        """Return a row for each utterance and condition in which the error count changed."""
        conditions = self._selection.conditions
        header = ["noise", "snr", "utterance", "speaker", "words", "baseline_errors", "errors", "change"]
        pair_rows = []
        has_transcripts = False
        for pair in self._pairs:
            changes = pair.list_utterance_changes(conditions)
            rows = []
            for change in changes:
                noise, snr = change.condition
                labels = [self._selection.display_names[noise], snr, change.utterance_id, change.speaker]
                transcripts = [change.reference, change.baseline_hypothesis, change.hypothesis]
                counts = _format_counts(change.baseline_errors, change.errors)
                rows.append([*labels, str(change.word_count), *counts, *transcripts])
                has_transcripts |= any(transcripts)
            pair_rows.append(rows)
            improved_count = sum(change.errors < change.baseline_errors for change in changes)
            total_count = pair.utterance_count * len(conditions)
            self.notes.append(
                f"{self._format_pair(pair)}, of {format_count(total_count, 'transcript')}: {improved_count} with fewer "
                f"errors, {len(changes) - improved_count} with more, and {total_count - len(changes)} with as many."
            )
        self.notes.append("These are counts of errors: nothing is resampled or tested.")
        if has_transcripts or self._is_csv:
            header += _TRANSCRIPT_COLUMNS
        return self._build_tables("Changed utterances", header, pair_rows)

    def build_confusion_tables(self, *, limit: int) -> list[Table]:
        """Return the `limit` confusions that each method gained most, and the `limit` that it lost most."""
        pair_rows = []
        for pair in self._pairs:
            changes = pair.list_confusion_changes(self._selection.conditions, self.warnings, limit=limit)
            pair_rows.append(
                [
                    ["gained" if count > baseline_count else "lost", *confusion, *_format_counts(baseline_count, count)]
                    for confusion, baseline_count, count in changes
                ]
            )
        self.notes.append("A gained confusion is more frequent than in the baseline. Its count is not resampled.")
        header = ["direction", "reference", "hypothesis", "error", "baseline_count", "count", "change"]
        return self._build_tables("Confusions gained and lost", header, pair_rows)

    def _build_tables(self, subject: str, header: list[str], pair_rows: Sequence[list[list[str]]]) -> list[Table]:
        """`pair_rows` has the rows of each pair. Cells beyond `header` are dropped."""
        pairs_with_rows = list(zip(self._pairs, pair_rows, strict=True))
        if self._is_csv:
            all_rows = [
                [*self._get_names(pair.method), *self._get_names(pair.baseline), *row]
                for pair, rows in pairs_with_rows
                for row in rows
            ]
            return [_create_table(subject, [*_PAIR_COLUMNS, *header], all_rows)]
        conditions = format_conditions(self._selection.conditions, self._selection.display_names)
        headings = ["SNR" if name == "snr" else name.replace("_", " ").capitalize() for name in header]
        return [
            _create_table(f"{subject}, {self._format_pair(pair)}: {conditions}", header, rows)._replace(header=headings)
            for pair, rows in pairs_with_rows
        ]

    def _get_names(self, method: SelectedMethod) -> tuple[str, str]:
        return self._runs[method.run_index].name, self._selection.display_names[method.name]

    def _format_pair(self, pair: MethodPair) -> str:
        sides = map(self._get_names, (pair.method, pair.baseline))
        return " against ".join(f"{method} in {run}" if len(self._runs) > 1 else method for run, method in sides)


def _format_counts(baseline_count: int, count: int) -> list[str]:
    return [str(baseline_count), str(count), str(count - baseline_count)]


def _create_table(title: str, header: list[str], rows: list[list[str]]) -> Table:
    numeric_columns = {index for index, name in enumerate(header) if name in _NUMERIC_COLUMNS}
    return Table(title, header, [row[: len(header)] for row in rows], numeric_columns)
