"""Measure the coverage of the intervals of `noisetrack compare`, and its false positive rate.

python benchmarks/intervals.py [TRIAL_COUNT]
"""

import sys
from itertools import product
from pathlib import Path

from threadpoolctl import threadpool_limits

sys.path.append(str(Path(__file__).parents[1] / "tests"))

from simulated_results import (
    measure_coverage,
    measure_false_positive_rate,
    measure_gain_coverage,
    measure_speaker_coverage,
    measure_speaker_gain_coverage,
)


def print_utterance_table(trial_count):
    print("| Utterances | WER | Covers WER | change | relative | unpaired | gain | False positive, of 1 | of 37 |")
    print("| ---: " * 9 + "|")
    for utterance_count, rate in product((20, 150, 600), (0.01, 0.05, 0.3)):
        fractions = [
            *measure_coverage(utterance_count, rate, trial_count=trial_count),
            measure_gain_coverage(utterance_count, rate, trial_count=trial_count // 2),
            measure_false_positive_rate(utterance_count, rate, method_count=1, trial_count=trial_count),
            measure_false_positive_rate(utterance_count, rate, method_count=37, trial_count=trial_count // 2),
        ]
        print(f"| {utterance_count} | {rate:.0%} |", *(f"{fraction:.1%} |" for fraction in fractions), flush=True)


def print_speaker_table(trial_count):
    print("| Speakers | Spread | Covers WER | change | no change | gain |")
    print("| ---: " * 6 + "|")
    for speaker_count, spread in product((2, 3, 5, 8, 10, 76), (0.2, 0.5)):
        interval_trial_count = 2 * trial_count if speaker_count <= 10 else trial_count
        fractions = [
            *measure_speaker_coverage(speaker_count, spread=spread, trial_count=interval_trial_count),
            measure_speaker_gain_coverage(speaker_count, spread=spread, trial_count=trial_count * 2 // 5),
        ]
        print(f"| {speaker_count} | {spread} |", *(f"{fraction:.1%} |" for fraction in fractions), flush=True)


if __name__ == "__main__":
    requested_trial_count = int(sys.argv[1]) if sys.argv[1:] else 1000
    with threadpool_limits(1):
        print_speaker_table(requested_trial_count)
        print()
        print_utterance_table(requested_trial_count)
