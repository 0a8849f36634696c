"""Write a corpus of FSDD strings, and one ten times its size, with a study for each.

    python benchmarks/tenfold.py DATA_DIR OUT
    noisetrack run OUT/x1.yaml; noisetrack run OUT/x10.yaml; python benchmarks/jobs.py results/x1 results/x10

Each copy joins the takes anew, at a slightly different speed.
"""

import sys
from pathlib import Path

import soundfile
import soxr
from ruamel.yaml import YAML

from noisetrack.data.fsdd import read_takes
from noisetrack.data.strings import StringShape, join_takes
from noisetrack.jobs.paths import WORKFLOW_DIRECTORY

PARTS = ("train", "dev", "test")
data_dir, output_directory = (Path(argument).absolute() for argument in sys.argv[1:])
output_directory.mkdir(parents=True)
for part in PARTS:
    takes = read_takes(data_dir, part, 8000)
    rows = ["path,text,speaker"]
    for copy in range(10):
        for string in join_takes(takes, part, StringShape(), 8000, copy):
            name = f"{string.id}-{copy}.wav"
            soundfile.write(output_directory / name, 0.5 * soxr.resample(string.samples, 8000 + 10 * copy, 8000), 8000)
            rows.append(f"{name},{' '.join(string.words)},{string.speaker}")
        if copy in (0, 9):
            (output_directory / f"{part}-x{copy + 1}.csv").write_text("\n".join(rows))
methods = YAML(typ="safe").load(WORKFLOW_DIRECTORY / "config/paper.yaml")["methods"]
# The network's time is proportional to its copies, so it is trained on 2 and not 55.
methods.remove("tracked-adaptive")
methods.append({"name": "adaptive", "like": "tracked-adaptive", "adapt": {"copies": 2, "train_noises": ["tested"]}})
for size in ("x1", "x10"):
    corpus = {part: f"{part}-{size}.csv" for part in PARTS}
    study = {"corpus": corpus, "data_dir": str(data_dir), "noises": ["traffic"], "snrs": [5], "methods": methods}
    YAML(typ="safe").dump(study, output_directory / f"{size}.yaml")
