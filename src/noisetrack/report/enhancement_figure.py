"""The figure of each enhancer's change in WER against its gain in signal quality."""

from collections.abc import Sequence

import pandas as pd
from matplotlib.figure import Figure

from noisetrack.conditions.labels import CLEAN
from noisetrack.report.enhancers import GAIN_COLUMNS, EnhancedMethod
from noisetrack.report.style import add_top_legend, get_series_style, split_estimates
from noisetrack.scoring.results import Results

_AXIS_LABELS = ["Gain in SI-SDR (dB); right is cleaner", "Gain in STOI; right is more intelligible"]


def plot_wer_against_gains(results: Results, enhanced_methods: Sequence[EnhancedMethod], gains: pd.DataFrame) -> Figure:
    """Plot a point for each method in each condition of `gains`, which `parse_gains` returns."""
    figure = Figure((9, 3.8), layout="constrained")
    panels = figure.subplots(ncols=len(GAIN_COLUMNS), sharey=True)
    labels = []
    for index, (method, _, bare_method) in enumerate(enhanced_methods):
        rows = gains[(gains["method"] == method) & (gains["noise"] != CLEAN)]
        if rows.empty:
            continue
        changes, margins = split_estimates(
            results.estimate_change(method, bare_method, row.noise, snrs=[row.snr]) for row in rows.itertuples()
        )
        style = get_series_style(index) | {"linestyle": "", "markersize": 5}
        for panel, column in zip(panels, GAIN_COLUMNS, strict=True):
            panel.errorbar(rows[column], changes, margins, elinewidth=0.6, **style)
        labels.append(method)
    for panel, label in zip(panels, _AXIS_LABELS, strict=True):
        panel.axhline(0, color="black", linewidth=0.8, zorder=1.8)
        panel.axvline(0, color="0.6", linewidth=0.8, zorder=1.8)
        panel.set_xlabel(label)
        panel.locator_params(axis="x", nbins=5)
        panel.grid()
    panels[0].set_ylabel("Change in WER (points); lower is better")
    if labels:
        add_top_legend(figure, panels[0].containers, labels)
    return figure
