"""Time `noisetrack score` beside NIST's sclite, and `noisetrack compare` on a table the size of the recorded study.

python benchmarks/scoring.py [--utterances N] [--repeats N] [--only score|compare]

Each time is the processor time of the whole command, imports included, and the minimum over the repeats.
"""

import argparse
import resource
import shutil
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

sys.path.append(str(Path(__file__).parents[1] / "tests"))

from simulated_results import write_run, write_transcripts

NOISETRACK = [sys.executable, "-m", "noisetrack"]
SEGMENTS_PER_RECORDING = 100
SEGMENT_SECONDS = 60


def measure_cpu_seconds(*command, repeats):
    durations = []
    for _ in range(repeats):
        start = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
        subprocess.run(command, check=True, capture_output=True)
        durations.append(sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - start)
    return min(durations)


def add_markup(reference_path, hypothesis_path):
    """Start each reference of a trn file with an optional word and an alternative."""
    lines = reference_path.read_text().splitlines(keepends=True)
    reference_path.write_text("".join(f"(uh) {{ okay / @ }} {line}" for line in lines))
    return reference_path, hypothesis_path


def convert_to_stm_and_ctm(reference_path, hypothesis_path):
    stm_path = reference_path.with_suffix(".stm")
    ctm_path = hypothesis_path.with_suffix(".ctm")
    line_pairs = zip(reference_path.read_text().splitlines(), hypothesis_path.read_text().splitlines(), strict=True)
    with stm_path.open("w") as stm_file, ctm_path.open("w") as ctm_file:
        for index, (reference, hypothesis) in enumerate(line_pairs):
            recording = f"r{index // SEGMENTS_PER_RECORDING:05}"
            start = SEGMENT_SECONDS * (index % SEGMENTS_PER_RECORDING)
            print(recording, "A", recording, start, start + SEGMENT_SECONDS, *reference.split()[:-1], file=stm_file)
            for offset, word in enumerate(hypothesis.split()[:-1]):
                print(recording, "A", start + offset, 0.5, word, file=ctm_file)
    return stm_path, ctm_path


def time_score(directory, *, utterance_count, repeats):
    print(f"| {utterance_count:,} utterances of | `score` (s) | `sclite` (s) | Ratio |\n| --- | ---: | ---: | ---: |")
    cases = [
        ("1-7 digits", 10, 7, None),
        ("1-25 words", 5000, 25, None),
        ("1-25 words, with markup in each", 5000, 25, add_markup),
        ("1-25 words, as stm and ctm", 5000, 25, convert_to_stm_and_ctm),
    ]
    for name, vocabulary_size, max_length, convert in cases:
        paths = write_transcripts(directory, utterance_count, vocabulary_size, max_length)
        reference, hypothesis = convert(*paths) if convert else paths
        score_seconds = measure_cpu_seconds(*NOISETRACK, "score", reference, hypothesis, repeats=repeats)
        inputs = "-r", reference, reference.suffix[1:], "-h", hypothesis, hypothesis.suffix[1:]
        options = "-i", "rm", "-D", "-o", "sum", "stdout", "-f", "0"
        sclite_seconds = measure_cpu_seconds("sctk", "sclite", *inputs, *options, repeats=repeats)
        ratio = sclite_seconds / score_seconds
        print(f"| {name} | {score_seconds:.2f} | {sclite_seconds:.2f} | {ratio:.1f} |", flush=True)


def time_compare(directory, *, repeats):
    print("\n| `compare`, 38 methods in 21 conditions | Seconds |\n| --- | ---: |")
    write_run(directory, {f"m{index}": index / 4 for index in range(38)}, "abcd", range(0, 25, 5), 150)
    cases = {
        "One run": [],
        "Two runs": [directory],
        "`--by condition`": ["--by", "condition"],
        "`--by speaker`": ["--by", "speaker"],
    }
    for name, options in cases.items():
        seconds = measure_cpu_seconds(*NOISETRACK, "compare", directory, *options, repeats=repeats)
        print(f"| {name} | {seconds:.2f} |", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--utterances", type=int, default=100_000)
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--only", choices=["score", "compare"])
    arguments = parser.parse_args()
    with TemporaryDirectory() as directory:
        if arguments.only != "compare":
            if not shutil.which("sctk"):
                sys.exit("This benchmark requires sclite. On Debian: apt-get install sctk")
            time_score(Path(directory), utterance_count=arguments.utterances, repeats=arguments.repeats)
        if arguments.only != "score":
            time_compare(Path(directory), repeats=arguments.repeats)


if __name__ == "__main__":
    main()
