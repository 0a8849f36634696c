"""A numba type for a SIMD vector of 32 float32 lanes.

LLVM vectorizes only short, simple loops, and passes their results through memory. With this type a long equation
is written once, in scalar notation, and stays in the vector registers of the host processor.
"""

import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.core.typing.templates import AbstractTemplate, infer_global
from numba.extending import intrinsic, lower_builtin, models, register_model

LANE_COUNT = 32
type Lanes = Any
"""Exists only in kernels. Supports + - * / < >, abs, min and max, and broadcasts a scalar operand."""
_intrinsic: Any = intrinsic  # Its stub keeps the typing context, which callers do not pass.
_FLOAT_VECTOR = ir.VectorType(ir.FloatType(), LANE_COUNT)


class _VectorType(types.Type):
    def __init__(self, name: str, element_type: Any) -> None:
        super().__init__(name)
        self.llvm_type = ir.VectorType(element_type, LANE_COUNT)


lanes_type = _VectorType("lanes", ir.FloatType())
_mask_type = _VectorType("mask", ir.IntType(1))


@register_model(_VectorType)
class _VectorModel(models.PrimitiveModel):
    def __init__(self, manager: Any, vector_type: _VectorType) -> None:
        super().__init__(manager, vector_type, vector_type.llvm_type)


