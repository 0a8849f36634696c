"""The palette, layout helpers and output functions that all figures share."""

import math
import textwrap
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.figure import Figure, FigureBase
from matplotlib.image import AxesImage
from matplotlib.ticker import LogLocator, MaxNLocator, NullLocator

from noisetrack._common.arrays import Array
from noisetrack._common.files import replace_atomically
from noisetrack.report.fonts import apply_fallback_fonts
from noisetrack.scoring.bootstrap import Estimate

# Okabe and Ito's palette for colour-blind readers. Markers repeat the distinction for greyscale printing.
# Green and pink look alike with deuteranopia, so they appear together only from the sixth series on.
COLOURS = ("#0072B2", "#D55E00", "#56B4E9", "#009E73", "#E69F00", "#CC79A7", "#000000")
SPECTROGRAM_COLOUR_MAP = matplotlib.colormaps["magma"]
DPI = 150
_CAPTION_CHARACTERS_PER_INCH = 16
_MARKERS = "os^DvP*X<>"
_LINE_STYLES = ("-", "--", ":")

matplotlib.rcParams.update(
    {
        "font.size": 9,
        "axes.titlesize": 10,
        "axes.titley": 1,  # An automatic position measures every axis at each draw.
        "axes.spines.top": False,
        "axes.spines.right": False,
        "grid.color": "0.9",
        "legend.frameon": False,
        "lines.linewidth": 1.3,
        "lines.markersize": 4,
        "pdf.fonttype": 42,
        "text.parse_math": False,  # A dollar sign in a user's text is not markup.
    }
)


def get_series_style(index: int) -> dict[str, Any]:
    """Return the colour, marker and line style of a figure's series number `index`."""
    cycle_index, colour_index = divmod(index, len(COLOURS))
    return {
        "color": COLOURS[colour_index],
        "marker": _MARKERS[index % len(_MARKERS)],
        "linestyle": _LINE_STYLES[cycle_index % len(_LINE_STYLES)],
    }


def wrap_label(name: str, *, width: int = 24) -> str:
    """Break `name` into lines of `width` characters. It may have 80, which would leave no room for the axes."""
    return textwrap.fill(name, width)


def count_legend_lines(names: Iterable[str]) -> int:
    return sum(len(wrap_label(name).splitlines()) for name in names)


def add_top_legend(figure: Figure, handles: Sequence[Any], labels: Sequence[str], *, title: str = "") -> None:
    """Add a legend above the panels, in as many columns as fit, and make `figure` taller by its height."""
    labels = [wrap_label(label, width=40) for label in labels]
    entry_inches = 0.6 + 0.072 * max(len(line) for label in labels for line in label.splitlines())
    row_count = math.ceil(len(labels) / max(1, figure.get_figwidth() // entry_inches))
    line_count = row_count * max(len(label.splitlines()) for label in labels) + bool(title)
    figure.set_figheight(figure.get_figheight() + 0.1 + 0.2 * line_count)
    figure.legend(
        handles,
        labels,
        loc="outside upper center",
        ncols=math.ceil(len(labels) / row_count),
        title=title,
        title_fontproperties={"weight": "bold"},
    )


def split_estimates(estimates: Iterable[Estimate]) -> tuple[Array, Array]:
    """Return the values, shape (estimates,), and their error bars in Matplotlib's form, shape (2, estimates)."""
    values, lows, highs = np.transpose(list(estimates))
    return values, np.abs([values - lows, highs - values])


def set_log_ticks(axis: Axis) -> None:
    """Label a logarithmic `axis` with decimals such as 0.02, more densely where its range is narrow."""
    low, high = axis.get_view_interval()
    locator: MaxNLocator | LogLocator
    if high < 3 * low:
        locator = MaxNLocator(6)
    elif high < 20 * low:
        locator = LogLocator(subs=(1, 1.5, 2, 3, 5, 7))
    elif high < 3000 * low:
        locator = LogLocator(subs=(1, 2, 5))
    else:
        locator = LogLocator(subs=(1,))
    axis.set(major_locator=locator, major_formatter="{x:g}", minor_locator=NullLocator())


def draw_mel_spectrogram(
    axes: Axes, decibels: Array, *, centre_frequencies: Array, seconds: float, dynamic_range_db: float
) -> AxesImage:
    """Draw `decibels`, shape (frames, bands), from `-dynamic_range_db` to 0. `centre_frequencies` are in Hz."""
    band_count = len(centre_frequencies)
    tick_bands = np.linspace(0, band_count - 1, 4).round().astype(int)
    axes.set(ylabel="Hz", yticks=tick_bands, yticklabels=[f"{hertz:.0f}" for hertz in centre_frequencies[tick_bands]])
    extent = (0, seconds, -0.5, band_count - 0.5)
    return axes.imshow(
        decibels.T, SPECTROGRAM_COLOUR_MAP, origin="lower", aspect="auto", extent=extent, vmin=-dynamic_range_db, vmax=0
    )


def create_panels(figure: FigureBase, panel_count: int, *, column_count: int, share_y: bool = False) -> list[Axes]:
    """Return `panel_count` axes of a grid, in row-major order."""
    row_count = math.ceil(panel_count / column_count)
    panels = list(figure.subplots(row_count, column_count, squeeze=False, sharey=share_y).flat)
    for unused_panel in panels[panel_count:]:
        unused_panel.remove()
    return panels[:panel_count]


def save_captioned_figure(figure: Figure, png_path: Path, caption: str) -> None:
    """Add `caption` under `figure`, and write it to `png_path` and to a PDF file of the same stem."""
    caption_lines = textwrap.wrap(caption, int(_CAPTION_CHARACTERS_PER_INCH * figure.get_figwidth()))
    figure.set_figheight(figure.get_figheight() + 0.13 * (len(caption_lines) - 1))
    figure.supxlabel("\n".join(caption_lines), fontsize=8, color="0.35")
    save_figure(figure, png_path, png_path.with_suffix(".pdf"))


def save_figure(figure: Figure, *paths: Path) -> None:
    """Write `figure` atomically, with no timestamp, in the format of each path's suffix."""
    apply_fallback_fonts(figure)
    freeze_layout(figure)
    for path in paths:
        with replace_atomically(path) as temporary_path:
            metadata = {"CreationDate": None} if path.suffix == ".pdf" else None
            figure.savefig(temporary_path, dpi=DPI, metadata=metadata)


def freeze_layout(figure: Figure) -> None:
    """Compute the layout once. With a layout engine, each `savefig` computes it again and draws twice."""
    if layout_engine := figure.get_layout_engine():
        figure.set_dpi(DPI)
        layout_engine.execute(figure)
        figure.set_layout_engine(None)
