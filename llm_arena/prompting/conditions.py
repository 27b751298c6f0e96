"""What the rules alone decide about a template's expressions, before any game is played.

All of it errs on one side: a condition counts as false only if no game under those rules can make
it true.
"""

from collections.abc import Collection, Iterable, Mapping
from typing import NamedTuple, get_args

from jinja2 import nodes

from llm_arena.game.entries import Status
from llm_arena.game.turns.tools import MALFORMED_CODES
from llm_arena.game.turns.turn import SKIP_CODES
from tactics_engine import Ruleset
from tactics_engine.events import Event
from tactics_engine.mechanics.catalog import MECHANICS
from tactics_engine.refusals import Code
from tactics_engine.ruleset import CLASSIC


class Known(NamedTuple):
    """What is known of a value. None stands for nothing known."""

    truth: bool | None = None
    one_of: frozenset[object] | None = None
    may_hold: frozenset[object] | None = None  # of a collection
    holds: frozenset[object] = frozenset()
    if_offered: bool = False  # it is true only of a call to a tool that exists


UNKNOWN = Known()
RULES = Known(truth=True, one_of=frozenset({Ruleset}))
# By a variable's name, by `rules.field`, or by `.field` for that field of any value.
Scope = Mapping[str, Known]


def scope_of(rules: Ruleset, template: str) -> Scope:
    """What holds in every game with the mechanics of those rules, whatever their numbers."""
    absent = [each for each in MECHANICS.values() if each.name not in rules.in_play]

    def possible(names: Iterable[str], declared: str) -> set[str]:
        """Those that are the base rules', or that a mechanic in play declares."""
        here, elsewhere = (
            {str(getattr(item, "type", item)) for each in group for item in getattr(each, declared)}
            for group in (rules.mechanics, absent)
        )
        return set(map(str, names)) - elsewhere | here

    tools = frozenset[object]((*CLASSIC.tools, *rules.own_tools))
    collections = ("in_play", "features", "tags", "own_tools", "own_steps", "wordings", "replaced")
    switches = ("mechanics", "roller", "perilous", "aimers", "shuffle_percent")
    scope = {
        "rules": RULES,
        **{f"rules.{name}": _collection(getattr(rules, name)) for name in collections},
        **{f"rules.{name}": Known(bool(getattr(rules, name))) for name in switches},
        "rules.tools": Known(may_hold=tools),
        ".tags": Known(may_hold=frozenset(rules.tags)),
        ".tool": Known(one_of=tools),
        ".type": Known(one_of=frozenset(possible(_event_types(Event), "events"))),
    }
    if template == "tool":
        scope["tool"] = Known(one_of=tools)
    if template == "result":
        refusals = possible((*Code, *MALFORMED_CODES), "refusals")
        statuses = get_args(Status)
        scope["status"] = Known(one_of=frozenset(statuses))
        scope["code"] = Known(one_of=frozenset({*refusals, *SKIP_CODES, "react_first", None}))
        scope["tool"] = Known(one_of=tools, if_offered=True)
    return scope


def _event_types(kind: type[Event]) -> list[str]:
    return [name for each in kind.__subclasses__() for name in (each.type, *_event_types(each))]


def _collection(items: Collection[object]) -> Known:
    return Known(bool(items), may_hold=frozenset(items), holds=frozenset(items))


def known(node: nodes.Node, scope: Scope) -> Known:
    """What is known of an expression's value."""
    match node:
        case nodes.Const(value=value):
            return Known(bool(value), one_of=frozenset({value}))
        case nodes.Tuple(items=items) | nodes.List(items=items):
            values = [each.value for each in items if isinstance(each, nodes.Const)]
            return _collection(values) if len(values) == len(items) else UNKNOWN
        case nodes.Name(name=name):
            found = scope.get(name, UNKNOWN)
            return UNKNOWN if found.if_offered and _may_name_any_tool(scope) else found
        case nodes.Getattr(node=owner, attr=field):
            prefix = "rules" if known(owner, scope) == RULES else ""
            return scope.get(f"{prefix}.{field}", UNKNOWN)
        case nodes.Not(node=operand):
            truth = known(operand, scope).truth
            return Known(None if truth is None else not truth)
        case nodes.And() | nodes.Or():
            decisive = isinstance(node, nodes.Or)
            truths = {known(side, scope).truth for side in (node.left, node.right)}
            return Known(
                decisive if decisive in truths else None if None in truths else not decisive
            )
        case nodes.Compare(expr=left, ops=[operand]):
            return Known(_compare(known(left, scope), operand.op, known(operand.expr, scope)))
    return UNKNOWN


def _may_name_any_tool(scope: Scope) -> bool:
    """A call to a tool that does not exist is skipped, or refused as `unknown_tool`."""
    statuses, codes = (scope.get(name, UNKNOWN).one_of for name in ("status", "code"))
    if statuses is None or codes is None:
        return True
    return ("refused" in statuses and "unknown_tool" in codes) or (
        "skipped" in statuses and not codes.isdisjoint(SKIP_CODES)
    )


def _compare(left: Known, operator: str, right: Known) -> bool | None:
    values = left.one_of
    if operator in ("eq", "ne"):
        possible = right.one_of
        certain = possible if possible and len(possible) == 1 else frozenset()
    elif operator in ("in", "notin"):
        possible, certain = right.may_hold, right.holds
    else:
        return None
    if possible is None:
        return None
    if not possible or (values is not None and values.isdisjoint(possible)):
        return operator in ("ne", "notin")
    return operator in ("eq", "in") if values is not None and values <= certain else None


def given(test: nodes.Node, outcome: bool, scope: Scope) -> Scope:
    """The scope where a test has come out that way. It may rule out some statuses and codes."""
    narrowed = dict(scope)
    for name in {each.name for each in test.find_all(nodes.Name)} & {"status", "code"}:
        if values := scope.get(name, UNKNOWN).one_of:
            truths = {
                each: known(test, {**scope, name: Known(one_of=frozenset({each}))}).truth
                for each in values
            }
            left = frozenset(each for each, truth in truths.items() if truth in (outcome, None))
            narrowed[name] = Known(one_of=left)
    return narrowed
