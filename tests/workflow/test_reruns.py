"""A run that exits 0 leaves the results of a run from nothing, and computes only what changed."""

import os
import random
import shutil
import subprocess

import pytest
import soundfile
from small_study import FILTER, NOISE, WER, SmallStudy

KEEP_BANDS = """
lazy from util import OFFSET
from pathlib import Path

def apply(log_mel):
    log_mel = log_mel.copy()
    name = "keep" + ".txt"
    log_mel[:, int(Path(__file__).with_name(name).read_text()) + OFFSET :] = 0
    return log_mel
"""
CUSTOM = {"name": "custom", "like": "cmn", "compensate": "bands.py:apply"}
ALL_CONDITIONS = {f"{method}/{condition}" for method in ("cmn", "filter") for condition in ("clean/none", "fan/5")}


def snapshot_tree(directory):
    return {path: (path.stat().st_mtime_ns, path.stat().st_size) for path in directory.rglob("*")}


def edit_transcript(study, rng):
    part = rng.choice(["train", "dev", "test"])
    lines = (study.inputs / f"{part}.csv").read_text().splitlines()
    index = rng.randrange(1, len(lines))
    path, text, speaker = lines[index].split(",")
    lines[index] = f"{path},{text} uno,{speaker}"
    (study.inputs / f"{part}.csv").write_text("\n".join(lines))
    return study


def reverse_recording_keeping_its_time(study, rng):
    path = rng.choice(sorted(study.inputs.glob("*-test-*.wav")))
    status = path.stat()
    samples, rate = soundfile.read(path)
    soundfile.write(path, samples[::-1], rate)
    os.utime(path, ns=(status.st_atime_ns, status.st_mtime_ns))
    return study


def replace_noise(study, rng):
    study.write_noise(seed=rng.randrange(1, 1000))
    return study


def change_setting(study, rng):
    study.configure(**rng.choice([{"seed": rng.randrange(2, 99)}, {"snrs": [rng.randrange(5)]}, {"cepstra": 9}]))
    return study


def edit_code(study, rng):
    (study.inputs / "util.py").write_text(f"OFFSET = -{rng.randrange(4, 9)}")
    return study


def edit_data_file(study, rng):
    (study.inputs / "keep.txt").write_text(str(rng.randrange(10, 16)))
    return study


def move_directory(study, rng):
    return SmallStudy(study.directory.rename(study.directory.with_name(f"moved {rng.random()}")))


def copy_with_shuffled_times(study, rng):
    copy = study.copy_to(study.directory.with_name(f"copied {rng.random()}"))
    for path in copy.directory.rglob("*"):
        shuffled_time = path.stat().st_mtime + rng.uniform(-1000, 1000)
        os.utime(path, (shuffled_time, shuffled_time))
    return copy


@pytest.mark.parametrize("seed", range(int(os.environ.get("RERUN_SEEDS", "1"))))
def test_rerun_after_random_edits_equals_run_from_nothing(study, tmp_path, seed):
    rng = random.Random(seed)
    (study.inputs / "bands.py").write_text(KEEP_BANDS)
    (study.inputs / "util.py").write_text("OFFSET = 0")
    (study.inputs / "keep.txt").write_text("32")
    study.configure(methods=["cmn", CUSTOM])
    study.run(WER)
    edits = [edit_transcript, reverse_recording_keeping_its_time, replace_noise, change_setting, edit_code]
    edits.append(edit_data_file)
    rng.shuffle(edits)
    for index, edit in enumerate(edits):
        previous_results = study.read_results()
        relocate = rng.choice([move_directory, copy_with_shuffled_times, lambda study, _: study])
        study = relocate(edit(study, rng), rng)
        study.run(WER)
        assert study.read_results() != previous_results, edit.__name__
        if index % 3 == 2:
            fresh_study = study.copy_to(tmp_path / f"fresh {index}", "results", ".snakemake")
            fresh_study.run(WER, "--cores", "1")
            assert study.read_results() == fresh_study.read_results(), edits[: index + 1]


def test_copy_with_shuffled_times_recomputes_nothing(finished_study, tmp_path):
    study = copy_with_shuffled_times(finished_study.copy_to(tmp_path / "copy"), random.Random(0))
    assert "Nothing to be done" in study.try_run().stderr


