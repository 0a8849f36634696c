"""What each kind of job usage in finished studies, from their logs.

python benchmarks/jobs.py results/paper results/an4
"""

import re
import sys
from pathlib import Path

import pandas as pd


def read_jobs(results):
    rows = []
    for log in (results / "logs").rglob("*.log"):
        if usage := re.search(r"Took ([\d.]+) s and (\d+) MB", log.read_text()):
            first, *rest = log.relative_to(results / "logs").parts
            rows.append((f"{first}/{rest[0]}" if first == "models" else first, float(usage[1]), int(usage[2])))
    return pd.DataFrame(rows, columns=["kind", "seconds", "megabytes"])


if __name__ == "__main__":
    measures = {"jobs": ("seconds", "size"), "total_s": ("seconds", "sum"), "longest_s": ("seconds", "max")}
    for directory in map(Path, sys.argv[1:]):
        jobs = read_jobs(directory)
        print(f"{directory}: {jobs.seconds.sum():.0f} s of processor time, and at most {jobs.megabytes.max()} MB")
        print(jobs.groupby("kind").agg(**measures, most_mb=("megabytes", "max")).to_string(), end="\n\n")
