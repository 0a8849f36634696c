"""The output of `noisetrack compare`."""

import math
from collections.abc import Sequence

from noisetrack._common.formatting import format_count, format_list
from noisetrack._common.rounding import format_number
from noisetrack.report.tables import Table, format_method_label
from noisetrack.scoring.bootstrap import SIGNIFICANCE_LEVEL, Estimate, describe_resampling
from noisetrack.scoring.comparison import Comparison, ComparisonRow
from noisetrack.scoring.ranking import rank_by_wer
from noisetrack.scoring.runs import Run
from noisetrack.scoring.selection import SelectedMethod, Selection, format_conditions

_TEXT_COLUMNS = {"run", "method", "baseline_run", "baseline", "verdict", "paired", "upper_bound", "resampled"}


def _format_cell(value: float, format_spec: str) -> str:
    """Round as wer.csv and cost.csv do, so that the files agree in every digit."""
    return "" if math.isnan(value) else format(round(value, 12), f"z{format_spec}")


def _format_change(estimate: Estimate, *, min_decimals: int = 1) -> str:
    """Return 'VALUE [LOW, HIGH]' without its unknown parts. An SNR gain may have only a bound."""
    if not math.isnan(estimate.value):
        return estimate.format(min_decimals=min_decimals)
    low, high = (format_number(limit, signed=True) for limit in estimate[1:])
    return low and (f"> {low}" if estimate.low > 0 else f"< {high}")


def _format_p_value(p_value: float) -> str:
    if p_value < 0.001:
        return "<0.001"
    text = format_number(p_value, 3)
    return f"<{text}" if text and p_value < SIGNIFICANCE_LEVEL <= float(text) else text


