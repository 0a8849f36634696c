"""The enhancer `denoise`: what `noisetrack enhance` does, before a pretrained recognizer."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

from noisetrack._common.arrays import Waveform
from noisetrack._common.digests import digest_files
from noisetrack.stages import Enhancer, StageContext
lazy from noisetrack.api.denoising import enhance


def _digest_shipped_parameters() -> str:
    return digest_files(sorted(Path(__file__).parents[1].glob("*/*.npz")))


@dataclass(frozen=True)
class Denoise(Enhancer):
    parameters_digest: str = field(default_factory=_digest_shipped_parameters, init=False)

    def prepare(self, context: StageContext) -> Callable[[Waveform], Waveform]:
        return partial(enhance, rate=context.front_end.rate)
