"""Draw Fig. 3 and its variants: WER against SNR."""

from collections.abc import Sequence
from pathlib import Path

from noisetrack.report.csv_files import read_text_table
from noisetrack.report.curve_figures import plot_curves
from noisetrack.report.enhancers import list_enhanced_methods
from noisetrack.report.figure_plan import CurveFigure
from noisetrack.report.style import save_captioned_figure
from noisetrack.report.summary import describe_whiskers
from noisetrack.scoring.results import Results


def plot_snr_curves(
    *,
    utterances: Path,
    methods: Path,
    pngs: Sequence[Path],
    pdfs: Sequence[Path],
    plans: Sequence[CurveFigure],
    upper_bounds: Sequence[str],
    caption: str,
) -> None:
    """`pngs` and `pdfs` have a file for each of `plans`."""
    results = Results.read(utterances.parent)
    enhanced_methods = list_enhanced_methods(read_text_table(methods))
    bare_methods = {enhanced.method: enhanced.bare_method for enhanced in enhanced_methods}
    for plan, png in zip(plans, pngs, strict=True):
        figure = plot_curves(results, plan, upper_bounds=upper_bounds, bare_methods=bare_methods)
        pairing = " Differences are paired by utterance." if plan.shows_differences and len(results.methods) > 1 else ""
        save_captioned_figure(figure, png, f"{caption}. {describe_whiskers(results)}{pairing}")
