"""The types of the public functions' arguments, which pydantic checks."""

from collections.abc import Callable, Mapping
from functools import wraps
from inspect import signature
from numbers import Integral
from os import PathLike
from typing import Annotated, Any, ParamSpec, TypeVar, get_args

from pydantic import BeforeValidator, ConfigDict, InstanceOf, ValidationError, validate_call

from llm_arena.support.errors import InputError
from tactics_engine.errors import quote

P = ParamSpec("P")
R = TypeVar("R")

# The text in each is for the error message.
FilePath = Annotated[str | InstanceOf[PathLike[str]], "a path"]
NameOrFile = Annotated[str | InstanceOf[PathLike[str]], "a name or a file's path"]
Start = Annotated[
    str | InstanceOf[PathLike[str]] | Mapping[str, Any], "a path, or what save_state gives"
]
WholeNumber = Annotated[
    int,
    "a whole number",
    # NumPy's integers too.
    BeforeValidator(lambda n: int(n) if isinstance(n, Integral) and not isinstance(n, int) else n),
]
Number = Annotated[float, "a number"]
Flag = Annotated[bool, "True or False"]
Text = Annotated[str, "text"]
Teams = Annotated[
    str | Mapping[WholeNumber, WholeNumber], '"2v2", or a team for each seat, as in {1: 1, 3: 1}'
]


def validated(function: Callable[P, R]) -> Callable[P, R]:
    """Like `pydantic.validate_call`, but a wrong argument raises InputError."""
    form = signature(function)
    checked = validate_call(config=ConfigDict(strict=True, defer_build=True))(function)

    @wraps(function)
    def call(*args: P.args, **kwargs: P.kwargs) -> R:
        given = form.bind(*args, **kwargs).arguments  # a misspelt keyword is the usual TypeError
        try:
            return checked(*args, **kwargs)
        except ValidationError as invalid:
            if invalid.title != function.__qualname__:  # from within the function
                raise
            error = invalid.errors()[0]
            place = error["loc"][0]
            name = place if isinstance(place, str) else list(given)[min(place, len(given) - 1)]
            kind = form.parameters[name].annotation
            wanted = getattr(kind, "__metadata__", None) or get_args(kind)[0].__metadata__
            raise InputError(f"{name} takes {wanted[0]}, not {quote(error['input'])}.") from None

    return call
