"""Mistakes that Jinja would pass over, and that would spoil an experiment without a word."""

from collections.abc import Collection, Iterator, Mapping
from functools import cache
from typing import get_args

from jinja2 import nodes

from llm_arena.game.outcome import Adjudication
from llm_arena.game.turns.turn import Limits
from llm_arena.prompting.environment import EXTENDS, environment, find_template
from llm_arena.prompting.facts import GameFacts
from llm_arena.prompting.packs import REQUIRED, Pack
from llm_arena.prompting.wording import parse
from tactics_engine import new_state, parse_map
from tactics_engine.errors import nearest
from tactics_engine.mechanics.catalog import MECHANICS
from tactics_engine.ruleset import CLASSIC
from tactics_engine.view import view_of

RENDERED = (*REQUIRED, "question", "choice", "agent", "checkup", "text_calls")
VARIABLES = (
    "rules", "limits", "adjudication", "memory", "game", "tool", "events", "recent", "notes",
    "stopped_by", "calls_left", "arguments", "status", "code", "facts", "forecast", "threats",
    "fault", "last", "surprised", "choices", "choice", "part", "winners", "reason", "role",
    "unread", "uncovered", "dangers", "new_unit_danger", "symmetry", "tools",
)  # fmt: skip
_JINJA = environment((), True)
_JINJAS_OWN = ("loop", "super", "self", "caller", "varargs", "kwargs", *_JINJA.globals)

_WORDING = nodes.Name("wording", "load")
_Load = nodes.Extends | nodes.Include | nodes.Import | nodes.FromImport
Problem = tuple[int | None, str]  # the line, and what is wrong there


def check_pack(pack: Pack) -> None:
    """Raises PackError. The templates are safe to parse, since making a Pack has compiled them."""
    trees = {name: parse(text) for name, text in pack.sources.items() if name.endswith(".jinja")}
    stored = {name for tree in trees.values() for name in _defined(tree)}
    loads = [load.template for tree in trees.values() for load in _loads(tree)]
    used = {f"{name}.jinja" for name in RENDERED}
    used |= {str(each.value).rpartition("/")[2] for each in loads if isinstance(each, nodes.Const)}
    used |= {each.wording for each in MECHANICS.values()}
    # The standard pack loads the file that words a mechanic through the variable `wording`.
    knows_all_uses = all(isinstance(each, nodes.Const) or each == _WORDING for each in loads)
    for name, tree in trees.items():
        if knows_all_uses and (file := name.rpartition("/")[2]) not in used:
            raise pack.error(
                name, None, f"nothing uses this file. Did you mean {nearest(file, used)}?"
            )
        problems = [
            *_inheritance(pack.sources, name, tree),
            *_missing_files(pack.sources, tree),
            *_unknown_names(tree, stored),
        ]
        for line, problem in problems:
            raise pack.error(name, line, problem)


def blocks_of(sources: Mapping[str, str], name: str) -> list[str]:
    """Those that a template has or inherits, in the order in which they appear."""
    blocks: list[str] = []
    seen = set()
    while (found := find_template(sources, name)) and found not in seen:
        seen.add(found)
        tree = parse(sources[found])
        blocks = [block.name for block in tree.find_all(nodes.Block)] + blocks
        name = _parent(tree) or ""
    return list(dict.fromkeys(blocks))


def _parent(tree: nodes.Template) -> str | None:
    extends = tree.find(nodes.Extends)
    named = extends and isinstance(extends.template, nodes.Const)
    return str(extends.template.as_const()) if extends and named else None


def _loads(tree: nodes.Template) -> list[_Load]:
    return [node for kind in get_args(_Load) for node in tree.find_all(kind)]


def _missing_files(sources: Mapping[str, str], tree: nodes.Template) -> Iterator[Problem]:
    for load in _loads(tree):
        named, optional = load.template, isinstance(load, nodes.Include) and load.ignore_missing
        if (
            isinstance(named, nodes.Const)
            and not optional
            and not find_template(sources, named.value)
        ):
            yield load.lineno, f"no {named.value!r} is among the .jinja files in the pack's folder."


