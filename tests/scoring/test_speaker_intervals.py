import numpy as np
import pandas as pd
import pytest
from scipy import stats
from simulated_results import measure_speaker_coverage, simulate_speaker_errors

from noisetrack._common.rounding import format_number
from noisetrack.scoring.bootstrap import Bootstrap, Estimate
from noisetrack.scoring.results import Results
from noisetrack.scoring.speaker_bootstrap import SpeakerBootstrap, create_resampler


@pytest.mark.parametrize("speaker_count", [2, 3, 8, 40])
def test_speaker_interval_coverage(speaker_count):
    # The tolerance adds the simulation's own error to the target of 93-97%.
    assert measure_speaker_coverage(speaker_count, spread=0.3, trial_count=400) == pytest.approx([0.95] * 3, abs=0.035)


def test_utterance_intervals_undercover_with_speaker_effects():
    assert max(measure_speaker_coverage(5, spread=0.5, trial_count=100, by_utterance=True)) < 0.9


@pytest.mark.parametrize("speaker_count", [2, 5, 60])
def test_equal_speakers_give_student_interval(rng, speaker_count):
    speakers = np.repeat(np.arange(speaker_count), 100)
    word_counts = np.full(len(speakers), 5)
    differences = np.subtract(*simulate_speaker_errors(rng, word_counts, speakers, [0.4, 0.2], spread=0.5))
    expected = stats.ttest_1samp(100 * np.bincount(speakers, differences) / 500, 0).confidence_interval()
    estimate = SpeakerBootstrap(word_counts, speakers).estimate_difference(differences)
    assert estimate.upper_margin == pytest.approx((expected.high - expected.low) / 2, rel=0.04)


def test_few_errors_are_not_significant():
    bootstrap = SpeakerBootstrap(np.ones(200), np.arange(200) % 50)
    assert bootstrap.estimate_difference(np.arange(200) < 5).low < 0
    assert bootstrap.estimate_wer(np.zeros(200)) == pytest.approx((0, 0, 100 * 3.69 / 200), rel=0.02)


def test_speakers_without_words_keep_intervals_finite():
    word_counts = np.array([4, 4, 5, 0])
    assert create_resampler(word_counts, np.array(list("aaab"))).unit == "utterance"
    estimate = create_resampler(word_counts, np.array(list("aacb"))).estimate_wer(np.array([1, 0, 2, 3]))
    assert 0 < estimate.low < estimate.value < estimate.high < np.inf


def test_only_small_sets_are_widened():
    def compute_margin_ratio(utterance_count):
        errors = np.arange(utterance_count) % 3
        widened, plain = (Bootstrap(np.full(utterance_count, 4), widen_small_set=flag) for flag in (True, False))
        return widened.estimate_wer(errors).upper_margin / plain.estimate_wer(errors).upper_margin

    assert compute_margin_ratio(20) == pytest.approx(stats.t.ppf(0.975, 19) / 1.96 * (20 / 19) ** 0.5, rel=1e-3)
    assert compute_margin_ratio(50) == 1


def test_resampled_column_selects_unit():
    speakers = np.arange(60) % 4
    labels = {"method": "a", "noise": "clean", "snr": "", "speaker": speakers.astype(str)}
    utterances = pd.DataFrame(labels | {"words": 5, "substitutions": speakers, "deletions": 0, "insertions": 0})
    unrecorded = Results(utterances)
    by_speaker = Results(utterances.assign(resampled="speaker"))
    assert unrecorded.build_wer_table().equals(Results(utterances.assign(resampled="utterance")).build_wer_table())
    assert (unrecorded.resampled_unit, by_speaker.resampled_unit) == ("utterance", "speaker")
    assert "the 4 speakers" in by_speaker.describe_resampling()
    assert by_speaker.build_wer_table()["ci_high"][0] > 2 * unrecorded.build_wer_table()["ci_high"][0]


@pytest.mark.parametrize(("value", "expected"), [(0.25, "0.3"), (0.35, "0.4"), (-0.25, "-0.3"), (-0.04, "0.0")])
def test_number_rounds_half_away_from_zero(value, expected):
    assert format_number(value) == expected


def test_interval_is_not_rounded_onto_threshold():
    assert str(Estimate(-1.2, -2.4, -0.004)) == "-1.200 [-2.400, -0.004]"
    assert Estimate(0.5, 0.2, 1.04).format(thresholds=(-1, 1)) == "+0.50 [+0.20, +1.04]"
    assert str(Estimate(1, 0, 2)) == "+1.0 [+0.0, +2.0]"
