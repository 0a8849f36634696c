"""The mask network on the CPU, with the shipped weights."""

from functools import cache
from pathlib import Path

import numpy as np

from noisetrack._common.arrays import Array, to_float32
from noisetrack._common.storage import load_arrays
from noisetrack._kernels.numerics import f32, kernel
from noisetrack.enhancement.mask_network import NORM_EPSILON, Weights

SHIPPED_WEIGHTS = Path(__file__).with_name("mask_network.npz")


@cache
def load_weights() -> Weights:
    return {name: to_float32(values) for name, values in load_arrays(SHIPPED_WEIGHTS).items()}


def convolve_depthwise(hidden: Array, taps: Array, bias: Array, dilation: int) -> Array:
    """Implement `mask_network.Convolution`, for `taps` (3 steps, 3 bands, channels) and zero padding."""
    band_count = hidden.shape[1]
    # With the taps repeated for each band, the kernel's inner loop covers a whole step and is vectorized.
    return _convolve_rows(hidden, np.tile(taps, band_count), np.tile(bias, band_count), dilation)


@kernel
def _convolve_rows(hidden: Array, taps: Array, bias: Array, dilation: int) -> Array:
    step_count, band_count, channel_count = hidden.shape
    row_size = band_count * channel_count
    padded = np.zeros(row_size + 2 * channel_count, f32)
    lower = padded[:row_size]
    centre = padded[channel_count : channel_count + row_size]
    upper = padded[2 * channel_count :]
    filtered = np.empty_like(hidden)
    for step in range(step_count):
        output = filtered[step].reshape(row_size)
        for index in range(row_size):
            output[index] = bias[index]
        for tap in range(3):
            source_step = step + (tap - 1) * dilation
            if not 0 <= source_step < step_count:
                continue
            source = hidden[source_step].reshape(row_size)
            for index in range(row_size):
                centre[index] = source[index]
            for index in range(row_size):
                output[index] += (
                    taps[tap, 0, index] * lower[index]
                    + taps[tap, 1, index] * centre[index]
                    + taps[tap, 2, index] * upper[index]
                )
        for band in range(band_count):
            energy = f32(0)
            for channel in range(channel_count):
                energy += filtered[step, band, channel] * filtered[step, band, channel]
            scale = f32(1) / np.sqrt(energy / f32(channel_count) + f32(NORM_EPSILON))
            for channel in range(channel_count):
                filtered[step, band, channel] *= scale
    return filtered