def get_padded_width(count: int) -> int:
    """Round `count` up to a multiple of `LANE_COUNT`."""
    return -(-count // LANE_COUNT) * LANE_COUNT


def _emit_broadcast(context: Any, builder: Any, value: Any, value_type: Any) -> Any:
    """Emit `value` as a vector, copying a scalar to all lanes."""
    if isinstance(value_type, _VectorType):
        return value
    scalar = context.cast(builder, value, value_type, types.float32)
    vector = builder.insert_element(_FLOAT_VECTOR(None), scalar, ir.IntType(32)(0))
    return builder.shuffle_vector(vector, vector, ir.VectorType(ir.IntType(32), LANE_COUNT)(None))


def call_llvm(builder: Any, name: str, value: Any) -> Any:
    """Emit a call of the intrinsic `llvm.<name>` on a float32 or on lanes."""
    suffix = f"v{LANE_COUNT}f32" if value.type == _FLOAT_VECTOR else "f32"
    signature = ir.FunctionType(value.type, [value.type])
    return builder.call(cgutils.get_or_insert_function(builder.module, signature, f"llvm.{name}.{suffix}"), [value])


def _define_overload(function: Any, emit: Callable[..., Any], *, arity: int, result_type: Any = lanes_type) -> None:
    """Overload `function` for calls in which at least one argument is a vector and the others are scalars."""

    @infer_global(function)
    class Template(AbstractTemplate):
        def generic(self, argument_types: Any, keywords: Any) -> Any:
            has_vector = any(isinstance(argument_type, _VectorType) for argument_type in argument_types)
            return result_type(*argument_types) if has_vector and len(argument_types) == arity else None

    def lower_call(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        typed_arguments = zip(arguments, signature.args, strict=True)
        return emit(builder, *(_emit_broadcast(context, builder, *argument) for argument in typed_arguments))

    for scalar_count in range(arity):
        leading_types = [types.Number] * scalar_count
        trailing_types = [types.Any] * (arity - scalar_count - 1)
        lower_builtin(function, *leading_types, _VectorType, *trailing_types)(lower_call)


def where(condition: Any, if_true: Any, if_false: Any) -> Lanes:
    """`np.where` for lanes."""
    raise TypeError("lanes.where can only be called in a kernel")


def sqrt(values: Lanes) -> Lanes:
    """`np.sqrt` for lanes."""
    raise TypeError("lanes.sqrt can only be called in a kernel")


for _operator, _in_place_operator, _instruction in (
    (operator.add, operator.iadd, ir.IRBuilder.fadd),
    (operator.sub, operator.isub, ir.IRBuilder.fsub),
    (operator.mul, operator.imul, ir.IRBuilder.fmul),
    (operator.truediv, operator.itruediv, ir.IRBuilder.fdiv),
):
    _define_overload(_operator, _instruction, arity=2)
    _define_overload(_in_place_operator, _instruction, arity=2)
_define_overload(operator.neg, ir.IRBuilder.fneg, arity=1)
_define_overload(operator.lt, lambda builder, a, b: builder.fcmp_ordered("<", a, b), arity=2, result_type=_mask_type)
_define_overload(operator.gt, lambda builder, a, b: builder.fcmp_ordered(">", a, b), arity=2, result_type=_mask_type)
_define_overload(min, lambda builder, a, b: builder.select(builder.fcmp_ordered("<", a, b), a, b), arity=2)
_define_overload(max, lambda builder, a, b: builder.select(builder.fcmp_ordered(">", a, b), a, b), arity=2)
_define_overload(abs, lambda builder, a: call_llvm(builder, "fabs", a), arity=1)
_define_overload(sqrt, lambda builder, a: call_llvm(builder, "sqrt", a), arity=1)
_define_overload(where, ir.IRBuilder.select, arity=3)


def _emit_pointer(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    """Emit a vector pointer to array[row, column], which are the first three `arguments`."""
    array_type = signature.args[0]
    array = context.make_array(array_type)(context, builder, arguments[0])
    indices = [context.cast(builder, arguments[i], signature.args[i], types.intp) for i in (1, 2)]
    pointer = cgutils.get_item_pointer(context, builder, array_type, array, indices)
    return builder.bitcast(pointer, ir.VectorType(context.get_data_type(array_type.dtype), LANE_COUNT).as_pointer())


def _is_contiguous_matrix(array: Any, *dtypes: Any) -> bool:
    return isinstance(array, types.Array) and array.ndim == 2 and array.layout == "C" and array.dtype in dtypes


@_intrinsic
def load_lanes(_context: Any, array: Any, row: Any, column: Any) -> Any:
    """Return array[row, column : column + LANE_COUNT] of a float32 or uint16 matrix. Bounds are not checked."""

    def lower_call(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        values = builder.load(_emit_pointer(context, builder, signature, arguments), align=1)
        return builder.uitofp(values, _FLOAT_VECTOR) if array.dtype == types.uint16 else values

    is_supported = _is_contiguous_matrix(array, types.float32, types.uint16)
    return (lanes_type(array, row, column), lower_call) if is_supported else None


@_intrinsic
def store_lanes(_context: Any, array: Any, row: Any, column: Any, values: Any) -> Any:
    """Assign `values` to array[row, column : column + LANE_COUNT] of a float32 matrix. Bounds are not checked."""

    def lower_call(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        vector = _emit_broadcast(context, builder, arguments[3], values)
        builder.store(vector, _emit_pointer(context, builder, signature, arguments), align=1)

    is_supported = _is_contiguous_matrix(array, types.float32)
    return (types.void(array, row, column, values), lower_call) if is_supported else None


@_intrinsic
def fill_lanes(_context: Any, value: Any) -> Any:
    """Return a vector with `value` in every lane."""

    def lower_call(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return _emit_broadcast(context, builder, arguments[0], value)

    return lanes_type(value), lower_call


@_intrinsic
def sum_lanes(_context: Any, values: Any) -> Any:
    """Return the sum of the lanes as a float32."""

    def lower_call(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        function_type = ir.FunctionType(_FLOAT_VECTOR.element, [_FLOAT_VECTOR.element, _FLOAT_VECTOR])
        name = f"llvm.vector.reduce.fadd.v{LANE_COUNT}f32"
        reduction = cgutils.get_or_insert_function(builder.module, function_type, name)
        return builder.call(reduction, [_FLOAT_VECTOR.element(0), arguments[0]], fastmath=["reassoc"])

    return types.float32(lanes_type), lower_call
