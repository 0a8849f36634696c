"""What a whole run writes and prints, and how it ends."""

import fcntl
import json
import os
import re
import signal
import subprocess
import time

import numpy as np
import pandas as pd
import psutil
import pytest
import soundfile
from small_study import FILTER, NOISE, RATE, REPOSITORY, SETTINGS, WER, run_snakemake

from noisetrack.cli.main import main
from noisetrack.pipeline.tuning import PENALTY_GRID

STAGES = """
import ctypes, multiprocessing, os, subprocess, sys, time
from pathlib import Path

os.chdir("/")

def search_in_upper_case(trial, weights):
    return [word.upper() for word in trial.model.words(trial.best_path(weights).states)]

def search_by_penalty(trial, weights):
    insertions = ["uno"] * round(abs(weights.word_penalty - 50) / 10)
    return [*insertions, *trial.model.words(trial.best_path(weights).states)]

def copy_samples(samples):
    return samples

def compute_in_pool(samples):
    with multiprocessing.Pool(1) as pool:
        return pool.apply(copy_samples, (samples,))

def cause_segfault(samples):
    ctypes.string_at(0)

def divide_by_zero(samples):
    return 1 / 0

def sleep_in_child(samples, marker):
    with subprocess.Popen(["sleep", "600"]):
        Path(marker).touch()
"""


def add_custom_method(study, **stages):
    (study.inputs / "stages.py").write_text(STAGES)
    study.configure(methods=[*SETTINGS["methods"], {"name": "mine", "like": "cmn", **stages}])


def wait_until(condition, *, timeout=60):
    deadline = time.monotonic() + timeout
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


def test_tables_agree_with_their_counts(finished_study):
    table = pd.read_csv(finished_study.directory / WER)
    assert ",".join(table) == "method,noise,snr,words,substitutions,deletions,insertions,wer,ci_low,ci_high"
    error_counts = table.substitutions + table.deletions + table.insertions
    np.testing.assert_allclose(table.wer, 100 * error_counts / table.words, atol=0.006)
    assert ((table.ci_low <= table.wer) & (table.wer <= table.ci_high)).all()
    wer = finished_study.read_wer()
    assert wer["cmn", "clean"] <= 10
    assert wer["filter", "fan"] < wer["cmn", "fan"]


def test_claims_have_the_verdicts_that_the_noise_implies(finished_study):
    """The noise's level varies slowly, so the previous frame predicts the next. The study has no pf-ar1."""
    claims = pd.read_csv(finished_study.results / "claims.csv").query("family == 'pf'")
    verdicts = dict(zip(claims.claim.str.partition(".")[0], claims.verdict, strict=True))
    assert verdicts["2b"] == "holds"
    assert verdicts["4"] == "not run"


def test_piped_output_is_short_and_ends_with_the_ranking(finished_study):
    output = (finished_study.directory / "output.txt").read_text()
    assert len(output.splitlines()) < 40
    assert re.search(r"jobs done in .* left", output)
    assert re.search(r"1 +filter .*\n2 +cmn .*\n\nReport: results/small/report.html\n$", output)


def test_verbose_shows_the_snakemake_log(study):
    process = study.try_run("results/small/conditions/cmn/fan/5/hypotheses.tsv", "--force", "--verbose")
    assert "rule compensate_and_decode:" in process.stderr


def test_tuning_chooses_the_weights_with_the_fewest_dev_errors(study):
    """Also: hypotheses are normalized before they are scored, and a stage may use a process pool."""
    (study.inputs / "stages.py").write_text(STAGES)
    study.configure(
        methods=[
            "cmn",
            {"name": "penalized", "like": "cmn", "search": "stages.py:search_by_penalty"},
            {"name": "upper", "like": "cmn", "search": "stages.py:search_in_upper_case"},
            {"name": "pool", "like": "cmn", "enhance": "stages.py:compute_in_pool"},
        ]
    )
    study.run(WER)
    assert 50 in [weights.word_penalty for weights in PENALTY_GRID.flat]
    assert json.loads((study.results / "tuning/penalized/fan.json").read_text())["weights"]["word_penalty"] == 50
    wer = study.read_wer()
    assert list(wer["upper"]) == list(wer["pool"]) == list(wer["cmn"])
    assert "UNO" in (study.results / "conditions/upper/clean/none/hypotheses.tsv").read_text()


@pytest.mark.parametrize(
    ("function", "cause", "log_text"),
    [("divide_by_zero", "ZeroDivisionError", "return 1 / 0"), ("cause_segfault", "Segmentation", "in cause_segfault")],
)
def test_failure_shows_its_cause_last(study, function, cause, log_text):
    add_custom_method(study, enhance=f"stages.py:{function}")
    process = study.try_run("--cores", "1")
    *_, message, log_line = process.stderr.splitlines()
    assert process.returncode != 0
    assert all(text in message for text in ("methods.mine.enhance", "stages.py", "-dev-000.wav", cause))
    assert "Traceback" not in process.stderr
    assert log_text in (study.directory / log_line.removeprefix("The job's log is ")).read_text()
    assert not (study.directory / WER).exists()


