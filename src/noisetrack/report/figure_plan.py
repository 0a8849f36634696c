"""Which figures of WER against SNR a study has. The workflow imports this, so it needs no plotting library."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

FILTER_FAMILY_TITLES = {
    "pf-paper": "Particle filter as printed",
    "pf-exact": "Particle filter with the paper's likelihood (Eq. 12)",
    "pf": "Particle filter with the Taylor likelihood",
}
UNCOMPENSATED_METHODS = ("cmn", "mfcc")
"""The baselines that ignore the noise. A study's baseline is the first that it has."""
_TRAINING_METHODS = ("cmn", "multi-condition", "noisy-training", "matched")


@dataclass(frozen=True)
class CurveFigure:
    """A figure with a panel for each noise, and a curve for each method."""

    name: str
    title: str
    methods: tuple[str, ...]
    candidates: tuple[str, ...] = ()
    """Further methods, of which as many of the best are drawn as stay legible."""
    shows_differences: bool = False
    """Whether each panel has the paired differences from a reference method under it."""


def find_baseline(methods: Sequence[str]) -> str | None:
    return next((method for method in UNCOMPENSATED_METHODS if method in methods), None)


def plan_curve_figures(methods: Sequence[str], *, plotted_methods: Sequence[str] = ()) -> list[CurveFigure]:
    """Return Fig. 3 first. `plotted_methods` are the user's choice of its curves, and replace its variants."""
    if plotted_methods:
        return [CurveFigure("fig3", "", tuple(plotted_methods), shows_differences=True)]
    first_figure, *variants = _plan_default_figures(methods)
    return [replace(first_figure, name="fig3", shows_differences=True), *variants]


def plan_training_figure(methods: Sequence[str]) -> CurveFigure:
    """Return Fig. 1 of Leiner's survey: recognizers trained on clean speech and on noisy speech."""
    training_methods = tuple(method for method in _TRAINING_METHODS if method in methods)
    return CurveFigure("survey-fig1", "Clean training (cmn) against noisy training", training_methods)


def _plan_default_figures(methods: Sequence[str]) -> list[CurveFigure]:
    """Return a figure for each filter family with several orders, the fullest first, and one for the other methods."""
    baselines = tuple(method for method in (find_baseline(methods), "vts") if method and method in methods)
    figures = []
    for family, title in FILTER_FAMILY_TITLES.items():
        filters = [method for order in (1, 2, 3) if (method := f"{family}-ar{order}") in methods]
        if len(filters) > 1:
            figures.append(CurveFigure(f"fig3-{family}", title, (*baselines, *filters), shows_differences=True))
    figures.sort(key=lambda figure: -len(figure.methods))
    drawn_methods = {*baselines, *(method for figure in figures for method in figure.methods)}
    other_methods = tuple(method for method in methods if method not in drawn_methods)
    if other_methods or not figures:
        figures.append(CurveFigure("fig3-others", "Other methods" if figures else "", baselines, other_methods))
    return figures
