"""The elementwise steps around an 8-bit matrix product, each in one pass over memory."""

import numpy as np
from numpy import float32 as f32

from noisetrack._common.arrays import Array
from noisetrack._kernels.numerics import exp, find_maximum, kernel


@kernel
def quantize_rows(
    values: Array, row_stride: int, centers: Array, gains: Array, codes: Array, scales: Array, offsets: Array
) -> None:
    """Fill uint8 (rows, width) `codes` so that `(row - centers) * gains` is about `codes * scale + offset`.

    Row r is `values[r * row_stride :][:width]` of the flat float32 `values`. A convolution's rows overlap.
    """
    row_count, width = codes.shape
    balanced = np.empty(width, np.float32)
    distances = np.empty(width, np.float32)
    for r in range(row_count):
        row = values[r * row_stride : r * row_stride + width]
        for i in range(width):
            balanced[i] = (row[i] - centers[i]) * gains[i]
        maximum = find_maximum(balanced)
        for i in range(width):
            distances[i] = maximum - balanced[i]
        value_range = max(find_maximum(distances), f32(1e-30))
        inverse_scale = f32(255) / value_range
        for i in range(width):
            codes[r, i] = np.int32(f32(255.5) - distances[i] * inverse_scale)
        scales[r] = value_range / f32(255)
        offsets[r] = maximum - value_range


@kernel
def rescale_rows(products: Array, scales: Array, offsets: Array, weight_sums: Array, bias: Array) -> None:
    """Turn the (rows, outputs) products of `quantize_rows`' codes into those of its values, in place."""
    for r in range(len(products)):
        row = products[r]
        scale = scales[r]
        offset = offsets[r]
        for i in range(len(row)):
            row[i] = row[i] * scale + offset * weight_sums[i] + bias[i]


@kernel
def apply_gelu(values: Array) -> None:
    """Apply GELU to a flat float32 array in place, with erfc from Abramowitz and Stegun, Eq. 7.1.26.

    The usual tanh form is too coarse in the negative tail, where many of wav2vec2's activations lie.
    """
    for i in range(len(values)):
        x = values[i]
        t = f32(1) / (f32(1) + f32(0.3275911 / 2**0.5) * abs(x))
        higher_terms = f32(1.421413741) + t * (f32(-1.453152027) + t * f32(1.061405429))
        erfc = t * (f32(0.254829592) + t * (f32(-0.284496736) + t * higher_terms)) * exp(f32(-0.5) * x * x)
        values[i] = max(x, f32(0)) - f32(0.5) * abs(x) * erfc
