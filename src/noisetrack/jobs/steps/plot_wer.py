"""Draw the ranking, the cost or the survey's Fig. 1."""

from collections.abc import Sequence
from pathlib import Path

from noisetrack.report.cost_figure import plot_accuracy_and_cost
from noisetrack.report.curve_figures import plot_curves
from noisetrack.report.figure_plan import plan_training_figure
from noisetrack.report.ranking_figure import plot_ranking
from noisetrack.report.study_tables import read_costs
from noisetrack.report.style import save_captioned_figure
from noisetrack.report.summary import describe_whiskers
from noisetrack.scoring.results import Results


def plot_wer(*, utterances: Path, cost: Path, png: Path, pdf: Path, upper_bounds: Sequence[str], caption: str) -> None:
    results = Results.read(utterances.parent)
    if png.stem == "cost":
        figure = plot_accuracy_and_cost(results, read_costs(cost), upper_bounds=upper_bounds)
    elif png.stem == "ranking":
        figure = plot_ranking(results, upper_bounds=upper_bounds)
    else:
        figure = plot_curves(results, plan_training_figure(results.methods), upper_bounds=upper_bounds)
    save_captioned_figure(figure, png, f"{caption}. {describe_whiskers(results)}")
