"""The ranking that a finished run prints. It imports neither pandas nor SciPy, which would slow an idle rerun."""

from pathlib import Path

from noisetrack._common.rounding import format_number
from noisetrack.conditions.labels import CLEAN
from noisetrack.report.tables import aligned, format_method_label
from noisetrack.scoring.ranking import rank_by_wer
from noisetrack.scoring.wer_table import WerEntry, WerTable, average_entries, read_wer_table

MAX_RANKED_METHODS = 12


def format_ranking(results_directory: Path) -> str:
    """Return a table of the methods with the lowest WER, followed by any upper bounds, without a final newline."""
    table = read_wer_table(results_directory / "wer.csv")
    columns = {"In noise": _compute_mean_wers(table, is_clean=False), "Clean": _compute_mean_wers(table, is_clean=True)}
    columns = {heading: wers for heading, wers in columns.items() if wers}
    ranks = rank_by_wer(next(iter(columns.values())), excluded=table.upper_bounds)

    def format_row(method: str) -> list[str]:
        label = format_method_label(table.display_names[method], is_upper_bound=method in table.upper_bounds)
        cells = [format_number(wers[method]) if method in wers else "" for wers in columns.values()]
        return [str(ranks[method] or ""), label, *cells]

    ranked_methods = [method for method, rank in ranks.items() if rank]
    upper_bounds = [method for method, rank in ranks.items() if not rank]
    shown_methods = [*ranked_methods[:MAX_RANKED_METHODS], *upper_bounds[:MAX_RANKED_METHODS]]
    lines = aligned([["", "WER (%)", *columns], *map(format_row, shown_methods)], {0, 2, 3})
    if omitted_count := len(ranks) - len(shown_methods):
        lines.append(f"... and {omitted_count} more")
    return "\n".join(lines)


def _compute_mean_wers(table: WerTable, *, is_clean: bool) -> dict[str, float]:
    """Return each method's WER on clean speech, or its mean over all noisy conditions."""
    entries_by_method: dict[str, list[WerEntry]] = {}
    for (method, noise, _), entry in table.entries.items():
        if (noise == CLEAN) == is_clean:
            entries_by_method.setdefault(method, []).append(entry)
    return {method: average_entries(entries).value for method, entries in entries_by_method.items()}
