"""Prompt packs: folders of Jinja templates, which hold all the wording that a model reads."""

import traceback
from collections.abc import Mapping
from functools import lru_cache
from importlib.resources import files
from pathlib import Path
from types import BuiltinMethodType, MethodType
from typing import Any

from jinja2 import FunctionLoader, StrictUndefined, TemplateSyntaxError
from jinja2.runtime import Context, Macro
from jinja2.sandbox import ImmutableSandboxedEnvironment

from llm_arena.errors import InputError
from llm_arena.prompting.areas import rectangles
from llm_arena.records.files import read_text
from tactics_engine.errors import nearest

DEFAULT_PACK = "standard"
_BUNDLED = Path(str(files("llm_arena_prompts")))
_REQUIRED = ("system", "tool", "turn", "result", "nudge")


class PackError(InputError):
    """A template cannot be compiled or rendered."""


class Pack:
    """Templates run in a sandbox, and a name that is not defined is an error."""

    def __init__(self, name: str, sources: Mapping[str, str]) -> None:
        self.name = name
        self.sources = dict(sources)
        if missing := [f"{each}.jinja" for each in _REQUIRED if f"{each}.jinja" not in sources]:
            raise PackError(f"The prompt pack {name} lacks {', '.join(missing)}.")
        try:
            self._environment = _compile(tuple(sorted(sources.items())))
        except TemplateSyntaxError as error:
            raise PackError(f"{name}/{error.name}, line {error.lineno}: {error.message}") from error

    def render(self, template: str, **variables: Any) -> str:
        try:
            return self._environment.get_template(f"{template}.jinja").render(variables).strip()
        except Exception as error:  # a template can raise anything that Python can
            frames = traceback.extract_tb(error.__traceback__)
            places = [
                f"{f.filename}, line {f.lineno}" for f in frames if f.filename in self.sources
            ]
            place = places[-1] if places else f"{template}.jinja"
            raise PackError(f"{self.name}/{place}: {type(error).__name__}: {error}") from error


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


@lru_cache(maxsize=32)
def _compile(sources: tuple[tuple[str, str], ...]) -> _Sandbox:
    texts = dict(sources)
    environment = _Sandbox(
        loader=FunctionLoader(lambda name: (texts[name], name, None) if name in texts else None),
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters["rectangles"] = rectangles
    # A prompt must depend on the game alone, or its record could not be verified.
    del environment.filters["random"], environment.globals["lipsum"]
    for name in texts:
        environment.get_template(name)
    return environment


def pack_names() -> list[str]:
    return sorted(path.parent.name for path in _BUNDLED.glob("*/system.jinja"))


def load_pack(name_or_folder: str) -> Pack:
    bundled = name_or_folder in pack_names()
    folder = _BUNDLED / name_or_folder if bundled else Path(name_or_folder).expanduser()
    if not folder.is_dir():
        raise InputError(
            f"No prompt pack or folder is called {name_or_folder!r}. "
            f"Did you mean {nearest(name_or_folder, pack_names())!r}?"
        )
    sources = {path.name: read_text(path) for path in sorted(folder.glob("*.jinja"))}
    return Pack(folder.resolve().name, {n: t.replace("\r\n", "\n") for n, t in sources.items()})
