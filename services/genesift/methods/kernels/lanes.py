"""A SIMD vector for numba kernels, whose lanes are grid points, vectors or people.

`load(array, row)` reads a row of a C-order [rows, LANES] array, and `load_at` part of a longer row.
Arithmetic, `abs`, comparisons and the functions below then work lane by lane, with numbers spread
over all lanes. Only `total` crosses lanes, in a fixed order, so the results are the same whatever
width of register LLVM finds for them.
"""

import math
import operator
from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir  # type: ignore[import-untyped, unused-ignore]
from numba import types
from numba.core import cgutils
from numba.extending import lower_builtin, models, register_model, type_callable

from genesift.arrays import Floats, Ints

LANES = 16

Lanes = Any
"""The type exists only inside kernels."""


def load(array: Floats | Ints, row: Any) -> Lanes: ...
def store(array: Floats, row: Any, value: Lanes) -> None: ...
def load_at(array: Floats, row: Any, column: Any) -> Lanes: ...
def store_at(array: Floats, row: Any, column: Any, value: Lanes) -> None: ...
def total(value: Lanes) -> Any: ...
def two_bit_fields(word: Any) -> Lanes: ...
def fma(a: Lanes, b: Lanes, c: Lanes) -> Lanes: ...
def maximum(a: Lanes, b: Lanes) -> Lanes: ...
def minimum(a: Lanes, b: Lanes) -> Lanes: ...
def where(mask: Lanes, a: Lanes, b: Lanes) -> Lanes: ...
def anywhere(mask: Lanes) -> Any: ...
def prefetch(array: Floats, row: Any, column: Any) -> None: ...
def zeros_like(value: Lanes) -> Lanes: ...


def lane_array(*shape: int, dtype: Any) -> Floats:
    """Zeros of shape [*shape, LANES], placed so that no row straddles two cache lines."""
    size = math.prod(shape) * LANES
    memory = np.zeros(size + LANES, dtype)
    skip = -memory.ctypes.data % 64 // memory.itemsize
    return memory[skip : skip + size].reshape(*shape, LANES)


class _Vector(types.Type):
    def __init__(self, dtype: Any) -> None:
        self.dtype = dtype
        super().__init__(f"Lanes({dtype})")


@register_model(_Vector)
class _VectorModel(models.PrimitiveModel):
    def __init__(self, manager: Any, vector: _Vector) -> None:
        element = manager.lookup(vector.dtype).get_value_type()
        super().__init__(manager, vector, ir.VectorType(element, LANES))  # type: ignore[no-untyped-call]


_MASK = _Vector(types.boolean)
_Emit = Callable[..., Any]


def _widest(*operands: Any) -> Any:
    """The first vector type among the operands, if the others can be turned into it."""
    vectors = {operand for operand in operands if isinstance(operand, _Vector)}
    plain = all(isinstance(operand, _Vector | types.Number) for operand in operands)
    return vectors.pop() if plain and len(vectors) == 1 else None


def _as_vector(context: Any, builder: Any, value: Any, given: Any, vector: Any) -> Any:
    if isinstance(given, _Vector):
        return value
    blank = ir.Constant(context.get_value_type(vector), None)
    element = context.cast(builder, value, given, vector.dtype)
    first = builder.insert_element(blank, element, ir.IntType(32)(0))
    return builder.shuffle_vector(first, blank, ir.VectorType(ir.IntType(32), LANES)(None))


def _define(function: Any, typer: Callable[..., Any], emit: _Emit, *forms: tuple[Any, ...]) -> None:
    """Teach numba `function`, whose operands reach `emit` as LLVM vectors."""

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        vector = signature.return_type
        if vector == _MASK or not isinstance(vector, _Vector):
            vector = _widest(*signature.args)
        pairs = zip(values, signature.args, strict=True)
        return emit(builder, *(_as_vector(context, builder, *pair, vector) for pair in pairs))

    type_callable(function)(lambda _: typer)
    for form in forms:
        lower_builtin(function, *form)(lower)


def _call(builder: Any, name: str, *operands: Any) -> Any:
    vector = operands[0].type
    kind = ir.FunctionType(vector, [vector] * len(operands))
    full_name = f"llvm.{name}.v{LANES}{vector.element.intrinsic_name}"
    return builder.call(cgutils.get_or_insert_function(builder.module, kind, full_name), operands)


def _binary(function: Any, emit: _Emit, mask: bool = False) -> None:
    def typer(a: Any, b: Any) -> Any:
        return _MASK if mask and _widest(a, b) else _widest(a, b)

    forms = (_Vector, _Vector), (_Vector, types.Number), (types.Number, _Vector)
    _define(function, typer, emit, *forms)


def _unary(function: Any, emit: _Emit) -> None:
    _define(function, lambda a: _widest(a), emit, (_Vector,))


def _comparison(symbol: str) -> _Emit:
    return lambda builder, a, b: builder.fcmp_ordered(symbol, a, b)


