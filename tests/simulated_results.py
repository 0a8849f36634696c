"""Simulated test sets with known WERs, in which errors are correlated across methods and conditions."""

import random

import numpy as np
import pandas as pd

from noisetrack.conditions.signature import compute_audio_signature
from noisetrack.report.csv_files import write_csv
from noisetrack.scoring.bootstrap import Bootstrap
from noisetrack.scoring.changes import WerChange
from noisetrack.scoring.results import Results
from noisetrack.scoring.snr_gain import estimate_snr_gain
from noisetrack.scoring.speaker_bootstrap import SpeakerBootstrap

_GAIN_SNRS = np.arange(0, 25, 5)
_TRIALS_PER_TEST_SET = 20


def _create_test_set(utterance_count):
    rng = np.random.default_rng(utterance_count)
    word_counts = rng.integers(1, 8, utterance_count)
    return rng, word_counts, Bootstrap(word_counts)


def simulate_errors(rng, word_counts, rates):
    """Return Poisson error counts, shape (rates, utterances), scaled by two gamma factors of mean 1."""
    utterance_factors = rng.gamma(1, 1, word_counts.shape[-1])
    independent_factors = rng.gamma(4, 1 / 4, (len(rates), word_counts.shape[-1]))
    return rng.poisson(np.array(rates)[:, None] * word_counts * (utterance_factors * independent_factors))


def _covers_value(estimate, true_value):
    """An estimate without an interval excludes no value."""
    return not (estimate.low > true_value or estimate.high < true_value)


def measure_coverage(utterance_count, rate, *, trial_count):
    """Return the coverage of a WER, and of the paired, relative and unpaired change for 40% fewer errors."""
    rng, word_counts, bootstrap = _create_test_set(utterance_count)
    degrees = bootstrap.degrees_of_freedom
    outcomes = []
    for _ in range(trial_count):
        baseline_errors, paired_errors = simulate_errors(rng, word_counts, [rate, 0.6 * rate])
        (unpaired_errors,) = simulate_errors(rng, word_counts, [0.6 * rate])
        rows = [baseline_errors, paired_errors - baseline_errors, unpaired_errors]
        baseline, difference, unpaired_rate = bootstrap.resample_rates(rows)
        baseline_wer = baseline.estimate_wer()
        paired = WerChange.from_paired(difference, baseline, degrees_of_freedom=degrees)
        unpaired = WerChange.from_unpaired(unpaired_rate.estimate_wer(), baseline_wer, degrees_of_freedom=degrees)
        outcomes.append(
            [
                _covers_value(baseline_wer, 100 * rate),
                _covers_value(paired.estimate_absolute(), -40 * rate),
                _covers_value(paired.estimate_relative(), -40),
                _covers_value(unpaired.estimate_absolute(), -40 * rate),
            ]
        )
    return np.mean(outcomes, axis=0)


def measure_false_positive_rate(utterance_count, rate, *, method_count, trial_count):
    """Return the fraction of studies with any significant difference, when all methods equal the baseline."""
    rng, word_counts, bootstrap = _create_test_set(utterance_count)
    false_positive_count = 0
    for _ in range(trial_count):
        errors = simulate_errors(rng, word_counts, [rate] * (method_count + 1))
        differences = [sample.estimate_difference() for sample in bootstrap.resample_rates(errors[1:] - errors[0])]
        false_positive_count += any(
            difference.compute_p_value(comparison_count=method_count, degrees_of_freedom=utterance_count - 1) < 0.05
            for difference in differences
        )
    return false_positive_count / trial_count


def _covers_gain(bootstrap, errors):
    """`errors` has the rows of `_compute_gain_rates`."""
    curves = np.array([np.r_[sample.value, sample.resamples] for sample in bootstrap.resample_rates(errors)])
    gain = estimate_snr_gain(_GAIN_SNRS, curves[:5], curves[5:], expansion_factor=bootstrap.compute_expansion_factor())
    return _covers_value(gain, 5)


def _compute_gain_rates(rate):
    """Return a method's rates at 5 SNRs, and then its baseline's, which halve every 5 dB and are `rate` at 10 dB."""
    return rate * 2 ** (2 - np.r_[_GAIN_SNRS + 5, _GAIN_SNRS] / 5)


def measure_gain_coverage(utterance_count, rate, *, trial_count):
    """Return the coverage of a 5 dB gain."""
    rng, word_counts, bootstrap = _create_test_set(utterance_count)
    rates = _compute_gain_rates(rate)
    return np.mean([_covers_gain(bootstrap, simulate_errors(rng, word_counts, rates)) for _ in range(trial_count)])


def simulate_speaker_errors(rng, word_counts, speakers, rates, *, spread):
    """Return `simulate_errors` with log-normal speaker effects of mean 1, shape (rates, utterances).

    A speaker has one effect for all rates, whose log has the deviation `spread`, and one for each rate, with half that.
    """
    speaker_count = speakers.max() + 1
    shared_effects = rng.lognormal(-(spread**2) / 2, spread, speaker_count)
    own_effects = rng.lognormal(-(spread**2) / 8, spread / 2, (len(rates), speaker_count))
    return simulate_errors(rng, word_counts * (shared_effects * own_effects)[:, speakers], rates)


def _draw_speaker_test_set(rng, speaker_count):
    """Return each utterance's word count and speaker. Speakers have 5 to 60 utterances, log-uniformly."""
    sizes = np.exp(rng.uniform(np.log(5), np.log(60), speaker_count)).astype(int)
    speakers = np.repeat(np.arange(speaker_count), sizes)
    return rng.integers(1, 12, len(speakers)), speakers


