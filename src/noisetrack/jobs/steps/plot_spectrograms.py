"""Draw Fig. 1: each noise's spectrogram."""

from collections.abc import Sequence
from pathlib import Path

from noisetrack.jobs.condition_audio import load_noise
from noisetrack.report import noise_figures
from noisetrack.report.style import save_captioned_figure


def plot_spectrograms(*, noises: Sequence[Path], png: Path, pdf: Path, rate: int, caption: str) -> None:
    samples = {path.stem: load_noise(path).train for path in noises}
    figure = noise_figures.plot_spectrograms(samples, rate)
    save_captioned_figure(figure, png, f"{caption}. Each noise's training part, band-passed.")
