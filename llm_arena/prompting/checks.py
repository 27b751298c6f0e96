"""Mistakes that Jinja would pass over, and that would spoil an experiment without a word."""

from collections.abc import Iterator, Mapping

from jinja2 import Environment, nodes
from jinja2.defaults import DEFAULT_NAMESPACE

from llm_arena.prompting.packs import REQUIRED, Pack
from llm_arena.prompting.sandbox import EXTENDS, find_template
from tactics_engine.errors import nearest

_RENDERED = (*REQUIRED, "question", "choice", "agent", "checkup")
VARIABLES = (
    "rules", "limits", "adjudication", "memory", "game", "tool", "events", "recent", "notes",
    "stopped_by", "calls_left", "arguments", "status", "code", "facts", "forecast", "threats",
    "fault", "last", "surprised", "choices", "choice", "part", "winners", "reason", "role",
)  # fmt: skip
_JINJAS_OWN = ("loop", "super", "self", "caller", "varargs", "kwargs", *DEFAULT_NAMESPACE)

Problem = tuple[int | None, str]  # the line, and what is wrong there


def check_pack(pack: Pack) -> None:
    trees = {name: _parse(text) for name, text in pack.sources.items() if name.endswith(".jinja")}
    defined = {*VARIABLES, *_JINJAS_OWN, *(n for tree in trees.values() for n in _defined(tree))}
    strings = (each.value for tree in trees.values() for each in tree.find_all(nodes.Const))
    used = {f"{name}.jinja" for name in _RENDERED}
    used |= {text.rpartition("/")[2] for text in strings if str(text).endswith(".jinja")}
    for name, tree in trees.items():
        problems = [*_inheritance(pack.sources, name, tree), *_unknown_names(tree, defined)]
        if (file := name.rpartition("/")[2]) not in used:
            problems.append((None, f"nothing uses this file. Did you mean {nearest(file, used)}?"))
        for line, problem in problems:
            raise pack.error(name, line, problem)


def blocks_of(sources: Mapping[str, str], name: str) -> list[str]:
    """Those that a template has or inherits, in the order in which they appear."""
    blocks: list[str] = []
    seen = set()
    while (found := find_template(sources, name)) and found not in seen:
        seen.add(found)
        tree = _parse(sources[found])
        blocks = [block.name for block in tree.find_all(nodes.Block)] + blocks
        name = _parent(tree) or ""
    return list(dict.fromkeys(blocks))


def _parse(text: str) -> nodes.Template:
    return Environment().parse(text)


def _parent(tree: nodes.Template) -> str | None:
    extends = tree.find(nodes.Extends)
    named = extends and isinstance(extends.template, nodes.Const)
    return str(extends.template.as_const()) if extends and named else None


def _inheritance(sources: Mapping[str, str], name: str, tree: nodes.Template) -> Iterator[Problem]:
    pack, slash, file = name.rpartition("/")
    base, parent = sources.get(pack + slash + EXTENDS), _parent(tree)
    blocks = [node for node in tree.body if isinstance(node, nodes.Block)]
    loose = [
        part
        for node in tree.body
        if isinstance(node, nodes.Output)
        for part in node.nodes
        if not isinstance(part, nodes.TemplateData) or part.data.strip()
    ]
    proper = f'{{% extends "{base or "PACK"}/{file}" %}}'
    if parent is None:
        inherited = blocks_of(sources, f"{base}/{file}") if base else []
        if blocks and not loose and len(list(tree.find_all(nodes.Block))) < len(inherited):
            yield 1, f"these blocks would be the whole prompt. Begin the file with {proper}."
        return
    if find_template(sources, parent) in (None, name):
        yield 1, f"it cannot extend {parent!r}. Write {proper}, with that pack in pack.toml."
    known = blocks_of(sources, parent)
    for block in (each for each in blocks if each.name not in known):
        cure = f"Did you mean {nearest(block.name, known)}?" if known else "Replace the whole file."
        yield block.lineno, f"{parent} has no block {block.name!r}. {cure}"
    for part in loose:
        text = part.data if isinstance(part, nodes.TemplateData) else ""
        blank_lines = text[: len(text) - len(text.lstrip())].count("\n")
        yield part.lineno + blank_lines, "text outside a block is never shown. Move it into one."
    for macro in (node for node in tree.body if isinstance(node, nodes.Macro)):
        theirs = _parse(sources[find_template(sources, parent) or name]).find_all(nodes.Macro)
        if any(each.name == macro.name for each in theirs):
            yield macro.lineno, "a macro cannot be replaced by extending. Copy the whole file."


def _defined(tree: nodes.Template) -> Iterator[str]:
    yield from (name.name for name in tree.find_all(nodes.Name) if name.ctx != "load")
    yield from (macro.name for macro in tree.find_all(nodes.Macro))
    yield from (module.target for module in tree.find_all(nodes.Import))
    for names in (each.names for each in tree.find_all(nodes.FromImport)):
        yield from (name if isinstance(name, str) else name[1] for name in names)
    for guard in tree.find_all((nodes.Test, nodes.Filter)):
        if guard.name in ("defined", "undefined", "default") and isinstance(guard.node, nodes.Name):
            yield guard.node.name


def _unknown_names(tree: nodes.Template, defined: set[str]) -> Iterator[Problem]:
    for name in tree.find_all(nodes.Name):
        if name.name not in defined:
            cure = f"Did you mean {nearest(name.name, defined)}?"
            yield name.lineno, f"{name.name!r} is not defined. {cure}"
