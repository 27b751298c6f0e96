"""Compiling a template so that it charges for its own work, within limits on its size.

Calls, filters and operators are charged by the sandbox. This adds the charges for what Jinja
compiles to plain Python: loops and other bodies, comparisons, slices and `~`.
"""

import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import lru_cache
from typing import Any

from jinja2 import Environment, TemplateSyntaxError, nodes
from jinja2.compiler import CodeGenerator, Frame
from jinja2.visitor import NodeTransformer

from llm_arena.prompting import metering

MOST_TOKENS = 40_000  # in a pack
MOST_BRACKETS = 20  # open at once
MOST_TREE_DEPTH = 64
MOST_IN_A_ROW = 1_000  # spaces or digits
_CODE_A_NODE = 200  # characters of Python; includes and imports repeat every variable's name
_BODIES = (nodes.For, nodes.Macro, nodes.CallBlock, nodes.Block)
_CONTAINERS = (nodes.List, nodes.Tuple, nodes.Dict)
_OBJECT_STEPS = 50  # for the memory of a list or a macro, which a template can keep
_LONG_RUN = re.compile(
    rf"(?<!\s)\s{{{MOST_IN_A_ROW + 1}}}|(?<![\da-f_])[\da-f_]{{{MOST_IN_A_ROW + 1}}}", re.IGNORECASE
)


def check_tokens(sources: Iterable[tuple[str, str]]) -> None:
    """Raise TemplateSyntaxError for a pack that would take too long to parse and compile."""
    total = 0
    for name, source in sources:
        total += _count_tokens(name, source)
        if total > MOST_TOKENS:
            problem = f"the pack's tags hold more than {MOST_TOKENS:,} words and signs."
            raise TemplateSyntaxError(problem, 1, name, name)


@lru_cache(maxsize=256)
def _count_tokens(name: str, source: str) -> int:
    if run := _LONG_RUN.search(source):  # which Jinja's lexer reads slowly
        problem = f"it has more than {MOST_IN_A_ROW:,} spaces or digits in a row."
        raise TemplateSyntaxError(problem, source.count("\n", 0, run.start()) + 1, name, name)
    count = depth = 0
    for line, kind, text in Environment().lex(source, name, name):
        count += kind != "whitespace"
        depth += (text in "([{") - (text in ")]}") if kind == "operator" else 0
        if depth > MOST_BRACKETS:
            raise TemplateSyntaxError("its brackets nest too deeply.", line, name, name)
        if count > MOST_TOKENS:
            break
    return count


def _levels(tree: nodes.Node) -> list[list[nodes.Node]]:
    """A tree's nodes by depth. It is found without recursion, which a deep tree would overflow."""
    levels = [[tree]]
    while level := [child for node in levels[-1] for child in node.iter_child_nodes()]:
        levels.append(level)
    return levels


def _steps(node: nodes.Node) -> int:
    """The steps for going once through a node. Bodies within it charge for themselves."""
    steps = _OBJECT_STEPS if isinstance(node, _CONTAINERS) else 2
    for child in node.iter_child_nodes():
        if isinstance(child, nodes.For):
            steps += metering.CALL_STEPS + _steps(child.iter) + sum(map(_steps, child.else_))
        elif isinstance(child, nodes.CallBlock):
            steps += _OBJECT_STEPS + _steps(child.call)
        else:
            steps += _OBJECT_STEPS if isinstance(child, _BODIES) else _steps(child)
    return steps + (_text_length(node) if isinstance(node, nodes.Literal) else 0)


def _text_length(node: nodes.Node) -> int:
    """The characters of a node's own text, constant or name."""
    return sum(len(value) for _, value in node.iter_fields() if isinstance(value, str))


def _meter(function: str, *args: nodes.Expr, lineno: int) -> nodes.Expr:
    """A call of a function in `metering`. No template can write one."""
    name = nodes.ImportedName(f"{metering.__name__}.{function}", lineno=lineno)
    return nodes.Call(name, list(args), [], None, None, lineno=lineno)


def _used(node: nodes.Expr) -> nodes.Expr:
    return _meter("used", node, lineno=node.lineno)


def _is_constant(node: nodes.Node) -> bool:
    if isinstance(node, nodes.Tuple | nodes.List):
        return all(isinstance(item, nodes.Const) for item in node.items)
    return isinstance(node, nodes.Const)


