"""Every shipped method, with small models of synthetic speech, on ordinary and on degenerate audio."""

from dataclasses import fields, replace
from functools import cache
from pathlib import Path

import numpy as np
import pytest
from synthetic_speech import synthesize_dev_takes

from noisetrack.conditions.mixing import Mixer, add_noise
from noisetrack.config.catalogue import MethodCatalogue, load_shipped_methods
from noisetrack.config.schema import StudySettings
from noisetrack.data.generated_noise import generate_noise
from noisetrack.data.speech import SpeechSet, group_by_speaker, save_speech
from noisetrack.data.strings import StringShape, calibrate_utterance, join_takes
from noisetrack.features.spectrum import FrontEnd
from noisetrack.pipeline.pipeline import Pipeline
from noisetrack.pipeline.training_data import CorpusTrainingData
from noisetrack.recognizers.hmm.adaptation.hybrid import Hybrid
from noisetrack.recognizers.hmm.search.viterbi import DecoderWeights
from noisetrack.recognizers.interface import SpeakerBatch
from noisetrack.scoring.wer import count_errors
from noisetrack.stages import NoisyTrainable, OracleRecording, StageContext

FRONT_END = FrontEnd()
SMALL_SETTINGS = {"gaussians": 32, "hidden": (64,), "copies": 3}
SMALL_NETWORK = {"hidden": (64,), "copies": 36, "train_noises": ("traffic", "tested"), "varied": 0}
RECOGNIZERS = {"words": {}, "letters": {"units": "letters", "tied_states": 70, "lda": True, "beam": 200}}
LDA_ALONE = {"name": "lda-alone", "like": "tracked", "adapt": {"preceding_weight": 0}}
METHOD_NAMES = [*load_shipped_methods(), "pmc+mllr"]
NETWORK_METHODS = ["dnn-hmm", "dnn-hmm-adapted", "tracked-adaptive"]


@cache
def resolve_methods(units):
    catalogue = MethodCatalogue(StudySettings(recognizer=RECOGNIZERS[units]), Path())
    return catalogue.resolve_methods([*METHOD_NAMES, LDA_ALONE])


def shrink_stage(stage):
    names = {field.name for field in fields(stage)} if stage else set()
    return stage and replace(stage, **{key: value for key, value in SMALL_SETTINGS.items() if key in names})


class Benchmark:
    """Trains each model once."""

    def __init__(self, directory):
        takes = synthesize_dev_takes(8000)
        for part, numbers in {"train": "012", "test": "3"}.items():
            strings = join_takes([take for take in takes if take.id[-1] in numbers], part, StringShape(), 8000, 1)
            calibrated = (calibrate_utterance(string, 8000, FRONT_END.band, 1) for string in strings)
            save_speech(directory / f"{part}.npz", calibrated, 8000)
        self.training_speech = SpeechSet(directory / "train.npz")
        self.speech = SpeechSet(directory / "test.npz")
        self.noise_sample, self.test_noise = np.split(generate_noise("traffic", 8000, 1)[:480_000], 2)
        self.fit_parameters = cache(self._fit_parameters)
        self.prepare_method = cache(self._prepare_method)

    def _create_pipeline(self, config):
        parameters = {
            trainable: self.fit_parameters(config.truncate_before(trainable), trainable)
            for trainable in config.trainables
        }
        return Pipeline(config, StageContext(FRONT_END, self.noise_sample, 1, parameters), DecoderWeights(40))

    def _fit_parameters(self, config, trainable):
        is_noisy = isinstance(trainable, NoisyTrainable) and trainable.train_noises
        snrs = [10.0 if snr == "tested" else snr for snr in trainable.train_snrs] if is_noisy else []
        noises = [self.noise_sample] if is_noisy else []
        data = CorpusTrainingData(self.training_speech, self._create_pipeline(config), noises=noises, snrs=snrs)
        return {name: np.asarray(array) for name, array in trainable.fit_parameters(data).items()}

    def _prepare_method(self, name, units="words"):
        config = resolve_methods(units)[name].config
        stages = {stage: shrink_stage(vars(config)[stage]) for stage in ("compensate", "map", "search")}
        training = replace(config.train, states=3 if units == "letters" else 10, gaussians=2, passes=2)
        adapters = tuple(
            replace(stage, **SMALL_NETWORK) if isinstance(stage, Hybrid) else shrink_stage(stage)
            for stage in config.adapt
        )
        return self._create_pipeline(replace(config, **stages, train=training, adapt=adapters))

    def mix_recording(self, index, snr, rng):
        placement = Mixer(self.test_noise).draw_placement(
            self.speech.lengths[index], self.speech.levels[index], snr, rng
        )
        speech = self.speech.read_samples(index)
        mixture = add_noise(speech, self.test_noise, placement)
        return OracleRecording(self.speech.ids[index], mixture, mixture - speech)

    def measure_wer(self, name, *, snr, units="words"):
        rng = np.random.default_rng(0)
        error_count = 0
        for speaker, indices in group_by_speaker(self.speech.speakers).items():
            batch = SpeakerBatch(speaker, [self.mix_recording(index, snr, rng) for index in indices])
            hypotheses = [text.split() for text in self.prepare_method(name, units).transcribe(batch)]
            error_count += count_errors([self.speech.transcripts[index] for index in indices], hypotheses).sum()
        return 100 * error_count / sum(map(len, self.speech.transcripts))


