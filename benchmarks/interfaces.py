"""Time each way of calling noisetrack, from the directory where the recorded study has run.

python benchmarks/interfaces.py DATA_DIR
"""

import os

os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1", MKL_NUM_THREADS="1")

import json
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import soundfile

import noisetrack
from noisetrack.data.speech import SpeechSet
from noisetrack.jobs.paths import WORKFLOW_DIRECTORY

RESULTS = Path("results/paper")


def measure_wall_seconds(work, *arguments, **keywords):
    start = time.perf_counter()
    work(*arguments, **keywords)
    return time.perf_counter() - start


def time_commands(directory):
    data = ["--config", f"data_dir={sys.argv[1]}"]
    study = [
        "--cores",
        "2",
        "-s",
        WORKFLOW_DIRECTORY / "Snakefile",
        "--configfile",
        WORKFLOW_DIRECTORY / "config/paper.yaml",
        *data,
    ]
    condition = RESULTS / "conditions/pf-ar1/traffic/5/hypotheses.tsv"
    for name, *command in (
        ("`snakemake`, one filter condition", "snakemake", condition, "--force", *study),
        ("`snakemake`, the tables, figures and report after it", "snakemake", *study),
        ("`snakemake`, nothing to do", "snakemake", *study),
        ("`noisetrack run`, nothing to do", "noisetrack", "run", "paper", *data),
        ("`noisetrack --help`", "noisetrack", "--help"),
        ("`noisetrack methods`", "noisetrack", "methods"),
        ("`noisetrack compare`", "noisetrack", "compare", RESULTS),
        ("`noisetrack export`, 21 sets", "noisetrack", "export", RESULTS, directory / "sets"),
        ("`noisetrack score`, one set", "noisetrack", "score", *[directory / "sets/clean/none/text"] * 2),
        (
            "`noisetrack enhance`, one clip",
            "noisetrack",
            "enhance",
            directory / "clip.wav",
            directory / "out.wav",
            "--force",
        ),
        (
            "`noisetrack enhance`, an hour",
            "noisetrack",
            "enhance",
            directory / "hour.wav",
            directory / "out.wav",
            "--force",
        ),
    ):
        yield (
            name,
            measure_wall_seconds(subprocess.run, [sys.executable, "-m", *command], check=True, capture_output=True),
        )


if __name__ == "__main__":
    speech = SpeechSet(RESULTS / "speech/test.npz")
    clip = speech.read_samples(0) + 0.01 * np.random.default_rng(0).standard_normal(speech.lengths[0])
    print("| Command | Wall seconds |\n| --- | ---: |")
    with tempfile.TemporaryDirectory() as directory:
        soundfile.write(f"{directory}/clip.wav", clip, 8000)
        soundfile.write(f"{directory}/hour.wav", np.resize(clip.astype(np.float32), 3600 * 16000), 16000)
        for label, seconds in time_commands(Path(directory)):
            print(f"| {label} | {seconds:.1f} |", flush=True)
    print(
        f"\n| Method, on a clip of {len(clip) / 8000:.1f} s | `load` (ms) | `transcribe` (ms) |\n| --- | ---: | ---: |"
    )
    for method in json.loads((RESULTS / "systems.json").read_bytes())["methods"]:
        system = noisetrack.load(RESULTS, method, noise="traffic")
        loading = measure_wall_seconds(noisetrack.load, RESULTS, method, noise="traffic")
        transcribing = min(measure_wall_seconds(system.transcribe, clip, 8000) for _ in range(3))
        print(f"| {method} | {1e3 * loading:.0f} | {1e3 * transcribing:.0f} |")
