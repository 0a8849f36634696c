from types import SimpleNamespace

import numpy as np
import synthetic_data

from noisetrack.recognizers.hmm.multi_view import MultiView
from noisetrack.recognizers.hmm.search.viterbi import DecoderWeights
from noisetrack.recognizers.hmm.stages import Trial
from noisetrack.recognizers.hmm.training import Training
from noisetrack.stages import UtteranceFeatures

TRAINING = Training(states=3, gaussians=1, variance_floor=0.001)


def test_reversed_view_delays_delta_streams():
    features = np.tile(np.arange(4)[:, None], 3)
    assert MultiView(lag=1).reverse_features(features).T.tolist() == [[3, 2, 1, 0], [3, 3, 2, 1], [3, 3, 3, 2]]


def test_zero_lag_model_equals_forward_model_with_reversed_states(rng):
    utterances, transcripts = synthetic_data.generate_corpus(rng, 40)
    forward = TRAINING.fit(utterances, transcripts)
    reversed_utterances = [MultiView(lag=0).reverse_features(utterance) for utterance in utterances]
    backward = TRAINING.fit(reversed_utterances, transcripts, reverse=True)
    np.testing.assert_allclose(backward.means_[[5, 4, 3, 8, 7, 6]], forward.means_[3:], atol=0.02)


def test_reversed_view_decides_when_forward_view_is_uninformative(rng):
    utterances, transcripts = synthetic_data.generate_corpus(rng, 40)
    training_data = SimpleNamespace(
        has_noise=False,
        language=None,
        transcripts=transcripts,
        mix_noisy=lambda _: [UtteranceFeatures("", None, features) for features in utterances],
    )
    stage = MultiView(lag=0)
    (trainable,) = stage.get_companion_trainables(TRAINING)
    model = synthetic_data.train_recognizer()
    context = SimpleNamespace(recognizer=model, parameters={trainable: trainable.fit_parameters(training_data)})
    words = ("up", "down", "down")
    features, _ = synthetic_data.generate_utterance(words, rng)
    trial = Trial(UtteranceFeatures("", None, features), model, emissions=np.zeros((len(features), 9), np.float32))
    assert model.words(trial.best_path(DecoderWeights()).states) != words
    assert stage.prepare(context)(trial, [DecoderWeights()]) == [words]
