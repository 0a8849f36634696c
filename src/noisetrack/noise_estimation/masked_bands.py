"""The noise in bands where the speech masks it throughout an utterance."""

import numpy as np

from noisetrack._common.arrays import Array, Frames, to_float32

_VISIBILITY_MARGIN = 1.0
"""The noise is visible where the mixture exceeds it by less than this, in nats."""


def fill_masked_bands(log_mel: Frames, noise: Array, sample_mean: Array, *, masked_fraction: float) -> Array:
    """Return the (bands,) stationary `noise`, with the shape of `sample_mean` in bands where it is seldom visible.

    The likelihood is flat there, so EM may end far from the truth. A band in which the noise is visible in
    `masked_fraction` of the frames of `log_mel` takes the average of both. The visible bands give the level.
    """
    visibility = np.mean(log_mel < noise + _VISIBILITY_MARGIN, axis=0) ** 2 + 1e-6
    expected_noise = sample_mean + np.average(noise - sample_mean, weights=visibility)
    weights = visibility / (visibility + masked_fraction**2)
    return to_float32(weights * noise + (1 - weights) * expected_noise)
