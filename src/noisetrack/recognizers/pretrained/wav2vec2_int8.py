"""Replace the slow layers of transformers' `Wav2Vec2ForCTC` (Baevski et al. 2020) with 8-bit ones."""

import math
from collections.abc import Mapping
from typing import Any

import torch
from torch import Tensor

from noisetrack.recognizers.pretrained.calibration import record_input_statistics, synthesize_calibration_signal
from noisetrack.recognizers.pretrained.int8_layers import InPlaceGelu, Int8Convolution, Int8Linear

_CALIBRATION_SECONDS = 3
_BLOCK_FRAME_COUNT = 100
"""The convolutions run on 2 s at a time, whose activations fit in the CPU's cache."""


def quantize_wav2vec2(network: Any) -> None:
    """Change `network` in place. It then takes batches of one utterance, on the CPU."""
    model = network.wav2vec2
    with record_input_statistics(model) as statistics_by_name:
        model(torch.from_numpy(synthesize_calibration_signal(_CALIBRATION_SECONDS))[None])
    statistics = {model.get_submodule(name): values for name, values in statistics_by_name.items()}

    model.feature_extractor = _FeatureEncoder(model.feature_extractor.conv_layers, network.config, statistics)
    model.encoder.pos_conv_embed.conv = _PositionConvolution(model.encoder.pos_conv_embed.conv)
    for layer in model.encoder.layers:
        for parent in (layer.attention, layer.feed_forward):
            for name, child in list(parent.named_children()):
                if isinstance(child, torch.nn.Linear):
                    parent.set_submodule(name, Int8Linear(child.weight, child.bias, statistics[child]))
        layer.feed_forward.intermediate_act_fn = InPlaceGelu()


class _FeatureEncoder(torch.nn.Module):
    """The convolutions as matrix products. The first has few inputs, and stays in float32."""

    def __init__(self, conv_layers: Any, model_config: Any, statistics: Mapping[torch.nn.Module, Tensor]) -> None:
        super().__init__()
        self._first_layer = conv_layers[0]
        self._has_group_norm = model_config.feat_extract_norm == "group"
        layers: list[torch.nn.Module] = []
        for index, layer in enumerate(conv_layers):
            if index > 0:
                conv = layer.conv
                layers.append(Int8Convolution(conv.weight, conv.bias, statistics[conv], stride=conv.stride[0]))
            if not self._has_group_norm:
                layers.append(layer.layer_norm)
            layers.append(InPlaceGelu())
        self._later_layers = torch.nn.Sequential(*layers)

        # Both are counted in frames of the first layer.
        strides = model_config.conv_stride[1:]
        self._hop_length = math.prod(strides)
        self._receptive_field = 1 + sum(
            (tap_count - 1) * math.prod(strides[:index]) for index, tap_count in enumerate(model_config.conv_kernel[1:])
        )

    def forward(self, samples: Tensor) -> Tensor:
        """Map (1, samples) to (1, channels, frames)."""
        convolution = self._first_layer.conv
        frames = samples[0].unfold(0, convolution.kernel_size[0], convolution.stride[0]).contiguous()
        weight = convolution.weight[:, 0]
        bias = convolution.bias
        if self._has_group_norm:
            weight, bias = _fold_group_norm(frames, weight, self._first_layer.layer_norm)

        block_hop = _BLOCK_FRAME_COUNT * self._hop_length
        block_length = block_hop - self._hop_length + self._receptive_field
        blocks = [
            self._later_layers(torch.nn.functional.linear(frames[start : start + block_length], weight, bias))
            for start in range(0, len(frames) - self._receptive_field + 1, block_hop)
        ]
        return torch.cat(blocks).T[None]


def _fold_group_norm(frames: Tensor, weight: Tensor, norm: Any) -> tuple[Tensor, Tensor]:
    """Return the weight and bias that also normalize each output channel over time.

    A channel's mean and variance follow from those of the (frames, taps) input, so the output is never held whole.
    """
    weight = weight.double()
    means = weight @ frames.double().mean(dim=0)
    variances = (weight @ torch.cov(frames.double().T, correction=0) * weight).sum(dim=1)
    gains = norm.weight / torch.sqrt(variances + norm.eps)
    return (weight * gains[:, None]).float(), (norm.bias - means * gains).float()


class _PositionConvolution(torch.nn.Module):
    """The same convolution with its weight normalization applied once, in oneDNN's faster channels-last form."""

    def __init__(self, convolution: Any) -> None:
        super().__init__()
        self._weight = convolution.weight[:, :, None].contiguous(memory_format=torch.channels_last)
        self._bias = convolution.bias
        self._padding = (0, convolution.padding[0])
        self._group_count = convolution.groups

    def forward(self, frames: Tensor) -> Tensor:
        """Map (1, channels, frames) to the same form."""
        image = frames[:, :, None].contiguous(memory_format=torch.channels_last)
        outputs = torch.conv2d(image, self._weight, self._bias, padding=self._padding, groups=self._group_count)
        return outputs[:, :, 0]
