"""The tables of a finished study that the report and its figures read."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import pandas as pd

from noisetrack.report.enhancers import EnhancedMethod
from noisetrack.scoring.results import Results
from noisetrack.scoring.wer_table import read_real_time_factors


@dataclass(frozen=True)
class StudyTables:
    """A DataFrame has the cells of the CSV file of its name as text, and is None if the study has no such file."""

    results: Results
    costs: Mapping[str, float] = field(default_factory=dict)
    enhanced_methods: Sequence[EnhancedMethod] = ()
    claims: pd.DataFrame | None = None
    seeds: pd.DataFrame | None = None
    sweeps: pd.DataFrame | None = None
    tuning: pd.DataFrame | None = None
    diagnostics: pd.DataFrame | None = None
    enhancement: pd.DataFrame | None = None


def read_costs(path: Path) -> dict[str, float]:
    """Return the positive real-time factors in the cost.csv at `path`. An outside recognizer has none."""
    return {method: factor for method, factor in read_real_time_factors(path).items() if factor > 0}
