"""Each public member of hmmlearn's GMMHMM either agrees with the stock implementation or raises."""

import copy
from functools import cache

import numpy as np
import pytest
import synthetic_data
from hmmlearn.hmm import GMMHMM
from sklearn.base import clone
from sklearn.exceptions import NotFittedError

from noisetrack.data.ngrams import Ngrams
from noisetrack.recognizers.hmm.lexicon import Lexicon
from noisetrack.recognizers.hmm.model import GmmHmm
from noisetrack.recognizers.hmm.search.viterbi import DecoderWeights

LEXICON = Lexicon({"up": [["u"]], "down": [["d"]], "zigzag": [["u", "d", "u"]]}, 3)
"""Its 18 states use 9 densities, so results that confuse the two have the wrong shape."""
BIGRAM = Ngrams.estimate([["up", "down"], ["zigzag"], ["up"]], 2)
LENGTHS = [1, 17, 40]


@cache
def train_model():
    model = GmmHmm(LEXICON, variance_floor=0.001)
    return model.fit_utterances(*synthetic_data.generate_corpus(np.random.default_rng(1), 30))


@pytest.fixture
def model():
    model = copy.copy(train_model())
    model.must_end = False
    return model


@pytest.fixture
def features(rng):
    """Concatenated float64 utterances of `LENGTHS`, noisy enough that the posteriors are not 0 or 1."""
    words = ("up", "down", "up", "down")
    utterances = [synthetic_data.generate_utterance(words, rng, deviation=2.5)[0][:length] for length in LENGTHS]
    return np.vstack(utterances).astype(np.float64)


@pytest.mark.parametrize("lengths", [None, LENGTHS])
@pytest.mark.parametrize("algorithm", ["viterbi", "map"])
def test_decode_and_predict_match_stock(model, features, lengths, algorithm):
    expected_score, expected_states = model.to_stock().decode(features, lengths, algorithm)
    score, states = model.decode(features, lengths, algorithm)
    assert score == pytest.approx(expected_score, rel=1e-6)
    assert states.tolist() == expected_states.tolist()
    assert states.max() >= model.n_components
    model.algorithm = algorithm
    assert model.predict(features, lengths).tolist() == expected_states.tolist()


@pytest.mark.parametrize("lengths", [None, LENGTHS])
def test_scores_and_posteriors_match_stock(model, features, lengths):
    expected_score, expected_posteriors = model.to_stock().score_samples(features, lengths)
    score, posteriors = model.score_samples(features, lengths)
    assert isinstance(model, GMMHMM)
    assert posteriors.shape == (len(features), 18)
    assert score == pytest.approx(expected_score, rel=1e-7)
    np.testing.assert_allclose(posteriors, expected_posteriors, atol=1e-6)
    np.testing.assert_allclose(model.predict_proba(features, lengths), expected_posteriors, atol=1e-6)
    assert model.score(features, lengths) == pytest.approx(expected_score, rel=1e-7)
    assert model.score(features.astype(np.float32), lengths) == pytest.approx(expected_score, rel=1e-5)


def test_posteriors_sum_to_one_when_utterance_is_too_short_to_end(model, features):
    model.must_end = True
    np.testing.assert_allclose(model.predict_proba(features, LENGTHS).sum(axis=1), 1, atol=1e-6)


def test_best_path_ignores_algorithm_attribute(model, features):
    expected_score, _ = model.decode(features)
    model.algorithm = "map"
    assert model.best_path(features, DecoderWeights()).score == expected_score


def test_start_and_transition_probabilities_describe_states(model):
    """A path enters silence with probability 1/2, and each of the three words with 1/6."""
    entry_probabilities = np.zeros(18)
    entry_probabilities[[0, 3, 6, 9]] = [1 / 2, 1 / 6, 1 / 6, 1 / 6]
    np.testing.assert_allclose(model.startprob_, entry_probabilities)
    loop_probabilities = model.loop_probabilities_[model.network.densities]
    expected = np.diag(loop_probabilities)
    for state, loop_probability in enumerate(loop_probabilities):
        successors = entry_probabilities if state in (2, 5, 8, 17) else np.eye(18)[state + 1]
        expected[state] += (1 - loop_probability) * successors
    np.testing.assert_allclose(model.transmat_, expected, atol=1e-12)


def test_stationary_distribution_is_limit_of_chain(model):
    expected = model.startprob_ @ np.linalg.matrix_power(model.transmat_, 4096)
    np.testing.assert_allclose(model.get_stationary_distribution(), expected, atol=1e-9)


