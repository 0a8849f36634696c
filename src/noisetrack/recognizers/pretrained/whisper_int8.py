"""Whisper's encoder with 8-bit linear layers. It takes about 0.7 of the time of CTranslate2's."""

from collections.abc import Mapping
from pathlib import Path

import safetensors.torch
import torch
from torch import Tensor
from torch.nn import functional

from noisetrack._common.arrays import Array
from noisetrack.recognizers.pretrained.int8_layers import InPlaceGelu, Int8Convolution, Int8Linear

type Weights = Mapping[str, Tensor]
"""By the names of transformers' `WhisperEncoder`. Each layer also has `input_statistics`."""


class Int8WhisperEncoder:
    def __init__(self, weights_path: Path, *, layer_count: int, head_count: int, thread_count: int) -> None:
        torch.set_num_threads(thread_count)
        weights = safetensors.torch.load_file(weights_path)
        self._first_weight, self._first_bias = _get_parameters(weights, "conv1")
        self._second_convolution = Int8Convolution(
            *_get_parameters(weights, "conv2"), weights["conv2.input_statistics"], stride=2
        )
        self._gelu = InPlaceGelu()
        self._positions = weights["embed_positions.weight"].float()
        self._layers = [_EncoderLayer(weights, f"layers.{index}", head_count) for index in range(layer_count)]
        self._final_norm = _get_parameters(weights, "layer_norm")

    @torch.inference_mode()
    def encode_features(self, features: Array) -> Array:
        """Map float32 (bands, 3000) features to (1500, width) states."""
        frames = torch.conv1d(torch.from_numpy(features), self._first_weight, self._first_bias, padding=1)
        frames = functional.pad(self._gelu(frames).T, (0, 0, 1, 1))
        states = self._gelu(self._second_convolution(frames)) + self._positions
        for layer in self._layers:
            layer.update_states(states)
        return _normalize_rows(states, self._final_norm).numpy()


class _EncoderLayer:
    def __init__(self, weights: Weights, prefix: str, head_count: int) -> None:
        def create_linear(name: str) -> Int8Linear:
            return Int8Linear(
                *_get_parameters(weights, f"{prefix}.{name}"), weights[f"{prefix}.{name}.input_statistics"]
            )

        self._head_count = head_count
        self._attention_norm = _get_parameters(weights, f"{prefix}.self_attn_layer_norm")
        self._projections = [create_linear(f"self_attn.{name}") for name in ("q_proj", "k_proj", "v_proj")]
        self._attention_output = create_linear("self_attn.out_proj")
        self._feed_forward_norm = _get_parameters(weights, f"{prefix}.final_layer_norm")
        self._feed_forward = torch.nn.Sequential(create_linear("fc1"), InPlaceGelu(), create_linear("fc2"))

    def update_states(self, states: Tensor) -> None:
        """Add both residual branches to the (frames, width) `states`."""
        inputs = _normalize_rows(states, self._attention_norm)
        head_shape = (1, len(states), self._head_count, -1)
        queries, keys, values = (project(inputs).view(head_shape).transpose(1, 2) for project in self._projections)
        contexts = functional.scaled_dot_product_attention(queries, keys, values)
        states += self._attention_output(contexts.transpose(1, 2).reshape(states.shape))
        states += self._feed_forward(_normalize_rows(states, self._feed_forward_norm))


def _get_parameters(weights: Weights, name: str) -> tuple[Tensor, Tensor | None]:
    """Return a layer's float32 weight and bias. The key projection has no bias."""
    bias = weights.get(f"{name}.bias")
    return weights[f"{name}.weight"].float(), None if bias is None else bias.float()


def _normalize_rows(states: Tensor, parameters: tuple[Tensor, Tensor | None]) -> Tensor:
    return functional.layer_norm(states, states.shape[-1:], *parameters)
