"""The absolute and relative change from a baseline's WER, on the same utterances or on different ones."""

import math
from dataclasses import replace
from typing import NamedTuple

from noisetrack.scoring.bootstrap import UNKNOWN_ESTIMATE, Estimate, ResampledRate


class WerChange(NamedTuple):
    """A method's WER minus a baseline's, before any correction for multiple comparisons."""

    difference: Estimate
    baseline: Estimate
    low_correlation: float
    """The correlation of `difference` and `baseline` at the low end of the difference's interval."""
    high_correlation: float
    degrees_of_freedom: float

    @classmethod
    def from_paired(cls, difference: ResampledRate, baseline: ResampledRate, *, degrees_of_freedom: float) -> WerChange:
        """Build the change between two methods that were tested on the same audio."""
        # `difference` already allows for unobserved errors of both methods.
        baseline = replace(baseline, unobserved_margin=0)
        correlation = difference.compute_correlation(baseline)
        return cls(
            difference=difference.estimate_difference(),
            baseline=baseline.estimate_difference(),
            low_correlation=correlation,
            high_correlation=correlation,
            degrees_of_freedom=degrees_of_freedom,
        )

    @classmethod
    def from_unpaired(cls, wer: Estimate, baseline: Estimate, *, degrees_of_freedom: float) -> WerChange:
        """Combine two independent intervals by adding their margins in quadrature (Newcombe's method)."""
        value = wer.value - baseline.value
        lower_margin = math.hypot(wer.lower_margin, baseline.upper_margin)
        upper_margin = math.hypot(wer.upper_margin, baseline.lower_margin)
        return cls(
            difference=Estimate(value, value - lower_margin, value + upper_margin),
            baseline=baseline,
            low_correlation=-baseline.upper_margin / (lower_margin or 1),
            high_correlation=-baseline.lower_margin / (upper_margin or 1),
            degrees_of_freedom=degrees_of_freedom,
        )

    def estimate_absolute(self, *, comparison_count: int = 1) -> Estimate:
        """Return the change in percentage points."""
        return self.difference.apply_bonferroni(
            comparison_count=comparison_count, degrees_of_freedom=self.degrees_of_freedom
        )

    def compute_p_value(self, *, comparison_count: int = 1) -> float:
        """Return the two-sided p-value, or NaN if the change has no interval."""
        return self.difference.compute_p_value(
            comparison_count=comparison_count, degrees_of_freedom=self.degrees_of_freedom
        )

    def estimate_relative(self, *, comparison_count: int = 1) -> Estimate:
        """Return the change in percent of the baseline's WER.

        The interval is Fieller's, which excludes zero exactly when the absolute interval does.
        """
        difference = self.estimate_absolute(comparison_count=comparison_count)
        baseline = self.baseline.apply_bonferroni(
            comparison_count=comparison_count, degrees_of_freedom=self.degrees_of_freedom
        )
        if not baseline.value:
            return UNKNOWN_ESTIMATE
        low = _solve_fieller_limit(difference, baseline, correlation=self.low_correlation, sign=-1)
        high = _solve_fieller_limit(difference, baseline, correlation=self.high_correlation, sign=1)
        return Estimate(100 * difference.value / baseline.value, max(100 * low, -100.0), 100 * high)


def _solve_fieller_limit(difference: Estimate, baseline: Estimate, *, correlation: float, sign: int) -> float:
    """Return the lower (`sign` -1) or upper (`sign` 1) confidence limit of r = difference / baseline.

    It is a root of a r^2 - 2 b r + c = 0, where (difference - r baseline)^2 equals that contrast's squared margin.
    """
    difference_margin = difference.upper_margin if sign > 0 else difference.lower_margin
    baseline_margin = baseline.lower_margin if sign > 0 else baseline.upper_margin
    a = baseline.value**2 - baseline_margin**2
    b = difference.value * baseline.value - correlation * difference_margin * baseline_margin
    c = difference.value**2 - difference_margin**2
    discriminant = b * b - a * c
    if discriminant < 0 or (divisor := b - sign * math.sqrt(discriminant)) == 0:
        return 2 * b / a if a > 0 else sign * math.inf
    root = c / divisor
    # If the baseline's interval includes zero, a root on the wrong side of the estimate means that r is unbounded.
    is_unbounded = sign * (root * baseline.value - difference.value) < -1e-9
    return sign * math.inf if is_unbounded else root
