"""What changed between two methods or two runs: the errors of each utterance, and the confusions."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
lazy import pandas as pd

from noisetrack._common.arrays import Array
from noisetrack._common.formatting import format_count
from noisetrack._common.spreadsheet import unescape_formula
from noisetrack.conditions.labels import NO_SNR
from noisetrack.errors import InputError
from noisetrack.scoring.alignment import align_with_equal_costs, count_confusions
from noisetrack.scoring.runs import Run
from noisetrack.scoring.selection import ConditionKey, SelectedMethod, Selection
lazy from noisetrack.text.normalizers import TextNormalizer

type Confusion = tuple[str, str, str]
"""A reference token, a hypothesis token and an error type. An absent token is ''."""


class UtteranceChange(NamedTuple):
    """One utterance in one condition. The texts are raw, and empty if a run has no hypotheses.tsv."""

    condition: ConditionKey
    utterance_id: str
    speaker: str
    word_count: int
    baseline_errors: int
    errors: int
    reference: str
    baseline_hypothesis: str
    hypothesis: str


class ConfusionChange(NamedTuple):
    confusion: Confusion
    baseline_count: int
    method_count: int


class _MethodOutput:
    """One method's errors and transcripts, for the utterances at `indices` of its run."""

    def __init__(self, run: Run, method: str, indices: Array) -> None:
        self.results = run.require_results("comparing utterances")
        self._run = run
        self._method = method
        self.indices = indices

    def get_errors(self, condition: ConditionKey) -> Array:
        return self.results.get_error_counts(self._run.result_keys[self._method, *condition]).sum(axis=0)[self.indices]

    def get_hypotheses_path(self, condition: ConditionKey) -> Path:
        method, noise, snr = self._run.result_keys[self._method, *condition]
        return self._run.path.parent / "conditions" / method / noise / (snr or NO_SNR) / "hypotheses.tsv"

    def read_transcripts(self, condition: ConditionKey) -> tuple[list[str], list[str]] | None:
        """Return the raw references and hypotheses, or None if the run has no file of them."""
        path = self.get_hypotheses_path(condition)
        if not path.exists():
            return None
        message = f"{path} is damaged, or does not match the run's utterances. Run its study again."
        try:
            table = pd.read_csv(path, sep="\t", usecols=["id", "reference", "hypothesis"], dtype=str, na_filter=False)
        except OSError, ValueError:
            raise InputError(message) from None
        table = table.map(unescape_formula)
        if table["id"].tolist() != self.results.utterance_ids:
            raise InputError(message)
        return table["reference"].iloc[self.indices].tolist(), table["hypothesis"].iloc[self.indices].tolist()

    def count_confusions(self, conditions: Sequence[ConditionKey], warnings: list[str]) -> Counter[Confusion]:
        """Align the stored transcripts again, and count each confusion over `conditions`."""
        tokenize = _parse_normalizer(self.results.scoring).tokenize
        counts: Counter[Confusion] = Counter()
        mismatch_count = 0
        for condition in conditions:
            transcripts = self.read_transcripts(condition)
            if transcripts is None:
                raise InputError(
                    f"--confusions requires {self.get_hypotheses_path(condition)}, which does not exist. "
                    "Name the directory that the study wrote, or run the study again."
                )
            references, hypotheses = (list(map(tokenize, texts)) for texts in transcripts)
            alignments = align_with_equal_costs(references, hypotheses)
            error_counts = np.array([len(alignment.edits) for alignment in alignments])
            mismatch_count += int(np.count_nonzero(error_counts != self.get_errors(condition)))
            counts.update(dict(count_confusions(alignments, limit=int(error_counts.sum()))))
        if mismatch_count:
            warnings.append(
                f"The confusions of {self._method} in {self._run.name} disagree with its WER in "
                f"{format_count(mismatch_count, 'transcript')}: the study's equivalent spellings are not applied "
                "here, or hypotheses.tsv changed after it was scored."
            )
        return counts


