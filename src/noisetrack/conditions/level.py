"""Levels in dBov, where a full-scale square wave is 0 dB."""

import math

import numpy as np

from noisetrack._common.arrays import Array, Waveform, to_float32
from noisetrack._kernels.numerics import kernel

TIME_CONSTANT_SECONDS = 0.03
HANGOVER_SECONDS = 0.2
MARGIN_DB = 15.9
_THRESHOLD_COUNT = 20


def db_to_amplitude(decibels: float) -> float:
    """Convert a gain in dB to an amplitude factor."""
    return 10 ** (decibels / 20)


def compute_rms_level(samples: Waveform) -> float:
    """Return the RMS level in dBov, or -inf for digital silence."""
    power = float(np.mean(np.square(samples), dtype=np.float64))
    return 10 * math.log10(power) if power > 0 else -math.inf


def compute_active_level(samples: Waveform, rate: int) -> float:
    """Return the active speech level in dBov by ITU-T P.56, method B, or -inf for digital silence.

    The thresholds descend from the peak and not from full scale, so a gain shifts the result exactly.
    """
    peak = float(np.abs(samples).max())
    if peak == 0:
        return -math.inf
    thresholds = peak * 2.0 ** np.arange(-_THRESHOLD_COUNT, 0)
    decay = math.exp(-1 / (TIME_CONSTANT_SECONDS * rate))
    counts = _count_active_samples(to_float32(samples), thresholds, decay, round(HANGOVER_SECONDS * rate))
    thresholds = thresholds[counts > 0]
    counts = counts[counts > 0]
    levels = compute_rms_level(samples) + 10 * np.log10(len(samples) / counts)
    excess_db = levels - 20 * np.log10(thresholds) - MARGIN_DB
    crossing_index = int(np.argmax(excess_db <= 0))
    if crossing_index == 0:  # For an isolated impulse, no threshold is within MARGIN_DB of its level.
        return float(levels[-1])
    return float(
        np.interp(0, excess_db[[crossing_index, crossing_index - 1]], levels[[crossing_index, crossing_index - 1]])
    )


@kernel
def _count_active_samples(samples: Array, thresholds: Array, decay: float, hangover: int) -> Array:
    """For each threshold, count the samples at most `hangover` samples after the envelope last reached it."""
    counts = np.zeros(len(thresholds), np.int64)
    active_until = np.full(len(thresholds), -1, np.int64)
    smoothed = 0.0
    envelope = 0.0
    for i in range(len(samples)):
        smoothed = decay * smoothed + (1 - decay) * abs(samples[i])
        envelope = decay * envelope + (1 - decay) * smoothed
        for j in range(len(thresholds)):
            active_until[j] = i + hangover if envelope >= thresholds[j] else active_until[j]
            counts[j] += i <= active_until[j]
    return counts
