"""An entry under `enhancers`: an algorithm, and how much of the input is mixed back into its output."""

import dataclasses
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from noisetrack._common.arrays import Waveform, to_float32
from noisetrack.enhancement.external import CommandEnhancer, FunctionEnhancer
from noisetrack.stages import Enhancer, StageContext

AUTO = "auto"


@dataclass(frozen=True)
class EnhancerConfig:
    algorithm: Enhancer
    shipped_name: str | None = None
    input_weight: float | None = None
    """From 0 to 1, or None if dev chooses it."""

    @property
    def code_digests(self) -> list[str]:
        match self.algorithm:
            case FunctionEnhancer(code) | CommandEnhancer(code):
                return [code.digest]
        return []

    def prepare(self, context: StageContext, *, input_weight: float) -> Callable[[Waveform], Waveform]:
        """With `input_weight` 1, the algorithm does not run."""
        if input_weight == 1:
            return lambda samples: samples
        enhance = self.algorithm.prepare(context)
        return lambda samples: mix_with_input(enhance(samples), samples, input_weight)

    def describe(self) -> dict[str, Any]:
        """Return the settings as a study gives them."""
        settings: dict[str, Any]
        match self.algorithm:
            case FunctionEnhancer(code) | CommandEnhancer(code):
                settings = code.describe()
            case algorithm:
                names = [field.name for field in dataclasses.fields(algorithm) if field.init]  # type: ignore[arg-type]
                settings = {"algorithm": self.shipped_name} | {name: vars(algorithm)[name] for name in names}
        return settings | {"input_weight": AUTO if self.input_weight is None else self.input_weight}


def mix_with_input(enhanced: Waveform, original: Waveform, input_weight: float) -> Waveform:
    """Return the weighted sum: "observation adding" (Iwamoto et al. 2022). Weight 1 gives `original`, bit for bit."""
    if input_weight == 1:
        return original
    return to_float32(np.float32(1 - input_weight) * enhanced + np.float32(input_weight) * original)
