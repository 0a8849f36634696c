"""The initial estimate for model compensation: an utterance's stationary noise and channel."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from noisetrack._common.arrays import Array, Frames
from noisetrack.compensation.vts import StationaryEstimation
from noisetrack.noise_estimation.stationary import LogMelDistortion
from noisetrack.recognizers.hmm.adaptation.taylor import CepstralDistortion
from noisetrack.recognizers.hmm.stages import ModelStage

_MIN_NOISE_VARIANCES = np.array([0.2, 0.02, 0.003])
"""For cepstra, deltas and delta-deltas: slightly below the variances of white noise."""


@dataclass(frozen=True)
class ModelCompensation(StationaryEstimation, ModelStage):
    """The base class of the stages that combine the clean model with the noise."""

    compensates_model: ClassVar[bool] = True


def initialize_cepstral_distortion(
    log_mel: Frames, features: Frames, stationary: LogMelDistortion
) -> CepstralDistortion:
    """Extend `stationary` with the variance of the (frames, features) in the pauses of (frames, bands) `log_mel`."""
    pause_features = features[_find_pause_frames(log_mel, stationary.noise)]
    return CepstralDistortion(stationary.noise, stationary.channel, floor_noise_variance(pause_features.var(axis=0)))


def _find_pause_frames(log_mel: Frames, noise: Array) -> Array:
    """Return the indices of the 40% of frames whose excess over (bands,) `noise`, summed over 9 frames, is lowest."""
    excess = np.pad(np.maximum(log_mel - noise, 0).mean(axis=1), 4, mode="edge")
    return np.argsort(np.convolve(excess, np.ones(9), "valid"))[: 1 + 2 * len(log_mel) // 5]


def floor_noise_variance(noise_variance: Array) -> Array:
    """Raise the (features,) variances to each stream's minimum."""
    return np.maximum(noise_variance, _MIN_NOISE_VARIANCES.repeat(len(noise_variance) // 3))
