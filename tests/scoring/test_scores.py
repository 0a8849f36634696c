from pathlib import Path

import kaldialign
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from noisetrack.report.csv_files import write_csv
from noisetrack.scoring.bootstrap import Bootstrap
from noisetrack.scoring.ranking import rank_by_wer
from noisetrack.scoring.results import Results
from noisetrack.scoring.wer import count_errors

TRANSCRIPTS = st.lists(st.sampled_from(["a", "b", "None"]), max_size=8)


@given(TRANSCRIPTS, TRANSCRIPTS)
def test_error_counts_match_kaldialign(reference, hypothesis):
    substitutions, deletions, insertions = count_errors([reference], [hypothesis])[0]
    expected = kaldialign.edit_distance(reference, hypothesis)["total"] if reference else len(hypothesis)
    assert substitutions + deletions + insertions == expected
    assert deletions - insertions == len(reference) - len(hypothesis)


def test_wer_pools_counts():
    assert Bootstrap(np.array([1, 9])).estimate_wer(np.array([1, 0])).value == 10


def test_wer_counts_insertions_without_reference_words():
    estimate = Bootstrap(np.array([0, 0, 10])).estimate_wer(np.array([2, 0, 1]))
    assert estimate.value == 30
    assert np.isfinite(estimate).all()


def test_bootstrap_rejects_test_set_without_words():
    with pytest.raises(ValueError, match="no words"):
        Bootstrap(np.zeros(3))


def test_interval_coverage_with_clustered_errors(rng):
    word_counts = rng.integers(1, 8, 150)
    bootstrap = Bootstrap(word_counts)
    estimates = [bootstrap.estimate_difference(rng.binomial(word_counts, rng.beta(1, 4, 150))) for _ in range(600)]
    assert np.mean([low <= 20 <= high for _, low, high in estimates]) == pytest.approx(0.95, abs=0.03)


def test_published_counts_reproduce_published_table(tmp_path):
    results_directory = Path(__file__).parents[2] / "results/published/particles"
    write_csv(tmp_path / "wer.csv", Results.read(results_directory).build_wer_table())
    assert (tmp_path / "wer.csv").read_bytes() == (results_directory / "wer.csv").read_bytes()


def test_ranking_shares_ties_and_excludes_upper_bounds():
    ranks = rank_by_wer({"worst": 1.0, "a": 0.1 + 0.2, "oracle": 0.0, "b": 0.3}, excluded={"oracle"})
    assert list(ranks.items()) == [("a", 1), ("b", 1), ("worst", 3), ("oracle", None)]


def test_zero_errors_give_binomial_upper_limit():
    assert Bootstrap(np.ones(2000)).estimate_wer(np.zeros(2000)) == pytest.approx((0, 0, 100 * 3.69 / 2000), rel=0.01)
