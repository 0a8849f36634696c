"""16-bit PCM, the form in which test audio is exported."""

import numpy as np

from noisetrack._common.arrays import Array, Waveform

INT16_FULL_SCALE = 1 << 15


def quantize_to_int16(samples: Waveform) -> tuple[Array, float]:
    """Return int16 samples, and the gain of at most 1 that was applied so that none clips."""
    scaled = INT16_FULL_SCALE * samples.astype(np.float64)
    gain = (INT16_FULL_SCALE - 1) / max(float(np.abs(scaled).max()), INT16_FULL_SCALE - 1)
    return np.rint(gain * scaled).astype(np.int16), gain


def round_to_int16_grid(samples: Waveform) -> tuple[Waveform, float]:
    """Return the float32 samples that reading the 16-bit file would give, and the gain against clipping."""
    integers, gain = quantize_to_int16(samples)
    return integers / np.float32(INT16_FULL_SCALE), gain
