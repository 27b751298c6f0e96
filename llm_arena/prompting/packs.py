"""Prompt packs: folders of Jinja templates, which hold all the wording that a model reads."""

import traceback
from collections.abc import Mapping
from functools import lru_cache
from itertools import groupby
from typing import Any

from jinja2 import Environment, TemplateSyntaxError, UndefinedError, nodes

from llm_arena.errors import ErrorCode, InputError
from llm_arena.prompting.compiler import check_tokens
from llm_arena.prompting.metering import metered
from llm_arena.prompting.sandbox import compile_templates, find_template

DEFAULT_PACK = "standard"
REQUIRED = ("system", "tool", "turn", "result", "nudge")
MOST_CHARACTERS = 1_000_000
MOST_FILES = 200
_MOST_QUOTED = 300  # characters of an error, which can quote what a template made


class PackError(InputError):
    """A template cannot be compiled or rendered."""

    code = ErrorCode.BAD_PACK


@lru_cache(maxsize=256)
def wording(source: str) -> object:
    """What a template says, as JSON data: without its comments, or layout that is never shown."""
    if len(source) > MOST_CHARACTERS:
        return source
    try:
        check_tokens([("", source)])
        tree = Environment(trim_blocks=True, lstrip_blocks=True).parse(source)
        if tree.find(nodes.Extends):  # only its blocks are shown
            tree.body = [node for node in tree.body if not isinstance(node, nodes.Output)]
        parts = [part for node in tree.body for part in _parts(node)]
        return _joined(parts, strip=True)
    except (TemplateSyntaxError, RecursionError, ValueError):  # in a damaged record
        return source


def _parts(value: object) -> list[object]:
    """A node's text as strings, and all else as lists."""
    if isinstance(value, nodes.TemplateData):
        return [value.data]
    if isinstance(value, nodes.Output):
        return [part for node in value.nodes for part in _parts(node)]
    if isinstance(value, nodes.Node):
        return [[type(value).__name__, *(_parts(field) for _, field in value.iter_fields())]]
    if isinstance(value, list):
        return _joined([part for item in value for part in _parts(item)])
    return [[repr(value)]]


def _joined(parts: list[object], *, strip: bool = False) -> list[object]:
    """A comment splits the text around it, so neighbouring texts are put together again."""
    joined: list[object] = []
    for is_text, group in groupby(parts, key=lambda part: isinstance(part, str)):
        run = list(group)
        joined += ["".join(map(str, run))] if is_text else run
    for end, trim in ((0, str.lstrip), (-1, str.rstrip)):
        if strip and joined and isinstance(text := joined[end], str):
            joined[end] = trim(text)
    return [part for part in joined if part != ""]


class Pack:
    """A set of compiled templates. They run in a sandbox, and an undefined name is an error.

    `sources` has the pack's own files by name, and those of each pack that it extends under that
    pack's name, as in `standard/turn.jinja`. So a record holds all that was used.
    """

    def __init__(self, name: str, sources: Mapping[str, str], *, trusted: bool = False) -> None:
        """A `trusted` pack runs outside the sandbox, in half the time."""
        self.name = name
        self.sources = dict(sources)
        if len(sources) > MOST_FILES:
            raise PackError(f"The prompt pack {name} has more than {MOST_FILES} files.")
        wanted = (f"{each}.jinja" for each in REQUIRED)
        if missing := [file for file in wanted if not find_template(sources, file)]:
            raise PackError(
                f"The prompt pack {name} lacks {', '.join(missing)}. To take them from another, "
                f'put extends = "{DEFAULT_PACK}" in its pack.toml.'
            )
        if sum(map(len, sources.values())) > MOST_CHARACTERS:
            raise PackError(f"The prompt pack {name} has more than {MOST_CHARACTERS:,} characters.")
        try:
            self._environment = compile_templates(tuple(sorted(sources.items())), trusted)
        except TemplateSyntaxError as error:
            raise self.error(error.filename or "", error.lineno, str(error.message)) from error
        except (RecursionError, SyntaxError, MemoryError) as error:  # Python's own compiler
            raise PackError(f"A template of the prompt pack {name} nests too deeply.") from error

    def render(self, template: str, **variables: Any) -> str:
        game = variables.get("game")
        tiles = game.width * game.height if game else 0
        units = len(game.units) + len(game.allies) + len(game.enemies) if game else 0
        try:
            compiled = self._environment.get_template(f"{template}.jinja")
            return metered(lambda: compiled.render(variables).strip(), tiles=tiles, units=units)
        except Exception as error:  # a template can raise anything that Python can
            frames = traceback.extract_tb(error.__traceback__)
            places = [(f.filename, f.lineno) for f in frames if f.filename in self.sources]
            file, line = places[-1] if places else (f"{template}.jinja", None)
            raise self.error(
                file, line, f"{type(error).__name__}: {error}"[:_MOST_QUOTED]
            ) from error

    def error(self, file: str, line: int | None, problem: str) -> PackError:
        path = file if "/" in file else f"{self.name}/{file}"
        return PackError(f"{path}, line {line}: {problem}" if line else f"{path}: {problem}")

    def render_block(self, template: str, block: str, **variables: Any) -> str:
        """One named block of a template, or "" if the whole template would not show it."""
        whole = self.render(template, **variables)  # reports errors, and starts the meter
        compiled = self._environment.get_template(f"{template}.jinja")
        context = compiled.new_context(variables)
        # A block needs the template's top-level variables, and the blocks that it inherits.
        list(compiled.root_render_func(context))
        if block not in context.blocks:
            return ""
        try:
            text = "".join(context.blocks[block][0](context)).strip()
        except UndefinedError:  # it needs a variable whose absence made the template skip it
            return ""
        return text if text in whole else ""
