"""The Jinja environment in which a pack's templates run.

A record holds its templates, so verifying a stranger's record runs theirs. They reach nothing but
the game's facts and plain values, and all their work is charged as `metering.py` describes.
"""

from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import lru_cache, partial
from types import BuiltinMethodType, MethodType
from typing import Any

from jinja2 import Environment, FunctionLoader, StrictUndefined, Template, Undefined, pass_context
from jinja2.environment import TemplateModule
from jinja2.exceptions import SecurityError
from jinja2.filters import make_attrgetter
from jinja2.runtime import BlockReference, Context, LoopContext, Macro
from jinja2.sandbox import ImmutableSandboxedEnvironment, SandboxedFormatter
from jinja2.utils import LRUCache

from llm_arena.prompting import metering
from llm_arena.prompting.compiler import MeteringCompiler, check_tokens
from llm_arena.prompting.facts import rectangles
from llm_arena.prompting.metering import CALL_STEPS, call_metered, current_meter, spend, used
from llm_arena.text import percent

EXTENDS = "extends"  # among a pack's sources, the name of the pack that it extends

_OURS = frozenset({"llm_arena", "tactics_engine"})
# Jinja allows any public attribute, and pydantic's `parse_raw` can unpickle.
_HARMLESS = _OURS | {"builtins", "enum", "fractions", "numbers", "types", "jinja2", "markupsafe"}
_MAKE_BYTES = ("encode", "to_bytes")
# Filters, tests and methods whose work does not grow with what they are given.
_CHEAP = frozenset(
    {"count", "length", "first", "last", "default", "d", "defined", "undefined", "none", "sameas"}
)
_CHEAP_METHODS = frozenset({"get", "items", "keys", "values", "cycle"})
_SAFE_ATTRIBUTES: dict[tuple[type, str], bool] = {}
_COMPILED = LRUCache(512)
_METHODS = (MethodType, BuiltinMethodType)
_ABSENT = object()


class _Formatter(SandboxedFormatter):
    """`str.format`, charged field by field."""

    def get_field(
        self, field_name: str, args: Sequence[Any], kwargs: Mapping[str, Any]
    ) -> tuple[Any, str]:
        spend(CALL_STEPS * (1 + len(field_name)))
        value, name = super().get_field(field_name, args, kwargs)
        return used(value), name

    def format_field(self, value: Any, format_spec: str) -> Any:
        metering.charge_format_spec(format_spec)
        return metering.made(super().format_field(value, format_spec))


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


