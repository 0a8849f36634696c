"""Training and decoding AN4 on one core, compared with Debian's sphinxtrain and pocketsphinx with their default recipe.

apt install sphinxtrain sphinxbase-utils pocketsphinx
python benchmarks/an4_sphinx.py DATA_DIR
"""

import os
import re
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

lazy from noisetrack.data.speech import SpeechSet
lazy from noisetrack.jobs.hypotheses import read_hypotheses
lazy from noisetrack.scoring.wer import count_errors

os.environ["PERL_USE_UNSAFE_INC"] = "1"  # sphinxtrain's scripts read their settings from the working directory.
STAGES = [
    "000.comp_feat/slave_feat.pl",
    "00.verify/verify_all.pl",
    "20.ci_hmm/slave_convg.pl",
    "30.cd_hmm_untied/slave_convg.pl",
    "40.buildtrees/slave.treebuilder.pl",
    "45.prunetree/slave.state-tying.pl",
    "50.cd_hmm_tied/slave_convg.pl",
    "decode/slave.pl",
]


def time_command(command, working_directory):
    """Run `command`, and return its wall seconds, its processor seconds and its standard output."""
    wall_start = time.perf_counter()
    processor_start = sum(os.times()[2:4])
    completed_process = subprocess.run(command, cwd=working_directory, check=True, capture_output=True, text=True)
    return time.perf_counter() - wall_start, sum(os.times()[2:4]) - processor_start, completed_process.stdout


def run_sphinx(data_directory, working_directory):
    """Return the wall seconds, the processor seconds and the WER in percent.

    Debian's `sphinxtrain` command has the wrong path to its scripts, so they are called directly.
    """
    install_directory = next(Path("/usr/lib").glob("*/sphinxtrain/scripts")).parent
    config_directory = working_directory / "etc"
    shutil.copytree(data_directory / "an4/etc", config_directory, copy_function=shutil.copyfile)
    config_directory.chmod(0o755)
    (working_directory / "wav").symlink_to(data_directory / "an4/wav")
    shutil.copy(install_directory / "etc/feat.params", config_directory)
    template = (install_directory / "etc/sphinx_train.cfg").read_text().replace(".lm.DMP", ".lm")
    substitutions = {
        "DB_NAME": "an4",
        "BASE_DIR": working_directory,
        "SPHINXTRAIN_DIR": install_directory,
        "SPHINXTRAIN_BIN_DIR": "/usr/lib/sphinxtrain",
    }
    config = re.sub(r"___(\w+?)___", lambda match: str(substitutions[match[1]]), template)
    (config_directory / "sphinx_train.cfg").write_text(config)
    results = [time_command(["perl", install_directory / "scripts" / stage], working_directory) for stage in STAGES]
    wall_seconds, processor_seconds, outputs = zip(*results, strict=True)
    return sum(wall_seconds), sum(processor_seconds), re.search(r"WORD ERROR RATE: ([\d.]+)", outputs[-1])[1]


def run_noisetrack(data_directory, working_directory):
    """Like `run_sphinx`, including start-up and tuning on dev. On one core, wall time bounds processor time."""
    target = "results/an4/conditions/cmn/clean/none/hypotheses.tsv"
    options = ["--cores", "1", "--config", f"data_dir={data_directory}"]
    command = [sys.executable, "-m", "noisetrack", "run", "an4", target, *options]
    wall_seconds, _, _ = time_command(command, working_directory)
    references = SpeechSet(working_directory / "results/an4/speech/test.npz").transcripts
    hypotheses = [text.split() for text in read_hypotheses(working_directory / target)]
    error_count = count_errors(references, hypotheses).sum()
    return wall_seconds, wall_seconds, f"{100 * error_count / sum(map(len, references)):.1f}"


if __name__ == "__main__":
    print("| System | Wall (s) | Processor, at most (s) | WER (%) |\n| --- | ---: | ---: | ---: |")
    for name, run_system in (("sphinxtrain and pocketsphinx", run_sphinx), ("noisetrack `cmn`", run_noisetrack)):
        with tempfile.TemporaryDirectory() as temporary_directory:
            wall_seconds, processor_seconds, wer = run_system(Path(sys.argv[1]).absolute(), Path(temporary_directory))
        print(f"| {name} | {wall_seconds:.0f} | {processor_seconds:.0f} | {wer} |", flush=True)
