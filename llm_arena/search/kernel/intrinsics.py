"""Vector operations, written as LLVM instructions because Numba does not find them by itself."""

from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core.cgutils import get_or_insert_function
from numba.extending import intrinsic

LANES = 32  # bytes
_INDEX = ir.IntType(64)

_intrinsic: Callable[[Any], Callable[..., Any]] = intrinsic
_integer_intrinsic: Callable[[Any], Callable[[int, int], int]] = intrinsic


def _vector_at(context: Any, builder: Any, kind: Any, array: Any, start: Any, count: int) -> Any:
    """A pointer to `count` elements of an array, from the one at `start` in its flat order."""
    first = builder.gep(context.make_array(kind)(context, builder, array).data, [start])
    return builder.bitcast(
        first, ir.VectorType(ir.IntType(kind.dtype.bitwidth), count).as_pointer()
    )


def _row_at(context: Any, builder: Any, kind: Any, array: Any, row: Any, width: int) -> Any:
    return _vector_at(context, builder, kind, array, builder.mul(row, _INDEX(width)), width)


def _bytes_at(context: Any, builder: Any, kind: Any, array: Any, start: Any) -> Any:
    return _vector_at(context, builder, kind, array, start, LANES)


@_intrinsic
def add_rectified_sum(typing: Any, total: Any, table: Any, rows: Any, shift: Any) -> Any:
    """`total += maximum(0, table[rows + shift].sum(axis=0))`, for an int16 table and a tuple."""
    width = table.shape[1]

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> None:
        out = _row_at(context, builder, total, values[0], _INDEX(0), width)
        zero = summed = ir.Constant(ir.VectorType(ir.IntType(16), width), None)
        for index in range(len(rows)):
            number = builder.add(builder.extract_value(values[2], index), values[3])
            row = _row_at(context, builder, table, values[1], number, width)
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
        out = _row_at(context, builder, total, values[0], _INDEX(0), width)
        first = _row_at(context, builder, table, values[1], values[2], width)
        before = builder.load(out, align=4)
        spread = _spread(builder, values[3], before.type)
        product = builder.mul(spread, builder.load(first, align=4))
        builder.store(builder.add(before, product), out, align=4)

    return types.void(total, table, types.int64, types.int32), generate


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