def _inheritance(sources: Mapping[str, str], name: str, tree: nodes.Template) -> Iterator[Problem]:
    pack, slash, file = name.rpartition("/")
    base, parent = sources.get(pack + slash + EXTENDS), _parent(tree)
    proper = f'{{% extends "{base or "PACK"}/{file}" %}}'
    if parent is None:
        inherited = set(blocks_of(sources, f"{base}/{file}") if base else ())
        if 0 < len(inherited & {b.name for b in tree.find_all(nodes.Block)}) < len(inherited) / 2:
            yield 1, f"this file would replace the whole template. Begin it with {proper}."
        return
    if parent == file or ("/" in parent and parent != f"{base}/{file}"):
        yield 1, f"it cannot extend {parent!r}. Write {proper}, to go with pack.toml."
    known = blocks_of(sources, parent)
    macros = parse(sources.get(find_template(sources, parent) or "", "")).find_all(nodes.Macro)
    inherited = {macro.name for macro in macros}
    for node in tree.body:
        if isinstance(node, nodes.Block):
            if node.name not in known:
                cure = f"Did you mean {nearest(node.name, known)}?" if known else "Copy the file."
                yield node.lineno, f"{parent} has no block {node.name!r}. {cure}"
        elif isinstance(node, nodes.Macro):
            if node.name in inherited:
                yield node.lineno, "a macro cannot be replaced by extending. Copy the whole file."
        elif node.find(nodes.Block):
            yield node.lineno, "a condition around a block is ignored. Move it into the block."
        elif not isinstance(node, nodes.AssignBlock):
            yield from _loose_text(node)


def _loose_text(node: nodes.Node) -> Iterator[Problem]:
    for output in [node] if isinstance(node, nodes.Output) else node.find_all(nodes.Output):
        for part in output.nodes:
            text = part.data if isinstance(part, nodes.TemplateData) else "?"
            if text.strip():
                line = part.lineno + text[: len(text) - len(text.lstrip())].count("\n")
                yield line, "text outside a block is never shown. Move it into one."


def _defined(tree: nodes.Template) -> Iterator[str]:
    yield from (name.name for name in tree.find_all(nodes.Name) if name.ctx != "load")
    yield from (macro.name for macro in tree.find_all(nodes.Macro))
    yield from (module.target for module in tree.find_all(nodes.Import))
    for names in (each.names for each in tree.find_all(nodes.FromImport)):
        yield from (name if isinstance(name, str) else name[1] for name in names)
    for guard in tree.find_all((nodes.Test, nodes.Filter)):
        if guard.name in ("defined", "undefined", "default") and isinstance(guard.node, nodes.Name):
            yield guard.node.name


def _unknown_names(tree: nodes.Template, stored: set[str]) -> Iterator[Problem]:
    def check(node: nodes.Node, name: str, known: Collection[str], what: str) -> Iterator[Problem]:
        if name not in known:
            yield node.lineno, f"{name!r} is not {what}. Did you mean {nearest(name, known)}?"

    for name in tree.find_all(nodes.Name):
        yield from check(name, name.name, {*VARIABLES, *_JINJAS_OWN, *stored}, "defined")
    for used in tree.find_all(nodes.Filter):
        yield from check(used, used.name, _JINJA.filters, "a filter")
    for test in tree.find_all(nodes.Test):
        yield from check(test, test.name, _JINJA.tests, "a test")
    for field in tree.find_all(nodes.Getattr):
        owner = field.node.name if isinstance(field.node, nodes.Name) else ""
        if owner in _fields() and owner not in stored:
            yield from check(field, field.attr, _fields()[owner], f"a field of {owner}")


@cache
def _fields() -> dict[str, list[str]]:
    game = GameFacts(view_of(new_state(parse_map("h_1,p,h_2")), 1))
    samples = {"game": game, "rules": CLASSIC, "limits": Limits(), "adjudication": Adjudication()}
    return {name: [key for key in dir(each) if key[0] != "_"] for name, each in samples.items()}
