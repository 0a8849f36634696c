"""The map of the gain over VTS against the noise's time constant and depth."""

import math
from collections.abc import Collection

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.colors import Normalize
from matplotlib.figure import Figure

from noisetrack.report.noise_error_figure import label_method
from noisetrack.report.style import create_panels, set_log_ticks, wrap_label

_MAX_GAIN = 60
"""In percent: the end of the colour scale."""


def plot_gains(gains: pd.DataFrame, *, upper_bounds: Collection[str]) -> Figure:
    """Draw a panel for each method of `gains`, which has the columns of tracking_map.csv."""
    methods = gains["method"].unique()
    column_count = math.ceil(math.sqrt(len(methods)))
    row_count = math.ceil(len(methods) / column_count)
    figure = Figure((1.2 + 4.4 * column_count, 0.7 + 3.8 * row_count), layout="constrained")
    panels = create_panels(figure, len(methods), column_count=column_count)
    colours = ScalarMappable(Normalize(-_MAX_GAIN, _MAX_GAIN), "RdBu")
    for panel, method in zip(panels, methods, strict=True):
        for _, row in gains[gains["method"] == method].iterrows():
            _draw_noise(panel, row, colours)
        panel.set(
            title=wrap_label(label_method(method, upper_bounds), width=44),
            xlabel="Time constant of the noise's level (s)",
            ylabel="Depth (dB)",
            xscale="log",
        )
        panel.margins(0.12)
        panel.set_ylim(0, panel.get_ylim()[1] + 1)
        set_log_ticks(panel.xaxis)
    figure.colorbar(colours, ax=panels, label="Errors of vts that the method avoids (%)", aspect=30, extend="both")
    return figure


def _draw_noise(panel: Axes, row: pd.Series, colours: ScalarMappable) -> None:
    is_generated = not math.isnan(row["set_depth"])
    position = (row["set_time_constant"], row["set_depth"]) if is_generated else (row["time_constant"], row["depth"])
    gain = row["gain"]
    panel.plot(
        *position,
        marker="s" if is_generated else "o",
        markersize=19 if is_generated else 17,
        markerfacecolor=colours.to_rgba(gain),
        markeredgecolor="0.6" if is_generated else "black",
    )
    panel.annotate(
        "" if math.isnan(gain) else f"{gain:z.0f}",
        position,
        ha="center",
        va="center",
        fontsize=8,
        color="white" if abs(gain) > 0.6 * _MAX_GAIN else "black",
        fontweight="bold" if row["change_low"] > 0 or row["change_high"] < 0 else "normal",
    )
    if not is_generated:
        name = wrap_label(row["noise"], width=16)
        panel.annotate(name, position, xytext=(0, -11), textcoords="offset points", ha="center", va="top", fontsize=8)
