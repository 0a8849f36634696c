import json
import logging
import time
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import synthetic_data

from noisetrack.config.loading import load_study
from noisetrack.config.pipelines import build_pipeline
from noisetrack.errors import InputError
from noisetrack.features.spectrum import FrontEnd
from noisetrack.jobs.steps.compensate_and_decode import measure_processor_seconds
from noisetrack.pipeline.pipeline import Pipeline
from noisetrack.recognizers.interface import SpeakerBatch
from noisetrack.stages import Recording, StageContext

CODE = """
import subprocess, sys
import numpy as np

def scale(values, Gain=1): return Gain * values
def select_first_band(log_mel): return log_mel[:, :1]
def score_uniformly(trial): return np.zeros((len(trial.heard.features), 9))
def format_score(trial, weights): return [f"{trial.log_likelihoods().max():g}"]
def widen(model, features, transcripts, factor):
    return model.with_gaussians(type(model.gaussians_)(model.weights_, model.means_, factor * model.covars_))
def raise_error(values): return values if len(values) < 50 else 1 / 0
def return_nan(values): return values if len(values) < 50 else values * np.nan
def drop_frame(values): return values if len(values) < 50 else values[1:]
def return_none(values): return values if len(values) < 50 else None
def call_exit(values): return values if len(values) < 50 else sys.exit()
def scale_from_file(values, path): return np.loadtxt(path) * values
def compute_in_child(values):
    subprocess.run([sys.executable, "-S", "-c", "import time\\nwhile time.process_time() < 0.1: pass"])
    return values
"""


@pytest.fixture
def load_config(tmp_path):
    """`@` in the stages stands for the file of CODE."""
    (tmp_path / "My Code.py").write_text(CODE)

    def load_config(stages):
        (tmp_path / "s.yaml").write_text(f"methods: [{{name: mine, {stages.replace('@', 'My Code.py:')}}}]")
        return load_study([tmp_path / "s.yaml"]).recognizers["mine"]

    return load_config


@pytest.fixture
def recordings(rng):
    sizes = {"first": 2000, "second": 8000}
    return [Recording(name, rng.standard_normal(size, np.float32)) for name, size in sizes.items()]


def create_pipeline(config):
    context = StageContext(FrontEnd(), np.ones(8000, np.float32), recognizer=synthetic_data.train_recognizer())
    return Pipeline(replace(config, train=None), context)


def measure_gain(config, recordings):
    """Return the factor by which the pipeline's `map` stage scales the features."""
    mapped = create_pipeline(config).extract_features(recordings)[0].features
    plain = create_pipeline(replace(config, map=None, compensate=None)).extract_features(recordings)[0].features
    return mapped[0, 0] / plain[0, 0]


def test_every_stage_accepts_custom_code(load_config, recordings):
    stages = [
        "enhance: {algorithm: '@scale', Gain: 2}",
        "compensate: '@scale'",
        "features: '@select_first_band'",
        "normalize: {algorithm: '@scale', Gain: 3}",
        "map: {algorithm: '@scale', Gain: -1}",
        "adapt: '@score_uniformly'",
        "search: '@format_score'",
    ]
    pipeline = create_pipeline(load_config(", ".join(stages)))
    expected = -3 * FrontEnd().log_mel(2 * recordings[0].samples)[:, 0]
    np.testing.assert_allclose(pipeline.extract_features(recordings)[0].features[:, 0], expected, rtol=1e-5)
    assert pipeline.transcribe(SpeakerBatch("s", recordings)) == ["0", "0"]


@pytest.mark.parametrize("stage", ["compensate", "features", "normalize", "map"])
@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("raise_error", "ZeroDivisionError.* at line 11"),
        ("return_nan", "NaN"),
        ("drop_frame", "shape"),
        ("return_none", "None"),
        ("call_exit", "SystemExit"),
    ],
)
def test_error_names_method_file_and_utterance(load_config, recordings, stage, name, message):
    with pytest.raises(InputError, match=f"methods.mine.{stage}: {name} in My Code.py .*{message}.*utterance 'second'"):
        create_pipeline(load_config(f"{stage}: '@{name}'")).extract_features(recordings)


