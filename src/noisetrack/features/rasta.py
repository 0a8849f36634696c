"""Hermansky and Morgan's RASTA filter along time (Leiner, Section 2.4)."""

from dataclasses import dataclass
from typing import Annotated, Literal

import numpy as np
import scipy
from annotated_types import Interval

from noisetrack._common.arrays import Frames, to_float32
from noisetrack.features.cepstra import compute_cepstra
from noisetrack.features.mfcc import Cepstra
from noisetrack.features.spectrum import FrontEnd
from noisetrack.features.stages import CepstralExtractor

_NUMERATOR = 0.1 * np.array([2, 1, 0, -1, -2])


@dataclass(frozen=True)
class RastaFilter:
    """The settings of the band-pass filter, shared by RASTA and RASTA-PLP."""

    pole: Annotated[float, Interval(ge=0, lt=1)] = 0.98
    """The pole of the RASTA filter. Nearer to 1, it removes only slower changes."""
    history: Literal["first", "mean"] = "mean"
    """The assumed value of each trajectory before the utterance: its first frame or its mean."""

    def apply_rasta(self, trajectories: Frames) -> Frames:
        """Filter each column of (frames, features) by Leiner, Eq. 10, compensating its delay of two frames."""
        initial_values = trajectories[0] if self.history == "first" else trajectories.mean(axis=0)
        padded = np.concatenate([trajectories, trajectories[[-1, -1]]]) - initial_values
        return to_float32(scipy.signal.lfilter(_NUMERATOR, [1, -self.pole], padded, axis=0)[2:])


@dataclass(frozen=True)
class Rasta(RastaFilter, CepstralExtractor):
    """Cepstra of log-mel spectra after the RASTA filter."""

    cepstra: Cepstra = 17

    def compute_static(self, power: Frames, log_mel: Frames, front_end: FrontEnd) -> Frames:
        return self.apply_rasta(compute_cepstra(log_mel, self.cepstra))
