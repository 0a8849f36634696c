"""A run's error counts by condition and utterance: the content of utterances.csv.gz."""

import zlib
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path

import numpy as np
lazy import pandas as pd

from noisetrack._common.arrays import Array
from noisetrack._common.spreadsheet import unescape_formula
from noisetrack.conditions.labels import CLEAN
from noisetrack.errors import InputError
from noisetrack.scoring.bootstrap import MIN_UTTERANCE_COUNT, Estimate, ResampledUnit, Resampler, describe_resampling
from noisetrack.scoring.speaker_bootstrap import create_resampler
from noisetrack.scoring.wer import ERROR_TYPES

CONDITION_COLUMNS = ["method", "noise", "snr"]
UTTERANCES_FILE_NAME = "utterances.csv.gz"
_TEXT_COLUMNS = [*CONDITION_COLUMNS, "utterance", "speaker", "test_set"]
_OPTIONAL_COLUMNS = ["audio", "scoring", "resampled"]
"""Results of earlier releases lack them."""
_COUNT_COLUMNS = ["words", *ERROR_TYPES]
_CHUNK_ROW_COUNT = 200_000
_BATCH_SIZE = 100
"""Conditions that are resampled at a time."""

type ResultKey = tuple[str, str, str]
"""A method, a noise and an SNR."""


def _read_utterance_table(path: Path) -> pd.DataFrame:
    """Read `path` into about 14 bytes a row. `dtype="category"` would parse a name such as '007' as a number."""
    header = pd.read_csv(path, nrows=0).columns
    text_columns = [*_TEXT_COLUMNS, *(column for column in _OPTIONAL_COLUMNS if column in header)]
    dtypes = dict.fromkeys(text_columns, object) | dict.fromkeys(_COUNT_COLUMNS, np.int64)
    text_chunks = {column: list[pd.Categorical]() for column in text_columns}
    count_chunks = {column: list[Array]() for column in _COUNT_COLUMNS}
    with pd.read_csv(path, usecols=list(dtypes), dtype=dtypes, na_filter=False, chunksize=_CHUNK_ROW_COUNT) as chunks:
        for chunk in chunks:
            for column in text_columns:
                text_chunks[column].append(pd.Categorical.from_codes(*pd.factorize(chunk[column].to_numpy())))
            for column in _COUNT_COLUMNS:
                count_chunks[column].append(pd.to_numeric(chunk[column].to_numpy(), downcast="integer"))
    texts = {column: pd.api.types.union_categoricals(parts) for column, parts in text_chunks.items()}
    counts = {column: np.concatenate(parts) for column, parts in count_chunks.items()}
    return pd.DataFrame(texts | counts, copy=False)


