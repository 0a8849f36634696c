"""How fast and how far a noise's level moves."""

import math
from typing import NamedTuple

import numpy as np
from scipy import fft

from noisetrack._common.arrays import Frames
from noisetrack.features.spectrum import DECIBELS_PER_NAT, HOP_SECONDS
from noisetrack.noise_estimation.slow_autoregression import FIRST_DISJOINT_LAG


class LevelDynamics(NamedTuple):
    time_constant: float
    """In seconds."""
    depth: float
    """The standard deviation of the level, in dB."""


def measure_level_dynamics(log_mel: Frames) -> LevelDynamics:
    """Match an AR(1) process to the mean over bands of a noise's (frames, bands) `log_mel`.

    The time constant is the time in which the autocovariance falls by a factor of e, from the first lag that excludes
    the frames' jitter. The depth extrapolates that decay back to lag 0.
    """
    level = DECIBELS_PER_NAT * log_mel.mean(axis=1, dtype=np.float64)
    power_spectrum = np.abs(fft.rfft(level - level.mean(), 2 * len(level))) ** 2
    autocovariance = fft.irfft(power_spectrum)[: len(level)] / len(level)
    slow_part = autocovariance[FIRST_DISJOINT_LAG:]
    decay_frames = max(int(np.argmax(slow_part < slow_part[0] / math.e)), 1)
    variance = np.clip(slow_part[0] * math.exp(FIRST_DISJOINT_LAG / decay_frames), 0, autocovariance[0])
    return LevelDynamics(decay_frames * HOP_SECONDS, math.sqrt(variance))
