"""The `noise_estimator` stage: what an estimator receives and returns."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from noisetrack._common.arrays import Array, Frames
from noisetrack._common.stage import Stage
from noisetrack.stages import StageContext

if TYPE_CHECKING:
    from noisetrack.noise_estimation.speech_prior import SpeechPrior
    from noisetrack.noise_estimation.stationary import LogMelDistortion


class NoiseEstimate(NamedTuple):
    noise: Frames
    """(frames, bands) natural-log power, at the level of the mixture."""
    variance: Array | None = None
    """(bands,) or (frames, bands): of the true log-mel noise around `noise`, if the estimator has one."""


type NoiseEstimation = Callable[[Frames, LogMelDistortion, np.random.Generator], NoiseEstimate]
"""Takes the mixture's (frames, bands) log-mel spectra and VTS's stationary estimate from them."""


class NoiseEstimator(Stage, ABC):
    @property
    @abstractmethod
    def name(self) -> str:
        """The name in the `estimator` column of noise_error.csv."""

    @abstractmethod
    def prepare(self, context: StageContext, prior: SpeechPrior) -> NoiseEstimation:
        """Return the function that estimates an utterance's noise. `prior` is the compensation's own."""
