"""Signal quality against the clean speech."""

import math
import warnings

import numpy as np
lazy from pystoi import stoi

from noisetrack._common.arrays import Waveform

_MAX_SI_SDR_DB = 60
_MIN_STOI_SECONDS = 0.4


def compute_si_sdr(estimate: Waveform, reference: Waveform) -> float:
    """Return the scale-invariant SDR in dB (Le Roux et al. 2019, Eq. 3), limited to 60 dB either way."""
    clean = reference.astype(np.float64)
    target = (estimate @ clean) / (clean @ clean) * clean
    residual = estimate - target
    ratio_db = 10 * np.log10((target @ target + 1e-30) / (residual @ residual + 1e-20))
    return float(np.clip(ratio_db, -_MAX_SI_SDR_DB, _MAX_SI_SDR_DB))


def compute_stoi(estimate: Waveform, reference: Waveform, rate: int) -> float:
    """Return the short-time objective intelligibility (Taal et al. 2011), or NaN with under 0.4 s of speech."""
    if len(reference) < _MIN_STOI_SECONDS * rate:
        return math.nan
    with warnings.catch_warnings():
        warnings.filterwarnings("error", "Not enough STFT frames")  # pystoi would return 1e-5.
        try:
            return float(stoi(reference, estimate, rate))
        except RuntimeWarning:
            return math.nan
