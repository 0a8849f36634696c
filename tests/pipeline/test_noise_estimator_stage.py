import json
import re
from dataclasses import replace
from functools import cache

import numpy as np
import pytest
import synthetic_data
from manual import GUIDES, read_files

from noisetrack.compensation.track_vts import compensate_track
from noisetrack.compensation.vts import compensate_vts
from noisetrack.config.loading import load_study
from noisetrack.config.pipelines import build_pipeline
from noisetrack.errors import InputError
from noisetrack.features.spectrum import FrontEnd
from noisetrack.noise_estimation.estimator import NoiseEstimate
from noisetrack.noise_estimation.speech_prior import fit_speech_prior
from noisetrack.noise_estimation.stationary import LogMelDistortion
from noisetrack.pipeline.algorithms import ALGORITHMS
from noisetrack.pipeline.noise_estimates import prepare_noise_estimation
from noisetrack.pipeline.pipeline import Pipeline
from noisetrack.stages import OracleRecording, Recording, StageContext

FRONT_END = FrontEnd()
EXAMPLE_CODE = read_files("add-method")["tracker.py"]
EXAMPLE_STUDY = re.search(r"```yaml\n(.*?)```", (GUIDES.parent / "noise-estimators.md").read_text(), re.DOTALL)[1]
MORE_CODE = """
def get_minimum(log_mel): return log_mel.min(axis=0)
def overwrite_input(log_mel):
    log_mel[:] = log_mel.min(axis=0)
    return log_mel
def with_variance(log_mel, variance): return log_mel.min(axis=0), variance
def transpose(log_mel): return log_mel.T
"""


@pytest.fixture
def load_methods(tmp_path):
    (tmp_path / "tracker.py").write_text(EXAMPLE_CODE + MORE_CODE)

    def load_methods(text):
        (tmp_path / "s.yaml").write_text(text)
        return load_study([tmp_path / "s.yaml"])

    return load_methods


@pytest.fixture
def load_config(load_methods):
    def load_config(estimator, stages="like: vts"):
        text = f"methods: [{{name: mine, {stages}, compensate: {{noise_estimator: {estimator}}}}}]"
        return load_methods(text).recognizers["mine"]

    return load_config


@cache
def simulate_data():
    """Return a prior, a noise sample, and bursts in a noise whose level swings by 20 dB."""
    rng = np.random.default_rng(0)
    speech = synthetic_data.generate_bursts(rng, seconds=4)
    speech += np.float32(1e-4) * rng.standard_normal(len(speech), np.float32)
    prior = fit_speech_prior([FRONT_END.log_mel(speech)], 16, rng)
    times = np.arange(3 * len(speech)) / FRONT_END.rate
    noise = np.float32(0.01 * 10 ** (0.5 * np.sin(2.3 * times)) * rng.standard_normal(len(times)))
    sample, test_noise = np.split(noise, [2 * len(speech)])
    return prior, sample, OracleRecording("u", speech + test_noise, test_noise)


def create_context(config):
    prior, sample, _ = simulate_data()
    return StageContext(FRONT_END, sample, parameters={config.compensate.trainables[0]: prior._asdict()})


def compensate_recording(config, recording=None):
    pipeline = Pipeline(replace(config, train=None), create_context(config))
    return pipeline.extract_features([recording or simulate_data()[2]])[0].log_mel


def measure_noise_error(config):
    recording = simulate_data()[2]
    estimate = prepare_noise_estimation(config.compensate, create_context(config))(recording)
    return np.sqrt(np.mean((estimate - FRONT_END.log_mel(recording.true_noise)) ** 2))


@pytest.mark.parametrize("order", [0, 1])
def test_constant_track_gives_vts(rng, order):
    prior = synthetic_data.generate_prior(rng)
    distortion = LogMelDistortion(*np.float32([rng.normal(0, 1, 8), rng.uniform(0.2, 1, 8), np.full(8, 0.7)]))
    noise = np.float32(rng.normal(distortion.noise, np.sqrt(distortion.noise_variance), (100, 8)))
    noisy = np.logaddexp(synthetic_data.sample_speech(prior, 100, rng) + distortion.channel, noise)
    estimate = NoiseEstimate(np.tile(distortion.noise, (100, 1)))
    difference = compensate_track(noisy, estimate, prior, distortion, order=order)
    difference -= compensate_vts(noisy, prior, distortion, order=order)
    assert np.sqrt(np.mean(difference**2)) < 0.02


