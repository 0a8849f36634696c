"""8-bit layers for x86-64 CPUs, where oneDNN multiplies integers at least twice as fast as floats.

torch's own dynamic quantization is deprecated, and has one scale for a whole utterance. Here each frame has its own,
so an outlier coarsens no other frame.
"""

import numpy as np
import torch
from torch import Tensor

from noisetrack.recognizers.pretrained.int8_kernels import apply_gelu, quantize_rows, rescale_rows

_MAX_WEIGHT_CODE = 127
_IDLE_CHANNEL_LEVEL = 0.03


class Int8Linear(torch.nn.Module):
    """`torch.nn.Linear` with (outputs, inputs) `weight`. `input_statistics` is from `record_input_statistics`."""

    def __init__(self, weight: Tensor, bias: Tensor | None, input_statistics: Tensor) -> None:
        super().__init__()
        centers, deviations = input_statistics
        gains = _compute_input_gains(weight, deviations)
        self._centers = centers.numpy()
        self._gains = gains.numpy()
        # The centers pass through the exact weights.
        self._bias = torch.nn.functional.linear(centers, weight, bias).numpy()

        weight = weight / gains
        self._output_width, self._input_width = weight.shape
        self._weight_scales = _compute_weight_scales(weight)
        weight_codes = (weight / self._weight_scales[:, None]).round_()
        self._weight_sums = (weight_codes.sum(dim=1) * self._weight_scales).numpy()
        self._packed_weight = torch.ops.onednn.qlinear_prepack(weight_codes.to(torch.int8), None)
        self._zero_points = torch.zeros(self._output_width, dtype=torch.int64)

    def forward(self, inputs: Tensor) -> Tensor:
        return self.multiply_rows(inputs, row_stride=self._input_width).view(*inputs.shape[:-1], -1)

    def multiply_rows(self, inputs: Tensor, *, row_stride: int) -> Tensor:
        """Return (rows, outputs) for the rows that start every `row_stride` values of the flattened `inputs`."""
        row_count = (inputs.numel() - self._input_width) // row_stride + 1
        codes = np.empty((row_count, self._input_width), np.uint8)
        scales = np.empty(row_count, np.float32)
        offsets = np.empty(row_count, np.float32)
        values = inputs.contiguous().view(-1).numpy()
        quantize_rows(values, row_stride, self._centers, self._gains, codes, scales, offsets)
        products = torch.ops.onednn.qlinear_pointwise(
            qx=torch.from_numpy(codes),
            x_scale=1.0,
            x_zero_point=0,
            qw=self._packed_weight,
            w_scale=self._weight_scales,
            w_zero_point=self._zero_points,
            bias=None,
            output_scale=1.0,
            output_zero_point=0,
            output_dtype=torch.float32,
            post_op_name="none",
            post_op_args=[],
            post_op_algorithm="",
        )
        rescale_rows(products.numpy(), scales, offsets, self._weight_sums, self._bias)
        return products


def _compute_input_gains(weight: Tensor, deviations: Tensor) -> Tensor:
    """Return gains that even out the channels' ranges between inputs and weights (Xiao et al. 2023, SmoothQuant)."""
    weight_levels = torch.linalg.vector_norm(weight, dim=0)
    # A channel that the calibration signal leaves idle may be active on speech.
    input_levels = deviations + _IDLE_CHANNEL_LEVEL * deviations.mean()
    return torch.sqrt(weight_levels.clamp(min=1e-12) / input_levels.clamp(min=1e-12))


def _compute_weight_scales(weight: Tensor) -> Tensor:
    """Return each output's quantization step.

    AVX2 adds the products of two adjacent weights in 16 bits, which saturates above 255 * 128. So the step bounds
    the sum of each such pair as well as each weight.
    """
    pair_sums = weight[:, :-1:2] + weight[:, 1::2]
    peaks = torch.maximum(weight.abs().amax(dim=1), pair_sums.abs().amax(dim=1))
    return peaks.clamp(min=1e-30) / _MAX_WEIGHT_CODE


class Int8Convolution(torch.nn.Module):
    """`torch.nn.Conv1d` with (outputs, inputs, taps) `weight` and no padding, on (frames, channels) tensors."""

    def __init__(self, weight: Tensor, bias: Tensor | None, input_statistics: Tensor, *, stride: int) -> None:
        super().__init__()
        self._linear = Int8Linear(weight.transpose(1, 2).flatten(1), bias, input_statistics.repeat(1, weight.shape[2]))
        self._row_stride = stride * weight.shape[1]

    def forward(self, frames: Tensor) -> Tensor:
        return self._linear.multiply_rows(frames, row_stride=self._row_stride)


class InPlaceGelu(torch.nn.Module):
    """Overwrites its contiguous input. Several times as fast as torch's."""

    def forward(self, values: Tensor) -> Tensor:
        apply_gelu(values.view(-1).numpy())
        return values
