"""The band-pass filter that is applied to speech and noise before they are measured or mixed."""

from functools import cache

import numpy as np
import scipy  # scipy.signal loads on first use; reading a study should not pay its 0.6 s.

from noisetrack._common.arrays import Array, Waveform, to_float32

Band = tuple[float, float]
"""Lower and upper edge, in Hz."""


@cache
def _design_sections(rate: int, band: Band) -> Array:
    """Return (sections, 6) second-order sections: a high-pass if `band` extends to the Nyquist frequency."""
    if band[1] >= rate / 2:
        return scipy.signal.butter(4, band[0], "highpass", fs=rate, output="sos")
    return scipy.signal.butter(4, band, "bandpass", fs=rate, output="sos")


def apply_band_pass(samples: Waveform, rate: int, band: Band) -> Waveform:
    """Apply a fourth-order Butterworth filter, -3 dB at the edges. The mean is removed first to avoid a transient."""
    return to_float32(scipy.signal.sosfilt(_design_sections(rate, band), samples - np.mean(samples, dtype=np.float64)))
