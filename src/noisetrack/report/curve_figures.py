"""WER against SNR, as in Fig. 3 of Raj, Singh and Stern, with the paired differences between the curves."""

import math
import re
from collections.abc import Collection, Mapping, Sequence
from itertools import batched
from typing import Any

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from noisetrack.report.figure_plan import UNCOMPENSATED_METHODS, CurveFigure, find_baseline
from noisetrack.report.style import add_top_legend, get_series_style, split_estimates, wrap_label
from noisetrack.report.summary import sort_methods
from noisetrack.report.tables import format_method_label
from noisetrack.scoring.bootstrap import Estimate
from noisetrack.scoring.results import Results

_BASELINE_STYLES = {
    "mfcc": {"color": "0.7", "marker": ".", "linestyle": ":"},
    "cmn": {"color": "0.45", "marker": "x", "linestyle": "--"},
    "vts": {"color": "black", "marker": "+", "linestyle": "-."},
}
_MAX_CURVE_COUNT = 8
_MAX_COLUMN_COUNT = 4
_CURVE_INCHES = 2.5
_DIFFERENCE_INCHES = 1.8


def plot_curves(
    results: Results,
    plan: CurveFigure,
    *,
    upper_bounds: Collection[str] = (),
    bare_methods: Mapping[str, str] | None = None,
) -> Figure:
    """Plot a panel for each noise that has SNRs. `bare_methods` maps a method to its recognizer with no enhancer."""
    methods, title = _select_methods(results, plan, upper_bounds)
    references = select_references(methods, bare_methods or {}) if plan.shows_differences else {}
    styles = _assign_styles(methods)
    noises = [noise for noise in results.noises if results.list_snrs(noise)]

    column_count = min(len(noises), _MAX_COLUMN_COUNT)
    block_heights = [_CURVE_INCHES, _DIFFERENCE_INCHES] if references else [_CURVE_INCHES]
    heights = block_heights * math.ceil(len(noises) / column_count)
    figure = Figure((max(6, 0.8 + 2.3 * column_count), 0.4 + sum(heights)), layout="constrained")
    grid = figure.subplots(len(heights), column_count, squeeze=False, sharey="row", height_ratios=heights)
    blocks = batched(grid, len(block_heights), strict=True)
    for rows, block_noises in zip(blocks, batched(noises, column_count, strict=False), strict=True):
        for column, noise in enumerate(block_noises):
            panels = [row[column] for row in rows]
            _draw_noise(panels, results, noise, styles, references)
        for unused_panel in (panel for row in rows for panel in row[len(block_noises) :]):
            unused_panel.remove()
        rows[0][0].set(ylabel="WER (%)", ylim=(0, None))
        if references:
            rows[1][0].set_ylabel(f"Difference from\n{wrap_label(_name_reference(references), width=18)} (points)")

    labels = [format_method_label(method, is_upper_bound=method in upper_bounds) for method in methods]
    add_top_legend(figure, grid[0][0].containers, labels, title=title)
    return figure


def select_references(methods: Sequence[str], bare_methods: Mapping[str, str]) -> dict[str, str]:
    """Return the method that each of `methods` is compared with: its bare recognizer, else VTS, else the baseline."""
    if references := {method: bare_methods[method] for method in methods if method in bare_methods}:
        return references
    reference = "vts" if "vts" in methods else find_baseline(methods) or methods[0]
    compared_methods = [method for method in methods if method != reference]
    # An uncompensated baseline lies so far from VTS that its difference would flatten the others.
    compensating_methods = [method for method in compared_methods if method not in UNCOMPENSATED_METHODS]
    return dict.fromkeys(compensating_methods or compared_methods, reference)


def _name_reference(references: Mapping[str, str]) -> str:
    names = set(references.values())
    return names.pop() if len(names) == 1 else "no enhancer"


def _select_methods(results: Results, plan: CurveFigure, upper_bounds: Collection[str]) -> tuple[list[str], str]:
    """Return the methods to draw, and a title that says if any candidate is omitted."""
    free_count = _MAX_CURVE_COUNT - len(plan.methods)
    if not plan.candidates or len(plan.candidates) <= free_count:
        return [*plan.methods, *plan.candidates], plan.title
    best_methods = sort_methods(results, plan.candidates, upper_bounds=upper_bounds)[:free_count]
    title = f"The best {free_count} of {len(plan.candidates)} {plan.title.lower() or 'methods'}"
    return [*plan.methods, *best_methods], title


def _assign_styles(methods: Sequence[str]) -> dict[str, dict[str, Any]]:
    """A baseline has the same style in every figure, and so has an AR order in every family's figure."""
    other_methods = [method for method in methods if method not in _BASELINE_STYLES]
    orders = [int(match[1]) for method in other_methods if (match := re.fullmatch(r"pf.*-ar([123])", method))]
    is_one_family = len(set(orders)) == len(other_methods)
    indices = [order - 1 for order in orders] if is_one_family else range(len(other_methods))
    styles = dict(zip(other_methods, map(get_series_style, indices), strict=True)) | _BASELINE_STYLES
    return {method: styles[method] for method in methods}


def _draw_noise(
    panels: Sequence[Axes],
    results: Results,
    noise: str,
    styles: Mapping[str, dict[str, Any]],
    references: Mapping[str, str],
) -> None:
    """Draw the curves in the first of `panels`, and their differences from `references` in the second."""
    snrs = results.list_snrs(noise)
    positions = [float(snr) for snr in snrs]
    for method, style in styles.items():
        wers = [results.estimate_wer(method, noise, snrs=[snr]) for snr in snrs]
        _draw_series(panels[0], positions, wers, style, cap_size=0)
    for index, (method, reference) in enumerate(references.items()):
        differences = [results.estimate_change(method, reference, noise, snrs=[snr]) for snr in snrs]
        # The intervals share their SNR, so caps of different widths keep their ends apart.
        _draw_series(panels[1], positions, differences, styles[method], cap_size=2 + 1.5 * (index % 4))
    if references:
        panels[1].axhline(0, color="black", linewidth=0.8, zorder=1.8)
    for panel in panels:
        panel.set_xticks(positions[:: 1 + len(positions) // 8])
        panel.yaxis.set_major_locator(MaxNLocator(6, steps=[1, 2, 5, 10]))
        panel.margins(x=0.08)
        panel.grid(axis="y")
    panels[0].set_title(wrap_label(noise))
    panels[-1].set_xlabel("SNR (dB)")


def _draw_series(
    axes: Axes, snrs: Sequence[float], estimates: Sequence[Estimate], style: dict[str, Any], *, cap_size: float
) -> None:
    values, margins = split_estimates(estimates)
    axes.errorbar(snrs, values, margins, elinewidth=0.6, capsize=cap_size, **style)