def measure_speaker_gain_coverage(speaker_count, *, spread, trial_count, rate=0.2):
    """Return the coverage of a 5 dB gain with speaker effects."""
    rng = np.random.default_rng(speaker_count)
    outcomes = []
    for _ in range(trial_count // _TRIALS_PER_TEST_SET):
        word_counts, speakers = _draw_speaker_test_set(rng, speaker_count)
        bootstrap = SpeakerBootstrap(word_counts, speakers)
        for _ in range(_TRIALS_PER_TEST_SET):
            errors = simulate_speaker_errors(rng, word_counts, speakers, _compute_gain_rates(rate), spread=spread)
            outcomes.append(_covers_gain(bootstrap, errors))
    return np.mean(outcomes)


def measure_speaker_coverage(speaker_count, *, spread, trial_count, rate=0.2, by_utterance=False):
    """Return the coverage of a WER, of a paired change of -25%, and of no change.

    With `by_utterance`, the intervals ignore the speakers.
    """
    rng = np.random.default_rng(speaker_count)
    outcomes = []
    for _ in range(trial_count // _TRIALS_PER_TEST_SET):
        word_counts, speakers = _draw_speaker_test_set(rng, speaker_count)
        rates = [rate, 0.75 * rate, rate]
        errors = np.array(
            [
                simulate_speaker_errors(rng, word_counts, speakers, rates, spread=spread)
                for _ in range(_TRIALS_PER_TEST_SET)
            ]
        )
        bootstrap = Bootstrap(word_counts) if by_utterance else SpeakerBootstrap(word_counts, speakers)
        wers = bootstrap.resample_rates(errors[:, 0])
        changes = bootstrap.resample_rates(errors[:, 1] - errors[:, 0])
        null_changes = bootstrap.resample_rates(errors[:, 2] - errors[:, 0])
        outcomes += [
            [
                _covers_value(wer.estimate_wer(), 100 * rate),
                _covers_value(change.estimate_difference(), -25 * rate),
                _covers_value(null_change.estimate_difference(), 0),
            ]
            for wer, change, null_change in zip(wers, changes, null_changes, strict=True)
        ]
    return np.mean(outcomes, axis=0)


def create_signature(label):
    """Return the audio signature of random waveforms that are seeded by `label`."""
    return compute_audio_signature(np.random.default_rng(list(label.encode())).standard_normal((4, 100)))


def write_counts(results_directory, utterances):
    """Write utterances.csv.gz and the matching wer.csv."""
    write_csv(results_directory / "utterances.csv.gz", utterances)
    write_csv(results_directory / "wer.csv", Results(utterances).build_wer_table())


def write_run(results_directory, gains, noises=("hum", "hiss"), snrs=(0, 5, 10), utterance_count=120, *, seed=0):
    """Write a run and return its utterance table. `gains` has each method's SNR gain in dB; WER halves every 5 dB."""
    rng = np.random.default_rng(seed)
    word_counts = rng.integers(1, 8, utterance_count)
    conditions = [("clean", ""), *((noise, str(snr)) for noise in noises for snr in snrs)]
    keys = [(method, *condition) for method in gains for condition in conditions]
    rates = [0.5 * 2 ** (-(float(snr or 25) + gains[method]) / 5) for method, _, snr in keys]
    errors = simulate_errors(rng, word_counts, rates).ravel()

    condition_table = pd.DataFrame(keys, columns=["method", "noise", "snr"])
    condition_table["audio"] = [create_signature(f"{seed} {noise} {snr}") for _, noise, snr in keys]
    utterance_table = pd.DataFrame(
        {
            "utterance": [f"u{index}" for index in range(utterance_count)],
            "speaker": [f"s{index % 3}" for index in range(utterance_count)],
            "words": word_counts,
        }
    )
    utterances = condition_table.merge(utterance_table, how="cross").assign(
        substitutions=errors // 2,
        deletions=0,
        insertions=(errors + 1) // 2,
        test_set=f"{seed:04}e{utterance_count}",
        scoring="basic word",
    )
    write_counts(results_directory, utterances)
    write_csv(results_directory / "cost.csv", pd.DataFrame({"method": list(gains), "real_time_factor": 0.0125}), "%.3g")
    return utterances


def write_transcripts(directory, utterance_count, vocabulary_size, max_word_count, *, wrong=0.2):
    """Write a reference and a hypothesis in sclite's trn format. With probability `wrong`, 0 to 2 words replace one."""
    rng = random.Random(0)
    vocabulary = [f"w{index}" for index in range(vocabulary_size)]
    reference_path = directory / "ref.trn"
    hypothesis_path = directory / "hyp.trn"
    with reference_path.open("w") as reference_file, hypothesis_path.open("w") as hypothesis_file:
        for index in range(utterance_count):
            reference = rng.choices(vocabulary, k=rng.randint(1, max_word_count))
            hypothesis = []
            for word in reference:
                is_correct = rng.random() > wrong
                hypothesis += [word] if is_correct else rng.choices(vocabulary, k=rng.choice([0, 1, 1, 2]))
            print(*reference, f"(s{index % 50}-{index})", file=reference_file)
            print(*hypothesis, f"(s{index % 50}-{index})", file=hypothesis_file)
    return reference_path, hypothesis_path