for _functions, _emit in [
    ((operator.add, operator.iadd), ir.IRBuilder.fadd),
    ((operator.sub, operator.isub), ir.IRBuilder.fsub),
    ((operator.mul, operator.imul), ir.IRBuilder.fmul),
    ((operator.truediv,), ir.IRBuilder.fdiv),
    ((operator.and_,), ir.IRBuilder.and_),
    ((operator.or_,), ir.IRBuilder.or_),
    ((maximum,), lambda builder, a, b: builder.select(builder.fcmp_ordered(">", a, b), a, b)),
    ((minimum,), lambda builder, a, b: builder.select(builder.fcmp_ordered("<", a, b), a, b)),
]:
    for _function in _functions:
        _binary(_function, _emit)
_binary(operator.gt, _comparison(">"), mask=True)
_binary(operator.lt, _comparison("<"), mask=True)
_binary(operator.le, _comparison("<="), mask=True)
_unary(operator.neg, ir.IRBuilder.fneg)
_unary(operator.invert, ir.IRBuilder.not_)
_unary(abs, lambda builder, a: _call(builder, "fabs", a))
_unary(zeros_like, lambda _, a: ir.Constant(a.type, None))
_define(
    fma,
    lambda a, b, c: _widest(a, b, c),
    lambda builder, *operands: _call(builder, "fmuladd", *operands),
    (types.Any,) * 3,
)
_define(where, lambda mask, a, b: _widest(a, b), ir.IRBuilder.select, (types.Any,) * 3)
_define(
    anywhere,
    lambda mask: types.boolean,
    lambda builder, mask: cgutils.is_not_null(builder, builder.bitcast(mask, ir.IntType(LANES))),
    (_Vector,),
)


def _total(builder: Any, value: Any) -> Any:
    for shift in (8, 4, 2, 1):
        turned = ir.VectorType(ir.IntType(32), LANES)([(i + shift) % LANES for i in range(LANES)])
        value = builder.fadd(value, builder.shuffle_vector(value, value, turned))
    return builder.extract_element(value, ir.IntType(32)(0))


_define(total, lambda value: value.dtype, _total, (_Vector,))


def _two_bit_fields(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    words = _as_vector(context, builder, values[0], types.uint32, _Vector(types.uint32))
    shifted = builder.lshr(words, words.type(list(range(0, 2 * LANES, 2))))
    fields = builder.and_(shifted, words.type([3] * LANES))
    return builder.sitofp(fields, context.get_value_type(signature.return_type))


type_callable(two_bit_fields)(lambda _: lambda word: _Vector(types.float32))
lower_builtin(two_bit_fields, types.uint32)(_two_bit_fields)


def _row_type(array: Any) -> Any:
    fits = isinstance(array, types.Array) and array.ndim == 2 and array.layout == "C"
    return _Vector(array.dtype) if fits else None


def _row_pointer(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    array, row = signature.args[:2]
    data = context.make_array(array)(context, builder, values[0]).data
    rows = builder.bitcast(data, context.get_value_type(_row_type(array)).as_pointer())
    return builder.gep(rows, [context.cast(builder, values[1], row, types.intp)])


def _load(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    return builder.load(_row_pointer(context, builder, signature, values), align=4)


def _store(context: Any, builder: Any, signature: Any, values: Any) -> None:
    builder.store(values[2], _row_pointer(context, builder, signature, values), align=4)


def _pointer_at(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    kind = signature.args[0]
    array = context.make_array(kind)(context, builder, values[0])
    item = cgutils.get_item_pointer(context, builder, kind, array, values[1:3])
    return builder.bitcast(item, context.get_value_type(_row_type(kind)).as_pointer())


def _load_at(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    return builder.load(_pointer_at(context, builder, signature, values), align=4)


def _store_at(context: Any, builder: Any, signature: Any, values: Any) -> None:
    builder.store(values[3], _pointer_at(context, builder, signature, values), align=4)


def _prefetch(context: Any, builder: Any, signature: Any, values: Any) -> None:
    item = _pointer_at(context, builder, signature, values)
    # For reading, into the second-level cache, as data.
    operands = [builder.bitcast(item, cgutils.voidptr_t), *map(ir.IntType(32), (0, 2, 1))]
    kind = ir.FunctionType(ir.VoidType(), [operand.type for operand in operands])
    builder.call(cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0"), operands)


type_callable(prefetch)(lambda _: lambda array, row, column: types.none)
lower_builtin(prefetch, types.Array, types.Integer, types.Integer)(_prefetch)
type_callable(load)(lambda _: lambda array, row: _row_type(array))
type_callable(store)(
    lambda _: lambda array, row, value: types.none if value == _row_type(array) else None
)
type_callable(load_at)(lambda _: lambda array, row, column: _row_type(array))
type_callable(store_at)(
    lambda _: lambda array, row, column, value: types.none if value == _row_type(array) else None
)
lower_builtin(load_at, types.Array, types.Integer, types.Integer)(_load_at)
lower_builtin(store_at, types.Array, types.Integer, types.Integer, _Vector)(_store_at)
lower_builtin(load, types.Array, types.Integer)(_load)
lower_builtin(store, types.Array, types.Integer, _Vector)(_store)
