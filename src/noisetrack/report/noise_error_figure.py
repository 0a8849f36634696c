"""The figure of WER against the error of the noise estimate."""

import math
from collections.abc import Collection

import pandas as pd
from matplotlib.figure import Figure

from noisetrack.report.style import count_legend_lines, create_panels, get_series_style, wrap_label


def label_method(method: str, upper_bounds: Collection[str]) -> str:
    return f"{method} (upper bound)" if method in upper_bounds else method


def plot_wer_against_noise_error(points: pd.DataFrame, *, upper_bounds: Collection[str]) -> Figure:
    """Draw a panel for each noise. `points` has a row for each `method` and `noise`, with `rms_error_db` and `wer`."""
    noises = points["noise"].unique()
    labels = {method: label_method(method, upper_bounds) for method in points["method"].unique()}
    column_count = math.ceil(math.sqrt(len(noises)))
    row_count = math.ceil(len(noises) / column_count)
    height = max(0.6 + 2.6 * row_count, 0.8 + 0.22 * count_legend_lines(labels.values()))
    figure = Figure((2.4 + 3.2 * column_count, height), layout="constrained")
    panels = create_panels(figure, len(noises), column_count=column_count)
    for panel, noise in zip(panels, noises, strict=True):
        noise_points = points[points["noise"] == noise].set_index("method")
        for index, (method, label) in enumerate(labels.items()):
            style = get_series_style(index)
            style.update(linestyle="none", markersize=6)
            panel.plot(
                noise_points["rms_error_db"][method],
                noise_points["wer"][method],
                label=wrap_label(label),
                fillstyle="none" if method in upper_bounds else "full",
                **style,
            )
        panel.set(title=wrap_label(noise, width=36), xlabel="RMS error of the noise estimate (dB)", ylabel="WER (%)")
        panel.margins(0.1)
        panel.grid()
    figure.legend(*panels[0].get_legend_handles_labels(), loc="outside right center")
    return figure
