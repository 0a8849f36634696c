"""The WERs of selected methods in one group of conditions, with their bootstrap distributions."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from noisetrack._common.arrays import Array
from noisetrack.scoring.bootstrap import MIN_UTTERANCE_COUNT, UNKNOWN_ESTIMATE, Estimate, ResampledRate, Resampler
from noisetrack.scoring.runs import Run
from noisetrack.scoring.selection import ConditionKey, SelectedMethod
from noisetrack.scoring.wer_table import average_entries


class Measurement(NamedTuple):
    """A WER. `errors`, shape (utterances,), and `rate` are None unless the utterances can be resampled."""

    wer: Estimate
    errors: Array | None = None
    rate: ResampledRate | None = None


class WerCurves(NamedTuple):
    snrs: Array
    """Ascending, in dB."""
    wers: dict[SelectedMethod, Array]
    """Shape (snrs, 1 + resamples), with the observed WERs in column 0."""


class RunSubset:
    """A run's utterances: all, or those at `indices`."""

    def __init__(self, run: Run, *, indices: Array | None = None) -> None:
        self._run = run
        self.bootstrap: Resampler | None = None
        if run.results is None:
            # A table does not count its utterances, so assume the smallest number that is ever tested.
            word_counts = [entry.word_count for entry in run.table.entries.values() if entry.word_count]
            self.utterance_count = min([MIN_UTTERANCE_COUNT, *word_counts])
            return
        self._indices = indices
        self._word_counts = run.results.word_counts if indices is None else run.results.word_counts[indices]
        self.utterance_count = len(self._word_counts)
        if self.utterance_count >= MIN_UTTERANCE_COUNT:
            self.bootstrap = run.results.bootstrap if indices is None else run.results.create_subset_resampler(indices)

    @property
    def resampled_unit(self) -> str:
        """'speaker' or 'utterance'. Empty if the utterances are too few, or only a table of WERs is known."""
        return self.bootstrap.unit if self.bootstrap else ""

    @property
    def degrees_of_freedom(self) -> float:
        return self.bootstrap.degrees_of_freedom if self.bootstrap else max(self.utterance_count - 1, 1)

    def measure_wers(self, methods: Sequence[str], conditions: Sequence[ConditionKey]) -> list[Measurement]:
        """Return each method's WER averaged over `conditions`."""
        if self._run.results is None:
            return [self._measure_from_table(method, conditions) for method in methods]
        method_errors = []
        for method in methods:
            keys = [self._run.result_keys[method, *condition] for condition in conditions]
            method_errors.append(self._run.results.compute_mean_errors(keys, utterance_indices=self._indices))
        if self.bootstrap is None:
            wers = [float(100 * errors.sum() / self._word_counts.sum()) for errors in method_errors]
            return [Measurement(UNKNOWN_ESTIMATE._replace(value=wer)) for wer in wers]
        rates = self.bootstrap.resample_rates(np.array(method_errors))
        return [
            Measurement(rate.estimate_wer(), errors, rate) for errors, rate in zip(method_errors, rates, strict=True)
        ]

    def _measure_from_table(self, method: str, conditions: Sequence[ConditionKey]) -> Measurement:
        wer = average_entries([self._run.table.entries[method, *condition] for condition in conditions])
        if self.utterance_count < MIN_UTTERANCE_COUNT:
            return Measurement(UNKNOWN_ESTIMATE._replace(value=wer.value))
        return Measurement(wer)


def create_subsets(runs: Sequence[Run], utterance_indices: Sequence[Array] | None) -> list[RunSubset]:
    """Return a subset of each run. Runs of one test set share their resamples, of speakers if either run has those."""
    subsets = []
    subsets_by_test_set: dict[tuple[str, bytes], list[RunSubset]] = {}
    for run_index, run in enumerate(runs):
        subset = RunSubset(run, indices=None if utterance_indices is None else utterance_indices[run_index])
        subsets.append(subset)
        if run.results:
            test_set = (run.results.test_set_digest, run.results.word_counts.tobytes())
            subsets_by_test_set.setdefault(test_set, []).append(subset)
    for pairable_subsets in subsets_by_test_set.values():
        bootstrap = max(pairable_subsets, key=lambda subset: subset.resampled_unit == "speaker").bootstrap
        for subset in pairable_subsets:
            subset.bootstrap = bootstrap
    return subsets


def measure_methods(
    subsets: Sequence[RunSubset], methods: Sequence[SelectedMethod], conditions: Sequence[ConditionKey]
) -> dict[SelectedMethod, Measurement]:
    """Return each method's WER averaged over `conditions`. `subsets` has one element per run."""
    measurements: dict[SelectedMethod, Measurement] = {}
    for run_index, subset in enumerate(subsets):
        if run_methods := [method for method in methods if method.run_index == run_index]:
            names = [method.name for method in run_methods]
            measurements |= zip(run_methods, subset.measure_wers(names, conditions), strict=True)
    return measurements


def measure_curves(
    subsets: Sequence[RunSubset], methods: Sequence[SelectedMethod], conditions: Sequence[ConditionKey]
) -> WerCurves | None:
    """Return WER against SNR, at the SNRs that every noise in `conditions` has. None with fewer than 2 of them."""
    noises = list(dict.fromkeys(noise for noise, snr in conditions if snr))
    shared_snrs = {snr for _, snr in conditions if snr and all((noise, snr) in conditions for noise in noises)}
    if len(shared_snrs) < 2:
        return None
    snrs = sorted(shared_snrs, key=float)
    points: dict[SelectedMethod, list[Array]] = {method: [] for method in methods}
    for snr in snrs:
        for method, measurement in measure_methods(subsets, methods, [(noise, snr) for noise in noises]).items():
            resamples = measurement.rate.resamples if measurement.rate else np.empty(0)
            points[method].append(np.r_[measurement.wer.value, resamples])
    return WerCurves(np.array(snrs, float), {method: np.array(curve) for method, curve in points.items()})
