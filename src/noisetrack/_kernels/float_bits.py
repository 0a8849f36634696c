"""Bit-level operations on a float32 or on lanes, from which kernels build exp and log."""

from collections.abc import Callable
from typing import Any

import numba
from llvmlite import ir
from numba.extending import intrinsic

from noisetrack._kernels import lanes

_MANTISSA_BIT_COUNT = 23
_MANTISSA_MASK = 0x7FFFFF
_EXPONENT_BIAS = 127
_ONE_BITS = 0x3F800000
_SQRT_HALF_BITS = 0x3F3504F3


def _define_intrinsic(emit: Callable[[Any, Any, Any], Any]) -> Any:
    """Turn `emit(builder, value, integer_type)` into a one-argument kernel function of a float32 or of lanes."""

    def lower_call(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        is_scalar = signature.args[0] == numba.float32
        integer_type = ir.IntType(32) if is_scalar else ir.VectorType(ir.IntType(32), lanes.LANE_COUNT)
        return emit(builder, arguments[0], integer_type)

    return intrinsic(lambda _context, value: (value(value), lower_call))


def _emit_nearest_exponent(builder: Any, value: Any, integer_type: Any) -> Any:
    """Emit the integer e for which value / 2**e is in [sqrt(1/2), sqrt(2))."""
    offset_bits = builder.sub(builder.bitcast(value, integer_type), integer_type(_SQRT_HALF_BITS))
    return builder.ashr(offset_bits, integer_type(_MANTISSA_BIT_COUNT))


@_define_intrinsic
def compute_floor(builder: Any, value: Any, integer_type: Any) -> Any:
    return lanes.call_llvm(builder, "floor", value)


@_define_intrinsic
def get_bit_pattern(builder: Any, value: Any, integer_type: Any) -> Any:
    """Return the bit pattern as a number, which is a piecewise linear approximation of a scaled log."""
    return builder.sitofp(builder.bitcast(value, integer_type), value.type)


@_define_intrinsic
def compute_power_of_two(builder: Any, value: Any, integer_type: Any) -> Any:
    """Return 2**value for an integral value."""
    biased_exponent = builder.add(builder.fptosi(value, integer_type), integer_type(_EXPONENT_BIAS))
    return builder.bitcast(builder.shl(biased_exponent, integer_type(_MANTISSA_BIT_COUNT)), value.type)


@_define_intrinsic
def get_mantissa(builder: Any, value: Any, integer_type: Any) -> Any:
    """Return the mantissa, in [1, 2)."""
    mantissa_bits = builder.and_(builder.bitcast(value, integer_type), integer_type(_MANTISSA_MASK))
    return builder.bitcast(builder.or_(mantissa_bits, integer_type(_ONE_BITS)), value.type)


@_define_intrinsic
def get_nearest_exponent(builder: Any, value: Any, integer_type: Any) -> Any:
    """Return log2(value), rounded to the nearest integer."""
    return builder.sitofp(_emit_nearest_exponent(builder, value, integer_type), value.type)


@_define_intrinsic
def get_centered_mantissa(builder: Any, value: Any, integer_type: Any) -> Any:
    """Return value / 2**get_nearest_exponent(value), in [sqrt(1/2), sqrt(2))."""
    bits = builder.bitcast(value, integer_type)
    exponent_bits = builder.shl(_emit_nearest_exponent(builder, value, integer_type), integer_type(_MANTISSA_BIT_COUNT))
    return builder.bitcast(builder.sub(bits, exponent_bits), value.type)
