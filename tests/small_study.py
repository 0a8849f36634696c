"""A small study of synthetic speech in a directory of its own, run through the command that users type."""

import shutil
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
import scipy.signal
import soundfile
from ruamel.yaml import YAML
from synthetic_speech import synthesize_dev_takes

from noisetrack.data.strings import StringShape, join_takes

REPOSITORY = Path(__file__).parents[1]
RATE = 8000
FILTER = {"name": "filter", "like": "pf-ar1", "compensate": {"gaussians": 16, "particles": 10}}
NOISE = {"name": "fan", "files": ["my fan.flac"], "train_seconds": 9}
SETTINGS = {
    "corpus": {"train": "train.csv", "dev": "dev.csv", "test": "test.csv"},
    "snrs": [5],
    "noises": [NOISE],
    "methods": ["cmn", FILTER],
    "recognizer": {"units": "words", "states": 8, "gaussians": 1, "passes": 2},
}
WER = "results/small/wer.csv"


@dataclass(frozen=True)
class SmallStudy:
    """Runs start in `directory`. The study's files are in its subdirectory `inputs`."""

    directory: Path

    @classmethod
    def create(cls, directory):
        study = cls(directory)
        study.inputs.mkdir()
        takes = synthesize_dev_takes(RATE)
        speakers = sorted({take.speaker for take in takes})[:2]
        for part, numbers in {"train": "01", "dev": "2", "test": "3"}.items():
            selected = [
                take for take in takes if take.id[-1] in numbers and (part == "train" or take.speaker in speakers)
            ]
            rows = []
            for string in join_takes(selected, part, StringShape(words=(1, 1)), RATE, 1):
                soundfile.write(study.inputs / f"{string.id}.wav", 0.5 * string.samples, RATE)
                rows.append({"path": f"{string.id}.wav", "text": " ".join(string.words), "speaker": string.speaker})
            pd.DataFrame(rows).to_csv(study.inputs / f"{part}.csv", index=False)
        study.write_noise(seed=0)
        study.configure(**SETTINGS)
        return study

    @property
    def inputs(self):
        return self.directory / "inputs"

    @property
    def results(self):
        return self.directory / "results/small"

    def copy_to(self, directory, *ignored_names):
        return SmallStudy(shutil.copytree(self.directory, directory, ignore=shutil.ignore_patterns(*ignored_names)))

    def write_noise(self, *, seed, name="my fan.flac"):
        hiss = scipy.signal.lfilter([0.02], [1, -0.8], np.random.default_rng(seed).standard_normal(30 * RATE))
        soundfile.write(self.inputs / name, hiss * (1.3 + np.sin(np.arange(len(hiss)) / 2500)), RATE)

    def configure(self, **changes):
        path = self.inputs / "small.yaml"
        yaml = YAML(typ="safe")
        yaml.dump((yaml.load(path) if path.exists() else {}) | changes, path)

    def replace_text(self, name, old, new):
        text = (self.inputs / name).read_text()
        assert old in text
        (self.inputs / name).write_text(text.replace(old, new))

    def get_command(self, *arguments):
        return [sys.executable, "-m", "noisetrack", "run", "inputs/small.yaml", *arguments]

    def try_run(self, *arguments, **options):
        return subprocess.run(
            self.get_command(*arguments), cwd=self.directory, capture_output=True, text=True, **options
        )

    def run(self, *arguments):
        """Return the conditions, as METHOD/NOISE/SNR, and the kinds of model that the run wrote."""
        before = self._list_modification_times()
        process = self.try_run(*arguments)
        assert process.returncode == 0, process.stderr
        return {name for name, _ in self._list_modification_times() - before}

    def _list_modification_times(self):
        """Of the logs, since a run may reset the times of results in a copied directory."""
        logs = self.results / "logs"
        names = {path: path.parent.name for path in logs.glob("models/*/*.log")}
        for path in logs.glob("conditions/*/*/*.log"):
            names[path] = path.relative_to(logs / "conditions").as_posix().removesuffix(".log")
        return {(name, (path, path.stat().st_mtime_ns)) for path, name in names.items()}

    def read_wer(self):
        return pd.read_csv(self.directory / WER).set_index(["method", "noise"]).wer

    def read_results(self):
        """Return the bytes of the results that do not depend on timing."""
        patterns = ["wer.csv", "utterances.csv.gz", "tuning.csv", "diagnostics.csv"]
        paths = [self.results / name for name in patterns]
        for row in pd.read_csv(self.directory / WER, dtype=str).fillna("none").itertuples():
            paths.append(self.results / "conditions" / row.method / row.noise / row.snr / "hypotheses.tsv")
        return {path.relative_to(self.results): path.read_bytes() for path in paths}


def run_snakemake(directory, *arguments, snakefile=REPOSITORY / "Snakefile"):
    command = [sys.executable, "-m", "snakemake", "--snakefile", snakefile, *arguments]
    return subprocess.run(command, cwd=directory, capture_output=True, text=True)
