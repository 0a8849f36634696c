"""Mel-frequency cepstra."""

from dataclasses import dataclass
from typing import Annotated

from annotated_types import Interval

from noisetrack._common.arrays import Frames
from noisetrack.features.cepstra import compute_cepstra
from noisetrack.features.spectrum import FrontEnd
from noisetrack.features.stages import CepstralExtractor

Cepstra = Annotated[int, Interval(ge=2, le=64)]


@dataclass(frozen=True)
class Mfcc(CepstralExtractor):
    """The DCT of the log-mel spectrum, including c0."""

    cepstra: Cepstra = 17

    def compute_static(self, power: Frames, log_mel: Frames, front_end: FrontEnd) -> Frames:
        return compute_cepstra(log_mel, self.cepstra)
