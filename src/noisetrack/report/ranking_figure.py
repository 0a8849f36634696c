"""The figure that ranks the methods by their WER."""

from collections.abc import Collection
from typing import Any

import numpy as np
from matplotlib.figure import Figure

from noisetrack._common.rounding import format_number
from noisetrack.report.style import count_legend_lines, get_series_style, split_estimates, wrap_label
from noisetrack.report.summary import describe_mean, sort_methods
from noisetrack.report.tables import format_method_label
from noisetrack.scoring.results import Results


def plot_ranking(results: Results, *, upper_bounds: Collection[str] = ()) -> Figure:
    """Plot each method's mean WER as a bar, with a marker for each noise. Upper bounds are hatched, and come last."""
    methods = sort_methods(results, results.methods, upper_bounds=upper_bounds)[::-1]  # The y axis runs upwards.
    labels = [format_method_label(method, is_upper_bound=method in upper_bounds) for method in methods]
    noises = results.noises if len(results.noises) > 1 else []
    row_height = min(0.21 + 0.015 * len(noises), 0.4)
    legend_height = 0.19 * count_legend_lines(noises)
    width = max(8.5, 6.5 + 0.075 * max(map(len, labels)))
    height = 1.1 + max(row_height * len(methods), legend_height - 0.3, 0.5)
    figure = Figure((width, height), layout="constrained")
    axes = figure.subplots()

    positions = np.arange(len(methods))
    wers, margins = split_estimates(results.estimate_wer(method) for method in methods)
    bars = axes.barh(positions, wers, 0.8, xerr=margins, color="0.85", label="mean", error_kw={"lw": 1.2, "zorder": 3})
    for method, bar in zip(methods, bars, strict=True):
        if method in upper_bounds:
            bar.set(facecolor="white", edgecolor="0.7", hatch="////")
    # Each noise has its own vertical offset in the bar, so that markers of equal WER do not overlap.
    offsets = np.linspace(0.3, -0.3, len(noises))
    for index, noise in enumerate(noises):
        noise_wers = [results.compute_wer(method, noise) for method in methods]
        style: dict[str, Any] = get_series_style(index) | {"linestyle": "", "markersize": 3.5}
        axes.plot(noise_wers, positions + offsets[index], label=wrap_label(noise), **style)

    axes.set_yticks(positions, labels)
    axes.secondary_yaxis("right").set_yticks(positions, [format_number(wer) for wer in wers])
    axes.set(xlabel=f"WER (%), {describe_mean(results)}", xlim=(0, None), ylim=(-0.6, len(methods) - 0.4))
    axes.grid(axis="x")
    axes.set_axisbelow(True)
    # The legend would copy the style of the first bar, which may be an upper bound's.
    handles, legend_labels = axes.get_legend_handles_labels()
    figure.legend([*handles[:-1], bars[-1]], legend_labels, loc="outside right upper")
    return figure