@pytest.fixture(scope="module")
def benchmark(tmp_path_factory):
    return Benchmark(tmp_path_factory.mktemp("speech"))


@pytest.mark.parametrize(
    ("units", "name"),
    [
        (units, name)
        for units in RECOGNIZERS
        for name in METHOD_NAMES
        if units == "words" or name not in NETWORK_METHODS
    ],
)
def test_method_recognizes_nearly_clean_speech(benchmark, name, units):
    assert benchmark.measure_wer(name, snr=10 if name == "matched" else 40, units=units) <= 20


@pytest.mark.parametrize(
    "name",
    [
        "vts",
        "pf-ar1",
        "pf-exact-ar1",
        "vts-smoothed",
        "vts-spp-mmse",
        "vts-oracle",
        "pmc",
        "decomposition",
        "vts-model",
        "tracked",
        "lda-alone",
        "dnn-hmm",
        "tracked-adaptive",
        "noisy-training",
    ],
)
def test_method_has_fewer_errors_than_cmn_in_noise(benchmark, name):
    assert benchmark.measure_wer(name, snr=8) < 0.7 * benchmark.measure_wer("cmn", snr=8)


def test_continued_network_starts_from_the_shared_one(benchmark):
    pipeline = benchmark.prepare_method("dnn-hmm", "words")
    networks = pipeline.config.adapt[0].trainables
    shared, continued = (pipeline.context.parameters[network]["step_matrix"].ravel() for network in networks)
    assert 0.95 < np.corrcoef(shared, continued)[0, 1] < 1 - 1e-6


@pytest.mark.parametrize("name", ["linear-mapping", "ann-mapping"])
def test_mapping_moves_noisy_features_towards_the_clean_ones(benchmark, name):
    def extract_features(method, snr):
        rng = np.random.default_rng(0)
        recordings = [benchmark.mix_recording(index, snr, rng) for index in range(len(benchmark.speech))]
        utterances = benchmark.prepare_method(method, "words").extract_features(recordings)
        return np.concatenate([utterance.features for utterance in utterances])

    clean = extract_features("cmn", 100)
    unmapped_error = np.mean((extract_features("cmn", 8) - clean) ** 2)
    assert np.mean((extract_features(name, 8) - clean) ** 2) < 0.9 * unmapped_error


@pytest.mark.filterwarnings("error::RuntimeWarning")
@pytest.mark.parametrize("name", METHOD_NAMES)
def test_degenerate_audio_gives_finite_scores(benchmark, name):
    pipeline = benchmark.prepare_method(name, "words")
    speech = benchmark.speech.read_samples(0)
    noise = benchmark.test_noise[: len(speech)]
    clips = {
        "silence": np.zeros(8000),
        "clipped": np.clip(300 * speech, -1, 1),
        "three frames": speech[4000:4360],
        "one sample": speech[:1],
        "gated": np.pad(speech, 4000),
        "very low SNR": speech + 10 * noise,
        "nearly clean": speech + 1e-3 * noise,
        "integer scale": 32768 * speech,
    }
    recordings = [OracleRecording(key, np.float32(clip), np.float32(clip / 2)) for key, clip in clips.items()]
    for batch in ([recordings[0]], [recordings[3]], recordings):
        trials = pipeline.create_trials(SpeakerBatch("s", batch))
        assert all(np.isfinite(trial.log_likelihoods()).all() for trial in trials)
    assert len(pipeline.transcribe(SpeakerBatch("s", recordings))) == len(clips)
