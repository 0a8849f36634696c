"""The parts of a study of pretrained recognizers, without the workflow."""

import re
import sys
from dataclasses import dataclass, field, replace

import numpy as np
import pytest
from tone_study import HUM, RATE, RECOGNIZER, create_tone_study, create_tones

from noisetrack._common.storage import save_arrays
from noisetrack.conditions.level import compute_active_level, compute_rms_level
from noisetrack.config.loading import load_study
from noisetrack.config.pretrained import build_enhancer, build_recognizer
from noisetrack.data.speech import SpeechSet, Utterance, save_speech
from noisetrack.data.strings import NOMINAL_LEVEL_DBOV
from noisetrack.enhancement.alignment import align_output
from noisetrack.enhancement.metrics import compute_si_sdr
from noisetrack.errors import InputError
from noisetrack.features.spectrum import FrontEnd
from noisetrack.jobs.audio_selection import select_tuning_utterances
from noisetrack.jobs.condition_audio import ConditionAudio
from noisetrack.jobs.steps.mix_noise import mix_noise
from noisetrack.jobs.transcript_cache import CachedRecognizer, CacheLocation
from noisetrack.jobs.transcript_diagnostics import diagnose_transcripts
from noisetrack.recognizers.interface import Recognizer, RecognizerConfig, SpeakerBatch
from noisetrack.stages import Recording, StageContext

CONTEXT = StageContext(FrontEnd(RATE, (20, 8000)), np.zeros(0, np.float32))
BATCH = SpeakerBatch("", [Recording(str(index), np.full(100, index / 10, np.float32)) for index in range(6)])


def load_settings(tmp_path, **settings):
    return load_study([create_tone_study(tmp_path, **settings).inputs / "small.yaml"])


def test_study_defaults_and_markers(tmp_path):
    enhancers = [
        {"name": "ss", "algorithm": "spectral-subtraction", "floor": {"tune": [0.1, 0.3]}, "input_weight": 0},
        {"name": "denoise", "input_weight": {"sweep": [0, 0.5]}},
    ]
    study = load_settings(tmp_path, enhancers=enhancers)
    assert study.settings.front_end == FrontEnd(16000, (20, 8000))
    assert list(study.methods) == ["tones", "tones+ss", "tones+denoise-0", "tones+denoise-0.5"]
    tuned_names = [name for name, config in study.recognizers.items() if config.is_tuned]
    assert tuned_names == ["tones+ss@0.1", "tones+ss@0.3"]
    for config in study.recognizers.values():
        if config.enhancer:
            assert (
                build_enhancer(config.enhancer.describe(), study_directory=tmp_path, config_key="") == config.enhancer
            )


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"methods": ["cmn"]}, "no training speech"),
        ({"enhancers": ["denoize"]}, "Did you mean 'denoise'"),
        ({"enhancers": [{"name": "denoise", "input_weight": 30}]}, "from 0 to 1"),
        ({"enhancers": ["absent_package:reduce"]}, "'absent_package' is not installed"),
        ({"pretrained": [RECOGNIZER, RECOGNIZER]}, "two entries give the method 'tones'"),
        ({"pretrained": [{"name": "a", "command": ["./asr.py"]}]}, '[./run.sh, "{list}"]'),
        ({"pretrained": [{"name": "a", "command": ["./asr.py", "{list}"]}]}, "not executable"),
        ({"noises": [{"name": "hall", "room": "hall.wav"}]}, "hall.wav does not exist"),
        ({"noises": [{"name": "call", "codec": "opus"}]}, "requires a bitrate"),
    ],
)
def test_invalid_entry_names_its_cause(tmp_path, settings, message):
    with pytest.raises(InputError, match=re.escape(message)):
        load_settings(tmp_path, **settings)


def build_program(directory, script, *arguments):
    (directory / "asr.sh").write_text(f"#!/bin/sh\n{script}\n")
    (directory / "asr.sh").chmod(0o755)
    return build_recognizer(
        {"command": ["./asr.sh", "{list}", *arguments]}, study_directory=directory, config_key="cli"
    )


@pytest.mark.parametrize(
    ("script", "message"),
    [("echo no model >&2; exit 3", "cli: ./asr.sh exited with status 3: no model."), ("echo a", "1 line for 6 files")],
)
def test_failing_program_gives_one_line(tmp_path, script, message):
    with pytest.raises(InputError, match=re.escape(message)):
        build_program(tmp_path, script).prepare(CONTEXT, {}).transcribe(BATCH)


def test_program_arguments_stay_text_and_lines_may_name_their_files(tmp_path):
    script = 'sort -r "$1" | while read -r file; do echo "$file $(basename "$file") $2"; done'
    texts = build_program(tmp_path, script, "$(echo a); b").prepare(CONTEXT, {}).transcribe(BATCH)
    assert texts == [f"000{index}.wav $(echo a); b" for index in range(6)]


def test_program_digest_covers_its_inputs_but_not_its_log(tmp_path):
    def build_after_writing(name):
        (tmp_path / name).write_text(name)
        return build_program(tmp_path, 'cat "$(dirname "$0")/model.bin" >> calls.log')

    original = build_after_writing("unrelated.txt")
    assert build_after_writing("calls.log") == original
    assert build_after_writing("model.bin") != original


