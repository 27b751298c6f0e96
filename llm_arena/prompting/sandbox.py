"""The Jinja environment in which a pack's templates run.

A record holds its templates, so verifying a stranger's record runs theirs.
"""

from collections.abc import Iterable, Mapping, Sized
from contextvars import ContextVar
from functools import lru_cache
from types import BuiltinMethodType, MethodType
from typing import Any

from jinja2 import Environment, FunctionLoader, StrictUndefined, Template, nodes, pass_context
from jinja2.compiler import CodeGenerator, Frame
from jinja2.exceptions import SecurityError
from jinja2.runtime import Context, Macro
from jinja2.sandbox import ImmutableSandboxedEnvironment
from jinja2.utils import LRUCache

from llm_arena.prompting.facts import rectangles
from llm_arena.text import percent

EXTENDS = "extends"  # among a pack's sources, the name of the pack that it extends
MOST_STEPS = 2_000_000  # in one render: turns of a loop, calls, and what `*` and `**` make

# Jinja allows any public attribute, and pydantic's `parse_raw` can unpickle.
_HARMLESS = frozenset(
    {"builtins", "enum", "fractions", "numbers", "types"}
    | {"jinja2", "markupsafe", "llm_arena", "tactics_engine"}
)
_SAFE_ATTRIBUTES: dict[tuple[type, str], bool] = {}
_COMPILED = LRUCache(512)
_METHODS = (MethodType, BuiltinMethodType)
_ABSENT = object()
_steps_left: ContextVar[list[int]] = ContextVar("steps_left")


def render(template: Template, variables: Mapping[str, Any]) -> str:
    _steps_left.set([MOST_STEPS])
    return template.render(variables)


def _spend(steps: int) -> None:
    left = _steps_left.get()
    left[0] -= steps
    if left[0] < 0:
        raise SecurityError(f"it takes more than {MOST_STEPS:,} steps")


@pass_context  # or Jinja would apply it to a constant while compiling
def _counted(context: Context, items: Iterable[Any]) -> Iterable[Any]:
    listed = items if isinstance(items, Sized) else list(items)
    _spend(len(listed))
    return listed


class _Compiler(CodeGenerator):
    def visit_Template(self, node: nodes.Template, frame: Frame | None = None) -> None:  # noqa: N802
        for loop in list(node.find_all(nodes.For)):
            loop.iter = nodes.Filter(loop.iter, "counted", [], [], None, None, lineno=loop.lineno)
        super().visit_Template(node, frame)


class _Sandbox(ImmutableSandboxedEnvironment):
    """Jinja's sandbox made stricter, with short cuts past checks whose outcome is known."""

    code_generator_class = _Compiler
    intercepted_binops = frozenset({"*", "**"})

    def compile(self, source: Any, *args: Any, **kwargs: Any) -> Any:
        # Packs share most of their templates, and every environment here is set up alike.
        key = (source, *args, *kwargs.items())
        if key not in _COMPILED:
            _COMPILED[key] = super().compile(source, *args, **kwargs)
        return _COMPILED[key]

    def getattr(self, obj: Any, attribute: str) -> Any:
        if _SAFE_ATTRIBUTES.get((type(obj), attribute)):
            value = getattr(obj, attribute, _ABSENT)
            if value is not _ABSENT and not isinstance(value, _METHODS):  # it guards `format`
                return value
        return super().getattr(obj, attribute)

    def call(self, context: Context, callee: Any, /, *args: Any, **kwargs: Any) -> Any:
        _spend(1)
        if type(callee) is not Macro:
            return super().call(context, callee, *args, **kwargs)
        kwargs.pop("_block_vars", None), kwargs.pop("_loop_vars", None)
        return callee(context.eval_ctx, *args, **kwargs)

    def call_binop(self, context: Context, operator: str, left: Any, right: Any) -> Any:
        for base, times in ((left, right), (right, left)):
            if isinstance(times, int) and isinstance(base, Sized):
                _spend(max(0, times * len(base)))
        if operator == "**":
            _spend(int(abs(right)) * len(str(left)))
        return super().call_binop(context, operator, left, right)

    def join_path(self, template: str, parent: str) -> str:
        _spend(1)  # includes can multiply as calls can
        return template

    def is_safe_attribute(self, obj: Any, attr: str, value: Any) -> bool:
        # The verdict depends on the type and the name alone, and is most of a render's time.
        key = (type(obj), attr)
        if key not in _SAFE_ATTRIBUTES:
            home = next((each for each in type(obj).__mro__ if attr in vars(each)), type(obj))
            harmless = home.__module__.partition(".")[0] in _HARMLESS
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
def compile_templates(sources: tuple[tuple[str, str], ...]) -> Environment:
    texts = dict(sources)

    def load(name: str) -> tuple[str, str, None] | None:
        found = find_template(texts, name)
        return (texts[found], found, None) if found else None

    environment = _Sandbox(
        loader=FunctionLoader(load), undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True
    )
    environment.filters.update(rectangles=rectangles, percent=percent, counted=_counted)
    # A prompt must depend on the game alone, or its record could not be verified.
    del environment.filters["random"], environment.globals["lipsum"]
    for name in texts:
        environment.get_template(name)
    return environment
