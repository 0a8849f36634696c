import numpy as np
import pandas as pd
import pytest

import noisetrack
from noisetrack.features.spectrum import DECIBELS_PER_NAT
from noisetrack.jobs.steps.measure_noise_error import select_evenly_spaced_indices


@pytest.fixture(scope="module")
def results(finished_study):
    return noisetrack.open_results(finished_study.results)


def test_noise_error_table_equals_error_of_opened_utterances(results):
    (row,) = results.tables["noise_error"].itertuples()
    assert (row.method, row.estimator, row.noise, row.snr) == ("filter", "particle-filter", "fan", 5)
    assert row.utterances == len(results.utterance_ids)
    utterances = [results.get_utterance(name, method="filter", noise="fan", snr=5) for name in results.utterance_ids]
    errors = DECIBELS_PER_NAT * np.vstack([item.noise_estimate - item.true_noise_log_mel for item in utterances])
    assert row.rms_error_db == pytest.approx(np.sqrt(np.mean(errors**2)), abs=0.01)
    assert row.bias_db == pytest.approx(errors.mean(), abs=0.01)
    assert 2 < row.rms_error_db < 7
    assert (results.directory / "figures/noise-error.png").is_file()
    assert "tracking_map" not in results.tables


def test_utterance_has_signals_features_and_hypothesis(results):
    utterance = results.get_utterance(-1, method="CMN", noise="fan", snr=5.0)
    clean = results.get_utterance(utterance.id, method="cmn")
    path = results.directory / "conditions/cmn/fan/5/hypotheses.tsv"
    assert utterance.hypothesis == pd.read_csv(path, sep="\t", keep_default_na=False).hypothesis.iloc[-1]
    np.testing.assert_allclose(utterance.clean, clean.mixture, atol=1e-4)
    np.testing.assert_allclose(utterance.clean + utterance.true_noise, utterance.mixture, atol=1e-6)
    assert len(utterance.features) == len(utterance.mixture_log_mel)
    assert abs(utterance.features[:, 0].mean()) < 1e-3
    assert utterance.noise_estimate is None


@pytest.mark.parametrize(
    ("utterance", "options", "message"),
    [
        (0, {"method": "filtr"}, "Did you mean 'filter'"),
        (0, {"method": "cmn", "noise": "fan"}, "It has: 5"),
        (999, {"method": "cmn"}, "out of range"),
        ("missing", {"method": "cmn"}, "no utterance 'missing'"),
    ],
)
def test_unknown_name_is_refused(results, utterance, options, message):
    with pytest.raises(noisetrack.InputError, match=message):
        results.get_utterance(utterance, **options)


def test_measured_utterances_are_capped_and_evenly_spread():
    assert select_evenly_spaced_indices([8000] * 240, 8000) == list(range(0, 240, 10))
    assert select_evenly_spaced_indices([8000 * 60] * 10, 8000) == [0, 5]
