import subprocess
import sys

import numpy as np
import pytest
import synthetic_data

from noisetrack.data.language import Language
from noisetrack.errors import InputError
from noisetrack.recognizers.hmm.training import Training


def test_self_loops_recover_mean_state_duration():
    np.testing.assert_allclose(1 / (1 - synthetic_data.train_recognizer().loop_probabilities_[3:]), 5, atol=0.4)


def test_training_tolerates_short_clips_digital_silence_and_little_data(rng):
    utterances, transcripts = synthetic_data.generate_corpus(rng, 6)
    utterances += [utterances[0][:2], np.zeros((40, 3), np.float32)]
    transcripts += [("up", "down"), ()]
    model = Training(states=3, gaussians=7, variance_floor=0.01).fit(utterances, transcripts)
    assert model.means_.shape == (9, 7, 3)
    assert model.covars_.min() > 0.01
    assert model.words(model.predict(utterances[1])) == transcripts[1]
    assert model.words(model.predict(utterances[0][:1])) == ()


def test_model_size_is_independent_of_copy_count(rng):
    transcripts = [("up",), ("down",)] * 5
    utterances = [synthetic_data.generate_utterance(words, rng)[0] for words in transcripts]
    training = Training(gaussians=1, passes=1)
    one_copy = training.fit(utterances, transcripts)
    two_copies = training.fit(utterances * 2, transcripts)
    expected = {"down": [[*"down"]], "up": [[*"up"]]}
    assert one_copy.lexicon.pronunciations == two_copies.lexicon.pronunciations == expected
    assert one_copy.ngrams == two_copies.ngrams


def test_single_letter_words_default_to_bigram():
    _, ngrams = Training().build_vocabulary([("\u4e00", "\u4e8c")], 100, Language())
    assert "\u4e8c" in ngrams.bigrams["\u4e00"]


def test_lexicon_omits_words_of_held_out_speakers():
    language = Language({"go": [["g", "ow"]], "oh": [["ow"]]})
    lexicon, _ = Training().build_vocabulary([("go",)], 100, language)
    assert list(lexicon.words) == ["go"]


def test_phones_require_lexicon():
    with pytest.raises(InputError, match="phones need a lexicon"):
        Training(units="phones").build_vocabulary([("one",)], 100, Language())


def test_creating_stage_does_not_import_hmmlearn_or_sklearn():
    code = (
        "import sys; from noisetrack.recognizers.hmm.training import Training; Training();"
        "print(sorted({'hmmlearn', 'sklearn'} & sys.modules.keys()))"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "[]"
