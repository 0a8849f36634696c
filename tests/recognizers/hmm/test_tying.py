import numpy as np
import pytest
import synthetic_data
from scipy.stats import norm

from noisetrack._common.arrays import expand_quadratic
from noisetrack.data.language import Language
from noisetrack.data.ngrams import Ngrams
from noisetrack.recognizers.hmm.lexicon import Lexicon
from noisetrack.recognizers.hmm.model import GmmHmm
from noisetrack.recognizers.hmm.training import Training
from noisetrack.recognizers.hmm.tying import compute_cluster_log_likelihood, tie_states


def test_cluster_log_likelihood_matches_scipy(rng):
    frames = rng.normal(3, 2, (500, 4))
    expected = norm.logpdf(frames, frames.mean(axis=0), frames.std(axis=0)).sum()
    actual = compute_cluster_log_likelihood(expand_quadratic(frames).sum(axis=0), np.full(4, 1e-3))
    assert actual - frames.size * np.log(2 * np.pi) / 2 == pytest.approx(expected)


def test_tree_splits_by_unit_class_and_assigns_unseen_context(rng):
    """The vowel's mean is higher after p, t and k, which are similar. Its context after k has no frames."""
    unit_means = {"p": 5, "t": 5.2, "k": 5.1, "m": -5, "n": -5.2, "a": 0}
    lexicon = Lexicon({consonant + "a": [[consonant, "a"]] for consonant in "ptkmn"} | {"k": [["k"]]}, 1)
    contexts = lexicon.allocate_densities(lexicon.contexts)
    totals = np.zeros((3 + len(contexts), 3))
    for context, (density,) in contexts.items():
        left, unit, _ = context.split(" ")
        frame_count = 0 if context == "k a " else 300
        frames = rng.normal(unit_means[unit] + 2 * (left in ("p", "t", "k")), 1, (frame_count, 1))
        totals[density] = expand_quadratic(frames).sum(axis=0)
    tying = tie_states(contexts, totals, np.full(1, 0.01), leaf_count=7)
    assert tying["p a "] == tying["t a "] == tying["k a "] != tying["m a "] == tying["n a "]
    assert sorted({density for (density,) in tying.values()}) == list(range(3, 10))


def test_context_dependent_states_increase_likelihood(rng):
    """Both words end in the unit x, whose means depend on the word."""
    utterances, transcripts = synthetic_data.generate_corpus(rng, 80)
    language = Language({"up": [["u", "x"]], "down": [["d", "x"]]})

    def train_model(tied_states):
        training = Training(states=2, gaussians=1, variance_floor=0.001, tied_states=tied_states)
        return training.fit(utterances, transcripts, language)

    independent = train_model(1)
    dependent = train_model(8)
    assert independent.n_components == 9
    assert dependent.n_components == 11
    features = np.vstack(utterances)
    lengths = [len(utterance) for utterance in utterances]
    assert dependent.score(features, lengths) > independent.score(features, lengths) + 0.2 * len(features)
    restored = GmmHmm.from_arrays(dependent.to_arrays())
    assert restored.ngrams == Ngrams.estimate(transcripts, 2)
    assert [restored.words(restored.predict(utterance)) for utterance in utterances[:20]] == transcripts[:20]


def test_homophones_share_units_but_not_contexts():
    lexicon = Lexicon({"o": [["OW"]], "oh": [["OW"]]}, 3)
    assert lexicon.get_densities("o") == lexicon.get_densities("oh")
    untied = Lexicon(lexicon.pronunciations, 3, lexicon.allocate_densities(lexicon.contexts))
    assert untied.get_densities("o") != untied.get_densities("oh")
