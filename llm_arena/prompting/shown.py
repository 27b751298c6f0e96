"""The digest of the wording that a pack can show under some rules, for an entrant's fingerprint.

Left out are the branches that the rules decide against, and the macros, variables and files that
only those use. So wording for a new mechanic leaves the digest of other rules as it was. What is in
doubt stays in: it is better to split a rating than to merge two.
"""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any, NamedTuple

from jinja2 import nodes

from llm_arena.prompting.conditions import UNKNOWN, Known, Scope, given, known
from llm_arena.prompting.environment import Sources, find_template
from llm_arena.prompting.wording import joined, parse, whole_wording
from llm_arena.support.text import fingerprint

_KNOWN_FIELDS = ("type", "tool", "tags")  # `conditions` knows these on any value


def shown_wording(scopes: Mapping[str, Scope], sources: Sources) -> str:
    """`scopes` has the templates that are rendered, each with what is known as it is."""
    pack = _Pack(dict(sources))
    try:
        files = {
            name: pack.read(f"{name}.jinja", scope, "message") for name, scope in scopes.items()
        }
        return fingerprint({name: _settled([file]) for name, file in files.items()})
    except (_TooDynamicError, RecursionError):  # the second from modules that import each other
        return whole_wording(sources)


class _TooDynamicError(Exception):
    """What the pack shows cannot be told without running it, so all its wording counts."""


@dataclass
class _Definition:
    """A macro, variable or import. It has no parts until something uses it."""

    parts: list[Any] = field(default_factory=list)


class _Outline(NamedTuple):
    tree: nodes.Template
    assigned: Counter[str]  # how often each name is set, or is that of a macro or an import
    blocks: list[nodes.Block]
    called: set[str]  # the blocks that it shows by `self.name()`


class _Pack:
    def __init__(self, sources: Mapping[str, str]) -> None:
        self._sources = sources
        self._files: dict[object, _File] = {}

    def read(
        self, name: str, scope: Scope, role: str, shared: Iterable[str] = ()
    ) -> "_File | None":
        """A file as a "message", "include" or "module". Others can show its `shared` blocks."""
        if (found := find_template(self._sources, name)) is None:
            return None
        key = (found, frozenset(scope.items()), role, frozenset(shared))
        if key not in self._files:
            self._files[key] = _File(self, role)
            self._files[key].read(_outline(self._sources[found]), scope, set(shared))
        elif self._files[key].parts is None:  # it loads itself
            raise _TooDynamicError
        return self._files[key]


