"""The built wheel, installed outside the clone, on a user's corpus with the methods from the docs."""

import os
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
import soundfile
from manual import read_files, read_transcripts
from ruamel.yaml import YAML
from small_study import REPOSITORY
from synthetic_speech import synthesize_dev_takes

from noisetrack.data.strings import StringShape, join_takes
from noisetrack.data.synthetic import DIGITS


@pytest.fixture(scope="module")
def run_installed(tmp_path_factory):
    """The wheel's files shadow the clone's. Its dependencies come from this environment."""
    site = tmp_path_factory.mktemp("site")
    install = [sys.executable, "-m", "pip", "install", "--quiet", "--no-deps", "--no-build-isolation", "--target"]
    subprocess.run([*install, site, REPOSITORY], check=True)
    options = {"env": os.environ | {"PYTHONPATH": str(site)}, "capture_output": True, "text": True}
    return lambda directory, *arguments: subprocess.run([site / "bin/noisetrack", *arguments], cwd=directory, **options)


def test_builtin_study_is_found_from_an_empty_directory(run_installed, tmp_path):
    process = run_installed(tmp_path, "run", "--dry-run")
    assert "results/builtin/conditions/pf-ar1/traffic/5/hypotheses.tsv" in process.stdout
    assert "noisetrack/bundled/profiles" in process.stderr


def test_custom_corpus_lexicon_and_documented_methods(run_installed, tmp_path, rng):
    study = tmp_path / "my study"
    takes = synthesize_dev_takes(16000)
    study.mkdir()
    for part, numbers in (("train", "012"), ("test", "3")):
        rows = ["Path;Text;Speaker"]
        strings = join_takes(
            [take for take in takes if take.id[-1] in numbers], part, StringShape(words=(1, 3)), 16000, 1
        )
        for index, string in enumerate(strings):
            name = f"{string.id} ñ.{('wav', 'flac', 'ogg')[index % 3]}"
            unseen = " diez" * (part == "test" and index == 0)
            soundfile.write(study / name, 0.05 + np.outer(string.samples, [0.3, 0.2][: 1 + index % 2]), 16000)
            rows.append(f"{name};{', '.join(string.words).title()}{unseen}.;={string.speaker}")
        (study / f"{part}.csv").write_text("\r\n".join(rows), encoding="utf-8-sig")
    (study / "lexicon.txt").write_text("".join(f"{word} {' '.join(word)}\n" for word in DIGITS))
    soundfile.write(study / "hiss.wav", 0.1 * rng.standard_normal(240_000), 8000)
    files = read_files("add-method")
    settings = YAML(typ="safe").load(files.pop("cabin.yaml"))
    settings["corpus"]["lexicon"] = "lexicon.txt"
    noise = {"name": "hiss", "files": ["hiss.wav"], "train_seconds": 6}
    YAML(typ="safe").dump(
        settings | {"recognizer": {"gaussians": 2}, "snrs": [15], "noises": [noise]}, study / "cabin.yaml"
    )
    for name, code in files.items():
        (study / name).write_text(code)
    (((command, study_name), _),) = read_transcripts("add-method")

    def measure_wer():
        process = run_installed(tmp_path, command, f"my study/{study_name}", "results/cabin/wer.csv")
        assert process.returncode == 0, process.stderr
        return pd.read_csv(tmp_path / "results/cabin/wer.csv").set_index(["method", "noise"]).wer

    before = measure_wer()
    page = (tmp_path / "results/cabin/wer.md").read_text()
    assert 0 < before["cmn", "clean"] < 15
    assert before["subtract", "hiss"] < before["cmn", "hiss"]
    assert before["quantile", "hiss"] < before["cmn", "hiss"]
    assert "1 are not in the vocabulary" in page
    assert pd.read_csv(tmp_path / "results/cabin/utterances.csv.gz").speaker.str.startswith("'=").all()
    (study / "floor.py").write_text(files["floor.py"].replace("return np.log(", "return 0 * np.log("))
    assert measure_wer()["subtract", "clean"] > 70