class ComparisonTable:
    """Formats a `Comparison`, with one ranking for each group."""

    def __init__(
        self, runs: Sequence[Run], selection: Selection, comparison: Comparison, *, group_by: str | None = None
    ) -> None:
        self._runs = runs
        self._selection = selection
        self._comparison = comparison
        self._group_by = group_by
        rows_by_group: dict[str, list[ComparisonRow]] = {}
        for row in comparison.rows:
            rows_by_group.setdefault(row.group, []).append(row)
        self._ranked_rows = [ranked_row for rows in rows_by_group.values() for ranked_row in self._rank_rows(rows)]

    def _rank_rows(self, rows: list[ComparisonRow]) -> list[tuple[str, ComparisonRow]]:
        """Sort one group's rows, each with its rank. Upper bounds and mismatched methods have an empty rank."""
        rows_by_method = {row.method: row for row in rows}
        excluded = self._selection.upper_bounds | {row.method for row in rows if row.mismatch}
        ranks = rank_by_wer({row.method: row.wer.value for row in rows}, excluded=excluded)
        indices = {method: index for index, method in enumerate(ranks)}
        if self._selection.is_ranked:
            rows = [rows_by_method[method] for method in ranks]
        else:  # The rows of one method stay together.
            rows = sorted(rows, key=lambda row: (indices[row.reference or row.method], row.method.run_index))
        return [(str(ranks[row.method] or ""), row) for row in rows]

    def _get_method_name(self, method: SelectedMethod) -> str:
        return self._selection.display_names[method.name]

    def _get_run_name(self, method: SelectedMethod) -> str:
        return self._runs[method.run_index].name

    def _format_real_time_factor(self, method: SelectedMethod) -> str:
        return _format_cell(self._runs[method.run_index].real_time_factors.get(method.name, math.nan), ".3g")

    def _build_table(self, records: list[dict[str, str]], header: list[str], *, group_heading: str) -> Table:
        """Return the columns `header` of `records`, after a column of the groups if there are any."""
        if baseline := self._selection.baseline:
            reference = f"{self._get_method_name(baseline)} in {self._get_run_name(baseline)}"
        elif self._selection.is_ranked:
            reference = f"each bare recognizer in {self._runs[0].name}"
        else:
            reference = self._runs[0].name
        conditions = format_conditions(self._selection.conditions, self._selection.display_names)
        cells = [[record[name] for name in header] for record in records]
        is_numeric = [name.lower() not in _TEXT_COLUMNS for name in header]
        if self._group_by:
            # A manifest's column may have the name of one of the table's own.
            header = [f"manifest_{group_heading}" if group_heading in header else group_heading, *header]
            groups = [row.group for _, row in self._ranked_rows]
            cells = [[group, *row_cells] for group, row_cells in zip(groups, cells, strict=True)]
            is_numeric.insert(0, self._group_by == "snr")
        numeric_columns = {index for index, flag in enumerate(is_numeric) if flag}
        return Table(f"WER against {reference}: {conditions}", header, cells, numeric_columns)

    def build_csv_table(self) -> Table:
        """Return a table with one number per cell, whose columns do not depend on the results."""
        records = []
        for rank, row in self._ranked_rows:
            record = {"rank": rank}
            record["run"] = self._get_run_name(row.method)
            record["method"] = self._get_method_name(row.method)
            record["baseline_run"] = self._get_run_name(row.reference) if row.reference else ""
            record["baseline"] = self._get_method_name(row.reference) if row.reference else ""
            estimates = {
                "wer": row.wer,
                "change": row.absolute_change,
                "relative": row.relative_change,
                "gain_db": row.snr_gain,
            }
            for name, estimate in estimates.items():
                for suffix, value in zip(("", "_low", "_high"), estimate, strict=True):
                    record[name + suffix] = _format_cell(value, ".2f")
            record["p"] = _format_cell(row.p_value, ".3g")
            record["verdict"] = row.verdict
            has_change = row.reference not in (None, row.method)
            record["paired"] = ("yes" if row.is_paired else "no") if has_change else ""
            record["real_time_factor"] = self._format_real_time_factor(row.method)
            record["upper_bound"] = "yes" if row.method in self._selection.upper_bounds else "no"
            record["resampled"] = row.resampled_unit
            records.append(record)
        return self._build_table(records, list(records[0]), group_heading=self._group_by or "")

    def build_display_table(self) -> Table:
        """Return a table with intervals in brackets, and without empty columns."""
        group_heading = "SNR" if self._group_by == "snr" else (self._group_by or "").capitalize()
        has_own_baselines = self._selection.is_ranked and not self._selection.baseline
        has_mixed_units = len(self._list_resampled_units()) > 1
        records = [
            {
                "Rank": rank if self._selection.is_ranked else "",
                "Method": format_method_label(
                    self._get_method_name(row.method), is_upper_bound=row.method in self._selection.upper_bounds
                ),
                "Run": self._get_run_name(row.method) if len(self._runs) > 1 else "",
                "Baseline": self._get_method_name(row.reference) if has_own_baselines and row.reference else "",
                "WER (%)": row.wer.format(thresholds=(), signed=False),
                "Change (points)": _format_change(row.absolute_change),
                "Relative (%)": _format_change(row.relative_change, min_decimals=0),
                "p": _format_p_value(row.p_value),
                "Verdict": row.verdict,
                "Gain (dB)": _format_change(row.snr_gain),
                "RTF": self._format_real_time_factor(row.method),
                "Resampled": row.resampled_unit if has_mixed_units else "",
            }
            for rank, row in self._ranked_rows
        ]
        header = [name for name in records[0] if any(record[name] for record in records)]
        return self._build_table(records, header, group_heading=group_heading)

    def _list_resampled_units(self) -> list[str]:
        return sorted({row.resampled_unit for row in self._comparison.rows} - {""})

    def _list_advantaged_methods(self) -> list[str]:
        """Return the methods that adapt to the speaker while their baseline does not."""

        def adapts_to_speaker(method: SelectedMethod) -> bool | None:
            traits = self._runs[method.run_index].table.traits.get(method.name)
            return traits.adapts_to_speaker if traits else None

        return [
            self._get_method_name(method)
            for method, reference in self._selection.references.items()
            if reference and reference.name != method.name
            if adapts_to_speaker(method) and adapts_to_speaker(reference) is False
        ]

    def format_notes(self, *, at_wer: float | None = None) -> list[str]:
        """Return the sentences that explain the table's columns."""
        rows = self._comparison.rows
        comparison_count = self._comparison.comparison_count
        notes = []
        if comparison_count:
            rows_with_intervals = [row for row in rows if not math.isnan(row.absolute_change.low)]
            pairing = " or ".join(sorted({"paired" if row.is_paired else "unpaired" for row in rows_with_intervals}))
            correction = f", corrected for {format_count(comparison_count, 'comparison')}" * (comparison_count > 1)
            notes.append(f"Brackets are 95% bootstrap intervals. Changes are {pairing}{correction}.")
        units = self._list_resampled_units()
        if len(units) > 1:
            notes.append("Intervals that resample speakers allow for new speakers. Those over utterances do not.")
        else:
            notes += map(describe_resampling, units)
        if advantaged_methods := self._list_advantaged_methods():
            notes.append(
                f"The baseline does not adapt to the speaker, unlike {format_list(advantaged_methods)}. "
                "To compare like with like, name a --baseline that does."
            )
        if any(not math.isnan(row.p_value) for row in rows):
            notes.append(
                "'better' and 'worse' mark significant differences; 'unclear' does not show that there is none."
            )
        if any(row.method in self._selection.upper_bounds for row in rows):
            notes.append("An upper bound uses information that no real system has, and is not ranked.")
        wer_level = "equal WER" if at_wer is None else f"{at_wer:g}% WER"
        if any(_format_change(row.snr_gain) for row in rows):
            notes.append(f"Gain is how much more noise a method tolerates at {wer_level}.")
        elif at_wer is not None:
            notes.append(f"There is no gain at {wer_level}: it requires 2 SNRs or more, and both curves must cross it.")
        if any(self._format_real_time_factor(row.method) for row in rows):
            notes.append("RTF is processor seconds for each second of audio, on the machine that made the run.")
        return notes
