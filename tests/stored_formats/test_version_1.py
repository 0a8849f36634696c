"""Results in format version 1 open in every later release.

version-1.tar.xz is a study that release 0.1.0 ran on synthetic tones: "low" is 500 Hz, and "high" is 1900 Hz.
"""

import io
import tarfile
from pathlib import Path

import pandas as pd
import pytest
import soundfile

import noisetrack
from noisetrack.cli.main import main
from noisetrack.errors import InputError
from noisetrack.jobs.paths import ResultPaths
from noisetrack.jobs.records import RecordStore
from noisetrack.jobs.results_directory import ResultsDirectory

METHODS = ["cmn", "filter", "network", "tracker"]


@pytest.fixture
def results(tmp_path):
    with tarfile.open(Path(__file__).with_name("version-1.tar.xz")) as archive:
        archive.extractall(tmp_path / "results")
    return tmp_path / "results/small"


def test_compare_lists_every_method(results, capsys):
    assert main(["compare", str(results), "--format", "csv"]) == 0
    assert sorted(pd.read_csv(io.StringIO(capsys.readouterr().out)).method) == METHODS


@pytest.mark.parametrize("method", METHODS)
def test_loaded_method_transcribes_the_export(results, tmp_path, method):
    assert main(["export", str(results), str(tmp_path / "sets"), "--features", method]) == 0
    directory = tmp_path / "sets/hiss/20"
    manifest = pd.read_csv(directory / "manifest.csv")
    clips = [soundfile.read(directory / path)[0] for path in manifest.path]
    system = noisetrack.load(results, method, noise="hiss")
    assert system.transcribe_all(clips, 8000, speaker="tones") == list(manifest.text) == ["low", "high"]


def test_rerun_may_replace_the_old_results_but_not_the_users_files(results, monkeypatch):
    monkeypatch.chdir(results.parents[1])
    (results / "seeds.csv").write_text("mine")
    paths = ResultPaths("small", "test")
    migrating_store = RecordStore(paths, Path.cwd())
    migrating_store.load()
    migrating_store.finish_migration()
    store = RecordStore(paths, Path.cwd())
    store.load()
    directory = ResultsDirectory(paths, store)
    directory.check_unclaimed(["results/small/wer.csv", "results/small/wer.md", "results/small/methods.csv"])
    with pytest.raises(InputError, match=r"seeds\.csv was not made by a run"):
        directory.check_unclaimed(["results/small/seeds.csv"])