@pytest.mark.parametrize("signal_number", [signal.SIGTERM, signal.SIGKILL])
def test_jobs_end_with_their_run_and_the_study_resumes(finished_study, study, tmp_path, signal_number):
    marker = tmp_path / "started"
    add_custom_method(study, enhance={"algorithm": "stages.py:sleep_in_child", "marker": str(marker)})
    with subprocess.Popen(study.get_command("--cores", "1"), cwd=study.directory, stderr=subprocess.DEVNULL) as run:
        wait_until(marker.exists)
        descendants = psutil.Process(run.pid).children(recursive=True)
        assert "sleep" in [process.name() for process in descendants]
        run.send_signal(signal_number)
        assert run.wait(timeout=20) != 0
    _, survivors = psutil.wait_procs(descendants, timeout=3)
    assert [process for process in survivors if process.status() != psutil.STATUS_ZOMBIE] == []
    assert not (study.directory / WER).exists()
    study.configure(methods=SETTINGS["methods"])
    study.run(WER)
    assert study.read_results() == finished_study.read_results()


def test_concurrent_run_is_refused(study):
    with (study.results / ".lock").open() as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        assert "another run is writing" in study.try_run("--redo", "cmn/clean").stderr
    assert (study.directory / WER).exists()


def test_run_needs_no_writable_cache_and_ignores_other_profiles(study, tmp_path):
    (tmp_path / "home").write_text("")
    (study.directory / "default").mkdir()
    environment = {key: value for key, value in os.environ.items() if key != "XDG_CACHE_HOME"}
    process = study.try_run(env=environment | {"HOME": str(tmp_path / "home")})
    assert process.returncode == 0, process.stderr
    assert str(REPOSITORY / "profiles/default") in process.stderr


def test_outside_transcripts_join_the_table_until_the_audio_changes(study):
    assert main(["export", str(study.results), str(study.directory / "exported")]) == 0
    for path in (study.directory / "exported").glob("*/*/text"):
        target = study.inputs / "decoded" / path.parts[-3] / f"{path.parts[-2]}.txt"
        target.parent.mkdir(parents=True)
        target.write_text(path.read_text().replace(" uno", ""))
    study.configure(methods=["cmn", FILTER, {"name": "outside", "transcripts": "decoded"}], seeds=[1, 2, 3])
    assert study.run(WER, "results/small/seeds.csv") == {"outside/clean/none", "outside/fan/5"}
    assert list(study.read_wer()["outside"]) == [10, 10]

    spread = pd.read_csv(study.results / "seeds.csv").set_index(["method", "noise"]).loc["cmn", "all"]
    by_seed = pd.read_csv(study.results / "wer_by_seed.csv").query("method == 'cmn'").set_index("seed").wer
    assert by_seed[1] == study.read_wer()["cmn", "fan"]
    assert spread.sd == pytest.approx(by_seed.std(), abs=0.01)
    assert len({path.read_bytes() for path in study.results.glob("seeds/*/mixtures/test/fan/5.npz")}) == 2

    study.write_noise(seed=1)
    for _ in range(2):
        assert "fan/5.txt was transcribed from other audio" in study.try_run(WER).stderr
        assert not (study.directory / WER).exists()


def test_test_noise_in_another_noises_training_part_is_refused(study):
    samples, _ = soundfile.read(study.inputs / "my fan.flac")
    soundfile.write(study.inputs / "shifted.ogg", 0.5 * samples[12 * RATE + 77 :], RATE)
    shifted = {"name": "shifted", "files": ["shifted.ogg"], "train_seconds": 6}
    study.configure(noises=[NOISE | {"learn_from": "shifted"}, shifted], methods=["cmn"])
    assert re.search(r"noises.fan: .* also in the training part of 'shifted'", study.try_run(WER).stderr)
    assert not (study.directory / WER).exists()


def test_unknown_words_and_clips_without_speech_are_reported(study):
    study.replace_text("test.csv", ",uno,", ",once,")
    soundfile.write(study.inputs / "silence.wav", np.zeros(RATE), RATE)
    with (study.inputs / "test.csv").open("a") as manifest:
        manifest.write("silence.wav,,nobody\n")
    study.configure(methods=["cmn"])
    process = study.try_run()
    for text in (process.stdout, (study.results / "report.html").read_text()):
        assert "2 are not in the vocabulary" in text
        assert "1 utterance with no speech" in text
    assert set(pd.read_csv(study.directory / WER).words) == {20}


def test_invalid_config_stops_snakemake_before_any_job(tmp_path):
    process = run_snakemake(tmp_path, "--cores", "1", "--config", "snr=5")
    assert process.returncode != 0
    assert "unknown key 'snr'. Did you mean 'snrs'?" in process.stderr
    assert "Traceback" not in process.stderr
    assert not (tmp_path / "results").exists()