def test_program_enhancer_is_aligned(tmp_path, rng):
    (tmp_path / "delay.py").write_text(
        "import sys, wave\n"
        "with wave.open(sys.argv[1]) as source, wave.open(sys.argv[2], 'w') as target:\n"
        "    target.setparams(source.getparams())\n"
        "    target.writeframes(bytes(640) + source.readframes(-1))\n"
    )
    command = [sys.executable, "delay.py", "{input}", "{output}"]
    config = build_enhancer({"command": command}, study_directory=tmp_path, config_key="")
    samples = rng.standard_normal(RATE, np.float32)  # Its peaks exceed full scale.
    np.testing.assert_allclose(config.prepare(CONTEXT, input_weight=0.5)(samples), samples, atol=1e-3)


@pytest.mark.parametrize(("delay", "gain"), [(0, 1), (321, -1), (-77, 32768)])
def test_alignment_restores_timing_polarity_and_scale(rng, delay, gain):
    original = np.pad(rng.standard_normal(RATE, np.float32), 400)
    aligned = align_output(gain * np.roll(original, delay)[:-50], original, RATE)
    np.testing.assert_allclose(aligned, original, atol=1e-4)


def test_si_sdr_of_orthogonal_noise_is_the_snr():
    phases = 2 * np.pi * np.arange(RATE) / 100
    assert compute_si_sdr(3 * (np.sin(phases) + 0.1 * np.cos(phases)), np.sin(phases)) == pytest.approx(20)


@dataclass(frozen=True)
class CountingConfig(RecognizerConfig, Recognizer):
    decoded_ids: list = field(repr=False)
    model_path: object = field(repr=False)
    failing_id: str | None = field(repr=False, default=None)
    batch_size: int = 1

    def prepare(self, context, tuned_values):
        return self

    def describe(self):
        return {}

    def list_opened_files(self):
        return [str(self.model_path)]

    def transcribe(self, batch):
        (recording,) = batch.recordings
        if recording.id == self.failing_id:
            raise KeyboardInterrupt
        self.decoded_ids.append(recording.id)
        return [f"{self.model_path.read_text()} {recording.id}"]


def test_stopped_job_resumes_unless_an_opened_file_changed(tmp_path):
    def transcribe(config):
        return CachedRecognizer(config, CONTEXT, CacheLocation(tmp_path / "cache", tmp_path)).transcribe(BATCH)

    config = CountingConfig([], tmp_path / "model")
    config.model_path.write_text("old")
    with pytest.raises(KeyboardInterrupt):
        transcribe(replace(config, failing_id="4"))
    truncated_path = next(tmp_path.glob("cache/*/*.jsonl"))
    truncated_path.write_bytes(truncated_path.read_bytes()[:-3])
    assert transcribe(config) == [f"old {index}" for index in range(6)]
    assert len(config.decoded_ids) == 6 + 1
    config.model_path.write_text("new")
    assert transcribe(config) == [f"new {index}" for index in range(6)]


def test_snr_is_set_on_reverberant_speech(tmp_path, rng):
    study = load_settings(tmp_path, noises=[HUM | {"room": "room.wav"}, {"name": "office", "room": "room.wav"}])
    assert [condition.directory for condition in study.conditions] == ["clean/none", "hum/0", "office/none"]
    speech = tmp_path / "speech.npz"
    samples = np.pad(create_tones(["low", "high"], rng), RATE)
    save_speech(speech, [Utterance("u", "s", ("low", "high"), samples)], RATE)
    save_arrays(tmp_path / "hum.npz", dict.fromkeys(["train", "test"], rng.standard_normal(5 * RATE, np.float32)))

    def read_mixture(condition):
        noises = [tmp_path / f"{name}.npz" for name in condition.noise_names]
        mixtures = tmp_path / "mixtures.npz"
        mix_noise(speech=speech, noises=noises, mixtures=mixtures, condition=condition, split="test", seed=1, rate=RATE)
        return ConditionAudio(condition, "test", SpeechSet(speech), noises, mixtures).read_samples(0)

    mixture, reverberant = map(read_mixture, study.conditions[1:])
    assert compute_si_sdr(reverberant, samples) < 30
    snr = compute_active_level(reverberant, RATE) - compute_rms_level(mixture - reverberant)
    assert snr == pytest.approx(0, abs=0.01)


def test_trained_recognizer_calibrates_recordings_that_are_tested_as_they_are(tmp_path, rng):
    (condition,) = load_settings(tmp_path, noises=[]).conditions
    samples = 0.01 * create_tones(["low", "high"], rng)
    save_speech(tmp_path / "speech.npz", [Utterance("u", "s", ("low", "high"), samples)], RATE)
    audio = ConditionAudio(condition, "test", SpeechSet(tmp_path / "speech.npz"), [], None)
    np.testing.assert_array_equal(audio.read_recording(0).samples, samples)
    (batch,) = audio.iterate_batches(RATE)
    assert compute_active_level(batch.recordings[0].samples, RATE) == pytest.approx(NOMINAL_LEVEL_DBOV, abs=0.1)


def test_tuning_audio_is_limited():
    groups = select_tuning_utterances([10.0] * 1000, 5)
    assert sorted(map(len, groups)) == [3, 3, 4, 4, 4]
    assert len({index for indices in groups for index in indices}) == 18
    assert select_tuning_utterances([4000.0, 3000.0], 2) == [[1], [0]]
    assert all(select_tuning_utterances([100.0] * 3, 5))


def test_diagnostics_count_loops_and_words_without_speech():
    pairs = [
        ("go on", "go on " + "and so " * 6),
        ("no " * 9, "no " * 10),  # The speaker's own repetition.
        ("one two", "a b c d e f g h i j k l"),
        ("", "thank you"),
    ]
    references, hypotheses = ([tuple(text.split()) for text in texts] for texts in zip(*pairs, strict=True))
    assert diagnose_transcripts(references, hypotheses) == {"looped_utterances": 1, "words_without_speech": 2}
