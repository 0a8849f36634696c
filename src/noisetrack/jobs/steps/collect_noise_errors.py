"""Join the noise errors of all methods and noises."""

from collections.abc import Sequence
from pathlib import Path

import pandas as pd

from noisetrack.report.csv_files import write_csv


def collect_noise_errors(*, parts: Sequence[Path], errors: Path) -> None:
    write_csv(errors, pd.concat([pd.read_csv(path, dtype=str, keep_default_na=False) for path in parts]))
