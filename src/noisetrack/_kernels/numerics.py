"""Compilation of inner loops, and exp and log in forms that LLVM vectorizes."""

import math
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numba
import numpy as np
from numba.extending import overload

from noisetrack._common.cache import ensure_writable_cache
from noisetrack._common.source_digests import digest_source
from noisetrack._kernels import float_bits, lanes

# All of fastmath but the assumption that no value is infinite: log zero is -inf.
_FASTMATH_FLAGS = {"reassoc", "contract", "arcp", "nsz", "afn", "nnan"}

f32 = np.float32
_FLOAT32_TYPES = (numba.float32, lanes.lanes_type)

ensure_writable_cache()


def kernel(function: Callable[..., Any]) -> Any:
    """Compile `function` on first use, and cache the result on disk.

    Its callees should be `inline`. A callee that is itself a kernel is optimized once alone and again in each caller,
    and the order of loading decides which version runs, so its rounding would depend on the state of the cache.
    """
    # numba's cache is keyed by name, and would not detect an edit to a callee in another file.
    function.__qualname__ += f"_{digest_source(Path(function.__code__.co_filename))[:8]}"
    return numba.njit(function, cache=True, fastmath=_FASTMATH_FLAGS, error_model="numpy")


def inline(function: Callable[..., Any]) -> Any:
    """Compile `function` into each kernel that calls it."""
    return numba.njit(function, forceinline=True, fastmath=_FASTMATH_FLAGS, error_model="numpy")


def exp(x: Any) -> Any:
    """Return e**x. In a kernel, float32 and lanes use a polynomial: relative error under 1e-5, x clamped to +-87."""
    return math.exp(x)


def log(x: Any) -> Any:
    """Return ln x. In a kernel, float32 and lanes use a polynomial: error under 3e-5, for positive, normal x."""
    return math.log(x)


@overload(exp, jit_options={"fastmath": _FASTMATH_FLAGS, "forceinline": True})
def _overload_exp(x: Any) -> Any:
    def evaluate_polynomial(x: Any) -> Any:
        power = min(max(x, f32(-87)), f32(87)) * f32(1.442695041)
        integer_part = float_bits.compute_floor(power)
        r = power - integer_part
        series = f32(1) + r * (f32(0.69304484) + r * (f32(0.24128021) + r * (f32(0.05224247) + r * f32(0.01342668))))
        return series * float_bits.compute_power_of_two(integer_part)

    def call_libm(x: Any) -> Any:
        return math.exp(x)

    return evaluate_polynomial if x in _FLOAT32_TYPES else call_libm


@overload(log, jit_options={"fastmath": _FASTMATH_FLAGS, "forceinline": True})
def _overload_log(x: Any) -> Any:
    def evaluate_polynomial(x: Any) -> Any:
        r = float_bits.get_centered_mantissa(x) - f32(1)
        series = f32(0.99991888) + r * (
            f32(-0.49923357) + r * (f32(0.33734513) + r * (f32(-0.27349881) + r * f32(0.17513077)))
        )
        return float_bits.get_nearest_exponent(x) * f32(0.69314718) + r * series

    def call_libm(x: Any) -> Any:
        return math.log(x)

    return evaluate_polynomial if x in _FLOAT32_TYPES else call_libm


@inline
def compute_coarse_log(x: float) -> Any:
    """Return ln x within 0.03, from the bit pattern of a float32 or of lanes."""
    return float_bits.get_bit_pattern(x) * f32(0.69314718 / (1 << 23)) - f32(88.0)


@inline
def compute_fast_log(x: float) -> Any:
    """Return ln x within 0.004: `compute_coarse_log` plus a quadratic correction."""
    mantissa = float_bits.get_mantissa(x)
    return compute_coarse_log(x) + (f32(-0.489980) + mantissa * (f32(0.699656) + mantissa * f32(-0.235502)))


@inline
def apply_row_softmax(scores: Any) -> Any:
    """Apply softmax to each row of (rows, columns) `scores` in place, and return the (rows,) log-sum-exps."""
    log_totals = np.empty(len(scores), scores.dtype)
    for t in range(len(scores)):
        row = scores[t]
        maximum = find_maximum(row)
        total = row.dtype.type(0)
        for k in range(len(row)):
            row[k] = exp(max(row[k] - maximum, row.dtype.type(-50)))  # Denormal products are slow.
            total += row[k]
        for k in range(len(row)):
            row[k] /= total
        log_totals[t] = maximum + math.log(total)
    return log_totals


softmax_rows = kernel(apply_row_softmax.py_func)
"""`apply_row_softmax` compiled on its own and cached, for calls from Python."""


@inline
def find_maximum(values: Any) -> Any:
    """Return the maximum of a non-empty vector, in a loop that LLVM vectorizes."""
    maximum = values[0]
    for k in range(len(values)):
        maximum = values[k] if values[k] > maximum else maximum
    return maximum
