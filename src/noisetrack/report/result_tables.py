"""The report's tables. In each, `labels` has the methods in the page's order, with the names to show."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd

from noisetrack._common.formatting import format_count, format_list
from noisetrack.conditions.labels import CLEAN
from noisetrack.report import summary
from noisetrack.report.enhancers import (
    GAIN_COLUMNS,
    EnhancedMethod,
    estimate_effect,
    judge_effect,
    list_input_weights,
    parse_gains,
)
from noisetrack.report.markdown import FAILURE_HEADINGS
from noisetrack.report.page_table import Cell, Column, PageTable
from noisetrack.scoring.bootstrap import Estimate
from noisetrack.scoring.results import Results
from noisetrack.scoring.wer import ERROR_TYPES

_METHOD = Column("Method")


def _describe_intervals(results: Results) -> str:
    return f"Each estimate has its 95% interval. {results.describe_resampling()}"


def _describe_correction(comparison_count: int) -> str:
    if comparison_count < 2:
        return ""
    return f" The differences' intervals are widened to hold for all {comparison_count} at once (Bonferroni)."


def build_mean_table(
    results: Results, labels: Mapping[str, str], ranking: summary.Ranking, costs: Mapping[str, float]
) -> PageTable:
    noises = [CLEAN, *results.noises] if results.noises else []
    columns = [_METHOD, Column("Mean" if noises else "WER", "wer")]
    if ranking.differences:
        columns += [Column("Difference from best", "difference"), Column("Paired test")]
    columns += [Column(noise, "wer") for noise in noises]
    columns.append(Column("Real-time factor", "number", decimals=4))
    rows = []
    for method, label in labels.items():
        row: list[Cell] = [label, results.estimate_wer(method)]
        if ranking.differences:
            difference = 0.0 if method == ranking.best_method else ranking.differences.get(method)
            row += [difference, _judge_rank(ranking, method)]
        rows.append([*row, *(results.estimate_wer(method, noise) for noise in noises), costs.get(method)])
    note = (
        f"{'A noise has the mean over its SNRs, and Mean leaves clean speech out. ' if noises else ''}"
        f"{_describe_intervals(results)}{_describe_correction(len(ranking.differences))} "
        "The real-time factor is processor seconds per second of audio, without training."
    )
    return PageTable("means", f"{summary.get_unit(results).capitalize()} error rate (%)", columns, rows, note)


def _judge_rank(ranking: summary.Ranking, method: str) -> str:
    if method == ranking.best_method:
        return "lowest" if ranking.tied_methods else "best"
    if method not in ranking.differences:
        return "not ranked"
    if not ranking.is_testable:
        return "not tested"
    return "tied" if method in ranking.tied_methods else "worse"


def build_winner_table(results: Results, candidates: Sequence[str]) -> PageTable | None:
    """Return each noise's lowest WER among `candidates`, if there are several of both."""
    if min(len(candidates), len(results.noises)) < 2:
        return None
    rows: list[list[Cell]] = []
    for noise in results.noises:
        ranking = summary.compute_ranking(results, candidates, noise=noise)
        runner_up, lead = next(iter(ranking.differences.items()))
        verdict = f"tied with {format_list(ranking.tied_methods)}" if ranking.tied_methods else "significant"
        rows.append(
            [
                noise,
                ranking.best_method,
                ranking.best_wer,
                runner_up,
                lead,
                verdict if ranking.is_testable else "not tested",
            ]
        )
    columns = [Column("Noise"), Column("Lowest"), Column("WER (%)", "wer"), Column("Runner-up")]
    columns += [Column("Lead (points)", "difference"), Column("Paired test")]
    note = _describe_intervals(results) + _describe_correction(len(candidates) - 1)
    return PageTable("best-by-noise", "The lowest WER in each noise", columns, rows, note)


def build_snr_tables(results: Results, labels: Mapping[str, str]) -> list[PageTable]:
    wers = {
        (row.method, row.noise, row.snr): Estimate(row.wer, row.ci_low, row.ci_high)
        for row in results.build_wer_table().itertuples()
    }
    return [
        PageTable(
            f"by-snr-{noise}",
            f"WER (%) in {noise}, by SNR",
            [_METHOD, *(Column(f"{snr} dB", "wer") for snr in snrs)],
            [[label, *(wers[method, noise, snr] for snr in snrs)] for method, label in labels.items()],
            _describe_intervals(results),
        )
        for noise in results.noises
        if (snrs := results.list_snrs(noise))
    ]


def build_error_type_table(results: Results, labels: Mapping[str, str]) -> PageTable:
    rows: list[list[Cell]] = []
    for method, label in labels.items():
        keys = [key for key in results.conditions if key[0] == method and (key[1] != CLEAN or not results.noises)]
        counts = np.mean([results.get_error_counts(key).sum(axis=1) for key in keys], axis=0)
        rows.append([label, *(100 * counts / results.word_counts.sum())])
    columns = [_METHOD, *(Column(error_type.capitalize(), "number") for error_type in ERROR_TYPES)]
    unit = summary.get_unit(results)
    note = f"Per 100 spoken {unit}s, {summary.describe_mean(results)}. The three add up to the WER."
    return PageTable("error-types", f"Wrong, missing and extra {unit}s", columns, rows, note)


