"""A test condition: what turns clean speech into test audio."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from noisetrack._common.arrays import Waveform
from noisetrack._common.seeding import create_rng
from noisetrack._common.source_file import SourceFile
from noisetrack.conditions.codecs import Codec
from noisetrack.conditions.degradations import Clipping, PacketLoss
from noisetrack.conditions.filtering import Band
from noisetrack.conditions.labels import CLEAN, format_snr
from noisetrack.conditions.mixing import Mixer, Placement, add_noise


class Calibration(NamedTuple):
    """How a study filtered and scaled its training speech."""

    rate: int
    band: Band
    seed: int


@dataclass(frozen=True)
class Condition:
    """Speech passes the room, then receives the noise, and then passes the degradations."""

    name: str = CLEAN
    """The entry under `noises`, as the tables show it."""
    snr: float | None = None
    """In dB: the speech's active level, after any room, over the RMS level of the noise under it."""
    noise_names: tuple[str, ...] = ()
    """The noises of each utterance, one after the other and for equal times."""
    room: SourceFile | None = None
    """An impulse response, or a directory of them."""
    degradations: tuple[Clipping | Codec | PacketLoss, ...] = ()
    deferred_calibration: Calibration | None = None
    """Set if the recordings are tested as they are. Only recognizers that the study trained then apply it."""

    @property
    def snr_label(self) -> str:
        return format_snr(self.snr)

    @property
    def snr_cell(self) -> str:
        """The SNR as the tables give it: empty without added noise."""
        return "" if self.snr is None else self.snr_label

    @property
    def directory(self) -> str:
        """Its relative path in a study's results and in an export."""
        return f"{self.name}/{self.snr_label}"

    @property
    def is_costly(self) -> bool:
        """Whether its audio is computed once and stored, and not mixed each time that it is read."""
        return bool(self.room or self.degradations)

    def draw_placements(
        self, mixers: Sequence[Mixer], *, length: int, speech_level: float, rng: np.random.Generator
    ) -> list[Placement]:
        """Draw each noise's offset and gain for an utterance of `length` samples at `speech_level` dBov."""
        if self.snr is None:
            return []
        spans = _split_evenly(length, len(mixers))
        return [
            mixer.draw_placement(span.stop - span.start, speech_level, self.snr, rng)
            for mixer, span in zip(mixers, spans, strict=True)
        ]

    def apply(self, speech: Waveform, noises: Sequence[Waveform], placements: Sequence[Placement]) -> Waveform:
        """Return one utterance's (samples,) speech with its noise added."""
        mixture = speech.copy()
        for noise, placement, span in zip(noises, placements, _split_evenly(len(speech), len(noises)), strict=True):
            mixture[span] = add_noise(speech[span], noise, placement)
        return mixture

    def degrade(self, mixture: Waveform, rate: int, *, seed: int, utterance_id: str) -> Waveform:
        """Apply the degradations. An utterance loses the same packets at every SNR."""
        for degradation in self.degradations:
            mixture = degradation.apply(mixture, rate, create_rng(seed, "degradation", utterance_id))
        return mixture


def _split_evenly(length: int, count: int) -> list[slice]:
    return [slice(index * length // count, (index + 1) * length // count) for index in range(count)]
