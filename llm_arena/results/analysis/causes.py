"""Splitting a loss into its causes, by putting right one part of the turn at a time.

Each part gets a repaired turn: the one that was played, with that part taken from the better turn.
The loss is shared in proportion to what the repairs win back.
"""

from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from typing import NamedTuple

from llm_arena.game.turns.calls import field_values, to_action
from llm_arena.game.turns.prediction import Prediction
from llm_arena.game.turns.tools import ParsedCall
from llm_arena.results.analysis.consequences import wounds
from llm_arena.results.analysis.judgements import Cause
from llm_arena.search.evaluating import Evaluation
from tactics_engine import Action, View
from tactics_engine import events as ev
from tactics_engine.actions import END_TURN
from tactics_engine.grid import Point

_BUYER = ""  # stands for the purchases, and for the orders of the units that they bring
_BLOWS = ("attack", "paralyze")
_EXPLAINED = 0.5  # of a loss. Repairs that win back less leave a share to "other".

Orders = dict[str, list[ParsedCall]]  # by the unit's name


class Line(NamedTuple):
    """A way to play the rest of a turn, and what the search makes of it."""

    actions: list[Action]
    value: Evaluation


def shares(
    view: View, played: Line, best: Line, chances: Callable[[list[list[Action]]], list[float]]
) -> dict[Cause, float]:
    """Each cause's share of what `played` loses. `chances` evaluates turns from this View."""
    own, better = _Plan(view, played), _Plan(view, best)
    repairs = _repairs(view, own, better)
    if len(repairs) < 2:
        return {next(iter(repairs), "other"): 1}
    enough = _EXPLAINED * (best.value.chance - played.value.chance)
    turns = [_play(view, own.calls, _with_helpers(o, own, better)) for o in repairs.values()]
    base, *repaired = chances([played.actions, *turns])
    gains = {cause: max(0, each - base) for cause, each in zip(repairs, repaired, strict=True)}
    if sum(gains.values()) < enough:
        # The better turn's parts only work together, so see what it loses without each.
        faults = [{name: own.orders[name] for name in each} for each in repairs.values()]
        turns = [_play(view, better.calls, _with_helpers(o, better, own)) for o in faults]
        base, *spoilt = chances([best.actions, *turns])
        for cause, each in zip(repairs, spoilt, strict=True):
            gains[cause] += max(0, base - each)
    whole = max(sum(gains.values()), enough)
    found = {cause: gain / whole for cause, gain in gains.items() if cause != "other"}
    return found | {"other": max(0, 1 - sum(found.values()))}


class _Plan:
    """A turn as each unit's orders. Calls name units, so they can be put into another turn."""

    def __init__(self, view: View, line: Line) -> None:
        self.calls: list[tuple[str, ParsedCall]] = []
        self.orders: Orders = defaultdict(list)
        self.places = {view.name(unit): unit.at for unit in view.own_units}
        self.rash: set[str] = set()  # units whose attacks cost as much HP as they take
        prediction = Prediction(view)
        for action in line.actions:
            call = ParsedCall(action.kind, field_values(prediction.view, action))
            if not (action.source or action.target) or not prediction.play(action):
                continue
            name = call.values["unit"] if call.values.get("unit") in self.places else _BUYER
            self.calls.append((name, call))
            self.orders[name].append(call)
            for event in prediction.events:
                if isinstance(event, ev.Attacked) and (event.counter or 0) >= (event.damage or 0):
                    self.rash.add(name)
            if action.kind == "move" and action.target and name != _BUYER:
                self.places[name] = action.target
        self.damage = Counter(wounds(view, line.value.replies))

    def deeds(self, name: str) -> list[ParsedCall]:
        return [call for call in self.orders[name] if call.tool != "wait"]

    def moves(self, name: str) -> list[ParsedCall]:
        return [call for call in self.orders[name] if call.tool == "move"]

    def targets(self, name: str) -> list[str]:
        return [call.values["target"] for call in self.orders[name] if call.tool in _BLOWS]

    def seizes(self, name: str) -> Point | None:
        return self.places[name] if any(c.tool == "seize" for c in self.orders[name]) else None


def _repairs(view: View, own: _Plan, better: _Plan) -> dict[Cause, Orders]:
    """For each cause, the orders that take the place of some that were played."""
    repairs: dict[Cause, Orders] = defaultdict(dict)
    if sorted(map(str, own.deeds(_BUYER))) != sorted(map(str, better.deeds(_BUYER))):
        repairs["purchases"][_BUYER] = better.orders[_BUYER]
    for unit in view.own_units:
        name = view.name(unit)
        if own.deeds(name) == better.deeds(name):
            continue
        orders, place = better.orders[name], own.places[name]
        is_exposed = own.damage[name] > better.damage[name] and place != better.places[name]
        if better.seizes(name) in (place, unit.at) and not own.seizes(name):
            repairs["captures"][name] = orders
        elif own.targets(name):
            is_sound = name not in own.rash and better.targets(name) in ([], own.targets(name))
            repairs["exposure" if is_sound and is_exposed else "attacks"][name] = orders
        elif is_exposed and better.targets(name):
            # Two things may be wrong, so each is put right without the other.
            repairs["exposure"][name] = better.moves(name) if place == unit.at else []
            blows = [o for o in view.options(unit) if o.forecast and o.stand == place]
            if place == unit.at:
                repairs["attacks"][name] = orders
            elif blows and blows[0].target:
                blow = ParsedCall("attack", {"unit": name, "target": view.name(blows[0].target)})
                repairs["attacks"][name] = [*own.moves(name), blow]
        elif is_exposed:
            repairs["exposure"][name] = orders
        elif better.targets(name):
            repairs["attacks"][name] = orders
        elif own.seizes(name) != better.seizes(name):
            repairs["captures"][name] = orders
        else:
            repairs["other"][name] = orders
    return repairs


def _with_helpers(orders: Orders, own: _Plan, better: _Plan) -> Orders:
    """Add the better orders of the units that cast spells on these, or stand in their way."""
    orders = dict(orders)
    while True:
        calls = [call.values for each in orders.values() for call in each]
        tiles = {(each["x"], each["y"]) for each in calls if "x" in each}
        aided = {name for name in orders if orders[name] == better.orders[name]}
        needed = [
            name
            for name, place in own.places.items()
            if name not in orders
            and (
                place in tiles or any(c.values.get("target") in aided for c in better.orders[name])
            )
        ]
        if not needed:
            return orders
        orders |= {name: better.orders[name] for name in needed}


def _play(view: View, played: Sequence[tuple[str, ParsedCall]], changed: Orders) -> list[Action]:
    """The played calls with some units' changed. A call waits for its chance, or is dropped."""
    waiting = [(name, call) for name, call in played if name not in changed]
    waiting += [(name, call) for name, calls in changed.items() for call in calls]
    prediction, actions = Prediction(view), list[Action]()
    while waiting:
        blocked: list[tuple[str, ParsedCall]] = []
        for name, call in waiting:
            is_next = all(name != other for other, _ in blocked)
            if is_next and isinstance(action := to_action(prediction.view, call), Action):
                prediction.play(action)
                actions.append(action)
            else:
                blocked.append((name, call))
        waiting = blocked[1:] if len(blocked) == len(waiting) else blocked
    return [*actions, END_TURN]