class Results:
    """Error counts for every method, condition and utterance. SNRs are text, and empty for clean speech."""

    def __init__(self, utterances: pd.DataFrame) -> None:
        """`utterances` has one contiguous block of rows per condition, each with the same utterances in order."""
        self.utterances = utterances
        is_block_start = np.zeros(len(utterances), bool)
        for column in CONDITION_COLUMNS:
            codes = utterances[column].astype("category").cat.codes.to_numpy()
            is_block_start |= codes != np.roll(codes, 1)
        is_block_start[:1] = True
        first_rows = utterances.loc[is_block_start, CONDITION_COLUMNS]
        self.conditions: list[ResultKey] = list(first_rows.itertuples(index=False, name=None))
        self._block_indices = {key: index for index, key in enumerate(self.conditions)}

        shape = (len(self._block_indices), -1)
        word_counts = utterances["words"].to_numpy().reshape(shape)
        has_equal_blocks = len(word_counts) == is_block_start.sum() and is_block_start[:: word_counts.shape[1]].all()
        if not has_equal_blocks or (word_counts != word_counts[0]).any():
            raise ValueError("utterances must list the same utterances in every condition")
        self.word_counts = word_counts[0].astype(np.int64)
        self._error_counts = [utterances[error_type].to_numpy().reshape(shape) for error_type in ERROR_TYPES]
        self.methods = list(dict.fromkeys(method for method, _, _ in self.conditions))
        self.noises = list(dict.fromkeys(noise for _, noise, _ in self.conditions if noise != CLEAN))
        self.snrs = sorted({snr for _, _, snr in self.conditions if snr}, key=float)

    @classmethod
    def read(cls, results_directory: Path) -> Results:
        """Read utterances.csv.gz from `results_directory`."""
        path = results_directory / UTTERANCES_FILE_NAME
        try:
            return cls(_read_utterance_table(path))
        except FileNotFoundError:
            raise InputError(f"{path} does not exist. Check the path, or run the study that writes it.") from None
        except OSError, ValueError, OverflowError, EOFError, zlib.error:
            raise InputError(f"{path} is damaged or was edited. Delete it, or run its study again.") from None

    @cached_property
    def bootstrap(self) -> Resampler:
        return self.create_subset_resampler(np.arange(len(self.word_counts)))

    def create_subset_resampler(self, utterance_indices: Array) -> Resampler:
        """Return the resampler of some utterances. Within one speaker, it resamples utterances."""
        is_recorded = "resampled" in self.utterances
        has_new_speakers = is_recorded and self.utterances["resampled"].iloc[0] == "speaker"
        speakers = self.speakers[utterance_indices] if has_new_speakers else None
        # A run that records no unit keeps the intervals that its wer.csv has.
        return create_resampler(self.word_counts[utterance_indices], speakers, widen_small_set=is_recorded)

    @property
    def resampled_unit(self) -> ResampledUnit:
        """What every interval and test resamples: 'speaker' if the test speakers are new, otherwise 'utterance'."""
        return self.bootstrap.unit

    @property
    def is_testable(self) -> bool:
        """Whether the test set has enough utterances for a paired test."""
        return len(self.word_counts) >= MIN_UTTERANCE_COUNT

    def describe_resampling(self) -> str:
        """Return the sentence that says what the intervals resample, and so how far they reach."""
        return describe_resampling(self.resampled_unit, unit_count=self.bootstrap.unit_count)

    @cached_property
    def utterance_ids(self) -> list[str]:
        """Each utterance's id as the user typed it."""
        return [unescape_formula(cell) for cell in self.utterances["utterance"].iloc[: len(self.word_counts)]]

    @cached_property
    def speakers(self) -> Array:
        """Each utterance's speaker as the user typed it, shape (utterances,)."""
        return np.array([unescape_formula(cell) for cell in self.utterances["speaker"].iloc[: len(self.word_counts)]])

    @property
    def test_set_digest(self) -> str:
        """Runs with the same digest have the same utterances in the same order."""
        return self.utterances["test_set"].iloc[0]

    @property
    def scoring(self) -> str:
        """The text normalizer, language and unit. Empty if the run did not record them."""
        return self.utterances["scoring"].iloc[0] if "scoring" in self.utterances else ""

    @cached_property
    def audio_signatures(self) -> dict[ResultKey, str]:
        """The signature of each condition's test audio. Empty if the run did not record them."""
        if "audio" not in self.utterances:
            return {}
        return dict(zip(self.conditions, self.utterances["audio"].iloc[:: len(self.word_counts)], strict=True))

    def list_snrs(self, noise: str) -> list[str]:
        """Return the ascending SNRs at which `noise` was tested. Empty for a condition without added noise."""
        return [snr for snr in self.snrs if (self.methods[0], noise, snr) in self._block_indices]

    def get_error_counts(self, key: ResultKey) -> Array:
        """Return the counts of ERROR_TYPES in one condition, shape (3, utterances)."""
        return np.array([counts[self._block_indices[key]] for counts in self._error_counts], np.int64)

    def compute_mean_errors(self, keys: Sequence[ResultKey], *, utterance_indices: Array | None = None) -> Array:
        """Return each utterance's error count averaged over the conditions `keys`, shape (utterances,)."""
        block_indices = np.array([self._block_indices[key] for key in keys])
        index = block_indices if utterance_indices is None else np.ix_(block_indices, utterance_indices)
        return np.sum([counts[index].sum(axis=0) for counts in self._error_counts], axis=0) / len(keys)

    def compute_utterance_errors(
        self, method: str, noise: str | None = None, snrs: Sequence[str] | None = None
    ) -> Array:
        """Return a method's mean error count per utterance, by default over all noises and SNRs."""
        if noise == CLEAN or not self.noises:
            return self.compute_mean_errors([(method, CLEAN, "")])
        noises = [noise] if noise else self.noises
        # A condition without added noise, such as a room alone, has no SNR.
        keys = [(method, name, snr) for name in noises for snr in snrs or [*self.snrs, ""]]
        return self.compute_mean_errors([key for key in keys if key in self._block_indices])

    def compute_wer(self, method: str, noise: str | None = None, *, snrs: Sequence[str] | None = None) -> float:
        """Return the WER in percent, without the cost of an interval."""
        return float(100 * self.compute_utterance_errors(method, noise, snrs).sum() / self.word_counts.sum())

    def estimate_wer(self, method: str, noise: str | None = None, *, snrs: Sequence[str] | None = None) -> Estimate:
        """Return the WER in percent, with its interval."""
        return self.bootstrap.estimate_wer(self.compute_utterance_errors(method, noise, snrs))

    def estimate_change(
        self,
        method: str,
        baseline: str,
        noise: str | None = None,
        *,
        snrs: Sequence[str] | None = None,
        comparison_count: int = 1,
    ) -> Estimate:
        """Return the WER of `method` minus that of `baseline`, in points, paired by utterance."""
        error_differences = self.compute_utterance_errors(method, noise, snrs) - self.compute_utterance_errors(
            baseline, noise, snrs
        )
        return self.bootstrap.estimate_difference(error_differences, comparison_count=comparison_count)

    def build_wer_table(self) -> pd.DataFrame:
        """Return the content of wer.csv."""
        rows = []
        for start in range(0, len(self.conditions), _BATCH_SIZE):
            keys = self.conditions[start : start + _BATCH_SIZE]
            batch_counts = np.array([self.get_error_counts(key) for key in keys])
            rates = self.bootstrap.resample_rates(batch_counts.sum(axis=1))
            for key, counts, rate in zip(keys, batch_counts, rates, strict=True):
                rows.append((*key, self.word_counts.sum(), *counts.sum(axis=1), *rate.estimate_wer()))
        return pd.DataFrame(rows, columns=[*CONDITION_COLUMNS, "words", *ERROR_TYPES, "wer", "ci_low", "ci_high"])
