"""Draw WER against the error of the noise estimate."""

from collections.abc import Collection
from pathlib import Path

from noisetrack.report.csv_files import read_csv
from noisetrack.report.noise_error_figure import plot_wer_against_noise_error
from noisetrack.report.style import save_captioned_figure
from noisetrack.scoring.results import Results


def plot_noise_error(
    *, errors: Path, utterances: Path, png: Path, pdf: Path, upper_bounds: Collection[str], caption: str
) -> None:
    results = Results.read(utterances.parent)
    points = read_csv(errors).groupby(["method", "noise"], sort=False, as_index=False)[["rms_error_db"]].mean()
    points["wer"] = list(map(results.compute_wer, points["method"], points["noise"], strict=True))
    figure = plot_wer_against_noise_error(points, upper_bounds=upper_bounds)
    save_captioned_figure(figure, png, f"{caption}. Means over the SNRs. The error is per frame and mel band.")