def build_seed_table(seeds: pd.DataFrame, labels: Mapping[str, str]) -> PageTable:
    headings = {"mean": "Mean", "sd": "Standard deviation", "lowest": "Lowest", "highest": "Highest"}
    rows = [
        [label, row["noise"], *(float(row[column]) for column in headings)]
        for method, label in labels.items()
        for row in seeds[seeds["method"] == method].to_dict("records")
    ]
    columns = [_METHOD, Column("Noise"), *(Column(heading, "number") for heading in headings.values())]
    note = f"Over {seeds['seeds'].iloc[0]} seeds. A seed sets the noise segments and the methods' random draws."
    return PageTable("seeds", "WER (%) over seeds", columns, rows, note)


def build_sweep_tables(results: Results, sweeps: pd.DataFrame, labels: Mapping[str, str]) -> list[PageTable]:
    tables = []
    for (sweep, setting), sweep_rows in sweeps.groupby(["sweep", "setting"], sort=False):
        noises = [CLEAN, *results.noises]
        points = sweep_rows.drop_duplicates("value")
        rows: list[list[Cell]] = [
            [labels[point.method], *(results.estimate_wer(point.method, noise) for noise in [None, *noises])]
            for point in points.itertuples()
        ]
        columns = [_METHOD, Column("Mean", "wer"), *(Column(noise, "wer") for noise in noises)]
        title = f"WER (%) of {sweep}, by {setting}"
        tables.append(PageTable(f"sweep-{sweep}", title, columns, rows, _describe_intervals(results)))
    return tables


def build_enhancer_tables(
    results: Results, enhanced_methods: Sequence[EnhancedMethod], enhancement: pd.DataFrame, tuning: pd.DataFrame | None
) -> list[PageTable]:
    """Return the table of the mean over conditions, and then one for each noise if there are several."""
    gains = parse_gains(enhancement)
    gains = gains[gains["noise"] != CLEAN]
    columns = [_METHOD, Column("Effect"), Column("Change in WER (points)", "difference")]
    columns += [Column("WER without (%)", "number"), Column("WER with (%)", "number")]
    columns += [Column("SI-SDR gain (dB)", "number", signed=True), Column("STOI gain", "number", 3, signed=True)]
    columns.append(Column("Input weight"))
    note = _describe_intervals(results) + _describe_correction(len(enhanced_methods))
    tables = []
    for noise in [None, *([CLEAN, *results.noises] if results.noises else [])]:
        noise_gains = gains[gains["noise"] == noise] if noise else gains
        rows: list[list[Cell]] = []
        for enhanced in enhanced_methods:
            effect = estimate_effect(results, enhanced, noise=noise, pair_count=len(enhanced_methods))
            wers = [results.compute_wer(method, noise) for method in (enhanced.bare_method, enhanced.method)]
            mean_gains = noise_gains.loc[noise_gains["method"] == enhanced.method, GAIN_COLUMNS].mean()
            weights = list_input_weights(tuning, enhanced.method, [noise] if noise else results.noises or [CLEAN])
            weight_text = ", ".join(f"{weight:g}" for weight in weights)
            rows.append(
                [enhanced.method, judge_effect(results, effect, weights), effect, *wers, *mean_gains, weight_text]
            )
        title = f"Enhancers in {noise}" if noise else f"Enhancers, {summary.describe_mean(results)}"
        tables.append(PageTable(f"enhancers-{noise or 'all'}", title, columns, rows, note))
    return tables


def build_failure_table(results: Results, diagnostics: pd.DataFrame, labels: Mapping[str, str]) -> PageTable | None:
    """Return each method's looped utterances and words without speech, if any method has some."""
    counts = diagnostics[diagnostics["measure"].isin(list(FAILURE_HEADINGS))].astype({"mean": float})
    if not counts["mean"].any():
        return None
    failures = counts.pivot_table("mean", "method", "measure", aggfunc="sum").reindex(columns=list(FAILURE_HEADINGS))
    rows = [[label, *failures.loc[method]] for method, label in labels.items() if method in failures.index]
    columns = [_METHOD, *(Column(heading, "number", decimals=0) for heading in FAILURE_HEADINGS.values())]
    condition_count = len(results.conditions) // len(results.methods)
    note = (
        f"Counts over {format_count(condition_count, 'condition')}. A looped utterance's output repeats a phrase again "
        "and again. Words without speech were output for a clip that has none. Both count as errors in the WER."
    )
    return PageTable("loops", "Loops, and words without speech", columns, rows, note)


def build_tuning_table(tuning: pd.DataFrame) -> PageTable | None:
    """Return tuning.csv, with each number as it was chosen."""
    if tuning.empty:
        return None
    columns = [Column(heading.capitalize() if heading in ("method", "noise") else heading) for heading in tuning]
    rows = [[_trim_zeros(cell) if index > 1 else cell for index, cell in enumerate(row)] for row in tuning.to_numpy()]
    note = "Chosen on the dev speech, once for each noise. dev_wer is the WER (%) that they gave there."
    return PageTable("tuned-values", "Tuned values", columns, rows, note)


def _trim_zeros(cell: str) -> str:
    return cell.removesuffix(".00")
