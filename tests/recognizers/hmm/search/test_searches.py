from itertools import product

import numpy as np
import pytest
from hmmlearn import _hmmc
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import logsumexp

from noisetrack._common.arrays import to_float32
from noisetrack.data.ngrams import Ngrams
from noisetrack.recognizers.hmm.graphs import build_transcript_network, build_word_loop
from noisetrack.recognizers.hmm.lexicon import Lexicon
from noisetrack.recognizers.hmm.search.beam import MAX_ACTIVE_STATES, find_pruned_path
from noisetrack.recognizers.hmm.search.forward_backward import compute_posteriors
from noisetrack.recognizers.hmm.search.joint import find_joint_path
from noisetrack.recognizers.hmm.search.network import compute_start_probabilities, compute_transition_matrix
from noisetrack.recognizers.hmm.search.scaled_forward_backward import estimate_posteriors
from noisetrack.recognizers.hmm.search.viterbi import DecoderWeights, find_best_path
from noisetrack.recognizers.hmm.search.weight_grid import bisect_penalties, find_best_words

ONE_WORD_NETWORK = build_word_loop(Lexicon.from_transcripts([["a"]], 2))
FINAL_STATES = [2, 4]
BIGRAM = Ngrams.estimate([["a", "b"], ["a", "b", "a"], ["c"]], 2)
LEXICON = Lexicon({"a": [["x"]], "b": [["y"]], "c": [["y", "x"]]}, 2)


def compute_end_scores(loop_probabilities):
    """Return the log-probability that each state of `ONE_WORD_NETWORK` exits and no silence follows."""
    scores = np.full(5, -np.inf)
    scores[FINAL_STATES] = np.log(0.5 * (1 - loop_probabilities[FINAL_STATES]))
    return scores


@given(st.integers(0, 999), st.integers(2, 6))
def test_viterbi_and_forward_backward_match_path_enumeration(seed, frame_count):
    rng = np.random.default_rng(seed)
    loop_probabilities = rng.uniform(0.2, 0.8, 5)
    emissions = rng.normal(0, 2, (frame_count, 5))
    with np.errstate(divide="ignore"):
        start_scores = np.log(compute_start_probabilities(ONE_WORD_NETWORK))
        transition_scores = np.log(compute_transition_matrix(ONE_WORD_NETWORK, loop_probabilities))
    paths = np.array(list(product(range(5), repeat=frame_count)))
    scores = start_scores[paths[:, 0]] + transition_scores[paths[:, :-1], paths[:, 1:]].sum(axis=1)
    scores += compute_end_scores(loop_probabilities)[paths[:, -1]]
    scores += emissions[np.arange(frame_count), paths].sum(axis=1)

    best_path = find_best_path(ONE_WORD_NETWORK, loop_probabilities, emissions, DecoderWeights())
    assert best_path.score == pytest.approx(scores.max())
    assert best_path.states.tolist() == paths[scores.argmax()].tolist()

    posteriors = compute_posteriors(ONE_WORD_NETWORK, loop_probabilities, emissions, DecoderWeights())
    path_posteriors = np.exp(scores - logsumexp(scores))
    one_hot = np.eye(5)[paths]
    loop_counts = (one_hot[:, 1:] * one_hot[:, :-1]).sum(axis=1)
    assert posteriors.log_likelihood == pytest.approx(logsumexp(scores))
    np.testing.assert_allclose(posteriors.occupancy, np.tensordot(path_posteriors, one_hot, 1), atol=1e-6)
    np.testing.assert_allclose(posteriors.loop_counts, path_posteriors @ loop_counts, atol=1e-6)


@given(st.integers(0, 999))
def test_joint_search_matches_viterbi_on_product_chain(seed):
    rng = np.random.default_rng(seed)
    loop_probabilities = rng.uniform(0.2, 0.8, 5)
    noise_transitions = rng.dirichlet(np.ones(3), 4)
    emissions = rng.normal(0, 2, (3, 25, 5))
    product_emissions = emissions.transpose(1, 0, 2).copy()
    product_emissions[-1] += compute_end_scores(loop_probabilities)
    expected_score, expected_states = _hmmc.viterbi(
        np.kron(noise_transitions[3], compute_start_probabilities(ONE_WORD_NETWORK)),
        np.kron(noise_transitions[:3], compute_transition_matrix(ONE_WORD_NETWORK, loop_probabilities)),
        product_emissions.reshape(25, 15),
    )
    speech_path, noise_states = find_joint_path(
        ONE_WORD_NETWORK, loop_probabilities, np.log(noise_transitions), emissions, DecoderWeights()
    )
    assert speech_path.score == pytest.approx(expected_score)
    assert (5 * noise_states + speech_path.states).tolist() == expected_states.tolist()


