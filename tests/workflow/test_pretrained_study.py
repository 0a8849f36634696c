"""A study of pretrained recognizers, through the command that users type."""

import json
import os
import sys

import numpy as np
import pandas as pd
import pytest
import soundfile
from small_study import WER
from tone_study import HUM, RATE, RECOGNIZER, create_tone_study

import noisetrack
from noisetrack.cli.export import run_command as export_sets
from noisetrack.jobs.stored_study import StoredStudy

TARGETS = [WER, "results/small/enhancement.csv", "results/small/systems.json", "--cores", "1"]


def run_logged(study, *arguments):
    """Return the run's standard error, and the models that it loaded and the audio that it decoded."""
    log_path = study.directory / "events.log"
    log_path.write_text("")
    process = study.try_run(*arguments, env=os.environ | {"TONE_LOG": str(log_path)})
    assert process.returncode == 0, process.stderr
    return process.stderr, log_path.read_text().split()


@pytest.fixture(scope="module")
def first_run(tmp_path_factory):
    study = create_tone_study(
        tmp_path_factory.mktemp("pretrained"),
        noises=[HUM, {"name": "office", "room": "room.wav", "codec": "g711"}],
        pretrained=[RECOGNIZER],
        enhancers=[
            {"name": "good", "algorithm": "asr.py:remove_hum"},
            {"name": "bad", "algorithm": "asr.py:add_whistle"},
        ],
    )
    return study, *run_logged(study, *TARGETS)


def test_tuning_keeps_useful_enhancer_and_disables_harmful_one(first_run):
    study, _, _ = first_run
    wer = study.read_wer()
    assert wer["tones", "clean"] == wer["tones", "office"] == 0
    assert wer["tones", "hum"] == wer["tones+bad", "hum"] == 100
    assert wer["tones+good", "hum"] < 50
    weights = pd.read_csv(study.results / "tuning.csv").set_index(["method", "noise"]).input_weight
    assert weights["tones+good", "hum"] < 1
    assert weights["tones+good", "clean"] == weights["tones+bad", "hum"] == 1
    gains = pd.read_csv(study.results / "enhancement.csv").set_index(["method", "noise"]).si_sdr_gain_db
    assert gains["tones+good", "hum"] > 3
    assert gains["tones+bad", "hum"] == 0
    methods = pd.read_csv(study.results / "methods.csv", keep_default_na=False)
    assert methods[["baseline", "enhancer"]].to_numpy().tolist() == [["", ""], ["tones", "good"], ["tones", "bad"]]
    assert pd.read_csv(study.directory / WER).query("noise == 'office'").snr.isna().all()
    assert "2 of the 10 recordings are held out" in (study.results / "notices.txt").read_text()


def test_model_is_loaded_once_and_no_audio_is_decoded_twice(first_run):
    _, output, events = first_run
    assert events.count("load") == 1
    assert len(set(events)) == len(events)
    announced_hours = float(output.partition("decodes at most ")[2].split()[0])
    assert 0.5 < (len(events) - 1) * 1.2 / 3600 / announced_hours <= 1


def test_load_and_export_reproduce_the_study(first_run, tmp_path):
    study, _, _ = first_run
    export_sets(
        results=study.results, target=tmp_path, noise=["hum"], snr=[], features=[], enhancer=["tones+good", "denoise"]
    )
    expected = pd.read_csv(study.results / "conditions/tones+good/hum/0/hypotheses.tsv", sep="\t")

    def transcribe_set(method, directory):
        system = noisetrack.load(study.results, method, noise="hum")
        return [
            system.transcribe(*soundfile.read(directory / path))
            for path in pd.read_csv(directory / "manifest.csv").path
        ]

    assert transcribe_set("tones+good", tmp_path / "hum/0") == list(expected.hypothesis)
    assert transcribe_set("tones", tmp_path / "hum/0/enhanced/tones+good") == list(expected.hypothesis)
    assert len(list(tmp_path.glob("hum/0/enhanced/denoise/audio/*.wav"))) == 8


def test_redo_decodes_again_and_every_job_records_opened_files(first_run):
    study, _, _ = first_run
    for path in (study.results / ".records/conditions").rglob("hypotheses.tsv.record"):
        assert "asr.py" in json.loads(path.read_text())["opened"]
    _, events = run_logged(study, WER, "--redo", "tones/office")
    assert len(events) == 1 + 8


def test_program_receives_unchanged_recordings_without_noises(tmp_path):
    program = {"name": "program", "command": [sys.executable, "asr.py", "{list}"]}
    study = create_tone_study(tmp_path, noises=[], pretrained=[program])
    run_logged(study, WER, "results/small/systems.json")
    assert study.read_wer().to_dict() == {("program", "clean"): 0}
    (stored,) = StoredStudy(study.results).conditions
    audio = stored.open()
    assert len(audio.speech) == 10  # Nothing is tuned, so nothing is held out.
    (batch,) = audio.iterate_in_order([3], RATE, batch_size=1)
    np.testing.assert_array_equal(batch.recordings[0].samples, soundfile.read(study.inputs / "3.wav")[0])