class _AddCharges(NodeTransformer):
    """Rewrites a template's tree, from the leaves up."""

    def visit(self, node: Any, *args: Any, **kwargs: Any) -> nodes.Node:
        steps = _steps(node) if isinstance(node, (nodes.Template, *_BODIES)) else 0
        self.generic_visit(node)
        if steps:
            self._charge_body(node, steps)
        match node:
            case nodes.Compare():
                return self._compare(node)
            case nodes.Getitem(arg=nodes.Slice()):
                return _meter("made", node, lineno=node.lineno)
            case nodes.Concat():
                node.nodes = [_used(part) for part in node.nodes]
            case nodes.Pair() if not _is_constant(node.key):
                node.key = _used(node.key)
            case nodes.Extends() | nodes.Include() | nodes.Import() | nodes.FromImport():
                if not _is_constant(node.template):
                    node.template = _used(node.template)
            case nodes.Call() | nodes.Filter() | nodes.Test():
                node.dyn_args = node.dyn_args and _used(node.dyn_args)
                node.dyn_kwargs = node.dyn_kwargs and _used(node.dyn_kwargs)
        return node  # type: ignore[no-any-return]

    def _charge_body(self, node: Any, steps: int) -> None:
        if isinstance(node, nodes.Template):  # each use of it lists its blocks
            steps += len(list(node.find_all(nodes.Block)))
        elif not isinstance(node, nodes.For):
            steps += metering.CALL_STEPS
        charge = _meter("spend", nodes.Const(steps), lineno=node.lineno)
        if isinstance(node, nodes.For) and node.test:
            node.test = nodes.And(charge, node.test, lineno=node.lineno)
        else:
            node.body.insert(0, nodes.ExprStmt(charge, lineno=node.lineno))

    def _compare(self, node: nodes.Compare) -> nodes.Node:
        (first, *more), line = node.ops, node.lineno
        searches = first.op in ("in", "notin")
        if not more and _is_constant(first.expr):  # which bounds the work
            return node
        if not more and searches:
            found = _meter("contains", node.expr, first.expr, lineno=line)
            return found if first.op == "in" else nodes.Not(found, lineno=line)
        node.expr = _used(node.expr)
        for operand in node.ops if more else ():  # either side bounds the work of comparing two
            operand.expr = _used(operand.expr)
        return node


class MeteringCompiler(CodeGenerator):
    """Jinja's code generator, for the sandbox."""

    _room = 0  # for more code

    def visit_Template(self, node: nodes.Template, frame: Frame | None = None) -> None:
        if len(levels := _levels(node)) > MOST_TREE_DEPTH:
            self.fail("it nests too deeply.", 1)
        parts = [part for level in levels for part in level]
        self._room = _CODE_A_NODE * (len(parts) + 100) + 10 * sum(map(_text_length, parts))
        _AddCharges().visit(node)
        self.writeline(f"from {metering.__name__} import current_meter, spend")
        super().visit_Template(node, frame)

    def write(self, x: str) -> None:
        self._room -= len(x)
        if self._room < 0:
            self.fail("it has too many variables for its includes and imports.", 1)
        super().write(x)

    def visit_Call(self, node: nodes.Call, frame: Frame, forward_caller: bool = False) -> None:
        if not isinstance(node.node, nodes.ImportedName):
            super().visit_Call(node, frame, forward_caller=forward_caller)
            return
        self.visit(node.node, frame)
        self._arguments(node.args, frame)

    def visit_Getitem(self, node: nodes.Getitem, frame: Frame) -> None:
        if isinstance(node.arg, nodes.Slice):
            super().visit_Getitem(node, frame)
            return
        self.write("environment.subscript")
        self._arguments([node.node, node.arg], frame)

    def _arguments(self, args: Iterable[nodes.Expr], frame: Frame) -> None:
        self.write("(")
        for each in args:
            self.visit(each, frame)
            self.write(", ")
        self.write(")")

    def visit_Extends(self, node: nodes.Extends, frame: Frame) -> None:
        self.writeline("current_meter().descend()", node)
        super().visit_Extends(node, frame)

    def visit_Include(self, node: nodes.Include, frame: Frame) -> None:
        with self._one_level_deeper(node, frame):
            super().visit_Include(node, frame)

    def visit_Import(self, node: nodes.Import, frame: Frame) -> None:
        with self._one_level_deeper(node, frame):
            super().visit_Import(node, frame)

    def visit_FromImport(self, node: nodes.FromImport, frame: Frame) -> None:
        with self._one_level_deeper(node, frame):
            super().visit_FromImport(node, frame)

    @contextmanager
    def _one_level_deeper(self, node: nodes.Node, frame: Frame) -> Iterator[None]:
        """Around an include or an import, which gets a copy of all variables."""
        own = len(frame.symbols.dump_stores())
        self.writeline(f"spend(4 * (len(context.parent) + len(context.vars) + {own}))", node)
        self.writeline("with current_meter():", node)
        self.indent()
        yield
        self.outdent()