@given(st.integers(0, 999))
def test_bigram_network_matches_sentence_enumeration(seed):
    rng = np.random.default_rng(seed)
    loop_probabilities = rng.uniform(0.2, 0.8, 7)
    emissions = rng.normal(0, 2, (7, 7))

    def count_states(words):
        return sum(len(LEXICON.get_densities(word)[0]) for word in words)

    def score_sentence(words):
        network = build_transcript_network(LEXICON, words)
        path = find_best_path(network, loop_probabilities, emissions, DecoderWeights())
        return path.score + BIGRAM.compute_log_probability(words)

    sentences = [words for length in range(4) for words in product("abc", repeat=length)]
    expected = max(score_sentence(words) for words in sentences if count_states(words) <= len(emissions))
    best_path = find_best_path(build_word_loop(LEXICON, BIGRAM), loop_probabilities, emissions, DecoderWeights())
    assert best_path.score == pytest.approx(expected)


@given(st.integers(0, 999), st.integers(1, 60), st.booleans())
def test_wide_beam_matches_exact_search(seed, frame_count, must_end):
    rng = np.random.default_rng(seed)
    network = build_word_loop(LEXICON, BIGRAM)
    weights = DecoderWeights(seed % 7 - 3, 2)
    loop_probabilities = rng.uniform(0.2, 0.8, 7)
    emissions = to_float32(rng.normal(0, 2, (frame_count, 7)))
    exact = find_best_path(network, loop_probabilities, emissions, weights, must_end=must_end)
    pruned = find_pruned_path(network, loop_probabilities, emissions, weights, beam=1e4, must_end=must_end)
    assert pruned.score == pytest.approx(exact.score, abs=1e-4)
    assert network.densities[pruned.states].tolist() == network.densities[exact.states].tolist()


@pytest.mark.parametrize(("beam", "expected_word"), [(100, 1), (10, 0)])
def test_narrow_beam_prunes_path_with_low_initial_score(beam, expected_word):
    network = build_word_loop(Lexicon.from_transcripts([["a", "b"]], 2))
    emissions = np.full((2, 7), -500, np.float32)
    emissions[0, [3, 5]] = (0, -50)
    emissions[1, [4, 6]] = (-100, 0)
    path = find_pruned_path(network, np.full(7, 0.5), emissions, DecoderWeights(), beam=beam)
    assert network.find_word_starts(path.states) == [(expected_word, 0)]


def test_active_state_limit_keeps_best_path(rng):
    lexicon = Lexicon.from_transcripts([[f"w{index}" for index in range(MAX_ACTIVE_STATES)]], 3)
    network = build_word_loop(lexicon)
    emissions = to_float32(rng.normal(0, 1, (12, lexicon.density_count)))
    emissions[range(12), np.repeat([30, 31, 32, 9, 10, 11], 2)] += 12
    path = find_pruned_path(network, np.full(lexicon.density_count, 0.5), emissions, DecoderWeights(), beam=1e4)
    assert network.find_word_starts(path.states) == [(9, 0), (2, 6)]


@given(st.integers(0, 999), st.integers(1, 60), st.booleans())
def test_weight_grid_searches_match_separate_searches(seed, frame_count, must_end):
    rng = np.random.default_rng(seed)
    network = build_word_loop(LEXICON, BIGRAM)
    loop_probabilities = rng.uniform(0.2, 0.8, 7)
    emissions = rng.normal(-60, 3, (frame_count, 7))
    weight_grid = [DecoderWeights(penalty, scale) for scale in rng.uniform(0, 4, 3) for penalty in rng.normal(0, 5, 12)]

    def decode_words(weights):
        path = find_best_path(network, loop_probabilities, emissions, weights, must_end=must_end)
        return [word for word, _ in network.find_word_starts(path.states)]

    expected = [decode_words(weights) for weights in weight_grid]
    assert bisect_penalties(decode_words, weight_grid) == expected
    actual = find_best_words(network, loop_probabilities, emissions, weight_grid, must_end=must_end)
    # A path may tie with another within float32's precision.
    assert sum(words != expected_words for words, expected_words in zip(actual, expected, strict=True)) <= 1


def assert_scaled_posteriors_match_log_domain(network, loop_probabilities, emissions):
    expected = compute_posteriors(network, loop_probabilities, emissions, DecoderWeights())
    actual = estimate_posteriors(network, loop_probabilities, emissions)
    assert actual.log_likelihood == pytest.approx(expected.log_likelihood, abs=1e-2)
    np.testing.assert_allclose(actual.occupancy, expected.occupancy, atol=1e-3)
    np.testing.assert_allclose(actual.loop_counts, expected.loop_counts, atol=1e-2)


@given(st.integers(0, 999), st.integers(1, 60), st.booleans())
def test_scaled_posteriors_match_log_domain(seed, frame_count, is_word_loop):
    rng = np.random.default_rng(seed)
    network = build_word_loop(LEXICON, BIGRAM) if is_word_loop else build_transcript_network(LEXICON, "acb")
    emissions = to_float32(rng.normal(-60, rng.uniform(1, 20), (frame_count, 7)))
    assert_scaled_posteriors_match_log_domain(network, rng.uniform(0.2, 0.8, 7), emissions)


def test_scaled_posteriors_keep_best_path_that_underflows_early():
    emissions = np.full((30, 7), -150, np.float32)
    emissions[:10, 6] = 0  # The last word's last state leads by hundreds of nats, but has the worse total.
    emissions[10:, 3] = 0
    assert_scaled_posteriors_match_log_domain(build_transcript_network(LEXICON, "ab"), np.full(7, 0.5), emissions)
