"""The base classes of the `features` and `normalize` stages."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import ClassVar

from noisetrack._common.arrays import Frames
from noisetrack._common.stage import Stage
from noisetrack.features.spectrum import FrontEnd


class FeatureExtractor(Stage, ABC):
    reads_power: ClassVar[bool] = False
    """Whether it starts from the power spectrum, and so ignores the `compensate` stage."""

    @abstractmethod
    def compute_static(self, power: Frames, log_mel: Frames, front_end: FrontEnd) -> Frames:
        """Return (frames, features) static features. `log_mel` is compensated, and `power` is not."""


class CepstralExtractor(FeatureExtractor):
    """A feature extractor whose static features are `cepstra` cepstral coefficients."""

    cepstra: int
    """The number of cepstra, including c0."""


class Normalizer(Stage, ABC):
    @abstractmethod
    def normalize(self, utterances: Sequence[Frames]) -> list[Frames]:
        """Normalize the (frames, features) static features of one speaker's utterances, in order."""