@pytest.mark.parametrize(
    ("stages", "message"),
    [
        ("map: '@missing'", "has no 'missing'"),
        ("map: 'gone.py:f'", "FileNotFoundError"),
        ("map: 'exits.py:f'", "importing exits.py raised SystemExit"),
        ("map: {algorithm: '@scale', gian: 2}", "gian"),
    ],
)
def test_unusable_code_stops_the_study(load_config, tmp_path, stages, message):
    (tmp_path / "exits.py").write_text("raise SystemExit")
    with pytest.raises(InputError, match=f"methods.mine.map: .*{message}"):
        load_config(stages)


def test_edit_within_an_installed_package_changes_the_config(load_config, tmp_path, monkeypatch):
    (tmp_path / "lab_tools").mkdir()
    (tmp_path / "lab_tools/steps.py").write_text("def f(x): return x")
    monkeypatch.syspath_prepend(tmp_path)
    before = load_config("map: 'lab_tools.steps:f'")
    (tmp_path / "lab_tools/steps.py").write_text("def f(x): return -x")
    assert load_config("map: 'lab_tools.steps:f'") != before


@pytest.mark.parametrize("edited_name", ["helper.py", "response.wav"])
def test_edit_to_an_imported_or_named_sibling_changes_the_config(load_config, tmp_path, edited_name):
    (tmp_path / "top.py").write_text("FILE = 'response.wav'\ndef f(x):\n    from helper import g\n    return g(x)")
    (tmp_path / edited_name).write_text("g = abs")
    before = load_config("map: 'top.py:f'")
    (tmp_path / "unrelated.py").write_text("")
    assert load_config("map: 'top.py:f'") == before
    (tmp_path / edited_name).write_text("g = sum")
    assert load_config("map: 'top.py:f'") != before


def test_path_in_settings_is_relative_to_the_study_and_tracked(load_config, tmp_path, recordings, caplog):
    caplog.set_level(logging.DEBUG, "noisetrack.dependency")
    stages = "map: {algorithm: '@scale_from_file', path: gain.txt}"
    (tmp_path / "gain.txt").write_text("4")
    working_directory = Path.cwd()
    config = load_config(stages)
    assert measure_gain(config, recordings) == 4
    assert Path.cwd() == working_directory
    assert str(tmp_path / "gain.txt") in caplog.messages
    (tmp_path / "gain.txt").write_text("5")
    assert load_config(stages) != config


def test_modules_with_one_name_in_two_directories_stay_apart(load_config, tmp_path, recordings):
    for name, gain in {"a": 2, "b": 3}.items():
        (tmp_path / name).mkdir()
        (tmp_path / name / "util.py").write_text(f"GAIN = {gain}")
        (tmp_path / name / "method.py").write_text("def apply(x):\n    from util import GAIN\n    return GAIN * x")
    config = load_config("compensate: 'a/method.py:apply', map: 'b/method.py:apply'")
    assert measure_gain(config, recordings) == pytest.approx(6)


def test_cost_includes_child_processes(load_config, recordings):
    pipeline = create_pipeline(load_config("enhance: '@compute_in_child'"))
    start_seconds = measure_processor_seconds() - time.process_time()
    pipeline.extract_features(recordings)
    assert measure_processor_seconds() - time.process_time() - start_seconds > 0.19


def test_custom_training_follows_the_standard_one(load_config, tmp_path, rng):
    settings = "states: 3, gaussians: 1"
    examples = synthetic_data.generate_corpus(rng, 20)
    config = load_config(f'like: level, train: {{algorithm: "@widen", factor: 2, {settings}}}')
    standard_model = load_config(f"like: level, train: {{{settings}}}").train.fit(*examples)
    np.testing.assert_allclose(config.train.fit(*examples).covars_, 2 * standard_model.covars_)
    description = json.loads(json.dumps(config.describe()))
    assert build_pipeline(description, study_directory=tmp_path, config_key="mine") == config
    with pytest.raises(InputError, match=r"methods\.mine\.train: widen in My Code.py returned NaN"):
        load_config(f'train: {{algorithm: "@widen", factor: -1, {settings}}}').train.fit(*examples)
