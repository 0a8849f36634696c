"""Each selected method's WER, and its change from its reference method."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from noisetrack._common.formatting import format_list
from noisetrack.scoring.bootstrap import MIN_UTTERANCE_COUNT, SIGNIFICANCE_LEVEL, UNKNOWN_ESTIMATE, Estimate
from noisetrack.scoring.changes import WerChange
from noisetrack.scoring.comparability import Mismatch, find_mismatch
from noisetrack.scoring.measurements import (
    Measurement,
    RunSubset,
    WerCurves,
    create_subsets,
    measure_curves,
    measure_methods,
)
from noisetrack.scoring.runs import Run
from noisetrack.scoring.selection import ConditionGroup, SelectedMethod, Selection
from noisetrack.scoring.snr_gain import estimate_snr_gain


@dataclass(frozen=True)
class ComparisonRow:
    """One method in one group. Inapplicable values are NaN. All intervals but the WER's are Bonferroni-corrected."""

    group: str
    method: SelectedMethod
    reference: SelectedMethod | None
    wer: Estimate
    resampled_unit: str
    is_paired: bool = False
    is_privileged: bool = False
    """Whether the method is an upper bound and its reference is not."""
    mismatch: Mismatch | None = None
    absolute_change: Estimate = UNKNOWN_ESTIMATE
    relative_change: Estimate = UNKNOWN_ESTIMATE
    snr_gain: Estimate = UNKNOWN_ESTIMATE
    p_value: float = math.nan

    @property
    def verdict(self) -> str:
        if self.method == self.reference:
            return "baseline"
        if self.is_privileged:
            return "upper bound"
        if self.mismatch:
            return self.mismatch.verdict
        if math.isnan(self.p_value):
            return "untested"
        if self.p_value >= SIGNIFICANCE_LEVEL:
            return "unclear"
        return "better" if self.absolute_change.value < 0 else "worse"


class Comparison(NamedTuple):
    rows: list[ComparisonRow]
    comparison_count: int
    """The number of changes with an interval, for which all are corrected."""
    warnings: list[str]


def compare_runs(runs: Sequence[Run], selection: Selection, *, at_wer: float | None = None) -> Comparison:
    """Compare the methods of `selection` in each of its groups. The SNR gain is read at `at_wer` percent, if given."""
    uncorrected_rows: list[tuple[ComparisonRow, WerChange | None]] = []
    undersized_names = []
    for group in selection.groups:
        subsets = create_subsets(runs, group.utterance_indices)
        uncorrected_rows += _compare_group(runs, subsets, selection, group, at_wer=at_wer)
        for run, subset in zip(runs, subsets, strict=True):
            if subset.utterance_count < MIN_UTTERANCE_COUNT:
                undersized_names.append(group.name if group.utterance_indices else run.name)

    comparison_count = sum(not math.isnan(change.compute_p_value()) for _, change in uncorrected_rows if change)
    rows = [_apply_change(row, change, max(comparison_count, 1)) if change else row for row, change in uncorrected_rows]
    warnings = [*selection.warnings, *_describe_missing_counts(runs), *describe_mismatches(runs, selection)]
    if undersized_names:
        warnings.append(
            f"No intervals or tests for {format_list(undersized_names)}: "
            f"they require {MIN_UTTERANCE_COUNT} utterances or more."
        )
    return Comparison(rows, comparison_count, warnings)


def _compare_group(
    runs: Sequence[Run],
    subsets: Sequence[RunSubset],
    selection: Selection,
    group: ConditionGroup,
    *,
    at_wer: float | None,
) -> Iterator[tuple[ComparisonRow, WerChange | None]]:
    """Yield each method's row and its uncorrected change, which is None for a method without a reference."""
    methods = list(selection.references)
    measurements = measure_methods(subsets, methods, group.conditions)
    curves = measure_curves(subsets, methods, group.conditions)
    for method, reference in selection.references.items():
        is_privileged = method in selection.upper_bounds and reference not in selection.upper_bounds
        subset = subsets[method.run_index]
        row = ComparisonRow(
            group.name, method, reference, measurements[method].wer, subset.resampled_unit, is_privileged=is_privileged
        )
        if reference is None or reference == method:
            yield row, None
            continue
        both_subsets = (subset, subsets[reference.run_index])
        mismatch = find_mismatch(runs, method, reference, group.conditions)
        is_paired = mismatch is None and runs[method.run_index].results is not None
        change = _estimate_paired_change(subset, measurements[method], measurements[reference]) if is_paired else None
        if change is None:
            degrees = min(side.degrees_of_freedom for side in both_subsets)
            change = WerChange.from_unpaired(row.wer, measurements[reference].wer, degrees_of_freedom=degrees)
        row = replace(row, is_paired=is_paired, mismatch=mismatch)
        if curves:
            row = replace(row, snr_gain=_estimate_gain(curves, row, both_subsets, at_wer=at_wer))
        yield row, change


def _estimate_paired_change(subset: RunSubset, method: Measurement, reference: Measurement) -> WerChange | None:
    """Return None if `subset` has too few utterances to resample."""
    if subset.bootstrap is None or method.errors is None or reference.rate is None:
        return None
    (difference,) = subset.bootstrap.resample_rates(np.array([method.errors - reference.errors]))
    return WerChange.from_paired(difference, reference.rate, degrees_of_freedom=subset.degrees_of_freedom)


def _estimate_gain(
    curves: WerCurves, row: ComparisonRow, subsets: Sequence[RunSubset], *, at_wer: float | None
) -> Estimate:
    assert row.reference
    method_curve = curves.wers[row.method]
    reference_curve = curves.wers[row.reference]
    columns = np.arange(min(method_curve.shape[1], reference_curve.shape[1]))
    # Test sets of equal size get the same resamples. Reversing one order makes them independent.
    reference_columns = columns if row.is_paired else -columns
    factors = [subset.bootstrap.compute_expansion_factor() for subset in subsets if subset.bootstrap]
    return estimate_snr_gain(
        curves.snrs,
        method_curve[:, columns],
        reference_curve[:, reference_columns],
        expansion_factor=max(factors, default=1),
        at_wer=at_wer,
    )


def _apply_change(row: ComparisonRow, change: WerChange, comparison_count: int) -> ComparisonRow:
    """Add `change` to `row`, corrected for `comparison_count`. Only a fair comparison gets a p-value."""
    is_fair = row.mismatch is None and not row.is_privileged
    return replace(
        row,
        absolute_change=change.estimate_absolute(comparison_count=comparison_count),
        relative_change=change.estimate_relative(comparison_count=comparison_count),
        snr_gain=row.snr_gain.apply_bonferroni(
            comparison_count=comparison_count, degrees_of_freedom=change.degrees_of_freedom
        ),
        p_value=change.compute_p_value(comparison_count=comparison_count) if is_fair else math.nan,
    )


def _describe_missing_counts(runs: Sequence[Run]) -> Iterator[str]:
    for run in runs:
        if run.results is None:
            has_intervals = any(entry.wer.high >= 0 for entry in run.table.entries.values())
            source = "come from ci_low and ci_high, and are wider" if has_intervals else "require ci_low and ci_high"
            yield f"{run.missing_results_reason}, so its methods cannot be paired. Intervals {source}."


def describe_mismatches(runs: Sequence[Run], selection: Selection) -> list[str]:
    """Return each distinct reason once, for all selected conditions together."""
    mismatches = [
        find_mismatch(runs, method, reference, selection.conditions)
        for method, reference in selection.references.items()
        if reference
    ]
    return list(dict.fromkeys(mismatch.message for mismatch in mismatches if mismatch))
