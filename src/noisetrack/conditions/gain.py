"""Restoring a waveform's level after a distortion that changes it."""

import math

from noisetrack._common.arrays import Waveform, to_float32
from noisetrack.conditions.level import compute_rms_level, db_to_amplitude


def scale_to_rms_level(samples: Waveform, level: float) -> Waveform:
    """Return `samples` at an RMS level of `level` dBov. Digital silence stays silent."""
    current_level = compute_rms_level(samples)
    if current_level == -math.inf:
        return to_float32(samples)
    return to_float32(samples * db_to_amplitude(level - current_level))
