"""Cepstral mean normalization (Leiner, Section 2.5)."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar

import numpy as np
import scipy
from scipy.ndimage import uniform_filter1d
from scipy.special import expit

from noisetrack._common.arrays import Array, Frames, to_float32
from noisetrack._common.constraints import NonNegative, Positive
from noisetrack.features.spectrum import HOP_SECONDS
from noisetrack.features.stages import Normalizer


@dataclass(frozen=True)
class Cmn(Normalizer):
    """Removes each utterance's own mean."""

    def normalize(self, utterances: Sequence[Frames]) -> list[Frames]:
        return [static - static.mean(axis=0) for static in utterances]


@dataclass(frozen=True)
class ExactCmn(Normalizer):
    """Shozakai's E-CMN: one mean for the speaker's speech, and one for each utterance's pauses."""

    softness: Positive = 0.3
    """The width of the speech/pause sigmoid, as a fraction of the difference between their levels."""
    contrast: NonNegative = 25.0
    """Added to the first feature in speech, which would otherwise have the pauses' mean."""

    requirements: ClassVar[tuple[str, ...]] = ("several utterances of the speaker",)

    def normalize(self, utterances: Sequence[Frames]) -> list[Frames]:
        probabilities = [self._estimate_speech_probability(static[:, 0]) for static in utterances]
        speech_mean = np.average(np.concatenate(utterances), axis=0, weights=np.concatenate(probabilities))
        speech_mean[0] -= self.contrast
        normalized = []
        for static, probability in zip(utterances, probabilities, strict=True):
            pause_mean = np.average(static, axis=0, weights=1 - probability)
            normalized.append(static - np.outer(probability, speech_mean) - np.outer(1 - probability, pause_mean))
        return normalized

    def _estimate_speech_probability(self, energy: Array) -> Array:
        """Return (frames,) probabilities of speech, from a two-means clustering of the smoothed `energy`."""
        energy = uniform_filter1d(energy, 9, mode="nearest")
        threshold = energy.mean()
        level_difference = 1.0
        for _ in range(5 if np.ptp(energy) > 1e-2 else 0):
            pause_level = energy[energy <= threshold].mean()
            speech_level = energy[energy > threshold].mean()
            threshold = (pause_level + speech_level) / 2
            level_difference = speech_level - pause_level
        return expit((energy - threshold) / (self.softness * level_difference)).clip(1e-4, 1 - 1e-4)


@dataclass(frozen=True)
class RunningCmn(Normalizer):
    """Removes a mean of the frames so far, which carries over from the speaker's earlier utterances."""

    seconds: Positive = 0.5
    """The time constant of the exponential moving average."""

    def normalize(self, utterances: Sequence[Frames]) -> list[Frames]:
        frames = np.concatenate(utterances)
        denominator = [1, -np.exp(-HOP_SECONDS / self.seconds)]
        weighted_sums = scipy.signal.lfilter([1], denominator, frames, axis=0)
        weight_totals = scipy.signal.lfilter([1], denominator, np.ones(len(frames)))
        means = weighted_sums / weight_totals[:, None]
        return np.split(to_float32(frames - means), np.cumsum([len(static) for static in utterances])[:-1])
