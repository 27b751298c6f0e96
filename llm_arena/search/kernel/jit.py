"""Compiling the kernel with Numba, and the two vector operations that Numba cannot find itself."""

from collections.abc import Callable
from functools import partial
from typing import Any, TypeVar, cast

from llvmlite import ir
from numba import config, njit, types
from numba.core.cgutils import get_or_insert_function
from numba.core.compiler import Compiler, DefaultPassBuilder
from numba.core.compiler_machinery import FunctionPass, register_pass
from numba.core.ir import SetItem
from numba.core.typed_passes import NopythonTypeInference
from numba.extending import intrinsic

from llm_arena.search.cache import cache_folder

F = TypeVar("F", bound=Callable[..., Any])

# Without the runtime, passing an array counts no references.
_OPTIONS = {"_nrt": False, "error_model": "numpy", "no_cfunc_wrapper": True}
LANES = 32
_WIDEST = {types.Integer: types.int64}


@register_pass(mutates_CFG=False, analysis_only=False)
class _UnsignedIndices(FunctionPass):  # type: ignore[misc]
    """Drops the test for a negative index, which the kernel never uses, from every array access."""

    _name = "llm_arena_unsigned_indices"

    def __init__(self) -> None:
        super().__init__()

    def run_pass(self, state: Any) -> bool:
        for node, signature in list(state.calltypes.items()):
            if isinstance(node, SetItem) or getattr(node, "op", None) == "getitem":
                array, index, *value = signature.args
                if isinstance(array, types.Array) and isinstance(index, types.Integer):
                    state.calltypes.pop(node)
                    state.calltypes[node] = signature.replace(args=(array, types.uintp, *value))
        return True


def _keep_apart(library: Any, flags: Any) -> None:
    if not flags.forceinline:
        next(iter(library.get_defined_functions())).add_function_attribute("noinline")


class _LinkOnly(Compiler):  # type: ignore[misc]
    """Leaves optimizing and machine code to the entry point into which a function is linked.

    Numba would do both for every function, with all that it calls, which takes five times as long.
    """

    def define_pipelines(self) -> list[Any]:
        passes = DefaultPassBuilder.define_nopython_pipeline(self.state)
        passes.add_pass_after(_UnsignedIndices, NopythonTypeInference)
        passes.finalize()
        return [passes]

    def compile_extra(self, function: Any) -> Any:
        context = self.state.targetctx
        library = self.state.library = context.codegen().create_library(function.__qualname__)
        library._optimize_final_module = partial(_keep_apart, library, self.state.flags)
        library._finalize_final_module = lambda: setattr(library, "_finalized", True)
        self.state.flags.no_compile = True
        key = object().__sizeof__  # Numba files the result under a built-in, which nothing calls
        result = super().compile_extra(function)._replace(entry_point=key)
        context.insert_user_function(key, result.fndesc, [library])
        return result


def _helper(function: F, **options: bool) -> F:
    dispatcher = njit(pipeline_class=_LinkOnly, no_cpython_wrapper=True, **_OPTIONS, **options)(
        function
    )
    template_for = dispatcher.get_call_template

    # Numba would compile it again for every constant and every width of integer that it is given.
    def widened(arguments: Any, keywords: Any) -> Any:
        plain = map(types.unliteral, arguments)
        return template_for([_WIDEST.get(type(each), each) for each in plain], keywords)

    dispatcher.get_call_template = widened
    return cast(F, dispatcher)


def compiled(function: F) -> F:
    """Compile a function that only other compiled functions call."""
    return _helper(function, forceinline=False)


def inlined(function: F) -> F:
    """Like `compiled`, for a function that costs less than a call."""
    return _helper(function, forceinline=True)


def entry_point(function: F) -> F:
    """Compile a function that Python calls, on first use, and keep the result on disk."""
    usual, config.CACHE_DIR = config.CACHE_DIR, str(cache_folder())
    try:
        return cast(F, njit(cache=True, nogil=True, **_OPTIONS)(function))
    finally:
        config.CACHE_DIR = usual


def _vector_at(context: Any, builder: Any, kind: Any, array: Any, bits: int, width: int) -> Any:
    data = context.make_array(kind)(context, builder, array).data
    return builder.bitcast(data, ir.VectorType(ir.IntType(bits), width).as_pointer())


@intrinsic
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


@intrinsic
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


@intrinsic
def lower_lanes(typing: Any, least: Any, at: Any, source: Any, start: Any) -> Any:
    """`least[at:] = minimum(least[at:], source[start:])`, for LANES bytes."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> None:
        out = _bytes_at(context, builder, least, *values[:2])
        old = builder.load(out, align=1)
        new = builder.load(_bytes_at(context, builder, source, *values[2:]), align=1)
        builder.store(builder.select(builder.icmp_unsigned("<", new, old), new, old), out, align=1)

    return types.void(least, types.int64, source, types.int64), generate


@intrinsic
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


@intrinsic
def fill_lanes(typing: Any, array: Any, at: Any, value: Any) -> Any:
    """`array[at:] = value`, for LANES bytes."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> None:
        out = _bytes_at(context, builder, array, *values[:2])
        builder.store(
            _spread(builder, values[2], ir.VectorType(ir.IntType(8), LANES)), out, align=1
        )

    return types.void(array, types.int64, types.uint8), generate


@intrinsic
def quotient(typing: Any, dividend: Any, divisor: Any) -> Any:
    """`dividend // divisor` where neither is negative, which saves rounding towards minus infinity."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.udiv(*values)

    return types.int64(types.int64, types.int64), generate