class _File:
    """What one template can show in one scope, as text and nested lists."""

    def __init__(self, pack: _Pack, role: str) -> None:
        self.role = role
        self.parts: list[Any] | None = None
        self.digest: str | None = None
        self._pack = pack
        self._scope: Scope = {}  # at the top level
        self._shared: set[str] = set()
        self._assigned: Counter[str] = Counter()
        self._used: set[str] = set()  # as `name`, or `name.field`
        self._on_use: defaultdict[str, list[Callable[[str], None]]] = defaultdict(list)
        self._loaders: list[_File] = []  # whose variables it can see

    def read(self, outline: _Outline, scope: Scope, shared: set[str]) -> None:
        tree, assigned, blocks, called = outline
        self._shared, self._scope = shared | called, _without(scope, assigned)
        self._assigned = assigned
        parts, extends = list[Any](), False
        for node in tree.body:
            if isinstance(node, nodes.Extends):
                self._shared |= {block.name for block in blocks}
                parts.append(parent := self._load(node, self._scope, self.role, self._shared))
                if parent:  # the two have their top-level variables in common
                    parent._loads(self)
                    self._scope = _without(parent._scope, assigned)
                extends = True
            elif not (isinstance(node, nodes.Output) and (extends or self.role == "module")):
                parts += self._statement(node, self._scope)
            match node:
                case nodes.Assign(target=nodes.Name(name=name)) if assigned[name] == 1:
                    if not extends and (value := known(node.node, self._scope)) != UNKNOWN:
                        self._scope = {**self._scope, name: value}
        for block in (each for each in blocks if each.name in self._shared):
            if block.scoped:
                raise _TooDynamicError
            parts.append(["Block", block.name, self._body(block.body, self._scope)])
        self.parts = parts

    # Which definitions are used.

    def _use(self, name: str) -> None:
        if name not in self._used:
            self._used.add(name)
            for hook in list(self._on_use[_variable(name)]):
                hook(name)
            for loader in self._loaders if name[0] != "." else ():
                loader._use(name)

    def _when_used(self, variable: str, hook: Callable[[str], None]) -> None:
        self._on_use[variable].append(hook)
        for name in sorted(name for name in self._used if _variable(name) == variable):
            hook(name)

    def _loads(self, other: "_File") -> None:
        other._loaders.append(self)
        for name in sorted(name for name in other._used if name[0] != "."):
            self._use(name)

    def _load(
        self, node: Any, scope: Scope, role: str, shared: Iterable[str] = ()
    ) -> "_File | None":
        names = known(node.template, scope).one_of or ()
        if len(names) != 1:
            raise _TooDynamicError
        if file := self._pack.read(str(*names), scope, role, shared):
            self._loads(file)
        return file

    def _define(self, variable: str, read: Callable[[], list[Any]]) -> _Definition:
        definition = _Definition()

        def fill(_: str) -> None:
            if not definition.parts:
                definition.parts.append([variable])  # first, as a macro may call itself
                definition.parts += read()

        self._when_used(variable, fill)
        return definition

    def _import(self, node: Any, variable: str, export: str | None, scope: Scope) -> _Definition:
        """An import of one of a module's names, or without `export` of the whole module."""
        definition = _Definition()

        def fill(used: str) -> None:
            name = export or used.lstrip(".").partition(".")[2]
            if not name:
                raise _TooDynamicError
            module = self._load(node, scope, "module")
            definition.parts = [["Import", variable, repr(export), repr(node.with_context)], module]
            if module:
                module._use(f".{name}")  # the dot keeps it from the module's loaders

        self._when_used(variable, fill)
        return definition

    # Which branches are taken.

    def _body(self, body: Sequence[nodes.Node], scope: Scope) -> list[Any]:
        return [part for node in body for part in self._statement(node, scope)]

    def _statement(self, node: nodes.Node, scope: Scope) -> list[Any]:
        match node:
            case nodes.Output():
                return self._printed(node.nodes, scope)
            case nodes.If():
                return self._branches([node, *node.elif_], node.else_, scope)
            case nodes.For(target=nodes.Name(name=name), iter=nodes.Getattr(attr="wordings")) if (
                files := known(node.iter, scope).holds
            ) and not (node.test or name in self._assigned):
                scopes = (
                    {**scope, name: Known(one_of=frozenset({f}))} for f in sorted(map(str, files))
                )
                return [["Each", self._body(node.body, each)] for each in scopes]
            case nodes.For():
                inner = _without(scope, _stored(node.target))
                tests = [known(node.iter, scope), *([known(node.test, inner)] if node.test else [])]
                if any(each.truth is False for each in tests):
                    return self._body(node.else_, scope)
                head = [self._value(node.target, scope), self._value(node.iter, scope)]
                test = node.test and self._value(node.test, inner, is_test=True)
                bodies = self._body(node.body, inner), self._body(node.else_, scope)
                return [["For", *head, test, repr(node.recursive), *bodies]]
            case nodes.Block():
                body = [] if node.name in self._shared else self._body(node.body, scope)
                return [["Place", node.name, repr(node.scoped), body]]
            case nodes.Include():
                options = repr((node.with_context, node.ignore_missing))
                return [["Include", options, self._load(node, scope, "include")]]
            case nodes.Import():
                return [self._import(node, node.target, None, scope)]
            case nodes.FromImport():
                names = ((each, each) if isinstance(each, str) else each for each in node.names)
                return [self._import(node, alias, name, scope) for name, alias in names]
            case nodes.Macro(name=name):
                return [self._define(name, lambda: [self._fields(node, scope)])]
            case nodes.Assign(target=nodes.Name(name=name)) if not _may_have_effects(node):
                return [self._define(name, lambda: [self._fields(node, scope)])]
            case nodes.Extends():  # under a condition
                raise _TooDynamicError
        return [self._fields(node, scope)]

    def _branches(self, ifs: list[nodes.If], last: Sequence[nodes.Node], scope: Scope) -> list[Any]:
        arms = []
        for arm in ifs:
            truth = known(arm.test, scope).truth
            if truth:
                last = arm.body
                break
            if truth is None:
                test = self._value(arm.test, scope, is_test=True)
                arms.append([test, self._body(arm.body, given(arm.test, True, scope))])
                scope = given(arm.test, False, scope)
        otherwise = self._body(last, scope)
        return [_If(arms, otherwise)] if arms else otherwise

    def _printed(self, values: Sequence[nodes.Node], scope: Scope) -> list[Any]:
        parts: list[Any] = []
        for node in values:
            match node:
                case nodes.TemplateData(data=text) | nodes.Const(value=str(text)):
                    parts.append(text)
                case nodes.CondExpr() if (truth := known(node.test, scope).truth) is not None:
                    taken = node.expr1 if truth else node.expr2
                    parts += self._printed([taken] if taken else [], scope)
                case _:
                    parts.append(self._value(node, scope))
        return parts

    def _value(self, node: nodes.Node, scope: Scope, *, is_test: bool = False) -> list[Any]:
        """An expression. Of one that `is_test`, only the truth matters."""
        truth = known(node, scope).truth
        if truth is not None and (is_test or isinstance(node, nodes.Compare | nodes.Not)):
            return [repr(truth)]
        match node:
            case nodes.Name(ctx="load"):
                if _is_self(node):
                    raise _TooDynamicError
                self._use(node.name)
            case nodes.NSRef():
                self._use(node.name)
            case nodes.Getattr(node=nodes.Name(name=name)):
                self._use(f"{name}.{node.attr}")
                return [f"{name}.{node.attr}"]
            case nodes.Not():
                return ["Not", self._value(node.node, scope, is_test=True)]
            case nodes.And() | nodes.Or():
                return self._logic(node, scope, is_test=is_test)
            case nodes.CondExpr():
                return self._choice(node, scope)
            case nodes.Concat():
                return ["Concat", self._printed(node.nodes, scope)]
            case nodes.Compare(ops=[nodes.Operand(op="in" | "notin" as op, expr=options)]):
                values, listed = known(node.expr, scope).one_of, known(options, scope).holds
                if values and listed and isinstance(options, nodes.Tuple | nodes.List):
                    return [op, self._value(node.expr, scope), *_each(listed & values)]
            case nodes.Getitem(node=nodes.Dict(items=pairs)) if keys := known(
                node.arg, scope
            ).one_of:
                kept = (
                    p for p in pairs if not isinstance(p.key, nodes.Const) or p.key.value in keys
                )
                return ["Table", *(self._value(each, scope) for each in (node.arg, *kept))]
        return self._fields(node, scope)

    def _logic(self, node: nodes.And | nodes.Or, scope: Scope, *, is_test: bool) -> list[Any]:
        """A chain of `and` or of `or`, without the operands that are passed over."""
        decisive, kept = isinstance(node, nodes.Or), []
        *earlier, last = _operands(node, type(node))
        for operand in earlier:
            truth = known(operand, scope).truth
            if truth == decisive:
                last = operand
                break
            if truth is None:
                kept.append(self._value(operand, scope, is_test=is_test))
                scope = given(operand, not decisive, scope)
        if not (is_test and kept and known(last, scope).truth == (not decisive)):
            kept.append(self._value(last, scope, is_test=is_test))
        return [type(node).__name__, *kept] if kept[1:] else kept[0]

    def _choice(self, node: nodes.CondExpr, scope: Scope) -> list[Any]:
        def side(outcome: bool) -> list[Any]:
            taken = node.expr1 if outcome else node.expr2
            return self._value(taken, given(node.test, outcome, scope)) if taken else ["Nothing"]

        if (truth := known(node.test, scope).truth) is not None:
            return side(truth)
        test, sides = self._value(node.test, scope, is_test=True), [side(True), side(False)]
        return ["CondExpr", test, *sides]

    def _fields(self, node: nodes.Node, scope: Scope) -> list[Any]:
        """Any other node, with all that it holds."""
        if isinstance(node, nodes.Macro | nodes.CallBlock | nodes.With):
            scope = _without(
                scope, _stored(*getattr(node, "args", ()), *getattr(node, "targets", ()))
            )

        def part(value: object) -> object:
            if isinstance(value, list):
                return [part(each) for each in value]
            return self._value(value, scope) if isinstance(value, nodes.Node) else [repr(value)]

        return [
            type(node).__name__,
            *(self._body(v, scope) if key == "body" else part(v) for key, v in node.iter_fields()),
        ]


