"""The paper's figures of the noises: their spectrograms and their predictability."""

import math
from collections.abc import Mapping

import numpy as np
from matplotlib.figure import Figure
from scipy.signal import ShortTimeFFT
lazy import pandas as pd

from noisetrack._common.arrays import Waveform
from noisetrack.report.style import (
    SPECTROGRAM_COLOUR_MAP,
    count_legend_lines,
    create_panels,
    get_series_style,
    set_log_ticks,
    wrap_label,
)

_EXCERPT_SECONDS = 6
_DYNAMIC_RANGE_DB = 60


def plot_spectrograms(noises: Mapping[str, Waveform], rate: int) -> Figure:
    """Plot Fig. 1 of Raj, Singh and Stern: a wide-band spectrogram of an excerpt of each noise. `rate` is in Hz."""
    column_count = min(2, len(noises))
    row_count = math.ceil(len(noises) / column_count)
    figure = Figure((1 + 4 * column_count, 0.5 + 2.1 * row_count), layout="constrained")
    panels = create_panels(figure, len(noises), column_count=column_count)
    transform = ShortTimeFFT.from_window("hann", rate, rate // 100, rate // 200, mfft=rate // 32)
    for panel, (name, samples) in zip(panels, noises.items(), strict=True):
        excerpt = samples[len(samples) // 4 :][: _EXCERPT_SECONDS * rate]
        power = np.maximum(transform.spectrogram(excerpt), np.finfo(np.float32).tiny)
        image = panel.imshow(
            10 * np.log10(power / power.max()),
            SPECTROGRAM_COLOUR_MAP,
            origin="lower",
            aspect="auto",
            extent=(0, len(excerpt) / rate, 0, rate / 2000),
            vmin=-_DYNAMIC_RANGE_DB,
            vmax=0,
        )
        panel.set(title=wrap_label(name, width=40), xlabel="Time (s)", ylabel="Frequency (kHz)")
    figure.colorbar(image, ax=panels, label="dB relative to the peak", aspect=30, shrink=min(1, 5 / len(noises)))
    return figure


def plot_prediction_error(errors: pd.DataFrame) -> Figure:
    """Plot Fig. 2 of Raj, Singh and Stern from prediction_error.csv: the AR predictors' error against their order."""
    height = max(3.4, 0.8 + 0.2 * count_legend_lines(errors["noise"].unique()))
    figure = Figure((8, height), layout="constrained")
    titles = {"train": "(a) Training noise", "test": "(b) Held-out noise"}
    panels = create_panels(figure, 2, column_count=2, share_y=True)
    for panel, (split, title) in zip(panels, titles.items(), strict=True):
        split_rows = errors[(errors["domain"] == "log") & (errors["split"] == split)]
        for index, (noise, rows) in enumerate(split_rows.groupby("noise", sort=False)):
            panel.plot(rows["order"], rows["error"], label=wrap_label(noise), **get_series_style(index))
        panel.set(title=title, xlabel="AR order", xticks=sorted(set(split_rows["order"])))
        panel.grid(axis="y")
    panels[0].set(ylabel="Mean squared error per log-mel band", yscale="log")
    set_log_ticks(panels[0].yaxis)
    figure.legend(*panels[0].get_legend_handles_labels(), loc="outside right center")
    return figure
