"""Draw each enhancer's change in WER against its gain in SI-SDR and STOI."""

from pathlib import Path

from noisetrack.report.csv_files import read_text_table
from noisetrack.report.enhancement_figure import plot_wer_against_gains
from noisetrack.report.enhancers import list_enhanced_methods, parse_gains
from noisetrack.report.style import save_captioned_figure
from noisetrack.report.summary import describe_whiskers
from noisetrack.scoring.results import Results


def plot_enhancement(*, utterances: Path, methods: Path, enhancement: Path, png: Path, pdf: Path, caption: str) -> None:
    results = Results.read(utterances.parent)
    enhanced_methods = list_enhanced_methods(read_text_table(methods))
    figure = plot_wer_against_gains(results, enhanced_methods, parse_gains(read_text_table(enhancement)))
    pairing = "Each point is one condition, paired with the same recognizer without the enhancer."
    save_captioned_figure(figure, png, f"{caption}. {pairing} {describe_whiskers(results)}")