@dataclass
class _If:
    arms: list[list[Any]]  # each is a test and a body
    otherwise: list[Any]


def _settled(parts: Sequence[Any]) -> list[Any]:
    """Parts as JSON data, once it is known which definitions are used."""
    flat: list[Any] = []
    for part in parts:
        match part:
            case _Definition():
                flat += [_settled(part.parts)] if part.parts else []
            case _If():
                arms, otherwise = [*map(_settled, part.arms)], _settled(part.otherwise)
                while arms and not arms[-1][1] and not otherwise:
                    arms.pop()
                flat += [["If", arms, otherwise]] if arms else otherwise
            case _File():
                part.digest = part.digest or fingerprint(_file_text(part))
                flat.append([part.digest])
            case _:
                flat.append(_settled(part) if isinstance(part, list) else part)
    return joined(flat)


def _file_text(file: _File) -> list[Any]:
    parts = _settled(file.parts or [])
    return joined(parts, strip=file.role == "message")


def _operands(node: Any, kind: type[nodes.BinExpr]) -> list[nodes.Node]:
    return [*_operands(node.left, kind), node.right] if type(node) is kind else [node]


def _variable(used: str) -> str:
    return used.lstrip(".").partition(".")[0]


def _each(values: Iterable[object]) -> list[list[str]]:
    return [[text] for text in sorted(map(repr, values))]


