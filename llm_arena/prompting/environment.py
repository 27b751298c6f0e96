"""Compiling and rendering a pack's templates with Jinja, in whichever process calls it."""

import traceback
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from functools import lru_cache
from typing import Any

from jinja2 import (
    Environment,
    FunctionLoader,
    StrictUndefined,
    Template,
    TemplateSyntaxError,
    UndefinedError,
    pass_context,
)
from jinja2.environment import TemplateModule
from jinja2.runtime import Context
from jinja2.sandbox import ImmutableSandboxedEnvironment
from jinja2.utils import LRUCache

from llm_arena.prompting.facts import rectangles
from llm_arena.support.text import percent

EXTENDS = "extends"  # among a pack's sources, the name of the pack that it extends
MOST_TEXT = 2_000_000  # characters in one message

Sources = tuple[tuple[str, str], ...]  # each file's name and text

_MOST_QUOTED = 300  # characters of an error, which can quote what a template made
# Jinja's sandbox allows any public attribute, and pydantic's `parse_raw` can unpickle.
_HARMLESS = frozenset(
    {"llm_arena", "tactics_engine", "builtins", "enum", "fractions", "numbers", "types", "jinja2",
     "markupsafe"}
)  # fmt: skip
_MAKE_BYTES = ("encode", "to_bytes")
_SAFE_ATTRIBUTES: dict[tuple[type, str], bool] = {}
_COMPILED = LRUCache(512)


class TemplateError(Exception):
    """What went wrong in a template, and the file and line where they are known."""

    def __init__(self, problem: str, file: str | None = None, line: int | None = None) -> None:
        super().__init__(problem, file, line)
        self.problem, self.file, self.line = problem, file, line


class _Template(Template):
    def _get_default_module(self, ctx: Context | None = None) -> TemplateModule:
        # Jinja keeps an imported module, which would carry values from one render to the next.
        return self.make_module()


class _Plain(Environment):
    """Jinja as a pack's templates know it. By itself it runs only the bundled packs."""

    def __init__(self, sources: Mapping[str, str], **options: Any) -> None:
        super().__init__(
            loader=FunctionLoader(self._load),
            undefined=StrictUndefined,
            trim_blocks=True,
            lstrip_blocks=True,
            **options,
        )
        self._sources = sources
        self.filters.update(rectangles=rectangles, percent=percent)
        # A prompt must depend on the game alone, or its record could not be verified.
        del self.filters["random"], self.globals["lipsum"]

    def _load(self, name: str) -> tuple[str, str, None] | None:
        found = find_template(self._sources, name)
        return (self._sources[found], found, None) if found else None

    def join_path(self, template: str, parent: str) -> str:
        return find_template(self._sources, template) or template  # so it is compiled only once

    def compile(self, source: Any, *args: Any, **kwargs: Any) -> Any:
        # Packs share most of their templates, and environments of one class are set up alike.
        key = (type(self), source, *args, *kwargs.items())
        if key not in _COMPILED:
            _COMPILED[key] = super().compile(source, *args, **kwargs)
        return _COMPILED[key]


class _Sandboxed(_Plain, ImmutableSandboxedEnvironment):
    """Jinja's sandbox, narrowed to the game's facts and Python's plain types."""

    template_class = _Template

    def __init__(self, sources: Mapping[str, str]) -> None:
        # Otherwise Jinja works out constants as it compiles, and passes over a limit that is hit.
        super().__init__(sources, optimized=False, finalize=pass_context(lambda _, value: value))

    def is_safe_attribute(self, obj: Any, attr: str, value: Any) -> bool:
        # The verdict depends on the type and the name alone, and is most of a render's time.
        key = (type(obj), attr)
        if key not in _SAFE_ATTRIBUTES:
            home = next((each for each in type(obj).__mro__ if attr in vars(each)), type(obj))
            harmless = home.__module__.partition(".")[0] in _HARMLESS and attr not in _MAKE_BYTES
            _SAFE_ATTRIBUTES[key] = harmless and super().is_safe_attribute(obj, attr, value)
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
def environment(sources: Sources, trusted: bool) -> Environment:
    """An environment for a pack's templates. It compiles each when that is first used."""
    return (_Plain if trusted else _Sandboxed)(dict(sources))


def compile_all(sources: Sources) -> None:
    """Compile a stranger's templates, unless that is done. Raises TemplateError."""
    compiler = environment(sources, False)
    for name, _ in sources:
        with _located(sources, name):
            compiler.get_template(name)


def render(
    sources: Sources, trusted: bool, file: str, variables: dict[str, Any], block: str | None = None
) -> str:
    """A template's text, or one block's if the whole would show it. Raises TemplateError."""
    with _located(sources, file):
        template = environment(sources, trusted).get_template(file)
        whole = template.render(variables).strip()
        if len(whole) > MOST_TEXT:
            raise TemplateError(f"it gives more than {MOST_TEXT:,} characters.")
        if block is None:
            return whole
        context = template.new_context(variables)
        # A block needs the template's top-level variables, and the blocks that it inherits.
        list(template.root_render_func(context))
        if block not in context.blocks:
            return ""
        try:
            text = "".join(context.blocks[block][0](context)).strip()
        except UndefinedError:  # it needs a variable whose absence made the template skip it
            return ""
        return text if text in whole else ""


@contextmanager
def _located(sources: Sources, file: str) -> Iterator[None]:
    """Turns any error into a TemplateError with its place, which is `file` if no other is known."""
    try:
        yield
    except TemplateSyntaxError as error:
        problem = str(error.message)[:_MOST_QUOTED]
        raise TemplateError(problem, error.filename or file, error.lineno) from error
    except Exception as error:  # a template can raise anything that Python can
        files, frames = dict(sources), traceback.walk_tb(error.__traceback__)
        places = [(f.f_code.co_filename, n) for f, n in frames if f.f_code.co_filename in files]
        raise TemplateError(_problem(error), *(places[-1] if places else (file, None))) from error


def _problem(error: Exception) -> str:
    if isinstance(error, TemplateError):
        return error.problem
    if isinstance(error, RecursionError | SyntaxError):  # the second from Python's own compiler
        return "it nests too deeply, or calls itself without end."
    return f"{type(error).__name__}: {error}"[:_MOST_QUOTED]
