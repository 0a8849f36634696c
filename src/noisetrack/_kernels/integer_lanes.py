"""Integer operations on lanes: dot products of int16 pairs, and comparisons packed into bits."""

from typing import Any

from llvmlite import binding, ir
from numba import types
from numba.extending import intrinsic

from noisetrack._kernels import lanes
from noisetrack._kernels.lanes import LANE_COUNT

HAS_PAIR_PRODUCT_INSTRUCTION: bool = binding.get_host_cpu_features().get("avx2", False)
"""Whether `add_pair_products` compiles to `vpmaddwd`, which does twice the work of a float32 multiply-add."""

_intrinsic: Any = intrinsic  # Its stub keeps the typing context, which callers do not pass.
_INT32 = ir.IntType(32)
_INT32_VECTOR = ir.VectorType(_INT32, LANE_COUNT)
_integer_lanes_type = lanes._VectorType("integer_lanes", _INT32)


def _emit_shuffle(builder: Any, vector: Any, indices: range) -> Any:
    return builder.shuffle_vector(vector, vector, ir.VectorType(_INT32, len(indices))(list(indices)))


@_intrinsic
def zero_integer_lanes(_context: Any) -> Any:
    """Return int32 lanes of zero."""
    return _integer_lanes_type(), lambda *_: _INT32_VECTOR(None)


@_intrinsic
def add_pair_products(_context: Any, array: Any, row: Any, column: Any, pair: Any, totals: Any) -> Any:
    """Return `totals` plus the dot product of `pair` with each of array[row, column : column + LANE_COUNT].

    `pair` and the elements of the matrix `array` are int32 values that hold two int16. Bounds are not checked.
    """

    def lower_call(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        loaded_pairs = builder.load(lanes._emit_pointer(context, builder, signature, arguments), align=1)
        first_lane = builder.insert_element(_INT32_VECTOR(None), arguments[3], _INT32(0))
        repeated_pair = builder.shuffle_vector(first_lane, first_lane, _INT32_VECTOR(None))
        narrow_type = ir.VectorType(ir.IntType(16), 2 * LANE_COUNT)
        wide_type = ir.VectorType(_INT32, 2 * LANE_COUNT)
        factors = [builder.sext(builder.bitcast(v, narrow_type), wide_type) for v in (loaded_pairs, repeated_pair)]
        products = builder.mul(*factors)
        halves = [_emit_shuffle(builder, products, range(half, 2 * LANE_COUNT, 2)) for half in range(2)]
        return builder.add(arguments[4], builder.add(*halves))

    is_supported = lanes._is_contiguous_matrix(array, types.int32)
    return (totals(array, row, column, types.int32, totals), lower_call) if is_supported else None


@_intrinsic
def convert_to_float(_context: Any, values: Any) -> Any:
    """Return int32 lanes as float32 lanes."""

    def lower_call(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.sitofp(arguments[0], lanes.lanes_type.llvm_type)

    return lanes.lanes_type(_integer_lanes_type), lower_call


@_intrinsic
def pack_mask(_context: Any, mask: Any) -> Any:
    """Return a comparison of lanes as a uint32, in which bit i is the result of lane i."""

    def lower_call(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.bitcast(arguments[0], _INT32)

    return types.uint32(mask), lower_call
