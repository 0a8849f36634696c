"""Refuse a test noise that shares audio with a noise that a method learns from."""

from collections.abc import Sequence
from itertools import product
from pathlib import Path

import numpy as np

from noisetrack._common.files import write_text
from noisetrack.data.leaks import measure_shared_seconds
from noisetrack.data.noise_parts import Split
from noisetrack.errors import InputError
from noisetrack.jobs.condition_audio import load_noise

_MAX_SHARED_SECONDS = 3.0
"""Above the 1 s that the recorded babble repeats at its end."""


def check_noise(
    *,
    mixed_noises: Sequence[Path],
    learned_noises: Sequence[Path],
    receipt: Path,
    split: Split,
    rate: int,
) -> None:
    """A noise against its own training part is checked when it is prepared."""
    for mixed_path, learned_path in product(mixed_noises, learned_noises):
        mixed_noise = load_noise(mixed_path)
        learned_noise = load_noise(learned_path)
        if np.array_equal(mixed_noise.train, learned_noise.train):  # One noise, possibly under two names.
            continue
        mixed_samples = mixed_noise.get_mixing_samples(split)
        shared_seconds = measure_shared_seconds(mixed_samples, learned_noise.get_training_samples(split), rate)
        if shared_seconds > _MAX_SHARED_SECONDS:
            raise InputError(
                f"noises.{mixed_path.stem}: about {shared_seconds:.0f} s of its {split} part are also in the training "
                f"part of '{learned_path.stem}', which a method learns from. Give both the same files and "
                "train_seconds, or use different recordings. learn_seconds shortens a sample safely."
            )
    write_text(receipt, "")
