"""Store a noise's band-passed training part and test part."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from noisetrack._common.storage import save_arrays
from noisetrack.conditions.level import compute_rms_level, db_to_amplitude
from noisetrack.data.strings import NOMINAL_LEVEL_DBOV
from noisetrack.features.spectrum import FrontEnd
from noisetrack.jobs.sources import NoiseSource


def prepare_noise(*, downloads: Sequence[Path], samples: Path, source: NoiseSource, front_end: FrontEnd) -> None:
    parts = source.read_parts(front_end)
    level = compute_rms_level(parts.get_training_samples("dev"))
    gain = np.float32(db_to_amplitude(NOMINAL_LEVEL_DBOV - level))
    save_arrays(samples, {"train": gain * parts.train, "test": gain * parts.test})
