"""Noise added to speech at a target SNR: the speech's active level over the noise segment's RMS."""

from dataclasses import dataclass

import numpy as np

from noisetrack._common.arrays import Waveform
from noisetrack.conditions.level import compute_rms_level, db_to_amplitude

_SILENCE_MARGIN_DB = 30
"""A segment this far below the RMS level of the whole noise is treated as a gap, and is drawn again."""
_MAX_ATTEMPTS = 200


@dataclass(frozen=True)
class Placement:
    """Where a mixture's noise starts, in samples, and the factor that scales it."""

    offset: int
    gain: float


def cut_segment(noise: Waveform, offset: int, length: int) -> Waveform:
    """Return `length` samples of `noise` from `offset`, wrapping around at its end."""
    if offset + length <= len(noise):
        return noise[offset : offset + length]
    return noise[np.arange(offset, offset + length) % len(noise)]


def add_noise(speech: Waveform, noise: Waveform, placement: Placement) -> Waveform:
    """Return `speech` plus the scaled noise segment. The mixture is floating point, so it cannot clip."""
    return speech + np.float32(placement.gain) * cut_segment(noise, placement.offset, len(speech))


class Mixer:
    """Draws segments of one noise."""

    def __init__(self, noise: Waveform) -> None:
        self.noise = noise
        self._silence_threshold = compute_rms_level(noise) - _SILENCE_MARGIN_DB

    def draw_placement(self, length: int, speech_level: float, snr: float, rng: np.random.Generator) -> Placement:
        """Draw a segment of `length` samples, with the gain that puts it `snr` dB below `speech_level` dBov."""
        max_offset = len(self.noise) - length if length <= len(self.noise) else len(self.noise)
        for _ in range(_MAX_ATTEMPTS):
            offset = int(rng.random() * max_offset)
            level = compute_rms_level(cut_segment(self.noise, offset, length))
            if level > self._silence_threshold:
                break
        else:
            # The noise is mostly gaps: use the segment that contains its peak.
            offset = min(int(np.abs(self.noise).argmax()), max_offset)
            level = compute_rms_level(cut_segment(self.noise, offset, length))
        if not np.isfinite(level):
            raise ValueError(f"cannot mix at snr={snr} dB: the noise segment has level={level} dBov")
        return Placement(offset, db_to_amplitude(speech_level - snr - level))
