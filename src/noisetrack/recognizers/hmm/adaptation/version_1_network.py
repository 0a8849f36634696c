"""Evaluate the acoustic network of format version 1, which is a perceptron on a window of cepstra."""

from collections.abc import Mapping

import numpy as np
from scipy.ndimage import uniform_filter1d

from noisetrack._common.arrays import Array, Frames, to_float32
from noisetrack.features.cepstra import compute_cepstra
from noisetrack.networks.perceptron import Perceptron, stack_context
from noisetrack.noise_estimation.stationary import initialize_distortion

_CONTEXT_OFFSETS = {1: (-2, -1, 0, 1, 2), 3: (-13, -10, -7, -4, 4, 7, 10, 13), 5: (-22, -17, 17, 22)}
"""The frame offsets of the input window, by the length of the moving average that is applied to them."""
_MAX_CEPSTRA = 20


def compute_perceptron_logits(arrays: Mapping[str, Array], log_mel: Frames, speaker: str) -> Array:
    """Return the (frames, densities) logits of (frames, bands) `log_mel`."""
    noise, variance, _ = initialize_distortion(log_mel)
    cepstrum_count = min(_MAX_CEPSTRA, log_mel.shape[1])
    cepstra = compute_cepstra(log_mel - noise, cepstrum_count)
    windows = [
        stack_context(uniform_filter1d(cepstra, average_length, axis=0, mode="nearest"), np.array(offsets))
        for average_length, offsets in _CONTEXT_OFFSETS.items()
    ]
    statistics = compute_cepstra(np.stack([noise, np.sqrt(variance), log_mel.std(axis=0)]), cepstrum_count)
    utterance_inputs = to_float32(np.r_[statistics.ravel(), arrays["speakers"] == speaker])
    return Perceptron.from_arrays(arrays)(np.hstack([*windows, np.tile(utterance_inputs, (len(log_mel), 1))]))
