from types import SimpleNamespace

import numpy as np
import pytest
import synthetic_data

from noisetrack._common.arrays import to_float32
from noisetrack.recognizers.hmm.adaptation.adaptive_training import SpeakerAdaptive
from noisetrack.recognizers.hmm.adaptation.cmllr import Cmllr
from noisetrack.recognizers.hmm.adaptation.hybrid import Hybrid
from noisetrack.recognizers.hmm.adaptation.known_speakers import KnownSpeakers
from noisetrack.recognizers.hmm.adaptation.mllr import IncrementalMllr, Mllr
from noisetrack.recognizers.hmm.adaptation.regression import assign_regression_classes
from noisetrack.recognizers.hmm.search.viterbi import DecoderWeights
from noisetrack.recognizers.hmm.stages import Trial
from noisetrack.recognizers.hmm.training import Training
from noisetrack.stages import UtteranceFeatures

MATRIX = np.array([[0.9, 0.1, 0], [0.1, 1.1, -0.15], [0, 0.2, 0.8]])
OFFSET = np.array([0.5, -0.4, 0.3])
UNREGULARIZED = {"classes": 1, "full": True, "prior_frames": 1e-3}
SPEAKER = "speaker"


def generate_speaker(rng, *, utterance_count=60):
    """Return clean features, their transcripts, and trials of those features under `MATRIX` and `OFFSET`."""
    utterances, transcripts = synthetic_data.generate_corpus(rng, utterance_count)
    model = synthetic_data.train_recognizer(1)
    trials = [Trial(UtteranceFeatures("", None, to_float32(clean @ MATRIX.T + OFFSET)), model) for clean in utterances]
    return SimpleNamespace(utterances=utterances, transcripts=transcripts, trials=trials)


def adapt_trials(adapter, trials, *, parameters=None, speaker=SPEAKER):
    context = SimpleNamespace(recognizer=trials[0].model, parameters=parameters)
    return adapter.prepare(context)(trials, speaker, DecoderWeights())


def fit_trainables(adapter, trials, transcripts, *, speakers=None):
    """Return the adapter's parameters, as `StageContext.parameters` holds them."""
    utterances = [trial.heard for trial in trials]
    training_data = SimpleNamespace(
        context=SimpleNamespace(recognizer=trials[0].model),
        transcripts=transcripts,
        speakers=speakers or [SPEAKER] * len(utterances),
        has_noise=False,
        load_clean=lambda: utterances,
        mix_noisy=lambda _: utterances,
    )
    return {
        trainable: {name: np.array(array) for name, array in trainable.fit_parameters(training_data).items()}
        for trainable in adapter.trainables
    }


def assert_means_transformed(model):
    expected = synthetic_data.train_recognizer(1).means_[3:] @ MATRIX.T + OFFSET
    np.testing.assert_allclose(model.means_[3:], expected, atol=0.12)


@pytest.mark.parametrize(
    "adapter", [Mllr(**UNREGULARIZED), Mllr(**UNREGULARIZED | {"classes": 3}), IncrementalMllr(**UNREGULARIZED)]
)
def test_unsupervised_mllr_recovers_affine_transform(rng, adapter):
    model = adapt_trials(adapter, generate_speaker(rng).trials)[-1].model
    assert_means_transformed(model)
    np.testing.assert_allclose(model.covars_[3:].mean(axis=(0, 1)), 0.25 * (MATRIX**2).sum(axis=1), rtol=0.15)


@pytest.mark.parametrize("class_count", [1, 2])
def test_cmllr_inverts_affine_transform(rng, class_count):
    speaker = generate_speaker(rng)
    adapted = adapt_trials(Cmllr(**UNREGULARIZED | {"classes": class_count}), speaker.trials)
    errors = np.vstack([trial.heard.features for trial in adapted]) - np.vstack(speaker.utterances)
    assert np.abs(errors).mean() < 0.05
    expected = synthetic_data.train_recognizer(1).gaussians_.log_likelihoods(speaker.utterances[0]).max(axis=1).mean()
    if class_count > 1:  # The Jacobian term is omitted where it is the same for all densities.
        expected -= np.linalg.slogdet(MATRIX).logabsdet
    assert adapted[0].log_likelihoods().max(axis=1).mean() == pytest.approx(expected, abs=0.1)