class _Sandbox(_Plain, ImmutableSandboxedEnvironment):
    """Jinja's sandbox made stricter, with short cuts past checks whose outcome is known."""

    code_generator_class = MeteringCompiler
    template_class = _Template
    intercepted_binops = frozenset(ImmutableSandboxedEnvironment.default_binop_table)

    def __init__(self, sources: Mapping[str, str]) -> None:
        # Optimized, constants would be worked out while compiling, uncharged.
        super().__init__(sources, optimized=False, finalize=_printed)
        self.filters["sum"] = self._sum
        self.filters = {name: _charging(name, each) for name, each in self.filters.items()}
        self.tests = {name: _charging(name, each) for name, each in self.tests.items()}

    def join_path(self, template: str, parent: str) -> str:
        spend(10 * CALL_STEPS)
        return super().join_path(template, parent)

    def getattr(self, obj: Any, attribute: str) -> Any:
        if _SAFE_ATTRIBUTES.get((type(obj), attribute)):
            value = getattr(obj, attribute, _ABSENT)
            if value is not _ABSENT and not isinstance(value, _METHODS):  # it guards `format`
                return value
        return super().getattr(obj, attribute)

    def subscript(self, obj: Any, argument: Any) -> Any:
        """`obj[argument]` in a template."""
        return super().getitem(obj, argument if type(argument) is int else used(argument))

    def getitem(self, obj: Any, argument: Any) -> Any:
        """A filter's `attribute`, which may lead to something that was not measured."""
        spend(CALL_STEPS + metering.size_of(value := self.subscript(obj, argument)))
        return value

    def call(self, context: Context, callee: Any, /, *args: Any, **kwargs: Any) -> Any:
        kwargs.pop("_block_vars", None), kwargs.pop("_loop_vars", None)
        if type(callee) is Macro:  # whose body charges for the call
            with current_meter():
                return callee(context.eval_ctx, *args, **kwargs)
        spend(CALL_STEPS)
        if type(callee) in (BlockReference, LoopContext):
            with current_meter():
                return callee(*args, **kwargs)
        run = partial(super().call, context, callee)
        if not isinstance(callee, _METHODS):
            return call_metered("", lambda _, *a, **k: run(*a, **k), [callee, *args], kwargs)
        name, owner = callee.__name__, callee.__self__
        if (callee.__module__ or "").partition(".")[0] in _OURS:
            # Given a namespace for a unit or a board, it could be made to do any amount of work.
            if not all(
                isinstance(a, str | int | Undefined | None) for a in (*args, *kwargs.values())
            ):
                raise SecurityError(f"{name} can be given only text and whole numbers")
            owner = None
        elif name in _CHEAP_METHODS or type(owner) is LoopContext:
            owner = None
        name = "str.join" if name == "join" else name
        return call_metered(name, lambda _, *a, **k: run(*a, **k), [owner, *args], kwargs)

    def call_binop(self, context: Context | None, operator: str, left: Any, right: Any) -> Any:
        metering.charge_operator(operator, left, right)
        return self.binop_table[operator](left, right)

    def _sum(self, iterable: Iterable[Any], attribute: str | None = None, start: Any = 0) -> Any:
        """The filter `sum`, with each addition charged: lists and fractions grow as it goes."""
        for item in map(make_attrgetter(self, attribute), iterable):
            start = self.call_binop(None, "+", start, item)
        return start

    def wrap_str_format(self, value: Any) -> Callable[..., str] | None:
        if super().wrap_str_format(value) is None:
            return None
        text, fill = str(value.__self__), _Formatter(self).vformat

        def format_text(*args: Any, **kwargs: Any) -> str:
            spend(len(text))
            by_map = value.__name__ == "format_map"
            return fill(text, (), *args) if by_map else fill(text, args, kwargs)

        return format_text

    def is_safe_attribute(self, obj: Any, attr: str, value: Any) -> bool:
        # The verdict depends on the type and the name alone, and is most of a render's time.
        key = (type(obj), attr)
        if key in _SAFE_ATTRIBUTES:
            return _SAFE_ATTRIBUTES[key]
        home = next((each for each in type(obj).__mro__ if attr in vars(each)), type(obj))
        harmless = home.__module__.partition(".")[0] in _HARMLESS and attr not in _MAKE_BYTES
        _SAFE_ATTRIBUTES[key] = harmless and super().is_safe_attribute(obj, attr, value)
        return _SAFE_ATTRIBUTES[key]


@pass_context  # or Jinja would apply it to a constant while compiling
def _printed(context: Context, value: Any) -> Any:
    if type(value) is str:  # the usual cases, made quick
        spend(len(value))
        return value
    return value if type(value) is int and 0 <= value < 1000 else used(value)


def _charging(name: str, function: Any) -> Callable[..., Any]:
    """A filter or test that is charged for, and that Jinja never applies while compiling."""
    wanted = getattr(getattr(function, "jinja_pass_arg", None), "name", None)

    @pass_context
    def charged(context: Context, /, *args: Any, **kwargs: Any) -> Any:
        bound = function
        if wanted:
            first = {"environment": context.environment, "eval_context": context.eval_ctx}
            bound = partial(function, first.get(wanted, context))
        if name not in _CHEAP:
            return call_metered(name, bound, args, kwargs)
        spend(CALL_STEPS)
        return bound(*args, **kwargs)

    return charged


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
def compile_templates(sources: tuple[tuple[str, str], ...], trusted: bool = False) -> Environment:
    """An environment for a pack's templates. Raises TemplateSyntaxError."""
    if trusted:
        return _Plain(dict(sources))
    environment = _Sandbox(dict(sources))
    check_tokens(sources)
    for name, _ in sources:
        environment.get_template(name)
    return environment
