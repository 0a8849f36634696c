"""Time the enhancers and their peers."""

from functools import partial

import numpy as np
from fixture import time_per_frame
from pyroomacoustics.denoise import apply_spectral_sub
from pyvoicebox import v_specsub, v_ssubmmse

from noisetrack.enhancement.mmse_stsa import MmseStsa
from noisetrack.enhancement.spectral_subtraction import SpectralSubtraction

PEERS = [
    ("Spectral subtraction", SpectralSubtraction(), "pyroomacoustics", partial(apply_spectral_sub, nfft=256)),
    ("Spectral subtraction", SpectralSubtraction(), "pyvoicebox `v_specsub`", lambda x: v_specsub(x, 8000)),
    ("MMSE-STSA", MmseStsa(), "pyvoicebox `v_ssubmmse`", lambda x: v_ssubmmse(x, 8000, {"lg": 0})),
]


def compare_with_peers(fixture):
    """Yield (task, noisetrack's time, peer, peer's time), in microseconds per frame."""
    clips = fixture.noisy[:20]
    for name, enhancer, peer, run_peer in PEERS:
        peer_time = time_per_frame(run_peer, [clip.astype(np.float64) for clip in clips], repeats=2)
        yield name, time_per_frame(partial(enhancer.enhance, rate=8000), clips), peer, peer_time
