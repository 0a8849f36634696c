"""WER against the value of a swept setting: sweeps.csv and its figure."""

import math
from collections.abc import Collection

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import NullLocator

from noisetrack.conditions.labels import CLEAN
from noisetrack.report.style import add_top_legend, create_panels, get_series_style, split_estimates, wrap_label
from noisetrack.scoring.results import Results

ALL_NOISES = "all"
_ESTIMATE_COLUMNS = ["wer", "ci_low", "ci_high"]
_MIN_LOG_AXIS_RATIO = 8
_MAX_LABELLED_VALUES = 8


def build_sweep_table(results: Results, methods: pd.DataFrame) -> pd.DataFrame:
    """Return sweeps.csv from methods.csv. Each WER is the mean over SNRs, and for the noise 'all' over noises too."""
    noises = {CLEAN: CLEAN} | {noise: noise for noise in results.noises}
    noise_arguments: dict[str, str | None] = noises | ({ALL_NOISES: None} if results.noises else {})
    rows = [
        (point.sweep, point.setting, point.value, point.method, label, *results.estimate_wer(point.method, noise))
        for point in methods[methods["sweep"] != ""].itertuples()
        for label, noise in noise_arguments.items()
    ]
    table = pd.DataFrame(rows, columns=["sweep", "setting", "value", "method", "noise", *_ESTIMATE_COLUMNS])
    return table.assign(resampled=results.resampled_unit)


def plot_sweep_curves(table: pd.DataFrame, *, upper_bounds: Collection[str] = ()) -> Figure:
    """Plot a panel for each sweep of `table`, with a curve for each noise and one for their mean."""
    noises = [noise for noise in table["noise"].unique() if noise not in (CLEAN, ALL_NOISES)] or [CLEAN]
    styles = {noise: get_series_style(index) for index, noise in enumerate(noises)}
    if len(noises) > 1:
        styles[ALL_NOISES] = {"color": "black", "marker": "o", "linestyle": "-", "linewidth": 2.2}
    is_upper_bound = table["method"].isin(upper_bounds)
    table = table.assign(value=table["value"].mask(is_upper_bound, table["value"] + " (upper bound)"))
    sweeps = table.groupby(["sweep", "setting"], sort=False)
    column_count = min(sweeps.ngroups, 2)
    figure = Figure((max(6.5, 4.6 * column_count), 3.3 * math.ceil(sweeps.ngroups / 2)), layout="constrained")
    panels = create_panels(figure, sweeps.ngroups, column_count=column_count)
    for panel, ((sweep, setting), rows) in zip(panels, sweeps, strict=True):
        positions, is_numeric = _set_value_axis(panel, list(rows["value"].unique()))
        rows = rows.sort_values("value", key=lambda values, positions=positions: values.map(positions))
        for index, (noise, style) in enumerate(styles.items()):
            noise_rows = rows[rows["noise"] == noise]
            wers, margins = split_estimates(noise_rows[_ESTIMATE_COLUMNS].to_numpy())
            curve_positions = noise_rows["value"].map(positions)
            if not is_numeric:  # Categories have no order for a line to follow, and no scale that an offset distorts.
                style = style | {"linestyle": ""}
                curve_positions += 0.5 * ((index + 0.5) / len(styles) - 0.5)
            panel.errorbar(curve_positions, wers, margins, elinewidth=0.6, capsize=2, **style)
        panel.set(title=wrap_label(sweep, width=40), xlabel=setting, ylabel="WER (%)")
        panel.grid(axis="y")
    add_top_legend(figure, panels[0].containers, ["mean" if noise == ALL_NOISES else noise for noise in styles])
    return figure


def _set_value_axis(axes: Axes, values: list[str]) -> tuple[dict[str, float], bool]:
    """Scale and label the x axis. Return each value's position, and whether all values are numbers."""
    numbers = pd.to_numeric(np.array(values, object), errors="coerce").astype(float)
    is_numeric = bool(np.isfinite(numbers).all())
    positions = numbers if is_numeric else np.arange(len(values), dtype=float)
    if is_numeric and _is_geometric(numbers):
        axes.set_xscale("log")
        axes.xaxis.set_minor_locator(NullLocator())
    if not is_numeric:
        axes.set_xlim(-0.5, len(values) - 0.5)
    tick_indices = np.argsort(positions)[:: math.ceil(len(values) / _MAX_LABELLED_VALUES) if is_numeric else 1]
    labels = [wrap_label(values[index], width=max(8, 48 // len(values))) for index in tick_indices]
    axes.set_xticks(positions[tick_indices], labels, rotation=90 * (len(labels) > _MAX_LABELLED_VALUES))
    return dict(zip(values, positions, strict=True)), is_numeric


def _is_geometric(numbers: np.ndarray) -> bool:
    """Whether `numbers` span a wide range, and are more evenly spaced on a logarithmic axis than on a linear one."""
    if numbers.min() <= 0 or numbers.max() < _MIN_LOG_AXIS_RATIO * numbers.min():
        return False
    linear_steps = np.diff(np.sort(numbers))
    log_steps = np.diff(np.log(np.sort(numbers)))
    return bool(log_steps.max() / log_steps.sum() <= linear_steps.max() / linear_steps.sum())
