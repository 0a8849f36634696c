"""Synthetic noise whose level and spectral shape wander as AR(1) processes."""

from dataclasses import dataclass
from itertools import pairwise
from typing import Annotated

import numpy as np
import scipy
from annotated_types import Interval

from noisetrack._common.arrays import Waveform, to_float32
from noisetrack._common.seeding import create_rng

_SECONDS = 240
_CONTROL_RATE = 100
"""Hz, at which the gains are drawn."""
_BAND_EDGES_HZ = (0, 800, 1800, np.inf)


@dataclass(frozen=True)
class WanderingNoise:
    """Gaussian noise in three bands. Their gains in dB are a common AR(1) process plus one of each band's own."""

    time_constant: Annotated[float, Interval(ge=0.01, le=30)] = 1.0
    """In seconds."""
    depth: Annotated[float, Interval(ge=0, le=20)] = 6.0
    """The standard deviation of the common gain, in dB. Each band's own has half as much."""

    def generate(self, rate: int, seed: int) -> Waveform:
        rng = create_rng(seed, "wandering noise")
        band_count = len(_BAND_EDGES_HZ) - 1
        pole = np.exp(-1 / (_CONTROL_RATE * self.time_constant))
        innovations = rng.standard_normal((1 + band_count, _SECONDS * _CONTROL_RATE + 1))
        innovations[:, 1:] *= np.sqrt(1 - pole**2)  # The first value has the stationary variance.
        processes = scipy.signal.lfilter([1], [1, -pole], innovations)
        gains_db = self.depth * (processes[0] + processes[1:] / 2)

        length = _SECONDS * rate
        frequencies = np.fft.rfftfreq(length, 1 / rate)
        spectrum = np.fft.rfft(rng.standard_normal(length))
        control_positions = np.arange(length) * _CONTROL_RATE / rate
        samples = np.zeros(length)
        for gain_db, (low, high) in zip(gains_db, pairwise(_BAND_EDGES_HZ), strict=True):
            band = np.fft.irfft(spectrum * ((low <= frequencies) & (frequencies < high)), length)
            samples += band / band.std() * np.interp(control_positions, np.arange(len(gain_db)), 10 ** (gain_db / 20))
        return to_float32(0.05 * samples / samples.std())
