"""Random streams that depend on what they are for, never on the order in which jobs run."""

import hashlib

import numpy as np


def create_rng(seed: int, *purpose: object) -> np.random.Generator:
    """Return the generator for one purpose, as in `create_rng(1, "particles", utterance_id)`."""
    name = "\0".join(map(str, (seed, *purpose)))
    return np.random.Generator(np.random.SFC64(int.from_bytes(hashlib.sha256(name.encode()).digest()[:16])))
