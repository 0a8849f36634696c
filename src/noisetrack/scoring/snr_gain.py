"""The SNR gain at equal WER: how many dB more noise a method tolerates than its baseline."""

import math

import numpy as np

from noisetrack._common.arrays import Array
from noisetrack.scoring.bootstrap import SIGNIFICANCE_LEVEL, UNKNOWN_ESTIMATE, Estimate

_LEVEL_FRACTIONS = (np.arange(24) + 0.5) / 24
"""Where the distance is measured, as fractions of the range of WERs that both curves span."""


def estimate_snr_gain(
    snrs: Array, method_curve: Array, baseline_curve: Array, *, expansion_factor: float, at_wer: float | None = None
) -> Estimate:
    """Return the mean horizontal distance in dB between two WER curves, or their distance at `at_wer` percent.

    `snrs` is ascending, in dB. A curve has shape (snrs, 1 + resamples), with the observed WERs in column 0. Nothing
    is extrapolated: curves with no WER in common give no value, only the bound that the range of `snrs` implies.
    `expansion_factor` is that of the resampler that made the curves.
    """
    method_curve = _make_monotonic(method_curve)
    baseline_curve = _make_monotonic(baseline_curve)
    max_wer = np.minimum(method_curve[0], baseline_curve[0])
    min_wer = np.maximum(method_curve[-1], baseline_curve[-1])
    if at_wer is None:
        levels = min_wer + (max_wer - min_wer) * _LEVEL_FRACTIONS[:, None]
    else:
        levels = np.full((1, len(max_wer)), at_wer)
    is_in_range = (min_wer <= levels[0]) & (levels[0] <= max_wer)

    if not is_in_range[0]:
        if at_wer is not None or not max_wer[0] < min_wer[0]:
            return UNKNOWN_ESTIMATE
        snr_range = float(snrs[-1] - snrs[0])
        if method_curve[0, 0] < baseline_curve[0, 0]:
            return Estimate(math.nan, snr_range, math.inf)
        return Estimate(math.nan, -math.inf, -snr_range)

    distances = _interpolate_snr(snrs, baseline_curve, levels) - _interpolate_snr(snrs, method_curve, levels)
    gains = distances.mean(axis=0)
    gain = float(gains[0])
    if len(gains) == 1 or is_in_range.mean() < 1 - SIGNIFICANCE_LEVEL / 2:
        return Estimate(gain, math.nan, math.nan)
    # The curves are piecewise linear, which biases the resamples, so the interval is centred on the observed gain.
    deviation = float(np.quantile(np.abs(gains[1:] - gain), 1 - SIGNIFICANCE_LEVEL))
    margin = expansion_factor * deviation
    return Estimate(gain, gain - margin, gain + margin)


def _make_monotonic(curve: Array) -> Array:
    """Return the mean of the non-increasing lower and upper envelopes of `curve` along its SNR axis."""
    return (np.minimum.accumulate(curve) + np.maximum.accumulate(curve[::-1])[::-1]) / 2


def _interpolate_snr(snrs: Array, curve: Array, levels: Array) -> Array:
    """Return the SNRs at which `curve` crosses `levels`, shape (levels, 1 + resamples).

    Each segment contributes the fraction of its width that lies above the level, which needs no search.
    """
    wer_drops = np.maximum(curve[:-1] - curve[1:], 1e-9)
    segments = zip(np.diff(snrs), curve[:-1], wer_drops, strict=True)
    return snrs[0] + sum(width * np.clip((start_wer - levels) / drop, 0, 1) for width, start_wer, drop in segments)
