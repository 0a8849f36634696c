"""Draw Fig. 2: prediction error against AR order."""

from pathlib import Path

from noisetrack.report import noise_figures
from noisetrack.report.csv_files import read_csv
from noisetrack.report.style import save_captioned_figure


def plot_prediction_error(*, errors: Path, png: Path, pdf: Path, caption: str) -> None:
    figure = noise_figures.plot_prediction_error(read_csv(errors))
    save_captioned_figure(figure, png, f"{caption}. 25 ms frames that do not overlap.")
