"""Bootstrap confidence intervals over utterances. An utterance is resampled together with all its conditions.

Percentile intervals undercover when few utterances have errors, since no resample contains an error that the test
set lacks. Each margin is therefore extended, in quadrature, by the exact binomial bound on unobserved errors.
"""

from abc import ABC, abstractmethod
from collections.abc import Collection
from dataclasses import dataclass
from functools import cache
from statistics import NormalDist
from typing import Literal, NamedTuple, override

import numpy as np
lazy from scipy.special import stdtr, stdtrit

from noisetrack._common.arrays import Array
from noisetrack._common.formatting import format_count
from noisetrack._common.rounding import format_number

type ResampledUnit = Literal["speaker", "utterance"]

MIN_UTTERANCE_COUNT = 20
RESAMPLE_COUNT = 2000
SIGNIFICANCE_LEVEL = 0.05
_TAIL_PROBABILITY = SIGNIFICANCE_LEVEL / 2
NORMAL_QUANTILE = NormalDist().inv_cdf(1 - _TAIL_PROBABILITY)
_MAX_DECIMALS = 6
_SMALL_SET_SIZE = 50
"""With fewer utterances, the percentile intervals of a WER and of an SNR gain cover too little."""
_BLOCK_SIZE = 100
"""Resamples that are converted to float64 at a time, which bounds the memory."""


class Estimate(NamedTuple):
    """A value and its 95% confidence interval, in percent, percentage points or dB. NaN means unknown."""

    value: float
    low: float
    high: float

    def __str__(self) -> str:
        return self.format()

    def choose_decimals(self, *, thresholds: Collection[float] = (0,), min_decimals: int = 1) -> int:
        """Return the fewest decimals at which no limit is rounded onto one of `thresholds`.

        A verdict depends on the side of a threshold on which a limit lies, so the printed limit must show that side.
        """
        pairs = [(limit, threshold) for limit in self[1:] for threshold in thresholds if limit != threshold]
        for decimals in range(min_decimals, _MAX_DECIMALS):
            if all(format_number(limit, decimals) != format_number(threshold, decimals) for limit, threshold in pairs):
                return decimals
        return _MAX_DECIMALS

    def format(self, *, thresholds: Collection[float] = (0,), min_decimals: int = 1, signed: bool = True) -> str:
        """Return 'VALUE [LOW, HIGH]', or only the value if there is no interval. See `choose_decimals`."""
        decimals = self.choose_decimals(thresholds=thresholds, min_decimals=min_decimals)
        value, low, high = (format_number(number, decimals, signed=signed) for number in self)
        return f"{value} [{low}, {high}]" if low and high else value

    @property
    def lower_margin(self) -> float:
        return self.value - self.low

    @property
    def upper_margin(self) -> float:
        return self.high - self.value

    def apply_bonferroni(self, *, comparison_count: int, degrees_of_freedom: float) -> Estimate:
        """Widen the interval so that `comparison_count` intervals have 95% simultaneous coverage.

        There are too few resamples to estimate such extreme quantiles, so Student's t distribution scales the margins.
        """
        if np.isnan(self.value):
            return self
        factor = compute_t_quantile(degrees_of_freedom, comparison_count) / compute_t_quantile(degrees_of_freedom)
        return Estimate(self.value, self.value - factor * self.lower_margin, self.value + factor * self.upper_margin)

    def compute_p_value(self, *, comparison_count: int, degrees_of_freedom: float) -> float:
        """Return the significance level at which the Bonferroni-corrected interval ends at zero."""
        margin = self.lower_margin if self.value > 0 else self.upper_margin
        if not margin > 0:
            return np.nan
        t_statistic = compute_t_quantile(degrees_of_freedom) * abs(self.value) / margin
        tail_probability = stdtr(degrees_of_freedom, -t_statistic)
        return min(1.0, 2 * comparison_count * float(tail_probability))


UNKNOWN_ESTIMATE = Estimate(np.nan, np.nan, np.nan)


@cache
def compute_t_quantile(degrees_of_freedom: float, comparison_count: int = 1) -> float:
    """Return Student's t for two-sided intervals with 95% simultaneous coverage."""
    return -float(stdtrit(degrees_of_freedom, _TAIL_PROBABILITY / comparison_count))


def describe_resampling(unit: str, *, unit_count: int | None = None) -> str:
    """Return the sentence under a table whose intervals resample `unit`, which is 'speaker' or 'utterance'."""
    units = f"the {format_count(unit_count, unit)}" if unit_count else f"{unit}s"
    reach = "allow for new speakers" if unit == "speaker" else "hold for these speakers only"
    return f"Intervals resample {units}, so they {reach}."


