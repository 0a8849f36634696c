"""Copy finished studies' tables and figures into results/published/. examples.html has recordings, so it stays behind.

python tools/publish.py results/paper results/departures/dev
"""

import shutil
import sys
from pathlib import Path

PUBLISHED = Path(__file__).parents[1] / "results/published"
TABLES = [
    "wer.csv",
    "wer.md",
    "utterances.csv.gz",
    "methods.csv",
    "tuning.csv",
    "cost.csv",
    "seeds.csv",
    "sweeps.csv",
    "noise_error.csv",
    "tracking_map.csv",
    "enhancement.csv",
]
CLAIMS = ["claims.csv", "diagnostics.csv", "prediction_error*.csv"]
EXTRA_PATTERNS = {
    "reproduction": [*CLAIMS, "figures/fig2.*", "figures/fig3*", "figures/ranking.*", "figures/noise-error.*"],
    "paper": [*CLAIMS, "figures/*"],
    "new-speakers": ["figures/ranking.*"],
    "tracking": ["figures/tracking-map.*"],
    "particles": ["figures/sweeps.*"],
    "pretrained": ["diagnostics.csv", "figures/enhancement.*"],
    "denoiser": ["diagnostics.csv", "figures/enhancement.*"],
}

for results in map(Path, sys.argv[1:]):
    study = results.parent.name if results.name == "dev" else results.name
    if not (results / "wer.csv").exists():
        sys.exit(f"{results} has no wer.csv. Finish that study first.")
    shutil.rmtree(PUBLISHED / study, ignore_errors=True)
    for path in (path for pattern in TABLES + EXTRA_PATTERNS.get(study, []) for path in results.glob(pattern)):
        target = PUBLISHED / study / path.relative_to(results)
        target.parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(path, target)
