"""A signature that tells whether two runs were tested on the same audio.

A digest of the samples would differ between processors, which round differently. Random projections do not.
"""

from collections.abc import Iterable

import numpy as np

from noisetrack._common.arrays import Waveform
from noisetrack._common.seeding import create_rng

_PROJECTION_COUNT = 3
_PERIOD = 8191
"""Samples after which a projection's vector repeats."""
_TOLERANCE = 0.02
"""Replacing one utterance moves each projection by about 1, and rounding by about 1e-5."""


class AudioSignature:
    """The sums over utterances of their random projections at unit energy. `str` gives it as text."""

    def __init__(self) -> None:
        self._vectors = create_rng(0, "audio signature").standard_normal((_PERIOD, _PROJECTION_COUNT))
        self._projections = np.zeros(_PROJECTION_COUNT)

    def add_utterance(self, samples: Waveform) -> None:
        folded = np.pad(samples, (0, -len(samples) % _PERIOD)).reshape(-1, _PERIOD).sum(axis=0, dtype=np.float64)
        self._projections += folded @ self._vectors / (np.linalg.norm(folded) + 1e-30)

    def __str__(self) -> str:
        return "s" + "_".join(f"{projection:.3f}" for projection in self._projections)


def compute_audio_signature(utterances: Iterable[Waveform]) -> str:
    signature = AudioSignature()
    for samples in utterances:
        signature.add_utterance(samples)
    return str(signature)


def is_same_audio(first: str, second: str) -> bool:
    """Compare two signatures. An empty one is unknown, and equals nothing."""
    if not (first and second):
        return False
    projections = np.array([signature[1:].split("_") for signature in (first, second)], float)
    return bool(np.ptp(projections, axis=0).max() < _TOLERANCE)
