"""The functions of `lanes`, and `prefetch`, as LLVM's instructions."""

import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.extending import lower_builtin, models, register_model, type_callable

from qreuse_core.jit import lanes, prefetch


class _LanesType(types.Type):
    def __init__(self, width: int) -> None:
        super().__init__(f"Lanes({width})")
        self.width = width


def _vector(kind: _LanesType) -> Any:
    return ir.VectorType(ir.DoubleType(), kind.width)


register_model(_LanesType)(lambda owner, kind: models.PrimitiveModel(owner, kind, _vector(kind)))


def _compile(function: Callable[..., Any], emit: Callable[..., Any], *parameters: type) -> None:
    """`emit` takes LLVM's builder and the arguments, the first of which tells the width.

    An array arrives as a pointer to its vectors.
    """

    def result_type(first: Any, second: Any, third: Any = None) -> _LanesType | None:
        if not all(map(isinstance, (first, second, third), parameters)):
            return None
        return first if isinstance(first, _LanesType) else _LanesType(first.dtype.size // 8)

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        first, *others = values
        if parameters[0] is types.Array:
            data = context.make_array(signature.args[0])(context, builder, first).data
            first = builder.bitcast(data, _vector(signature.return_type).as_pointer())
        return emit(builder, first, *others)

    type_callable(function)(lambda context: result_type)
    lower_builtin(function, *parameters)(lower)


def _repeated(builder: Any, value: Any, width: int) -> Any:
    vector = ir.VectorType(value.type, width)(ir.Undefined)
    first = builder.insert_element(vector, value, ir.IntType(32)(0))
    return builder.shuffle_vector(first, vector, ir.VectorType(ir.IntType(32), width)(None))


def _spread(builder: Any, vectors: Any, value: Any) -> Any:
    return _repeated(builder, value, vectors.type.pointee.count)


def _load(builder: Any, vectors: Any, index: Any) -> Any:
    return builder.load(builder.gep(vectors, [index]), align=8)


def _store(builder: Any, vectors: Any, index: Any, vector: Any) -> Any:
    builder.store(vector, builder.gep(vectors, [index]), align=8)
    return vector


def _replace_first(builder: Any, vector: Any, count: Any, value: Any) -> Any:
    width = vector.type.count
    numbers = ir.VectorType(count.type, width)(list(range(width)))
    is_replaced = builder.icmp_signed("<", numbers, _repeated(builder, count, width))
    return builder.select(is_replaced, _repeated(builder, value, width), vector)


def _prefetch(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    data = context.make_array(signature.args[0])(context, builder, values[0]).data
    address = builder.bitcast(builder.gep(data, values[1:]), ir.IntType(8).as_pointer())
    arguments = [address, *map(ir.IntType(32), (0, 3, 1))]  # To read, into all caches, as data.
    kind = ir.FunctionType(ir.VoidType(), [each.type for each in arguments])
    builder.call(builder.module.declare_intrinsic("llvm.prefetch.p0", fnty=kind), arguments)
    return context.get_dummy_value()


lower_builtin(prefetch, types.Array, types.Integer)(_prefetch)
type_callable(prefetch)(lambda context: lambda array, index: types.none)
_compile(lanes.spread, _spread, types.Array, types.Float)
_compile(lanes.load, _load, types.Array, types.Integer)
_compile(lanes.store, _store, types.Array, types.Integer, _LanesType)
_compile(lanes.replace_first, _replace_first, _LanesType, types.Integer, types.Float)
_compile(operator.add, ir.IRBuilder.fadd, _LanesType, _LanesType)
_compile(operator.mul, ir.IRBuilder.fmul, _LanesType, _LanesType)
