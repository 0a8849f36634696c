from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from simulated_reports import VARIABLE_ERRORS, create_enhancer_tables, create_results

from noisetrack.report.cost_figure import find_pareto_frontier, plot_accuracy_and_cost
from noisetrack.report.curve_figures import plot_curves, select_references
from noisetrack.report.enhancement_figure import plot_wer_against_gains
from noisetrack.report.enhancers import parse_gains
from noisetrack.report.figure_plan import plan_curve_figures, plan_training_figure
from noisetrack.report.ranking_figure import plot_ranking
from noisetrack.report.study_tables import read_costs
from noisetrack.report.style import freeze_layout, get_series_style
from noisetrack.report.sweeps import build_sweep_table, plot_sweep_curves


def list_points(axes):
    return [container.lines[0].get_xydata().tolist() for container in axes.containers]


def list_legend_labels(figure):
    return [text.get_text() for text in figure.legends[0].get_texts()]


def test_default_figures_follow_the_paper_for_each_filter_family():
    filters = [f"{family}-ar{order}" for family in ("pf", "pf-paper") for order in range(4)]
    figures = plan_curve_figures(["mfcc", "cmn", "vts", "pmc", *filters])
    assert [figure.name for figure in figures] == ["fig3", "fig3-pf", "fig3-others"]
    assert figures[0].methods == ("cmn", "vts", "pf-paper-ar1", "pf-paper-ar2", "pf-paper-ar3")
    assert figures[2].candidates == ("mfcc", "pmc", "pf-ar0", "pf-paper-ar0")
    (figure,) = plan_curve_figures(["cmn", "vts", *filters], plotted_methods=["pf-ar0", "vts"])
    assert (figure.name, figure.methods) == ("fig3", ("pf-ar0", "vts"))


def test_curves_lie_at_true_snrs_above_paired_differences_from_vts():
    errors = {"cmn": VARIABLE_ERRORS + 2, "vts": VARIABLE_ERRORS + 1, "pf-ar1": VARIABLE_ERRORS}
    results = create_results(errors, snrs=["-5", "2.5"], rooms=["hall"])
    curves, differences = plot_curves(results, plan_curve_figures(results.methods)[0]).axes
    assert list_points(curves) == [[[-5, wer], [2.5, wer]] for wer in (60, 50, 40)]
    assert list_points(differences) == [[[-5, -10], [2.5, -10]]]
    whisker = differences.containers[0].lines[2][0].get_segments()[0]
    assert whisker[:, 1] == pytest.approx([-10.9, -9.1], abs=0.05)


def test_reference_is_bare_recognizer_or_baseline_without_vts():
    assert select_references(["a", "a+x", "b", "b+x"], {"a+x": "a", "b+x": "b"}) == {"a+x": "a", "b+x": "b"}
    assert select_references(["new", "cmn"], {}) == {"new": "cmn"}
    assert select_references(["cmn", "vts"], {}) == {"cmn": "vts"}
    assert select_references(["only"], {}) == {}


def test_curves_keep_the_best_of_many_methods():
    results = create_results({f"m{index}": VARIABLE_ERRORS + 10 - index for index in range(10)}, snrs=["0"])
    figure = plot_curves(results, plan_curve_figures(results.methods)[0])
    assert list_legend_labels(figure) == [f"m{index}" for index in range(9, 1, -1)]
    assert figure.legends[0].get_title().get_text() == "The best 8 of 10 methods"


def test_upper_bound_is_marked_and_ranked_last():
    results = create_results({"matched": [0] * 40, "cmn": VARIABLE_ERRORS + 1, "new": VARIABLE_ERRORS})
    figure = plot_curves(results, plan_training_figure(results.methods), upper_bounds=["matched"])
    assert list_legend_labels(figure) == ["cmn", "matched (upper bound)"]
    labels = plot_ranking(results, upper_bounds=["matched"]).axes[0].get_yticklabels()
    assert [label.get_text() for label in reversed(labels)] == ["new", "cmn", "matched (upper bound)"]


@pytest.mark.parametrize(
    ("values", "scale", "expected_points"),
    [
        (["100", "5", "25"], "log", [[5, 50], [25, 60], [100, 40]]),
        (["10", "50", "100"], "linear", [[10, 40], [50, 50], [100, 60]]),
        (["0", "1", "100"], "linear", [[0, 40], [1, 50], [100, 60]]),
        (["taylor", "exact", "None"], "linear", [[0, 40], [1, 50], [2, 60]]),
    ],
)
def test_sweep_plots_wer_against_value(values, scale, expected_points):
    errors = {f"pf-{value}": VARIABLE_ERRORS + index for index, value in enumerate(values)}
    results = create_results(errors | {"cmn": VARIABLE_ERRORS})
    methods = pd.DataFrame({"method": results.methods, "sweep": [*["pf"] * 3, ""], "value": [*values, ""]})
    table = build_sweep_table(results, methods.assign(setting="particles"))
    assert table.groupby("noise")["wer"].agg(list).to_dict() == {
        noise: [40, 50, 60] for noise in ("all", "clean", "fan")
    }
    (axes,) = plot_sweep_curves(table).axes
    assert axes.get_xscale() == scale
    assert list_points(axes) == [expected_points]


def test_enhancement_figure_plots_change_in_wer_against_gain():
    tables = create_enhancer_tables(rooms=["hall"])
    figure = plot_wer_against_gains(tables.results, tables.enhanced_methods, parse_gains(tables.enhancement))
    assert list_points(figure.axes[0]) == [[[4, change], [6, change], [4, change]] for change in (-10, 10, 0)]


def test_pareto_frontier_excludes_dominated_methods():
    points = {"slow": (9, 1), "dominated": (5, 7), "equal_cost": (1, 8), "fast": (1, 6)}
    assert find_pareto_frontier(points) == ["fast", "slow"]


def test_external_recognizer_has_no_cost(tmp_path):
    (tmp_path / "cost.csv").write_text("method,real_time_factor\nNA,0.5\nexternal,\n")
    assert read_costs(tmp_path / "cost.csv") == {"NA": 0.5}
    assert "No method" in plot_accuracy_and_cost(create_results({"external": VARIABLE_ERRORS}), {}).axes[0].get_title()


@pytest.mark.parametrize(("method_count", "noise_count"), [(1, 10), (40, 1)])
def test_labels_do_not_overlap_or_leave_figure(rng, method_count, noise_count):
    methods = [f"method-{index}" + "-long" * 14 * (index == 0) for index in range(method_count)]
    noises = [f"noise-{index}" for index in range(noise_count)]
    results = create_results({method: rng.integers(4, size=20) for method in methods}, noises=noises)
    for figure in (
        plot_ranking(results, upper_bounds=methods[:1]),
        plot_accuracy_and_cost(results, dict.fromkeys(methods, 0.004), upper_bounds=methods[:1]),
    ):
        freeze_layout(figure)
        boxes = [label.get_window_extent() for label in figure.axes[0].get_yticklabels()]
        assert len(boxes) == method_count
        assert not any(first.overlaps(second) for first, second in combinations(boxes, 2))
        corners = np.vstack([box.get_points() for box in [*boxes, figure.legends[0].get_window_extent()]])
        assert all(figure.bbox.contains(*corner) for corner in corners)


def test_series_have_distinct_markers():
    assert len({get_series_style(index)["marker"] for index in range(10)}) == 10
