"""Interrupt a small study in three ways, resume it each time, and check that wer.csv equals an unbroken run's.

    python tools/break_runs.py WORK_DIRECTORY [--small-disk DIRECTORY] [--kills 20]

The small disk is an empty directory on a file system of about 200 MB, which this fills completely.
"""

import argparse
import os
import random
import shutil
import signal
import subprocess
import sys
import time
from contextlib import suppress
from itertools import chain
from pathlib import Path

STUDY = """
snrs: [0, 10]
noises: [traffic]
methods: [cmn, {name: filter, like: pf-ar1, compensate: {gaussians: 32}}]
recognizer: {states: 10, gaussians: 2, passes: 2}
"""
COMMAND = [sys.executable, "-m", "noisetrack", "run", "small.yaml"]


def create_study(directory):
    shutil.rmtree(directory, ignore_errors=True)
    directory.mkdir(parents=True)
    (directory / "small.yaml").write_text(STUDY)
    return directory


def run_study(directory):
    """Return the bytes of wer.csv."""
    process = subprocess.run(COMMAND, cwd=directory, capture_output=True, text=True)
    if process.returncode:
        sys.exit(f"The run in {directory} did not resume:\n{process.stderr}")
    return (directory / "results/small/wer.csv").read_bytes()


def kill_runs(work_directory, *, run_seconds, kill_count):
    """Half the kills hit the whole process group, and half Snakemake alone."""
    rng = random.Random(0)
    for index in range(kill_count):
        directory = create_study(work_directory / "killed")
        delay = run_seconds * (index + rng.random()) / kill_count
        silent = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
        with subprocess.Popen(COMMAND, cwd=directory, start_new_session=True, **silent) as process:
            time.sleep(delay)
            (os.killpg if index % 2 else os.kill)(process.pid, signal.SIGKILL)
        yield f"killed after {delay:.1f} s", directory


def truncate_results(directory):
    for pattern in ("speech/train.npz", "models/*/*.npz", "conditions/*/*/*/*", "*.csv*", ".records/**/*.record"):
        for path in (directory / "results/small").glob(pattern):
            os.truncate(path, path.stat().st_size // 2)
        yield f"{pattern} truncated", directory


def fill_disk(disk, *, required_bytes):
    for free_bytes in (0.02 * required_bytes, 0.5 * required_bytes, required_bytes - 5e6, required_bytes - 1e6):
        directory = create_study(disk / "study")
        with (disk / "filler").open("wb") as filler, suppress(OSError):
            os.posix_fallocate(filler.fileno(), 0, shutil.disk_usage(disk).free - int(free_bytes))
        process = subprocess.run(COMMAND, cwd=directory, capture_output=True, text=True)
        (disk / "filler").unlink()
        outcome = f"status {process.returncode}, cause named: {'No space left' in process.stderr}"
        yield f"{free_bytes / 1e6:.0f} MB free ({outcome}, traceback: {'Traceback' in process.stderr})", directory


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("work_directory", type=Path)
    parser.add_argument("--small-disk", type=Path)
    parser.add_argument("--kills", type=int, default=20)
    options = parser.parse_args()

    unbroken_directory = create_study(options.work_directory / "unbroken")
    start_time = time.perf_counter()
    expected_table = run_study(unbroken_directory)
    run_seconds = time.perf_counter() - start_time
    required_bytes = sum(path.stat().st_size for path in unbroken_directory.rglob("*"))
    for fault, directory in chain(
        fill_disk(options.small_disk, required_bytes=required_bytes) if options.small_disk else (),
        truncate_results(unbroken_directory),
        kill_runs(options.work_directory, run_seconds=run_seconds, kill_count=options.kills),
    ):
        if run_study(directory) != expected_table:
            sys.exit(f"{fault}: wer.csv differs")
        print(f"{fault}: the same wer.csv", flush=True)


if __name__ == "__main__":
    main()
