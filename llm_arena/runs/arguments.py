"""The types of the public functions' arguments, which the command line checks for itself."""

from collections.abc import Callable, Mapping
from functools import wraps
from inspect import signature
from os import PathLike
from typing import ParamSpec, TypeVar

from llm_arena.errors import InputError
from tactics_engine.errors import quote

P = ParamSpec("P")
R = TypeVar("R")

_KINDS: dict[str, tuple[tuple[type, ...], tuple[str, ...]]] = {
    "a list of players": ((list, tuple), ("players", "add")),
    "a name or a file's path": ((str, PathLike), ("map", "rules")),
    "a path": ((str, PathLike), ("out", "folder", "folders", "path", "start_from")),
    "a path or a dictionary": ((str, PathLike, Mapping), ("source",)),
    "a whole number": ((int,), ("seed", "max_turns", "at", "concurrency", "workers")),
    "a number": ((int, float), ("budget", "timeout")),
    "True or False": ((bool,), ("fog", "bots", "bots_only", "pool", "yes")),
    "text": ((str,), ("teams", "cluster")),
}
_EXPECTED = {name: (types, words) for words, (types, names) in _KINDS.items() for name in names}


def checked(function: Callable[P, R]) -> Callable[P, R]:
    """An argument of the wrong type raises InputError."""
    form = signature(function)

    @wraps(function)
    def call(*args: P.args, **kwargs: P.kwargs) -> R:
        for name, given in form.bind(*args, **kwargs).arguments.items():
            parameter, (types, words) = form.parameters[name], _EXPECTED[name]
            for value in given if parameter.kind is parameter.VAR_POSITIONAL else [given]:
                if value is not parameter.default and not isinstance(value, types):
                    raise InputError(f"{name} takes {words}, not {quote(value)}.")
        return function(*args, **kwargs)

    return call
