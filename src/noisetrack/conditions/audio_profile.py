"""Measurements that tell whether a recording already has the form of a study's test audio."""

import numpy as np

from noisetrack._common.arrays import Array, Waveform

_BLOCK_SECONDS = 0.01
_TOLERANCE_DB = 0.01


def measure_profile(samples: Waveform, rate: int) -> Array:
    """Return (3,) dB: the RMS level, and relative to it the quietest 10 ms and the power under about 50 Hz."""
    block_length = min(round(_BLOCK_SECONDS * rate), len(samples))
    blocks = samples[: len(samples) - len(samples) % block_length].reshape(-1, block_length)
    block_powers = np.einsum("bs,bs->b", blocks, blocks) / block_length
    powers = np.array([block_powers.mean(), block_powers.min(), np.mean(blocks.mean(axis=1) ** 2)], np.float64)
    level, quietest, low_frequency = 10 * np.log10(powers + 1e-20)
    return np.array([level, quietest - level, low_frequency - level])


def is_within_profiles(samples: Waveform, rate: int, profile_range: Array) -> bool:
    """Whether the level is within (2, 3) lowest and highest profiles, with no deeper silence and no more rumble."""
    level, quietest, low_frequency = measure_profile(samples, rate)
    lowest = profile_range[0] - _TOLERANCE_DB
    highest = profile_range[1] + _TOLERANCE_DB
    return bool(lowest[0] <= level <= highest[0] and quietest >= lowest[1] and low_frequency <= highest[2])