def test_dry_run_writes_nothing_under_results(study):
    before = snapshot_tree(study.results)
    assert "compensate_and_decode" in study.try_run("--dry-run", "--config", "seed=2").stdout
    assert snapshot_tree(study.results) == before


def test_new_test_transcripts_retrain_nothing(study):
    study.replace_text("test.csv", ",uno,", ",dos,")
    assert study.run(WER) == ALL_CONDITIONS
    assert study.read_wer()["cmn", "clean"] >= 10


def test_new_normalizer_decodes_nothing(study):
    study.configure(scoring={"normalizer": "none"})
    assert study.run(WER) == set()


def test_corrected_typo_recomputes_nothing(finished_study, study):
    study.replace_text("train.csv", "-train-000", "-trian-000")
    process = study.try_run()
    assert process.returncode != 0
    assert "-trian-000.wav does not exist" in process.stderr
    assert not (study.directory / WER).exists()
    assert not (study.results / "report.html").exists()
    study.replace_text("train.csv", "-trian-000", "-train-000")
    assert study.run(WER) == set()
    assert study.read_results() == finished_study.read_results()


def test_only_new_or_requested_conditions_are_computed(finished_study, study):
    assert study.run(WER, "--redo", "filter/fan/5.0") == {"filter/fan/5"}
    vote = {"name": "vote", "combine": ["filter", "cmn", "cmn"]}
    study.configure(snrs=[3, 5], methods=[FILTER, "cmn", vote])
    assert study.run(WER) == {"cmn/fan/3", "filter/fan/3", "vote/clean/none", "vote/fan/3", "vote/fan/5"}
    old_rows = (finished_study.directory / WER).read_text().splitlines()
    new_rows = (study.directory / WER).read_text().splitlines()
    assert set(old_rows) < set(new_rows)


def test_single_condition_with_new_settings_withdraws_the_tables(study):
    study.configure(methods=["cmn", FILTER | {"compensate": {"gaussians": 16, "particles": 2}}])
    assert study.run("results/small/conditions/filter/fan/5/hypotheses.tsv") == {"filter/fan/5"}
    assert not (study.directory / WER).exists()
    assert not (study.results / "report.html").exists()


def test_lost_edited_and_corrupt_files_are_rebuilt(finished_study, study):
    (study.results / "conditions/cmn/fan/5/run.json").unlink()
    hypotheses = study.results / "conditions/filter/fan/5/hypotheses.tsv"
    header, *rows = hypotheses.read_text().splitlines(keepends=True)
    hypotheses.write_text("".join([header, *reversed(rows)]))
    (study.directory / WER).write_text((study.directory / WER).read_text().replace(",", ";"))
    assert study.run(WER) == {"cmn/fan/5", "filter/fan/5"}
    with (study.results / "speech/test.npz").open("r+b") as file:
        file.seek(5000)
        file.write(b"\1" * 64)
    assert study.run(WER) == ALL_CONDITIONS
    assert study.read_results() == finished_study.read_results()


def test_removed_method_leaves_no_results_and_returns_without_decoding(finished_study, study):
    user_paths = [study.results / name for name in ("notes.txt", "seeds.csv", "figures/survey-fig1.png")]
    for path in user_paths:
        path.write_text("mine")
    study.configure(methods=["cmn"])
    assert study.run() == set()
    assert not (study.results / "conditions/filter").exists()
    study.configure(methods=["cmn", FILTER])
    assert study.run(WER) == set()
    assert study.read_results() == finished_study.read_results()

    study.configure(seeds=[1, 2])
    assert "seeds.csv was not made by a run of this study" in study.try_run().stderr
    assert [path.read_text() for path in user_paths] == ["mine"] * 3


def test_another_study_with_the_same_name_is_refused(study):
    study.configure(noises=[NOISE | {"train_seconds": 12}])
    shutil.copytree(study.inputs, study.directory / "other")
    before = snapshot_tree(study.results)
    command = [*study.get_command()[:-1], "other/small.yaml"]
    process = subprocess.run(command, cwd=study.directory, capture_output=True, text=True)
    assert process.returncode == 2
    assert "study: other-name" in process.stderr
    assert snapshot_tree(study.results) == before


def test_dev_run_keeps_the_test_results(finished_study, study):
    assert study.run("results/small/dev/wer.csv", "--config", "split=dev") == set()
    assert "dev split" in (study.results / "dev/wer.md").read_text()
    assert study.read_results() == finished_study.read_results()
    assert (study.results / "report.html").exists()