@pytest.mark.parametrize("adapter_class", [Mllr, Cmllr, IncrementalMllr])
def test_speaker_is_adapted_only_above_least_frames(rng, adapter_class):
    (trial,) = generate_speaker(rng, utterance_count=1).trials
    (below_minimum,) = adapt_trials(adapter_class(), [trial])
    (above_minimum,) = adapt_trials(adapter_class(least_frames=10), [trial])
    np.testing.assert_allclose(below_minimum.log_likelihoods(), trial.log_likelihoods(), rtol=1e-3, atol=1e-3)
    assert above_minimum.best_path(DecoderWeights()).score > trial.best_path(DecoderWeights()).score + 5


def test_incremental_mllr_is_causal(rng):
    trials = generate_speaker(rng, utterance_count=20).trials
    truncated = adapt_trials(IncrementalMllr(), trials[:10])
    complete = adapt_trials(IncrementalMllr(), trials)
    np.testing.assert_array_equal(truncated[9].model.means_, complete[9].model.means_)
    assert not np.allclose(complete[9].model.means_, complete[19].model.means_)


@pytest.mark.parametrize("adapter", [Mllr(supervised=True, rounds=0, **UNREGULARIZED), KnownSpeakers()])
def test_supervised_adaptation_applies_only_to_trained_speaker(rng, adapter):
    speaker = generate_speaker(rng)
    parameters = fit_trainables(adapter, speaker.trials, speaker.transcripts)
    trial = speaker.trials[0]
    assert_means_transformed(adapt_trials(adapter, [trial], parameters=parameters)[0].model)
    assert adapt_trials(adapter, [trial], parameters=parameters, speaker="unseen")[0].model is trial.model


@pytest.mark.parametrize("adapter_class", [Mllr, IncrementalMllr])
def test_unsupervised_rounds_include_enrolment_statistics(rng, adapter_class):
    """One utterance has fewer than `least_frames`, so it is not adapted without the enrolment."""
    speaker = generate_speaker(rng)
    adapter = adapter_class(supervised=True, rounds=1, **UNREGULARIZED)
    parameters = fit_trainables(adapter, speaker.trials, speaker.transcripts)
    assert_means_transformed(adapt_trials(adapter, speaker.trials[:1], parameters=parameters)[0].model)


def test_hybrid_without_training_noise_is_identity(rng):
    speaker = generate_speaker(rng, utterance_count=1)
    parameters = fit_trainables(Hybrid(), speaker.trials, speaker.transcripts)
    assert adapt_trials(Hybrid(), speaker.trials, parameters=parameters)[0] is speaker.trials[0]


def test_regression_classes_separate_silence():
    classes = assign_regression_classes(synthetic_data.train_recognizer(), 4)
    assert classes[:3].tolist() == [0, 0, 0]
    assert set(classes[3:]) == {1, 2, 3}


def test_adaptive_training_removes_between_speaker_variance(rng):
    utterances, transcripts = synthetic_data.generate_corpus(rng, 120)
    speaker_indices = np.arange(120) // 40
    offsets = np.array([[0, 0.7, 0], [0, -0.7, 0], [0, 0.5, 0]], np.float32)
    utterances = [features + offsets[index] for features, index in zip(utterances, speaker_indices, strict=True)]
    base_model = Training(states=3, gaussians=1, variance_floor=0.001).fit(utterances, transcripts)
    trials = [Trial(UtteranceFeatures("", None, features), base_model) for features in utterances]
    adapter = SpeakerAdaptive(full=True)
    parameters = fit_trainables(adapter, trials, transcripts, speakers=list(map(str, speaker_indices)))
    adapted = adapt_trials(adapter, trials[40:80], parameters=parameters, speaker="unseen")
    assert base_model.covars_[..., 1].mean() > 0.6
    assert adapted[0].model.covars_[..., 1].mean() == pytest.approx(0.25, rel=0.3)
    assert [trial.model.words(trial.best_path(DecoderWeights()).states) for trial in adapted] == transcripts[40:80]