class MethodPair:
    """A method and its baseline, on the utterances that both runs have with the same id and length."""

    def __init__(self, runs: Sequence[Run], method: SelectedMethod, baseline: SelectedMethod, *, option: str) -> None:
        """`option` is the command-line option that error messages name."""
        self.method = method
        self.baseline = baseline
        run = runs[method.run_index]
        baseline_run = runs[baseline.run_index]
        indices, baseline_indices = (_index_utterances(side, option) for side in (run, baseline_run))
        shared_keys = [key for key in indices if key in baseline_indices]
        if not shared_keys:
            raise InputError(f"{baseline_run.name} and {run.name} share no utterance. Omit {option}.")
        self.utterance_count = len(shared_keys)
        self._output = _MethodOutput(run, method.name, np.array([indices[key] for key in shared_keys]))
        self._baseline_output = _MethodOutput(
            baseline_run, baseline.name, np.array([baseline_indices[key] for key in shared_keys])
        )

    def list_utterance_changes(self, conditions: Sequence[ConditionKey]) -> list[UtteranceChange]:
        """Return the utterances whose error count differs, with the largest change first."""
        changes = [change for condition in conditions for change in self._find_changes(condition)]
        return sorted(changes, key=lambda change: -abs(change.errors - change.baseline_errors))

    def _find_changes(self, condition: ConditionKey) -> Iterator[UtteranceChange]:
        results = self._output.results
        errors = self._output.get_errors(condition)
        baseline_errors = self._baseline_output.get_errors(condition)
        no_transcripts = ([""] * len(errors),) * 2
        references, hypotheses = self._output.read_transcripts(condition) or no_transcripts
        baseline_references, baseline_hypotheses = self._baseline_output.read_transcripts(condition) or no_transcripts
        for index in np.flatnonzero(errors != baseline_errors):
            run_index = self._output.indices[index]
            yield UtteranceChange(
                condition=condition,
                utterance_id=results.utterance_ids[run_index],
                speaker=str(results.speakers[run_index]),
                word_count=int(results.word_counts[run_index]),
                baseline_errors=int(baseline_errors[index]),
                errors=int(errors[index]),
                reference=references[index] or baseline_references[index],
                baseline_hypothesis=baseline_hypotheses[index],
                hypothesis=hypotheses[index],
            )

    def list_confusion_changes(
        self, conditions: Sequence[ConditionKey], warnings: list[str], *, limit: int
    ) -> list[ConfusionChange]:
        """Return the `limit` confusions whose count rose most, and then the `limit` whose count fell most."""
        counts = self._output.count_confusions(conditions, warnings)
        baseline_counts = self._baseline_output.count_confusions(conditions, warnings)
        return [
            ConfusionChange(confusion, baseline_counts[confusion], counts[confusion])
            for excess in (counts - baseline_counts, baseline_counts - counts)
            for confusion, _ in sorted(excess.items(), key=lambda item: (-item[1], item[0]))[:limit]
        ]


def list_method_pairs(runs: Sequence[Run], selection: Selection, *, option: str) -> list[MethodPair]:
    """Return a pair for each selected method that has a baseline other than itself."""
    pairs = [
        MethodPair(runs, method, baseline, option=option)
        for method, baseline in selection.references.items()
        if baseline and baseline != method
    ]
    if not pairs:
        raise InputError(f"{option} requires two methods or two runs. Name another --method, --baseline or run.")
    return pairs


def _index_utterances(run: Run, option: str) -> dict[tuple[str, int], int]:
    results = run.require_results(option)
    keys = zip(results.utterance_ids, results.word_counts.tolist(), strict=True)
    return {key: index for index, key in enumerate(keys)}


def _parse_normalizer(description: str) -> TextNormalizer:
    """Invert `TextNormalizer.describe`, which does not record the equivalent spellings. Empty text is the default."""
    language = re.search(r"language ([\w-]+)", description)
    is_english = "english normalizer" in description
    return TextNormalizer(
        normalizer="english" if is_english else "none" if "no normalizer" in description else "basic",
        language=language[1] if language else None,
        unit="character" if description.startswith("characters") else "word",
    )
