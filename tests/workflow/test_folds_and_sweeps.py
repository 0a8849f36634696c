"""Cross-validation, `sweep` and `tune` in a whole run."""

import pandas as pd
import pytest
from small_study import WER

import noisetrack
from noisetrack._common.storage import load_arrays
from noisetrack.errors import InputError
from noisetrack.jobs.stored_study import StoredStudy

STAGES = """
def keep_bands(log_mel, count):
    log_mel = log_mel.copy()
    log_mel[:, count:] = 0
    return log_mel

def record_training_size(model, features, transcripts):
    with open("sizes.txt", "a") as file:
        print(len(transcripts), file=file)
    return model
"""


def test_folds_test_each_speaker_outside_dev_with_models_that_omit_them(study):
    (study.inputs / "stages.py").write_text(STAGES)
    method = {"name": "mine", "like": "tracked", "train": "stages.py:record_training_size", "adapt": {"gaussians": 8}}
    study.configure(folds=3, methods=[method])
    study.run(WER, "results/small/systems.json")
    with pytest.raises(InputError, match="no training set apart from its test set"):
        _ = StoredStudy(study.results).training_set
    training = pd.read_csv(study.inputs / "train.csv")
    tested_speakers = set(training.speaker) - set(pd.read_csv(study.inputs / "dev.csv").speaker)
    utterances = pd.read_csv(study.results / "utterances.csv.gz").query("noise == 'clean'")
    assert utterances.speaker.value_counts().to_dict() == dict.fromkeys(tested_speakers, 20)
    assert set(utterances.resampled) == {"speaker"}
    assert (study.inputs / "sizes.txt").read_text().split() == ["100"] * 3  # 120 pooled, less one speaker's 20.
    known_speakers = [set(load_arrays(path)["speakers"]) for path in study.results.glob("models/speakers/*.npz")]
    assert sorted(speaker for known in known_speakers for speaker in tested_speakers - known) == sorted(tested_speakers)


def test_sweep_gives_a_method_per_value_and_tune_chooses_on_dev(study):
    (study.inputs / "stages.py").write_text(STAGES)
    stage = {"algorithm": "stages.py:keep_bands"}
    swept = {"name": "bands", "like": "cmn", "compensate": stage | {"count": {"sweep": [2, 32]}}}
    tuned = {"name": "best", "like": "cmn", "compensate": stage | {"count": {"tune": [2, 32]}}}
    study.configure(methods=["cmn", swept, tuned])
    study.run(WER, "results/small/systems.json")
    wer = study.read_wer()
    assert list(wer.index.unique("method")) == ["cmn", "bands-2", "bands-32", "best"]
    assert wer["best", "clean"] == wer["bands-32", "clean"] == wer["cmn", "clean"] < wer["bands-2", "clean"]
    tuning = pd.read_csv(study.results / "tuning.csv").set_index(["method", "noise"])
    assert tuning.settings["best", "clean"] == "compensate.count=32"
    assert noisetrack.load(study.results, "best", noise="clean")