@pytest.mark.parametrize("name", [*list(ALGORITHMS["noise_estimator"])[1:], "'tracker.py:estimate_noise'"])
def test_tracker_has_less_error_than_stationary_estimate(load_config, name):
    assert measure_noise_error(load_config(name)) < 0.85 * measure_noise_error(load_config("stationary"))


@pytest.mark.parametrize(
    "name", [*ALGORITHMS["noise_estimator"], "{algorithm: 'tracker.py:estimate_noise', seconds: 2}"]
)
def test_description_rebuilds_the_method(load_config, tmp_path, name):
    config = load_config(name)
    description = json.loads(json.dumps(config.describe()))
    assert build_pipeline(description, study_directory=tmp_path, config_key="mine") == config
    assert np.isfinite(compensate_recording(config)).all()


def test_documented_study_inherits_the_estimator_and_digests_its_code(load_methods, tmp_path):
    configs = load_methods(EXAMPLE_STUDY).recognizers
    assert configs["quick"].describe()["compensate"]["noise_estimator"] == {
        "algorithm": "tracker.py:estimate_noise",
        "seconds": 0.5,
    }
    assert not np.allclose(compensate_recording(configs["quick"]), compensate_recording(configs["mine"]))
    assert len(configs["mine"].code_digests) == 1
    assert configs["mine"].code_digests[0] in repr(configs["mine"])


def test_sweep_over_estimators_marks_only_oracle_as_upper_bound(load_methods):
    text = "methods: [{name: m, like: cmn, compensate: {noise_estimator: {sweep: [smoother, oracle]}}}]"
    methods = load_methods(text).methods
    assert {name: method.is_upper_bound for name, method in methods.items()} == {"m-smoother": False, "m-oracle": True}
    assert "a noise sample" in methods["m-smoother"].requirements


def test_only_oracle_reads_the_true_noise(load_config):
    recording = simulate_data()[2]
    plain = Recording(recording.id, recording.samples)
    config = load_config("smoother")
    assert not config.reads_true_noise
    np.testing.assert_array_equal(compensate_recording(config, plain), compensate_recording(config, recording))
    assert measure_noise_error(load_config("{algorithm: oracle, smoothing: 0.01}")) < 1e-5
    with pytest.raises(TypeError, match="OracleRecording"):
        compensate_recording(load_config("oracle"), plain)


def test_custom_estimator_may_overwrite_its_input_and_its_variance_is_used(load_config):
    expected = compensate_recording(load_config("'tracker.py:get_minimum'"))
    np.testing.assert_array_equal(compensate_recording(load_config("'tracker.py:overwrite_input'")), expected)
    with_variance = compensate_recording(load_config("{algorithm: 'tracker.py:with_variance', variance: 0}"))
    assert np.isfinite(with_variance).all()
    assert not np.allclose(with_variance, expected)


@pytest.mark.parametrize(
    ("estimator", "stages", "message"),
    [
        ("spp-mse", "like: vts", "Did you mean 'spp-mmse'"),
        ("smoother", "like: pf-ar1", "Start from 'like: vts'"),
        ("{algorithm: smoother, directions: 40}", "like: vts", "noise_estimator.directions: 40 exceeds"),
        ("oracle", "like: vts, train: {processed: true}", "no true noise for training speech"),
        ("oracle", "like: mmse-stsa", "Drop 'enhance'"),
        ("'tracker.py:transpose'", "like: vts", "must return shape.*utterance 'u'"),
        ("{algorithm: 'tracker.py:with_variance', variance: -1}", "like: vts", "negative variance"),
    ],
)
def test_invalid_estimator_is_refused(load_config, estimator, stages, message):
    with pytest.raises(InputError, match=message):
        compensate_recording(load_config(estimator, stages))
