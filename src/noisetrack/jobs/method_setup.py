"""Prepare a method from the noises and models that earlier jobs stored."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from noisetrack._common.arrays import Waveform
from noisetrack._common.seeding import create_rng
from noisetrack._common.storage import load_arrays
from noisetrack.conditions.level import db_to_amplitude
from noisetrack.data.folds import Fold
from noisetrack.data.noise_parts import Split
from noisetrack.data.strings import NOMINAL_LEVEL_DBOV, generate_noise_floor
from noisetrack.features.spectrum import FrontEnd
from noisetrack.jobs.condition_audio import load_noise
from noisetrack.recognizers.interface import RecognizerConfig
from noisetrack.stages import StageContext

_DEFAULT_SAMPLE_SECONDS = 30


def read_tuned_values(path: Path | None = None) -> dict[str, Any]:
    """Return what `tune_on_dev` chose, or nothing for a method that is not tuned."""
    return json.loads(path.read_bytes())["weights"] if path else {}


@dataclass(frozen=True)
class MethodSetup:
    """A recognizer's settings, with those of the study that it is prepared under."""

    config: RecognizerConfig
    front_end: FrontEnd
    seed: int
    split: Split
    sample_seconds: tuple[float | None, ...]
    """How much of each noise sample may be used; None for all."""

    def load_noise_samples(self, paths: Sequence[Path]) -> list[Waveform]:
        """Return the part of each stored noise that may be learned from."""
        samples = []
        for path, seconds in zip(paths, self.sample_seconds, strict=True):
            length = round(seconds * self.front_end.rate) if seconds else None
            samples.append(load_noise(path).get_training_samples(self.split)[:length])
        return samples

    def load_context(self, noise_samples: Sequence[Path], models: Sequence[Path]) -> StageContext:
        """Without a noise sample, a method receives stationary white noise, like the speech's own floor."""
        if noise_samples:
            sample = np.concatenate(self.load_noise_samples(noise_samples))
        else:
            rate = self.front_end.rate
            rng = create_rng(self.seed, "no sample")
            floor = generate_noise_floor(_DEFAULT_SAMPLE_SECONDS * rate, rate, self.front_end.band, rng)
            sample = db_to_amplitude(NOMINAL_LEVEL_DBOV) * floor
        parameters = dict(zip(self.config.trainables, map(load_arrays, models), strict=True))
        return StageContext(self.front_end, sample, self.seed, parameters)  # type: ignore[arg-type]


@dataclass(frozen=True)
class StoredMethod:
    """A method in one noise, with the files that it is prepared from."""

    setup: MethodSetup
    noise_samples: tuple[Path, ...]
    models: tuple[Path, ...]
    tuning: Path | None
    fold: Fold | None = None

    @property
    def paths(self) -> list[Path]:
        return [*self.noise_samples, *self.models, *([self.tuning] if self.tuning else [])]

    def load_context(self) -> StageContext:
        return self.setup.load_context(self.noise_samples, self.models)


def select_best_candidate(candidates: Sequence[StoredMethod]) -> list[StoredMethod]:
    """Return the folds of the candidate with the lowest WER on dev. Among equals, the first wins."""
    tuning_paths = [path for path in dict.fromkeys(candidate.tuning for candidate in candidates) if path]
    best_path = min(tuning_paths, key=read_dev_wer, default=None)
    return [candidate for candidate in candidates if candidate.tuning == best_path]


def read_dev_wer(path: Path) -> float:
    return json.loads(path.read_bytes())["dev_wer"]
