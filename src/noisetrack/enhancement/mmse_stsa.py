"""Ephraim and Malah's estimator of the short-time spectral amplitude (Leiner, Section 2.2)."""

from dataclasses import dataclass
from functools import cache

import numpy as np
from scipy.special import i0e, i1e

from noisetrack._common.arrays import Array, Frames, to_float32
from noisetrack._common.constraints import Decibels, Fraction
from noisetrack._kernels.numerics import f32, kernel
from noisetrack.enhancement.spectral_gain import SpectralGain

_TABLE_STEP_COUNT = 4096


@dataclass(frozen=True)
class MmseStsa(SpectralGain):
    smoothing: Fraction = 0.88
    """The previous frame's weight in the decision-directed prior SNR."""
    least_prior_snr_db: Decibels = -15.0
    """The floor of the prior SNR."""

    def compute_gains(self, power: Frames, noise: Frames) -> Frames:
        min_prior_snr = f32(10 ** (self.least_prior_snr_db / 10))
        return _compute_gains(power / noise, f32(self.smoothing), min_prior_snr, _get_bessel_table())


@cache
def _get_bessel_table() -> Array:
    """Tabulate the Bessel factor of Leiner, Eq. 8, divided by sqrt(1 + v), at uniform intervals of v / (1 + v)."""
    steps = np.minimum(np.arange(_TABLE_STEP_COUNT + 1) / _TABLE_STEP_COUNT, 1 - 1e-9)
    v = steps / (1 - steps)
    return to_float32(np.sqrt(np.pi) / 2 * ((1 + v) * i0e(v / 2) + v * i1e(v / 2)) / np.sqrt(1 + v))


@kernel
def _compute_gains(posterior_snr: Frames, smoothing: float, min_prior_snr: float, table: Array) -> Frames:
    """Evaluate Leiner, Eq. 8 on (frames, bins) power ratios, with the decision-directed prior SNR."""
    gains = np.empty_like(posterior_snr)
    previous_snr = np.ones(posterior_snr.shape[1], f32)
    for t in range(len(gains)):
        for k in range(len(previous_snr)):
            gamma = min(max(posterior_snr[t, k], f32(1e-3)), f32(1e9))
            xi = max(smoothing * previous_snr[k] + (f32(1) - smoothing) * max(gamma - f32(1), f32(0)), min_prior_snr)
            v = gamma * xi / (f32(1) + xi)
            factor = table[np.uint32(f32(_TABLE_STEP_COUNT) * v / (f32(1) + v) + f32(0.5))]
            gains[t, k] = np.sqrt(v * (f32(1) + v)) / gamma * factor
            previous_snr[k] = gains[t, k] * gains[t, k] * gamma
    return gains
