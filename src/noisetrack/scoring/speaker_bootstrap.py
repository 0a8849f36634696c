"""Confidence intervals that allow for new speakers: a wild cluster bootstrap with Student's t.

Drawing speakers with replacement undercovers when they are few: 2 speakers give only 3 distinct resamples. Here a
speaker's influence is the change in the rate when the speaker is left out, and a resample adds the influences with
standard normal weights. The variance's scale and its degrees of freedom follow from the speakers' sizes.
"""

import math
from dataclasses import dataclass
from typing import override

import numpy as np

from noisetrack._common.arrays import Array
from noisetrack.scoring.bootstrap import (
    NORMAL_QUANTILE,
    RESAMPLE_COUNT,
    SIGNIFICANCE_LEVEL,
    Bootstrap,
    Estimate,
    ResampledRate,
    Resampler,
    compute_t_quantile,
    sum_resamples,
)

_MAX_LOG_MARGIN = 50
_MAX_SIMULATED_SPEAKERS = 30
"""Up to this many speakers, Satterthwaite's approximation is too conservative, and a simulation sets the scale."""
_SIMULATION_COUNT = 40_000
_FEW_ERRORS = 10
"""The number of utterances with errors up to which the bound on unobserved errors applies in full."""


@dataclass(frozen=True, kw_only=True)
class SpeakerRate(ResampledRate):
    margin: float
    """Student's t times the standard error, in points."""

    @override
    def _compute_sampling_interval(self) -> tuple[float, float]:
        return self.value - self.margin, self.value + self.margin

    @override
    def estimate_wer(self) -> Estimate:
        """Return an interval that is symmetric in the log of the WER, since speakers' WERs are skewed to the right."""
        ratio = math.exp(min(self.margin / self.value, _MAX_LOG_MARGIN)) if self.value > 0 else 1
        # With 2 or 3 speakers, the log scale alone would reach thousands of percent.
        high = min(self.value * ratio, max(100, self.value + self.margin))
        return Estimate(
            self.value, self.value / ratio, self.value + math.hypot(high - self.value, self.unobserved_margin)
        )


class SpeakerBootstrap(Resampler):
    """Resamples of the speakers of one test set, each with all their utterances."""

    unit = "speaker"

    def __init__(self, word_counts: Array, speakers: Array) -> None:
        """`word_counts` and `speakers` have shape (utterances,). At least 2 speakers must have words."""
        super().__init__(word_counts)
        _, self._speaker_indices = np.unique(speakers, return_inverse=True)
        self._speaker_word_counts = np.bincount(self._speaker_indices, word_counts)
        self.unit_count = len(self._speaker_word_counts)
        self._influence_scale, self.degrees_of_freedom = _calibrate_variance(self._speaker_word_counts)
        rng = np.random.default_rng(0)
        self._weights = np.empty((RESAMPLE_COUNT, self.unit_count), np.float16)
        for block in np.split(self._weights, 20):
            block[:] = rng.standard_normal(block.shape)

    @override
    def compute_expansion_factor(self) -> float:
        return compute_t_quantile(self.degrees_of_freedom) / NORMAL_QUANTILE

    @override
    def resample_rates(self, errors: Array) -> list[ResampledRate]:
        errors = np.asarray(errors, np.float64)
        speaker_errors = np.array([np.bincount(self._speaker_indices, row) for row in errors])
        rates = 100 * errors.sum(axis=1) / self._word_count
        residuals = 100 * speaker_errors - np.outer(rates, self._speaker_word_counts)
        influences = self._influence_scale * residuals / (self._word_count - self._speaker_word_counts)
        margins = compute_t_quantile(self.degrees_of_freedom) * np.linalg.norm(influences, axis=1)
        resamples = rates[:, None] + sum_resamples(influences, self._weights)
        # Given enough errors, the speakers' variance accounts for the unobserved ones, so their bound fades out.
        fades = _FEW_ERRORS / np.maximum(np.count_nonzero(errors, axis=1), _FEW_ERRORS)
        unobserved_margins = (fades * self._bound_unobserved_errors(errors)).tolist()
        rows = zip(rates.tolist(), resamples, unobserved_margins, margins.tolist(), strict=True)
        return [SpeakerRate(rate, samples, unobserved, margin=margin) for rate, samples, unobserved, margin in rows]


def _calibrate_variance(word_counts: Array) -> tuple[float, float]:
    """Return the scale of the influences at which a t interval covers 95%, and Satterthwaite's degrees of freedom.

    `word_counts` has shape (speakers,). The working model is that, for a speaker of average size, the speaker's effect
    and the choice of utterances add equal variance. Equal sizes give the jackknife, with `speakers - 1` degrees.
    """
    fractions = word_counts / word_counts.sum()
    variances = fractions * (fractions + fractions.mean())
    # The influences' covariance is diag(d) - p q' - q p', whose traces take time linear in the speakers.
    d = variances / (1 - fractions) ** 2
    p = fractions / (1 - fractions)
    q = (variances - variances.sum() * fractions / 2) / (1 - fractions)
    trace = d.sum() - 2 * p @ q
    trace_of_square = d @ d - 4 * d @ (p * q) + 2 * (p @ q) ** 2 + 2 * (p @ p) * (q @ q)
    degrees_of_freedom = float(np.clip(trace**2 / trace_of_square, 1, np.count_nonzero(word_counts) - 1))
    if len(word_counts) > _MAX_SIMULATED_SPEAKERS:
        return math.sqrt(variances.sum() / trace), degrees_of_freedom

    deviations = np.random.default_rng(0).normal(0, np.sqrt(variances), (_SIMULATION_COUNT, len(word_counts)))
    totals = deviations.sum(axis=1)
    influences = (deviations - np.outer(totals, fractions)) / (1 - fractions)
    critical_value = np.quantile(np.abs(totals) / np.linalg.norm(influences, axis=1), 1 - SIGNIFICANCE_LEVEL)
    return float(critical_value) / compute_t_quantile(degrees_of_freedom), degrees_of_freedom


def create_resampler(word_counts: Array, speakers: Array | None, *, widen_small_set: bool = True) -> Resampler:
    """Return a resampler of `speakers`, or of utterances if `speakers` is None or only 1 of them has words."""
    if speakers is not None and len(np.unique(speakers[word_counts > 0])) > 1:
        return SpeakerBootstrap(word_counts, speakers)
    return Bootstrap(word_counts, widen_small_set=widen_small_set)