def _without(scope: Scope, names: Iterable[str]) -> Scope:
    hidden = set(names)
    return {name: value for name, value in scope.items() if name not in hidden}


def _stored(*targets: nodes.Node) -> list[str]:
    found = (each for node in targets for each in (node, *node.find_all(nodes.Name)))
    return [each.name for each in found if isinstance(each, nodes.Name)]


@lru_cache(maxsize=64)
def _outline(source: str) -> _Outline:
    outline = _Outline(parse(source), Counter(), [], set())
    for node in outline.tree.find_all(nodes.Node):
        match node:
            case nodes.Assign() | nodes.AssignBlock():
                outline.assigned.update(_stored(node.target))
            case nodes.Macro(name=name) | nodes.Import(target=name):
                outline.assigned[name] += 1
            case nodes.FromImport():
                outline.assigned.update(n if isinstance(n, str) else n[1] for n in node.names)
            case nodes.Block():
                outline.blocks.append(node)
            case nodes.Getattr() if _is_self(node.node):
                outline.called.add(node.attr)
            case (
                nodes.Pair(key=nodes.Const(value=key))
                | nodes.Keyword(key=key)
                | nodes.NSRef(attr=key)
            ):
                if key in _KNOWN_FIELDS:  # a value of the pack's own would be taken for the game's
                    raise _TooDynamicError
    return outline


def _is_self(node: nodes.Node) -> bool:
    return isinstance(node, nodes.Name) and node.name == "self"


def _may_have_effects(node: nodes.Assign) -> bool:
    """A call can move a cycler on, or set a field of a namespace."""
    return any(getattr(call.node, "attr", None) != "get" for call in node.find_all(nodes.Call))
