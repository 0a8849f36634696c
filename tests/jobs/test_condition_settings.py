"""The keys that shape the speech, the mixtures and the noise sample, through the steps that apply them."""

import numpy as np
import pytest
import soundfile

from noisetrack._common.source_file import SourceFile
from noisetrack._common.storage import save_arrays
from noisetrack.conditions.level import compute_active_level, compute_rms_level
from noisetrack.config.loading import load_study
from noisetrack.data.sources import FSDD_SPEAKERS
from noisetrack.data.speech import SpeechSet, Utterance, save_speech
from noisetrack.features.spectrum import FrontEnd
from noisetrack.jobs import sources
from noisetrack.jobs.condition_audio import ConditionAudio
from noisetrack.jobs.models import create_setup, list_models
from noisetrack.jobs.steps.mix_noise import mix_noise
from noisetrack.jobs.steps.prepare_speech import prepare_speech
from noisetrack.jobs.study_sources import get_speech_source

RATE = 8000
TONE_HZ = {"traffic": 500, "music": 2000}


def create_tone(frequency, seconds):
    return np.sin(2 * np.pi * frequency / RATE * np.arange(seconds * RATE), dtype=np.float32)


def find_peak_frequency(samples):
    return np.abs(np.fft.rfft(samples)).argmax() * RATE / len(samples)


@pytest.fixture
def load_text(tmp_path):
    for name, frequency in TONE_HZ.items():
        save_arrays(tmp_path / f"{name}.npz", {"train": create_tone(frequency, 60), "test": create_tone(frequency, 20)})

    def load_text(text):
        (tmp_path / "s.yaml").write_text(text)
        return load_study([tmp_path / "s.yaml"])

    return load_text


def test_then_switches_noise_halfway_at_the_same_snr(load_text, tmp_path, rng):
    condition = load_text("snrs: [-2.5]\nnoises: [{name: traffic, then: music}]").conditions[1]
    speech = 0.05 * rng.standard_normal(2 * RATE, np.float32)
    save_speech(tmp_path / "speech.npz", [Utterance("u", "s", ("word",), speech)], RATE)
    noises = [tmp_path / f"{name}.npz" for name in condition.noise_names]
    mixtures = tmp_path / "mixtures.npz"
    mix_noise(
        speech=tmp_path / "speech.npz",
        noises=noises,
        mixtures=mixtures,
        condition=condition,
        split="test",
        seed=1,
        rate=RATE,
    )
    audio = ConditionAudio(condition, "test", SpeechSet(tmp_path / "speech.npz"), noises, mixtures)
    halves = np.split(audio.read_samples(0) - speech, 2)
    assert [find_peak_frequency(half) for half in halves] == [500, 2000]
    snrs = [compute_active_level(speech, RATE) - compute_rms_level(half) for half in halves]
    np.testing.assert_allclose(snrs, -2.5, atol=0.01)


@pytest.mark.parametrize(
    ("keys", "split", "expected_frequency", "expected_seconds"),
    [
        ("", "test", 500, 60),
        ("", "dev", 500, 40),
        ("learn_from: music", "test", 2000, 60),
        ("learn_seconds: 5", "test", 500, 5),
        ("learn_from: music, learn_seconds: 7", "dev", 2000, 7),
    ],
)
def test_learn_keys_choose_the_noise_sample(load_text, tmp_path, keys, split, expected_frequency, expected_seconds):
    study = load_text(f"noises: [{{name: traffic, {keys}}}]\nmethods: [noisy-training]")
    config = study.recognizers["noisy-training"]
    samples = study.get_noise_samples("traffic")
    (model,) = list_models(study, config, study.conditions[1], split)
    decoding_setup = create_setup(study, config, samples, split)
    for setup, names in ((decoding_setup, [sample.name for sample in samples]), (model.setup, model.noise_names)):
        (sample,) = setup.load_noise_samples([tmp_path / f"{name}.npz" for name in names])
        assert len(sample) == expected_seconds * RATE
        assert find_peak_frequency(sample) == expected_frequency


def test_learn_from_none_withholds_the_noise(load_text):
    study = load_text("noises: [{name: traffic, learn_from: none}]\nmethods: [noisy-training]")
    (model,) = list_models(study, study.recognizers["noisy-training"], study.conditions[1], "test")
    assert study.get_noise_samples("traffic") == model.noise_names == ()


def test_unseen_speakers_are_in_the_test_part_alone(load_text, monkeypatch):
    takes = [Utterance(speaker, speaker, ("one",), np.ones(80, np.float32)) for speaker in FSDD_SPEAKERS]
    monkeypatch.setattr(sources, "read_takes", lambda *_: takes)
    study = load_text("corpus: fsdd\nunseen_speakers: [theo]")
    speakers = {
        part: {utterance.speaker for utterance in get_speech_source(study, part).read_utterances(RATE)}
        for part in ("train", "dev", "test")
    }
    assert speakers["test"] == {"theo"}
    assert speakers["train"] == speakers["dev"] == set(FSDD_SPEAKERS) - {"theo"}


def test_impulse_response_adds_its_echo_without_delay(tmp_path, rng):
    class Burst(sources.SpeechSource):
        def read_utterances(self, rate):
            return [Utterance("u", "s", ("word",), np.pad(rng.standard_normal(800, np.float32), (800, 6400)))]

    response = np.zeros(4000)
    response[[100, 3300]] = 0.8, 0.4
    soundfile.write(tmp_path / "room.wav", response, RATE)
    channel = SourceFile.from_path(tmp_path / "room.wav")
    prepare_speech(
        downloads=[], speech=tmp_path / "s.npz", source=Burst(), channel=channel, front_end=FrontEnd(), seed=1
    )
    levels = [compute_rms_level(block) for block in SpeechSet(tmp_path / "s.npz").read_samples(0).reshape(10, 800)]
    assert np.argsort(levels)[-2:].tolist() == [5, 1]
    assert levels[1] - levels[5] == pytest.approx(6, abs=0.1)
