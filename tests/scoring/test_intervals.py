import math
import tracemalloc

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from simulated_results import measure_coverage, measure_false_positive_rate, measure_gain_coverage, simulate_errors

from noisetrack.scoring.bootstrap import Bootstrap, Estimate
from noisetrack.scoring.changes import WerChange
from noisetrack.scoring.snr_gain import estimate_snr_gain

SNRS = np.array([0.0, 5, 10, 20])


@pytest.mark.parametrize(("utterance_count", "rate"), [(25, 0.05), (150, 0.005), (150, 0.3)])
def test_wer_and_change_interval_coverage(utterance_count, rate):
    assert min(measure_coverage(utterance_count, rate, trial_count=300)) > 0.92


def test_gain_interval_coverage():
    assert measure_gain_coverage(150, 0.1, trial_count=100) > 0.9


@pytest.mark.parametrize(("rate", "method_count"), [(0.005, 1), (0.3, 1), (0.3, 10)])
def test_false_positive_rate_is_controlled(rate, method_count):
    assert measure_false_positive_rate(100, rate, method_count=method_count, trial_count=400) < 0.07


def test_interval_matches_scipy_with_many_errors(rng):
    word_counts = rng.integers(1, 8, 600)
    differences = np.subtract(*simulate_errors(rng, word_counts, [0.3, 0.4]))
    expected = stats.bootstrap(
        (differences, word_counts),
        lambda errors, words, axis: 100 * errors.sum(axis) / words.sum(axis),
        paired=True,
        method="percentile",
        n_resamples=4000,
        random_state=rng,
    )
    estimate = Bootstrap(word_counts).estimate_difference(differences)
    assert (estimate.low, estimate.high) == pytest.approx(expected.confidence_interval, abs=0.3)


@pytest.mark.parametrize("difference_count", [1, 4, 5, 7, 10])
def test_significance_matches_sign_test_with_few_errors(difference_count):
    estimate = Bootstrap(np.ones(200)).estimate_difference(np.arange(200) < difference_count)
    assert (estimate.low > 0) == (stats.binomtest(difference_count, difference_count).pvalue < 0.05)


@given(st.integers(0, 10**6), st.sampled_from([0.02, 0.1, 0.5]), st.integers(1, 40), st.booleans())
def test_p_value_agrees_with_absolute_and_relative_intervals(seed, rate, comparison_count, is_paired):
    rng = np.random.default_rng(seed)
    word_counts = rng.integers(1, 8, 60)
    baseline_errors, method_errors = simulate_errors(rng, word_counts, [rate, rate * rng.choice([0, 0.3, 1, 3])])
    baseline_errors[0] += 1
    rows = np.array([baseline_errors, method_errors, method_errors - baseline_errors])
    baseline, method, difference = Bootstrap(word_counts).resample_rates(rows)
    if is_paired:
        change = WerChange.from_paired(difference, baseline, degrees_of_freedom=59)
    else:
        change = WerChange.from_unpaired(method.estimate_wer(), baseline.estimate_wer(), degrees_of_freedom=59)
    absolute = change.estimate_absolute(comparison_count=comparison_count)
    relative = change.estimate_relative(comparison_count=comparison_count)
    assert relative.low <= relative.value + 1e-6 <= relative.high + 2e-6
    assert (absolute.low > 0, absolute.high < 0) == (relative.low > 0, relative.high < 0)
    assert (change.compute_p_value(comparison_count=comparison_count) < 0.05) == (absolute.low > 0 or absolute.high < 0)


def test_unpaired_interval_matches_newcombe():
    def compute_wilson_interval(count, total):
        return Estimate(count / total, *stats.binomtest(count, total).proportion_ci(method="wilson"))

    change = WerChange.from_unpaired(
        compute_wilson_interval(56, 70), compute_wilson_interval(48, 80), degrees_of_freedom=69
    )
    assert change.estimate_absolute() == pytest.approx((0.2, 0.0524, 0.3339), abs=1e-4)


def compute_gain(method_wers, baseline_wers, *, at_wer=None):
    curves = np.array([method_wers, baseline_wers], float)[:, :, None]
    return estimate_snr_gain(SNRS, *curves, expansion_factor=1, at_wer=at_wer)


def test_gain_equals_shift_of_linear_curve():
    assert compute_gain(60 - 2 * (SNRS + 3), 60 - 2 * SNRS).value == pytest.approx(3)
    assert compute_gain(60 - 2 * SNRS, 60 - 2 * (SNRS + 3)).value == pytest.approx(-3)


def test_gain_at_wer_interpolates_without_extrapolation():
    assert compute_gain([40, 20, 10, 5], [80, 60, 40, 20], at_wer=30).value == pytest.approx(15 - 2.5)
    assert all(map(math.isnan, compute_gain([40, 20, 10, 5], [80, 60, 40, 20], at_wer=10)))


def test_disjoint_curves_give_only_bound():
    assert compute_gain([9, 5, 2, 3], [80, 60, 40, 20]) == pytest.approx((math.nan, 20, math.inf), nan_ok=True)


def test_bootstrap_memory_is_bounded():
    tracemalloc.start()
    estimate = Bootstrap(np.full(15_000, 4)).estimate_wer(np.arange(15_000) % 2)
    _, peak_bytes = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert estimate == pytest.approx((12.5, 12.3, 12.7), abs=0.02)
    assert peak_bytes < 100e6
