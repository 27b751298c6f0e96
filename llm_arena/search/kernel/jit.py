"""Compiling the kernel with Numba."""

import threading
from collections.abc import Callable
from functools import partial, wraps
from pathlib import Path
from typing import Any, TypeVar, cast

from numba import config, njit, typeof
from numba.extending import register_jitable

from llm_arena.search.cache import cache_folder, compile_cached, loading_the_kernel, patches_numba

F = TypeVar("F", bound=Callable[..., Any])

_OPTIONS: dict[str, object] = {"error_model": "numpy"}
_compiling = threading.Lock()
_helper: Callable[..., Any] = njit
if patches_numba():
    from llm_arena.search.kernel import patches

    _helper = patches.link_only
    _OPTIONS |= patches.PRIVATE_OPTIONS


def compiled(function: F) -> F:
    """Compile a function that only other compiled functions call."""
    return cast(F, _helper(function, forceinline=False, **_OPTIONS))


def inlined(function: F) -> F:
    """Like `compiled`, for a function that costs less than a call."""
    return cast(F, _helper(function, forceinline=True, **_OPTIONS))


def entry_point(function: F) -> F:
    """Compile a function that Python calls, for the types of its first call, and cache it."""
    ready: Any = None

    def load(signature: tuple[Any, ...], cache: Path | None) -> bool:
        nonlocal ready
        dispatcher = _dispatcher(function, cache)
        try:
            dispatcher.compile(signature)
        except OSError:  # it is compiled, but a full disk did not take it
            dispatcher.compile(signature)
            is_new = False
        else:
            is_new = bool(dispatcher.stats.cache_misses)
        dispatcher.disable_compile()
        ready = dispatcher
        return is_new

    @wraps(function)
    def call(*arguments: object) -> Any:
        if ready is None:
            with _compiling, loading_the_kernel():
                if ready is None:
                    signature = tuple(map(typeof, arguments))
                    compile_cached(cache_folder(function.__name__), partial(load, signature))
        return ready(*arguments)

    return cast(F, call)


def _dispatcher(function: Callable[..., Any], cache: Path | None) -> Any:
    usual, config.CACHE_DIR = config.CACHE_DIR, str(cache or "")
    try:
        return njit(function, cache=bool(cache), nogil=True, **_OPTIONS)
    finally:
        config.CACHE_DIR = usual


def shared(function: F) -> F:
    """Let both Python and compiled code call a function."""
    return cast(F, register_jitable(function))
