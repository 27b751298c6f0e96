"""A faster way through Numba's compiler. It uses private methods, so only tested versions get it.

To add a version to those in `cache.py`, play the pinned games with it.
"""

from collections.abc import Callable
from functools import partial
from typing import Any

from numba import njit, types
from numba.core.compiler import Compiler, DefaultPassBuilder
from numba.core.compiler_machinery import FunctionPass, register_pass
from numba.core.ir import SetItem
from numba.core.typed_passes import NopythonTypeInference

# Without the runtime, passing an array counts no references.
PRIVATE_OPTIONS = {"_nrt": False, "no_cfunc_wrapper": True}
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


def link_only(function: Callable[..., Any], **options: object) -> Any:
    """Like `njit`, for a function that only other compiled functions call."""
    dispatcher = njit(pipeline_class=_LinkOnly, no_cpython_wrapper=True, **options)(function)
    template_for = dispatcher.get_call_template

    # Numba would compile it again for every constant and every width of integer that it is given.
    def widened(arguments: Any, keywords: Any) -> Any:
        plain = map(types.unliteral, arguments)
        return template_for([_WIDEST.get(type(each), each) for each in plain], keywords)

    dispatcher.get_call_template = widened
    return dispatcher
