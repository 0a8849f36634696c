import pytest
import synthetic_data

from noisetrack._common.storage import load_arrays, save_arrays
from noisetrack.recognizers.hmm.lexicon import SILENCE_STATES, Lexicon
from noisetrack.recognizers.hmm.model import GmmHmm
from noisetrack.recognizers.hmm.search.viterbi import DecoderWeights


def transcribe_features(model, features, *, word_penalty=0):
    return model.words(model.best_path(features, DecoderWeights(word_penalty)).states)


@pytest.mark.parametrize("words", [("up",), ("up", "up", "up"), ("down", "up", "down", "down"), ()])
def test_flat_start_model_recognizes_and_aligns(rng, words):
    model = synthetic_data.train_recognizer()
    features, labels = synthetic_data.generate_utterance(words, rng)
    assert transcribe_features(model, features) == words
    is_speech = model.align_transcript(features, words) >= SILENCE_STATES
    assert is_speech.tolist() == [label is not None for label in labels]


def test_path_ends_in_final_state(rng):
    features, labels = synthetic_data.generate_utterance(("up", "down"), rng)
    truncated = features[: labels.index("down") + 1]
    assert synthetic_data.train_recognizer().predict(truncated)[-1] in (2, 5, 8)


def test_word_penalty_applies_per_word(rng):
    model = synthetic_data.train_recognizer()
    features, _ = synthetic_data.generate_utterance(("up", "down"), rng)
    unpenalized = model.best_path(features, DecoderWeights(0))
    penalized = model.best_path(features, DecoderWeights(7))
    assert unpenalized.score - penalized.score == pytest.approx(14)
    assert transcribe_features(model, features, word_penalty=1e6) == ()


def test_words_share_units_and_have_variants(rng):
    lexicon = Lexicon({"up": [["u"]], "down": [["d"]], "zigzag": [["u", "d", "u"], ["d", "u", "d"]]}, 3)
    model = GmmHmm(lexicon).fit_utterances(*synthetic_data.generate_corpus(rng, 40))
    features, labels = synthetic_data.generate_utterance(("down", "up", "down"), rng)
    without_pauses = features[[label is not None for label in labels]]
    assert transcribe_features(model, without_pauses, word_penalty=5) == ("zigzag",)


def test_storage_round_trip_preserves_score_and_array_names(tmp_path, rng):
    model = synthetic_data.train_recognizer()
    save_arrays(tmp_path / "model.npz", model.to_arrays())
    arrays = load_arrays(tmp_path / "model.npz")
    assert set(arrays) == {"weights", "means", "variances", "stay", "occupancy", "lexicon", "ngrams", "floor", "beam"}
    features, _ = synthetic_data.generate_utterance(("up", "down"), rng)
    assert GmmHmm.from_arrays(arrays).score(features) == model.score(features)
