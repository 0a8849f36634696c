"""Draw the gain over VTS against the noise's time constant and depth."""

from collections.abc import Collection
from pathlib import Path

import pandas as pd

from noisetrack.report.csv_files import read_csv
from noisetrack.report.style import save_captioned_figure
from noisetrack.report.tracking_map_figure import plot_gains


def plot_tracking_map(*, gains: Path, png: Path, pdf: Path, upper_bounds: Collection[str], caption: str) -> None:
    table = read_csv(gains).set_index(["noise", "method"]).apply(pd.to_numeric).reset_index()
    figure = plot_gains(table[table["method"] != "vts"], upper_bounds=upper_bounds)
    legend = (
        "Squares are generated noises at their settings; circles are other noises at their measured values. "
        "A bold gain has a paired 95% interval that excludes 0."
    )
    save_captioned_figure(figure, png, f"{caption}. Means over the SNRs. {legend}")
