"""Cepstra and their time derivatives."""

from functools import cache

import numpy as np
from scipy import fft

from noisetrack._common.arrays import Array, Frames, to_float32
from noisetrack._kernels.numerics import kernel


@cache
def get_dct_matrix(band_count: int, cepstrum_count: int) -> Array:
    """Return the (bands, cepstra) orthonormal DCT-II matrix. Its transpose is its pseudo-inverse."""
    return to_float32(fft.dct(np.eye(band_count), norm="ortho")[:, :cepstrum_count])


def compute_cepstra(log_bands: Frames, count: int) -> Frames:
    """Return the first `count` cepstra, including c0, of (frames, bands) log spectra."""
    return log_bands @ get_dct_matrix(log_bands.shape[1], count)


# `librosa.feature.delta` takes about 30 times longer on a 3 s utterance, and would import librosa in every job.
# The tests compare this kernel with it.
@kernel
def append_deltas(static: Frames) -> Frames:
    """Return (frames, 3 * features): `static`, deltas and delta-deltas, by HTK's regression over five frames."""
    frame_count, width = static.shape
    features = np.empty((frame_count, 3 * width), np.float32)
    features[:, :width] = static
    last_index = frame_count - 1
    for column in (0, width):
        source = features[:, column : column + width]
        for t in range(frame_count):
            second_previous = source[max(t - 2, 0)]
            previous = source[max(t - 1, 0)]
            following = source[min(t + 1, last_index)]
            second_following = source[min(t + 2, last_index)]
            for d in range(width):
                slope = following[d] - previous[d] + np.float32(2) * (second_following[d] - second_previous[d])
                features[t, column + width + d] = np.float32(0.1) * slope
    return features
