"""Level normalization, which removes the variance due to the recording gain from the acoustic model."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from noisetrack._common.arrays import Frames
from noisetrack.noise_estimation.speech_prior import estimate_speech_level
from noisetrack.stages import Compensator, StageContext


@dataclass(frozen=True)
class Level(Compensator):
    """Subtracts the utterance's speech level from its log-mel spectra."""

    def prepare(self, context: StageContext) -> Callable[[Frames, np.random.Generator], Frames]:
        return lambda log_mel, _: log_mel - estimate_speech_level(log_mel)
