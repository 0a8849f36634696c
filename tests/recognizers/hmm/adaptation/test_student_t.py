import os
import subprocess
import sys

SCORING_SCRIPT = """
import numpy as np
from noisetrack.recognizers.hmm.adaptation.student_t import score_student_t
from noisetrack.recognizers.hmm.adaptation.linearization import Expansion

rng = np.random.default_rng(0)
shapes = [(10, 39), (256, 135), (3, 32), (32,), (39,), (13, 32), (25, 32)]
features, gaussians, *arrays = [rng.uniform(0.01, 0.03, shape).astype(np.float32) for shape in shapes]
expansion = Expansion(*arrays[:3], np.float32(0.8), *arrays[3:])
scores = score_student_t(features, gaussians, np.arange(256), expansion, np.float32(6))
assert np.isfinite(scores).all()
print(len(score_student_t.stats.cache_hits), hash(tuple(scores.ravel().tolist())))
"""


def test_scores_are_identical_when_compiled_and_when_loaded_from_cache(tmp_path):
    command = [sys.executable, "-c", SCORING_SCRIPT]
    environment = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path)}
    first_hits, compiled_hash = subprocess.check_output(command, env=environment, text=True).split()
    second_hits, cached_hash = subprocess.check_output(command, env=environment, text=True).split()
    assert (first_hits, second_hits) == ("0", "1")
    assert compiled_hash == cached_hash
