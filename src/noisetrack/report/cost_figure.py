"""The figure of WER against processor time."""

from collections.abc import Collection, Mapping
from typing import Any

import numpy as np
from matplotlib.figure import Figure

from noisetrack.report.style import COLOURS, add_top_legend, set_log_ticks, split_estimates
from noisetrack.report.summary import describe_mean
from noisetrack.scoring.results import Results

type CostPoints = Mapping[str, tuple[float, float]]
"""Each method's real-time factor and WER."""


def find_pareto_frontier(points: CostPoints) -> list[str]:
    """Return the methods that no other dominates in both cost and WER, cheapest first."""
    frontier = []
    lowest_wer = np.inf
    for method, (_, wer) in sorted(points.items(), key=lambda item: item[1]):
        if wer < lowest_wer:
            frontier.append(method)
            lowest_wer = wer
    return frontier


def plot_accuracy_and_cost(
    results: Results, costs: Mapping[str, float], *, upper_bounds: Collection[str] = ()
) -> Figure:
    """Plot each method's real-time factor and WER in a row of its own, cheapest first, so that no labels collide."""
    width = max(8.5, 6.5 + 0.075 * max(map(len, costs), default=0))
    figure = Figure((width, 1.1 + 0.23 * max(len(costs), 2)), layout="constrained")
    if not costs:
        figure.subplots().set(title="No method has a measured cost", xticks=[], yticks=[])
        return figure
    wers = {method: results.estimate_wer(method) for method in costs}
    points = {method: (cost, wers[method].value) for method, cost in costs.items()}
    rows = {method: index for index, method in enumerate(sorted(points, key=points.__getitem__))}
    frontier = find_pareto_frontier({method: point for method, point in points.items() if method not in upper_bounds})
    dominated_methods = [method for method in rows if method not in frontier and method not in upper_bounds]
    bound_methods = [method for method in rows if method in upper_bounds]
    series: list[tuple[str, list[str], dict[str, Any]]] = [
        ("none is cheaper and better", frontier, {"color": COLOURS[0], "marker": "o", "markersize": 6}),
        ("other methods", dominated_methods, {"color": "0.45", "marker": "s"}),
        ("upper bound", bound_methods, {"color": COLOURS[1], "marker": "D", "markerfacecolor": "white"}),
    ]

    cost_panel, wer_panel = figure.subplots(ncols=2)
    for label, methods, style in series:
        if methods:
            positions = [rows[method] for method in methods]
            values, margins = split_estimates(wers[method] for method in methods)
            cost_panel.plot([costs[method] for method in methods], positions, linestyle="", label=label, **style)
            wer_panel.errorbar(values, positions, xerr=margins, linestyle="", elinewidth=0.8, **style)
    cost_panel.set(xscale="log", xlim=(min(costs.values()) / 1.3, max(costs.values()) * 1.3))
    cost_panel.set(xlabel="Processor seconds per second of audio", yticks=range(len(rows)), yticklabels=list(rows))
    set_log_ticks(cost_panel.xaxis)
    wer_panel.set(xlabel=f"WER (%), {describe_mean(results)}", xlim=(0, None), yticks=[])
    for panel in (cost_panel, wer_panel):
        panel.set(ylim=(len(rows) - 0.4, -0.6), axisbelow=True)
        panel.hlines(range(len(rows)), 0, 1, transform=panel.get_yaxis_transform(), color="0.9", lw=0.8, zorder=0)
        panel.grid(axis="x")
    add_top_legend(figure, *cost_panel.get_legend_handles_labels())
    return figure
