"""A convolutional network that classifies a spectrogram's frames. Its functions take NumPy or JAX arrays.

One step covers STEP_FRAMES frames. Two layers share their weights across frequency. Residual blocks of a dilated
depthwise convolution along time and a perceptron follow.
"""

from collections.abc import Mapping, Sequence

import numpy as np

from noisetrack._common.arrays import Array, multiply_last_axis, to_float32

STEP_FRAMES = 3
_PATCH_OFFSETS = np.arange(-2, STEP_FRAMES + 2)
"""The frames of a patch, relative to the first of its step."""
_PATCH_BANDS = 6
_MIN_BANDS = 12
_PATCH_CHANNELS = 32
_GROUP_CHANNELS = 64
_CHANNELS = 192
_TAP_COUNT = 5
_DILATIONS = (1, 1, 2, 3)
"""Of each block in turn. Four blocks see 0.44 s in each direction."""

type Weights = Mapping[str, Array]


def cut_patches(spectra: Array, step_starts: Array) -> Array:
    """Return the (*step_starts.shape, patches, values) inputs for the steps that start at those frames.

    `spectra` is (frames, bands, channels). A patch starts at every second band, and their number is even.
    """
    frame_count, band_count, _ = spectra.shape
    frames = (step_starts[..., None] + _PATCH_OFFSETS).clip(0, frame_count - 1)
    padded_band_count = max(band_count + -band_count % 4, _MIN_BANDS)
    bands = np.arange(padded_band_count).clip(max=band_count - 1)
    columns = spectra[frames].swapaxes(-2, -3)[..., bands, :, :].reshape(*step_starts.shape, len(bands), -1)
    patches = np.lib.stride_tricks.sliding_window_view(columns, _PATCH_BANDS, axis=-2)[..., ::2, :, :]
    return patches.swapaxes(-1, -2).reshape(*patches.shape[:-2], -1)


def initialize_weights(
    patch_shape: tuple[int, ...], hidden: Sequence[int], class_count: int, rng: np.random.Generator
) -> dict[str, Array]:
    """`patch_shape` is (patches, values), and `hidden` has the perceptron's width in each block."""

    def draw_matrix(row_count: int, column_count: int, gain: float) -> Array:
        return gain * rng.standard_normal((row_count, column_count)) / np.sqrt(row_count)

    patch_count, value_count = patch_shape
    group_count = patch_count // 2 - 1
    # Only the matrices have two axes, which is how the optimizer selects them.
    weights = {
        "patch_matrix": draw_matrix(value_count, _PATCH_CHANNELS, 1.4),
        "patch_bias": np.zeros((1, patch_count, _PATCH_CHANNELS)),
        "group_matrix": draw_matrix(4 * _PATCH_CHANNELS, _GROUP_CHANNELS, 1.4),
        "group_bias": np.zeros((1, group_count, _GROUP_CHANNELS)),
        "step_matrix": draw_matrix(group_count * _GROUP_CHANNELS, _CHANNELS, 1),
        "output_matrix": draw_matrix(_CHANNELS, class_count, 0.3),
        "output_bias": np.zeros(class_count),
    }
    for block, width in enumerate(hidden):
        taps = draw_matrix(_TAP_COUNT, _CHANNELS, 0.5)
        taps[_TAP_COUNT // 2] += 0.7
        weights[f"taps_{block}"] = taps[:, None]
        weights[f"hidden_matrix_{block}"] = draw_matrix(_CHANNELS, width, 1.4)
        weights[f"hidden_bias_{block}"] = np.zeros(width)
        weights[f"update_matrix_{block}"] = draw_matrix(width, _CHANNELS, 0.4)
    return {name: to_float32(values) for name, values in weights.items()}


def compute_logits(weights: Weights, patches: Array) -> Array:
    """Map (sequences, steps, patches, values) to (sequences, steps, classes)."""
    xp = patches.__array_namespace__()
    sequence_count, step_count, patch_count, _ = patches.shape
    hidden = xp.maximum(multiply_last_axis(patches, weights["patch_matrix"]) + weights["patch_bias"], 0)
    pairs = hidden.reshape(sequence_count, step_count, patch_count // 2, -1)
    groups = xp.concat([pairs[:, :, :-1], pairs[:, :, 1:]], axis=-1)
    hidden = xp.maximum(multiply_last_axis(groups, weights["group_matrix"]) + weights["group_bias"], 0)
    hidden = multiply_last_axis(hidden.reshape(sequence_count, step_count, -1), weights["step_matrix"])
    for block in range(sum(name.startswith("taps_") for name in weights)):
        hidden = hidden + _compute_block_update(weights, hidden, block)
    return multiply_last_axis(_normalize_rms(hidden), weights["output_matrix"]) + weights["output_bias"]


def _compute_block_update(weights: Weights, hidden: Array, block: int) -> Array:
    xp = hidden.__array_namespace__()
    dilation = _DILATIONS[block % len(_DILATIONS)]
    radius = _TAP_COUNT // 2 * dilation
    padded = xp.pad(hidden, ((0, 0), (radius, radius), (0, 0)))
    taps = weights[f"taps_{block}"]
    first_term, *other_terms = (
        taps[tap] * padded[:, tap * dilation :][:, : hidden.shape[1]] for tap in range(_TAP_COUNT)
    )
    filtered = sum(other_terms, first_term)
    activations = multiply_last_axis(_normalize_rms(filtered), weights[f"hidden_matrix_{block}"])
    activations = xp.maximum(activations + weights[f"hidden_bias_{block}"], 0)
    return multiply_last_axis(activations, weights[f"update_matrix_{block}"])


def _normalize_rms(values: Array) -> Array:
    return values * (1 / values.__array_namespace__().sqrt((values * values).mean(axis=-1, keepdims=True) + 1e-5))
