"""Validation and conversion of the arrays that callers pass as audio."""

import warnings
from typing import Any

import numpy as np

from noisetrack._common.arrays import Array
from noisetrack.data.audio_decoding import get_integer_scale, normalize_samples
from noisetrack.errors import InputError

MIN_RATE_HZ = 8000
MAX_RATE_HZ = 384_000
MAX_CHANNELS = 32


def as_channels(samples: Any, rate: float, name: str) -> Array:
    """Return (samples,) or (samples, channels) as float32 (samples, channels). `name` begins the error messages.

    Integers of up to 32 bits are scaled so that their type's full scale is 1. Wider ones have no conventional scale.
    """
    check_rate(rate, name)
    array = np.asarray(samples)
    if array.dtype.kind not in "fiu" or array.ndim not in (1, 2) or not array.size:
        raise InputError(f"{name} must be an array of samples, not {array.dtype} of shape {array.shape}.")
    if array.ndim == 2 and array.shape[1] > MAX_CHANNELS:
        raise InputError(f"{name} has shape {array.shape}. Give (samples, channels): transpose it.")
    if not np.isfinite(array).all():
        raise InputError(f"{name} has NaN or infinite samples.")
    return normalize_samples(array if array.itemsize <= 4 else array.astype(np.float32)).reshape(len(array), -1)


def restore_sample_type(samples: Array, dtype: np.dtype) -> Array:
    """Undo the scaling of `as_channels` if `dtype` is an integer type. Samples that would clip are scaled down."""
    if dtype.kind == "f":
        return samples
    if dtype.itemsize > 4:
        return samples.round().astype(dtype)
    zero, full_scale = get_integer_scale(dtype)
    scaled = samples.astype(np.float64) * full_scale
    peak = max(scaled.max() / (full_scale - 1), -scaled.min() / full_scale)
    if peak > 1:
        warnings.warn(f"The audio is scaled by {-20 * np.log10(peak):.1f} dB to fit {dtype}.", stacklevel=3)
        scaled /= peak
    return (scaled.round() + zero).astype(dtype)


def check_rate(rate: float, name: str) -> None:
    """Raise `InputError` if `rate`, in Hz, is not supported."""
    if not MIN_RATE_HZ <= rate <= MAX_RATE_HZ:
        raise InputError(f"{name} has a rate of {rate} Hz. Resample it to between {MIN_RATE_HZ} and {MAX_RATE_HZ} Hz.")
