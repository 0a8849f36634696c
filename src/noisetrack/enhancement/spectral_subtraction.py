"""Boll's spectral subtraction (Leiner, Section 2.1)."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from noisetrack._common.arrays import Frames
from noisetrack._common.constraints import Fraction, NonNegative
from noisetrack.enhancement.spectral_gain import SpectralGain

_MEAN_OVER_RMS = np.float32(np.sqrt(np.pi) / 2)
"""The ratio of mean to RMS for a Rayleigh distribution, which the magnitude of Gaussian noise follows."""


@dataclass(frozen=True)
class SpectralSubtraction(SpectralGain):
    over_subtraction: NonNegative = 1.3
    """The multiple of the noise's magnitude that is subtracted."""
    floor: Fraction | Literal["none"] = 0.3
    """The lowest gain. With none, a gain may be negative, as in Eq. 5 itself, which inverts the bin's phase."""
    averaging: bool = True
    """Whether magnitudes are averaged over three frames, as Boll does."""

    def compute_gains(self, power: Frames, noise: Frames) -> Frames:
        """Evaluate Leiner, Eq. 5, limited to `floor`."""
        magnitude = np.sqrt(power)
        if self.averaging:
            padded = np.concatenate([magnitude[:1], magnitude, magnitude[-1:]])
            magnitude = (padded[:-2] + padded[1:-1] + padded[2:]) / 3
        mean_noise = _MEAN_OVER_RMS * np.sqrt(noise)
        gains = 1 - self.over_subtraction * mean_noise / (magnitude + 1e-12)
        return gains if self.floor == "none" else np.maximum(gains, self.floor)
