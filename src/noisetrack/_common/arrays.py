"""Names for the arrays that pass between packages."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
Waveform = NDArray[Any]
"""float32 (samples,), with full scale at 1."""
Frames = NDArray[Any]
"""float32 (frames, bands or features), one row every 10 ms."""


def to_float32(values: Any) -> Array:
    """As contiguous float32, the form that every kernel is compiled for."""
    return np.ascontiguousarray(values, dtype=np.float32)


def expand_quadratic(features: Frames) -> Array:
    """[x, x^2, 1] for each frame."""
    return np.concatenate([features, features**2, np.ones_like(features[:, :1])], axis=1)


def multiply_last_axis(values: Array, matrix: Array) -> Array:
    """Return `values @ matrix` by one product, which is faster than one for each leading index."""
    return (values.reshape(-1, len(matrix)) @ matrix).reshape(*values.shape[:-1], -1)
