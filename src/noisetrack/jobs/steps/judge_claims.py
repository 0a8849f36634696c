"""Judge the papers' claims on the study's results."""

import json
from collections.abc import Sequence
from pathlib import Path

from noisetrack.report.csv_files import read_csv, write_csv
from noisetrack.reproduction.claim_table import build_claim_table
from noisetrack.scoring.method_traits import read_method_traits
from noisetrack.scoring.results import Results


def judge_claims(
    *,
    utterances: Path,
    methods: Path,
    prediction_errors: Path,
    distortions: Sequence[Path],
    claims: Path,
    clean_trained_methods: Sequence[str],
) -> None:
    """`distortions` are files METHOD/NOISE.json."""
    distortions_by_noise: dict[str, dict[str, float]] = {}
    for path in distortions:
        distortions_by_noise.setdefault(path.stem, {})[path.parent.name] = json.loads(path.read_bytes())
    table = build_claim_table(
        Results.read(utterances.parent),
        traits=read_method_traits(methods),
        prediction_errors=read_csv(prediction_errors),
        distortions=distortions_by_noise,
        clean_trained=clean_trained_methods,
    )
    write_csv(claims, table)