def test_sample_follows_transitions_and_densities(model):
    samples, states = model.sample(1000, random_state=0, currstate=9)
    assert states[0] == 9
    assert set(states) == set(range(18))
    assert (model.transmat_[states[:-1], states[1:]] > 0).all()
    densities = model.network.densities[states]
    standardized = (samples - model.means_[densities, 0]) / np.sqrt(model.covars_[densities, 0])
    np.testing.assert_allclose(standardized.mean(axis=0), 0, atol=0.12)
    np.testing.assert_allclose(standardized.std(axis=0), 1, atol=0.1)
    model.random_state = 0
    np.testing.assert_array_equal(model.sample(20, currstate=9)[0], samples[:20])


def test_information_criteria_count_free_parameters(features):
    """Each of 9 densities has 2 Gaussians of 3 means and 3 variances, 1 free weight and 1 self-loop."""
    model = synthetic_data.train_recognizer()
    parameter_count = 9 * (2 * 6 + 1 + 1)
    deviance = -2 * model.score(features, LENGTHS)
    assert model.aic(features, LENGTHS) == pytest.approx(deviance + 2 * parameter_count)
    assert model.bic(features, LENGTHS) == pytest.approx(deviance + parameter_count * np.log(len(features)))


@pytest.mark.parametrize(("dtype", "tolerance_per_frame"), [(np.float64, 1e-6), (np.float32, 2e-3)])
def test_fit_increases_likelihood_in_each_pass(rng, dtype, tolerance_per_frame):
    utterances, transcripts = synthetic_data.generate_corpus(rng, 20)
    model = GmmHmm(Lexicon.from_transcripts(transcripts, 4), variance_floor=1e-4, n_iter=6)
    features = np.vstack(utterances, dtype=dtype)
    model.fit(features, [len(utterance) for utterance in utterances], transcripts=transcripts)
    history = model.monitor_.history
    assert len(history) == 6
    assert (np.diff(history) > -tolerance_per_frame * len(features)).all()
    assert history[-1] > history[0] + 50


def test_fit_validates_transcripts_and_lengths(features):
    model = GmmHmm(LEXICON)
    with pytest.raises(NotImplementedError, match="transcripts="):
        model.fit(features, LENGTHS)
    with pytest.raises(ValueError, match=r"expected 3 transcripts.*got 1"):
        model.fit(features, LENGTHS, transcripts=[("up",)])
    with pytest.raises(ValueError, match="lengths must sum to the 58 frames of X, got 5"):
        model.fit(features, [5], transcripts=[("up",)])


def test_clone_keeps_parameters_and_is_not_fitted(model, features):
    cloned = clone(model.set_params(n_iter=7, ngrams=BIGRAM))
    assert cloned.get_params() == {"lexicon": LEXICON, "variance_floor": 0.001, "n_iter": 7, "ngrams": BIGRAM}
    for method in (cloned.decode, cloned.score, cloned.predict_proba):
        with pytest.raises(NotFittedError):
            method(features)
    with pytest.raises(NotFittedError):
        cloned.sample()
    with pytest.raises(NotFittedError):
        cloned.get_stationary_distribution()


def test_set_params_rebuilds_network_and_rejects_lexicon(model, features):
    uniform_score = model.score(features)
    assert model.set_params(ngrams=BIGRAM).score(features) != pytest.approx(uniform_score)
    assert model.set_params(ngrams=None).score(features) == uniform_score
    with pytest.raises(NotImplementedError, match="lexicon"):
        model.set_params(lexicon=LEXICON)


def test_bigram_model_has_state_posteriors_but_no_transition_matrix(model, features):
    model.ngrams = BIGRAM
    posteriors = model.predict_proba(features)
    assert posteriors.shape[1] == len(model.network.densities) == len(model.startprob_)
    np.testing.assert_allclose(posteriors.sum(axis=1), 1, atol=1e-6)
    for call in (lambda: model.transmat_, model.sample, model.get_stationary_distribution):
        with pytest.raises(NotImplementedError, match="uniform language model"):
            call()


def test_scaling_implementation_raises(model, features):
    model.implementation = "scaling"
    with pytest.raises(NotImplementedError, match="implementation must be 'log'"):
        model.score(features)


@pytest.mark.parametrize("name", ["startprob_", "transmat_", "weights_", "means_", "covars_"])
def test_fitted_attributes_are_read_only(model, name):
    value = getattr(model, name)
    with pytest.raises(AttributeError, match="no setter"):
        setattr(model, name, value)
