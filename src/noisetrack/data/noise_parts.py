"""A noise's parts, and which of them a run may learn from or mix."""

from dataclasses import dataclass
from typing import Literal

from noisetrack._common.arrays import Waveform
from noisetrack.conditions.level import compute_rms_level

Split = Literal["dev", "test"]
SILENT_DBOV = -110


@dataclass(frozen=True)
class NoiseParts:
    train: Waveform
    test: Waveform

    def get_training_samples(self, split: Split) -> Waveform:
        """Return what methods may learn from. A dev run omits the last third, which its mixtures use."""
        return self.train if split == "test" else self.train[: 2 * len(self.train) // 3]

    def get_mixing_samples(self, split: Split) -> Waveform:
        """Return what is added to the speech of `split`."""
        return self.test if split == "test" else self.train[2 * len(self.train) // 3 :]

    def find_silent_part(self) -> str | None:
        """Return the name of the first part whose level is under SILENT_DBOV, if any."""
        parts = {
            "training part": self.get_training_samples("dev"),
            "dev part": self.get_mixing_samples("dev"),
            "test part": self.test,
        }
        return next((name for name, part in parts.items() if compute_rms_level(part) < SILENT_DBOV), None)
