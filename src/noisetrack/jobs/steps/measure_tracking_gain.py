"""Give each method's gain over VTS, with each noise's time constant and depth."""

import math
from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from noisetrack.data.noise_parts import Split
from noisetrack.data.wandering_noise import WanderingNoise
from noisetrack.features.spectrum import FrontEnd
from noisetrack.jobs.condition_audio import load_noise
from noisetrack.noise_estimation.level_dynamics import measure_level_dynamics
from noisetrack.report.csv_files import write_csv
from noisetrack.scoring.results import Results

_BASELINE = "vts"


def measure_tracking_gain(
    *,
    noises: Sequence[Path],
    utterances: Path,
    gains: Path,
    wander_settings: Mapping[str, WanderingNoise],
    front_end: FrontEnd,
    split: Split,
) -> None:
    """`gain` is the percentage of VTS's errors that a method avoids. `change` is its paired difference in WER."""
    results = Results.read(utterances.parent)
    rows = []
    for path in noises:
        name = path.stem
        noise = load_noise(path)
        samples = np.concatenate([noise.get_training_samples(split), noise.get_mixing_samples(split)])
        dynamics = measure_level_dynamics(front_end.log_mel(samples))
        wander = wander_settings.get(name)
        baseline_wer = results.compute_wer(_BASELINE, name)
        for method in results.methods:
            wer = results.compute_wer(method, name)
            change, change_low, change_high = results.estimate_change(method, _BASELINE, name)
            rows.append(
                {
                    "noise": name,
                    "set_time_constant": wander.time_constant if wander else math.nan,
                    "set_depth": wander.depth if wander else math.nan,
                    "time_constant": dynamics.time_constant,
                    "depth": dynamics.depth,
                    "method": method,
                    "wer": wer,
                    "gain": 100 * (1 - wer / baseline_wer) if baseline_wer else math.nan,
                    "change": change,
                    "change_low": change_low,
                    "change_high": change_high,
                }
            )
    write_csv(gains, pd.DataFrame(rows), "%.3f")
