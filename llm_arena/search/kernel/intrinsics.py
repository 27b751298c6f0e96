"""Vector operations, written as LLVM instructions because Numba does not find them by itself."""

from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core.cgutils import get_or_insert_function
from numba.extending import intrinsic

LANES = 32  # bytes

_intrinsic: Callable[[Any], Callable[..., Any]] = intrinsic
_integer_intrinsic: Callable[[Any], Callable[[int, int], int]] = intrinsic


def _vector_at(context: Any, builder: Any, kind: Any, array: Any, bits: int, width: int) -> Any:
    data = context.make_array(kind)(context, builder, array).data
    return builder.bitcast(data, ir.VectorType(ir.IntType(bits), width).as_pointer())


@_intrinsic
def add_rectified_sum(typing: Any, total: Any, table: Any, rows: Any, shift: Any) -> Any:
    """`total += maximum(0, table[rows + shift].sum(axis=0))`, for an int16 table and a tuple."""
    width = table.shape[1]

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> None:
        out = _vector_at(context, builder, total, values[0], 32, width)
        first = builder.gep(_vector_at(context, builder, table, values[1], 16, width), values[3:])
        zero = summed = ir.Constant(ir.VectorType(ir.IntType(16), width), None)
        for index in range(len(rows)):
            row = builder.gep(first, [builder.extract_value(values[2], index)])
            summed = builder.add(summed, builder.load(row, align=2))
        positive = builder.select(builder.icmp_signed(">", summed, zero), summed, zero)
        before = builder.load(out, align=4)
        builder.store(builder.add(before, builder.zext(positive, before.type)), out, align=4)

    return types.void(total, table, rows, types.int64), generate


@_intrinsic
def add_multiple(typing: Any, total: Any, table: Any, row: Any, factor: Any) -> Any:
    """`total += factor * table[row]`, in int32."""
    width = table.shape[1]

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> None:
        out = _vector_at(context, builder, total, values[0], 32, width)
        first = _vector_at(context, builder, table, values[1], 32, width)
        before = builder.load(out, align=4)
        spread = _spread(builder, values[3], before.type)
        product = builder.mul(spread, builder.load(builder.gep(first, [values[2]]), align=4))
        builder.store(builder.add(before, product), out, align=4)

    return types.void(total, table, types.int64, types.int32), generate


def _bytes_at(context: Any, builder: Any, kind: Any, array: Any, start: Any) -> Any:
    first = builder.gep(context.make_array(kind)(context, builder, array).data, [start])
    return builder.bitcast(first, ir.VectorType(ir.IntType(8), LANES).as_pointer())


def _spread(builder: Any, value: Any, kind: Any) -> Any:
    one = builder.insert_element(ir.Constant(kind, None), value, ir.IntType(32)(0))
    first = ir.Constant(ir.VectorType(ir.IntType(32), kind.count), None)
    return builder.shuffle_vector(one, one, first)


@_intrinsic
def lower_lanes(typing: Any, least: Any, at: Any, source: Any, start: Any) -> Any:
    """`least[at:] = minimum(least[at:], source[start:])`, for LANES bytes."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> None:
        out = _bytes_at(context, builder, least, *values[:2])
        old = builder.load(out, align=1)
        new = builder.load(_bytes_at(context, builder, source, *values[2:]), align=1)
        builder.store(builder.select(builder.icmp_unsigned("<", new, old), new, old), out, align=1)

    return types.void(least, types.int64, source, types.int64), generate


@_intrinsic
def count_lanes(
    typing: Any, total: Any, at: Any, source: Any, start: Any, limit: Any, amount: Any
) -> Any:
    """`total[at:] += amount * (source[start:] <= limit)`, for LANES bytes that stop at 255."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> None:
        out = _bytes_at(context, builder, total, *values[:2])
        old = builder.load(out, align=1)
        new = builder.load(_bytes_at(context, builder, source, *values[2:4]), align=1)
        within = builder.icmp_unsigned("<=", new, _spread(builder, values[4], old.type))
        added = builder.and_(builder.sext(within, old.type), _spread(builder, values[5], old.type))
        name, kind = f"llvm.uadd.sat.v{LANES}i8", ir.FunctionType(old.type, [old.type] * 2)
        add = get_or_insert_function(builder.module, kind, name)
        builder.store(builder.call(add, [old, added]), out, align=1)

    return types.void(total, types.int64, source, types.int64, types.uint8, types.uint8), generate


@_intrinsic
def fill_lanes(typing: Any, array: Any, at: Any, value: Any) -> Any:
    """`array[at:] = value`, for LANES bytes."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> None:
        out = _bytes_at(context, builder, array, *values[:2])
        builder.store(
            _spread(builder, values[2], ir.VectorType(ir.IntType(8), LANES)), out, align=1
        )

    return types.void(array, types.int64, types.uint8), generate


@_integer_intrinsic
def quotient(typing: Any, dividend: Any, divisor: Any) -> Any:
    """`dividend // divisor` where neither is negative, which saves a correction for the sign."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.udiv(*values)

    return types.int64(types.int64, types.int64), generate