def sum_resamples(rows: Array, weights: Array) -> Array:
    """Map (rows, units) values to their (rows, RESAMPLE_COUNT) sums under `weights`, shape (RESAMPLE_COUNT, units)."""
    rows = rows.astype(np.float64, copy=False)
    blocks = np.split(weights, RESAMPLE_COUNT // _BLOCK_SIZE)
    return np.hstack([rows @ block.T.astype(np.float64) for block in blocks])


@dataclass(frozen=True)
class ResampledRate:
    """A pooled error rate and its bootstrap distribution, in percent."""

    value: float
    resamples: Array
    """Shape (RESAMPLE_COUNT,)."""
    unobserved_margin: float
    """The bound on the contribution of errors that the test set happens not to contain."""
    wer_expansion: float = 1.0
    """The factor on the margins of a WER."""

    def _compute_sampling_interval(self) -> tuple[float, float]:
        sorted_resamples = np.sort(self.resamples)
        tail_index = int(_TAIL_PROBABILITY * RESAMPLE_COUNT) - 1
        low = min(float(sorted_resamples[tail_index]), self.value)
        high = max(float(sorted_resamples[-1 - tail_index]), self.value)
        return low, high

    def estimate_difference(self) -> Estimate:
        """Return the interval of a difference of WERs, which unobserved errors can move either way."""
        low, high = self._compute_sampling_interval()
        lower_margin = float(np.hypot(self.value - low, self.unobserved_margin))
        upper_margin = float(np.hypot(high - self.value, self.unobserved_margin))
        return Estimate(self.value, self.value - lower_margin, self.value + upper_margin)

    def estimate_wer(self) -> Estimate:
        """Return the interval of a WER, which unobserved errors can only raise."""
        low, _ = self._compute_sampling_interval()
        high = self.estimate_difference().high
        extension = self.wer_expansion - 1
        return Estimate(
            self.value, max(low - extension * (self.value - low), 0), high + extension * (high - self.value)
        )

    def compute_correlation(self, other: ResampledRate) -> float:
        """Return the correlation with `other`, counting unobserved errors as independent variance."""
        covariance = np.cov(self.resamples, other.resamples)
        variance = covariance[0, 0] + (self.unobserved_margin / NORMAL_QUANTILE) ** 2
        other_variance = covariance[1, 1] + (other.unobserved_margin / NORMAL_QUANTILE) ** 2
        variance_product = variance * other_variance
        return float(covariance[0, 1] / np.sqrt(variance_product)) if variance_product else 0.0


class Resampler(ABC):
    """Resamples of one test set. They depend on it alone, so no interval depends on a study's other methods."""

    unit: ResampledUnit
    unit_count: int
    degrees_of_freedom: float

    def __init__(self, word_counts: Array) -> None:
        """`word_counts` is each utterance's reference length, shape (utterances,). A clip with no speech has 0."""
        if not word_counts.sum():
            raise ValueError("word_counts sums to 0: the test set has no words")
        self._word_count = word_counts.sum()

    @abstractmethod
    def resample_rates(self, errors: Array) -> list[ResampledRate]:
        """Resample each row of `errors`, shape (rows, utterances). Many rows cost little more than one."""

    @abstractmethod
    def compute_expansion_factor(self) -> float:
        """Return the factor by which the resamples of a statistic, such as the SNR gain, understate its interval."""

    def estimate_wer(self, errors: Array) -> Estimate:
        """Return the pooled WER of `errors`, shape (utterances,), in percent."""
        return self.resample_rates(errors[None])[0].estimate_wer()

    def estimate_difference(self, error_differences: Array, *, comparison_count: int = 1) -> Estimate:
        """Return the paired difference of two WERs, in points, from `error_differences` of shape (utterances,)."""
        difference = self.resample_rates(error_differences[None])[0].estimate_difference()
        return difference.apply_bonferroni(
            comparison_count=comparison_count, degrees_of_freedom=self.degrees_of_freedom
        )

    def _bound_unobserved_errors(self, errors: Array) -> list[float]:
        """Return each row's `ResampledRate.unobserved_margin`."""
        error_totals = np.abs(errors).sum(axis=1)
        # Errors cluster in utterances. An unobserved cluster is given the size-weighted mean size of the observed ones.
        squared_totals = np.square(errors).sum(axis=1)
        cluster_sizes = np.divide(squared_totals, error_totals, out=np.ones(len(errors)), where=error_totals > 1e-9)
        return (100 * cluster_sizes * (1 - _TAIL_PROBABILITY ** (1 / self._word_count))).tolist()


class Bootstrap(Resampler):
    """Draws utterances with replacement."""

    unit = "utterance"

    def __init__(self, word_counts: Array, *, widen_small_set: bool = True) -> None:
        super().__init__(word_counts)
        utterance_count = len(word_counts)
        self.unit_count = utterance_count
        self.degrees_of_freedom = max(utterance_count - 1, 1)
        self._widens_intervals = widen_small_set and MIN_UTTERANCE_COUNT <= utterance_count < _SMALL_SET_SIZE
        rng = np.random.default_rng(0)
        self._draw_counts = np.empty((RESAMPLE_COUNT, utterance_count), np.uint8)
        row_offsets = utterance_count * np.arange(_BLOCK_SIZE)[:, None]
        for block in self._draw_counts.reshape(-1, _BLOCK_SIZE, utterance_count):
            flat_indices = rng.integers(utterance_count, size=block.shape) + row_offsets
            block[:] = np.bincount(flat_indices.ravel(), minlength=block.size).reshape(block.shape)
        # A resample may consist only of clips with no speech.
        self._resampled_word_counts = np.maximum(sum_resamples(word_counts[None], self._draw_counts)[0], 1)

    def _compute_student_factor(self) -> float:
        """Return the ratio of Student's interval to a normal one whose variance is the bootstrap's."""
        variance_correction = self.unit_count / self.degrees_of_freedom
        return compute_t_quantile(self.degrees_of_freedom) / NORMAL_QUANTILE * variance_correction**0.5

    def _compute_small_set_factor(self) -> float:
        return self._compute_student_factor() if self._widens_intervals else 1.0

    @override
    def compute_expansion_factor(self) -> float:
        return self._compute_student_factor() * self._compute_small_set_factor()

    @override
    def resample_rates(self, errors: Array) -> list[ResampledRate]:
        errors = np.asarray(errors, np.float64)
        rates = 100 * errors.sum(axis=1) / self._word_count
        resamples = 100 * sum_resamples(errors, self._draw_counts) / self._resampled_word_counts
        rows = zip(rates.tolist(), resamples, self._bound_unobserved_errors(errors), strict=True)
        return [ResampledRate(*row, wer_expansion=self._compute_small_set_factor()) for row in rows]
