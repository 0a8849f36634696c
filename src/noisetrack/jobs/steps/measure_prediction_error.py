"""Measure how well AR models of each order predict each noise."""

from collections.abc import Sequence
from pathlib import Path

import pandas as pd

from noisetrack.data.noise_parts import Split
from noisetrack.features.spectrum import FrontEnd
from noisetrack.jobs.condition_audio import load_noise
from noisetrack.noise_estimation.predictability import compute_prediction_errors
from noisetrack.report.csv_files import write_csv


def measure_prediction_error(
    *, noises: Sequence[Path], errors: Path, log_domain_errors: Path, front_end: FrontEnd, split: Split
) -> None:
    rows = []
    for path in noises:
        noise = load_noise(path)
        training_frames = front_end.log_mel(noise.get_training_samples(split), overlap=False)
        test_frames = front_end.log_mel(noise.get_mixing_samples(split), overlap=False)
        rows += [
            {"noise": path.stem, **row._asdict()} for row in compute_prediction_errors(training_frames, test_frames)
        ]
    table = pd.DataFrame(rows, columns=["noise", "domain", "split", "order", "error", "error_in_log"])
    log_domain_column = table.pop("error_in_log")
    write_csv(log_domain_errors, table.assign(error=log_domain_column), "%.6g")
    write_csv(errors, table, "%.6g")
