"""The Jinja environment in which a pack's templates run."""

from collections.abc import Mapping
from functools import lru_cache
from types import BuiltinMethodType, MethodType
from typing import Any

from jinja2 import Environment, FunctionLoader, StrictUndefined
from jinja2.runtime import Context, Macro
from jinja2.sandbox import ImmutableSandboxedEnvironment

from llm_arena.prompting.areas import rectangles
from llm_arena.text import percent

EXTENDS = "extends"  # among a pack's sources, the name of the pack that it extends

_SAFE_ATTRIBUTES: dict[tuple[type, str], bool] = {}


_METHODS = (MethodType, BuiltinMethodType)
_ABSENT = object()


class _Sandbox(ImmutableSandboxedEnvironment):
    """Jinja's sandbox, with short cuts past checks whose outcome is already known."""

    def getattr(self, obj: Any, attribute: str) -> Any:
        if _SAFE_ATTRIBUTES.get((type(obj), attribute)):
            value = getattr(obj, attribute, _ABSENT)
            if value is not _ABSENT and not isinstance(value, _METHODS):  # it guards `format`
                return value
        return super().getattr(obj, attribute)

    def call(self, context: Context, callee: Any, /, *args: Any, **kwargs: Any) -> Any:
        if type(callee) is not Macro:
            return super().call(context, callee, *args, **kwargs)
        kwargs.pop("_block_vars", None), kwargs.pop("_loop_vars", None)
        return callee(context.eval_ctx, *args, **kwargs)

    def is_safe_attribute(self, obj: Any, attr: str, value: Any) -> bool:
        # Jinja's verdict depends on the type and the name alone, and is most of a render's time.
        key = (type(obj), attr)
        if key not in _SAFE_ATTRIBUTES:
            _SAFE_ATTRIBUTES[key] = super().is_safe_attribute(obj, attr, value)
        return _SAFE_ATTRIBUTES[key]


def find_template(sources: Mapping[str, str], name: str) -> str | None:
    """The source that a name stands for: the pack's own, or else the nearest that it inherits."""
    pack, _, file = name.rpartition("/")
    for _ in sources:  # a damaged record could extend itself
        prefix = f"{pack}/" if pack else ""
        if prefix + file in sources:
            return prefix + file
        if not (pack := sources.get(prefix + EXTENDS, "")):
            break
    return None


@lru_cache(maxsize=32)
def compile_templates(sources: tuple[tuple[str, str], ...]) -> Environment:
    texts = dict(sources)

    def load(name: str) -> tuple[str, str, None] | None:
        found = find_template(texts, name)
        return (texts[found], found, None) if found else None

    environment = _Sandbox(
        loader=FunctionLoader(load), undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True
    )
    environment.filters.update(rectangles=rectangles, percent=percent)
    # A prompt must depend on the game alone, or its record could not be verified.
    del environment.filters["random"], environment.globals["lipsum"]
    for name in texts:
        environment.get_template(name)
    return environment
