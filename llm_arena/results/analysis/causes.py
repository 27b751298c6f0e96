"""Splitting a loss into its causes, by putting right one part of the turn at a time.

One order can be wrong in two ways: a unit that walks into danger may also miss a kill. So the turn
is repaired in two steps. The first tries small changes that each have one cause: units keep out of
reach, hold back an attack, or attack or seize where they stand. The second takes the better turn's
orders, a cause at a time, and shares out the rest of the loss by what they win back. A unit that
the first step has put right keeps its cause, since that fault is why it missed the better order.
"""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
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
from tactics_engine.grid import Point, distance

_BUYER = ""  # stands for the purchases, and for the orders of the units that they bring
_BLOWS = ("attack", "paralyze")
_EXPLAINED = 0.5  # of a loss. Repairs that win back less leave a share to "other".

Orders = dict[str, list[ParsedCall]]  # by the unit's name


class Line(NamedTuple):
    """A way to play the rest of a turn, and what the search makes of it."""

    actions: list[Action]
    value: Evaluation


Evaluate = Callable[[list[Action]], Line]


class _Plan:
    """A turn as each unit's orders. Calls name units, so they can be put into another turn."""

    def __init__(self, view: View, line: Line) -> None:
        self.view, self.line = view, line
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
        self.buys = sorted(str(each.choice) for each in line.actions if each.kind == "create_unit")

    def deeds(self, name: str) -> list[str]:
        return sorted(str(call) for call in self.orders[name] if call.tool != "wait")

    def targets(self, name: str) -> list[str]:
        return [call.values["target"] for call in self.orders[name] if call.tool in _BLOWS]

    def seizes(self, name: str) -> Point | None:
        return self.places[name] if any(c.tool == "seize" for c in self.orders[name]) else None

    def amended(self, orders: Orders) -> list[Action]:
        return _play(self.view, self.calls, orders)


def shares(
    view: View, played: Line, chosen: int, best: Line, evaluate: Evaluate
) -> dict[Cause, float]:
    """Each cause's share of what `played` loses.

    Its first `chosen` actions are the player's. The rest are the search's, and get no blame.
    """
    own, better = _Plan(view, played), _Plan(view, best)
    given = _Plan(view, played._replace(actions=played.actions[:chosen]))
    names = [*own.places, _BUYER] if END_TURN in given.line.actions else [*given.orders]
    names = [name for name in names if own.deeds(name) != better.deeds(name)]
    tries = [each for each in _small_repairs(names, own, given, better) if each[1]]
    mended, won, blamed = _mend(own, tries, evaluate)
    if (left := best.value.chance - played.value.chance - sum(won.values())) > 0:
        repairs = _large_repairs(names, mended, better, blamed)
        for cause, share in _share_out(left, repairs, mended, better, evaluate).items():
            won[cause] = won.get(cause, 0) + share * left
    return {cause: each / sum(won.values()) for cause, each in won.items()}


def _small_repairs(
    names: Sequence[str], own: _Plan, given: _Plan, better: _Plan
) -> Iterator[tuple[Cause, Orders]]:
    """Ways to put one thing right in some units' orders. `given` has only the player's own."""
    view = own.view
    units = {view.name(unit): unit for unit in view.own_units if view.name(unit) in names}
    threatened = {at for tiles in view.threats().values() for at in tiles}

    def gap(at: Point) -> int:
        return min((distance(at, enemy.at) for enemy in view.enemy_units), default=0)

    def places(name: str) -> list[Point]:
        return [units[name].at, *view.destinations(units[name])]

    def sent(name: str, to: Point) -> list[ParsedCall]:
        """It still casts its spells on friends, if it can from there."""
        move = ParsedCall("move", {"unit": name, "x": to[0], "y": to[1]})
        spells = [c for c in own.orders[name] if "target" in c.values and c.tool not in _BLOWS]
        return [move] * (to != units[name].at) + spells

    def held_back(name: str) -> list[ParsedCall]:
        is_quiet = not better.targets(name) and better.places[name] in places(name)
        return sent(name, better.places[name] if is_quiet else units[name].at)

    def fled(name: str) -> list[ParsedCall]:
        if (at := units[name].at) in threatened:
            at = max(places(name), key=lambda each: (each not in threatened, gap(each)))
        return sent(name, at)

    rash = [
        name
        for name in units
        if given.targets(name)
        and (name in own.rash or better.targets(name) not in ([], own.targets(name)))
    ]
    yield "attacks", {name: held_back(name) for name in rash}

    misplaced = [n for n in units if n not in rash and own.places[n] != better.places[n]]
    if hurt := [name for name in misplaced if own.damage[name]]:
        yield "exposure", {name: held_back(name) for name in hurt}
        yield "exposure", {name: fled(name) for name in hurt}
        # With its victims gone, the reply would turn on any other unit that went forward idly.
        next_victims = [
            name
            for name in misplaced
            if own.places[name] in threatened
            and gap(own.places[name]) < gap(units[name].at)
            and not (given.targets(name) or given.seizes(name))
        ]
        yield "exposure", {name: held_back(name) for name in (*hurt, *next_victims)}

    blows, seizures = Orders(), Orders()
    for name in (name for name in units if not own.seizes(name)):
        unit, place = units[name], own.places[name]
        if better.seizes(name) in (place, unit.at):
            seizures[name] = better.orders[name]
        elif better.targets(name) and not own.targets(name):
            options = (o for o in view.options(unit) if o.forecast and o.stand == place)
            if targets := [view.name(each.target) for each in options if each.target]:
                target = max(targets, key=better.targets(name).__contains__)
                moves = [call for call in own.orders[name] if call.tool == "move"]
                blows[name] = [*moves, ParsedCall("attack", {"unit": name, "target": target})]
    yield "attacks", blows
    yield "captures", seizures


def _mend(
    own: _Plan, tries: Sequence[tuple[Cause, Orders]], evaluate: Evaluate
) -> tuple[_Plan, dict[Cause, float], dict[str, Cause]]:
    """Make each cause's best repair, the best of all first, so that no gain is counted twice.

    It gives the turn that results, the chance that each cause won back, and each unit's cause.
    """
    mended, kept = own, Orders()
    won: dict[Cause, float] = {}
    blamed: dict[str, Cause] = {}
    chances = [evaluate(own.amended(orders)).value.chance for _, orders in tries]
    for chance, (cause, orders) in sorted(zip(chances, tries, strict=True), key=lambda p: -p[0]):
        if cause in won or chance <= evaluate(own.line.actions).value.chance:
            continue
        line = evaluate(own.amended(orders | kept))
        if (gain := line.value.chance - evaluate(mended.line.actions).value.chance) > 0:
            mended, kept, won[cause] = _Plan(own.view, line), orders | kept, gain
            blamed = dict.fromkeys(orders, cause) | blamed
    return mended, won, blamed


def _large_repairs(
    names: Sequence[str], own: _Plan, better: _Plan, blamed: Mapping[str, Cause]
) -> dict[Cause, Orders]:
    """For each cause, the better turn's orders that take the place of some that were played."""
    repairs: dict[Cause, Orders] = defaultdict(dict)
    for name in (name for name in names if own.deeds(name) != better.deeds(name)):
        repairs[blamed.get(name) or _cause(name, own, better)][name] = better.orders[name]
    others = repairs.pop("other", {})
    helpers = {name for orders in repairs.values() for name in _with_helpers(orders, own, better)}
    if others := {name: orders for name, orders in others.items() if name not in helpers}:
        repairs["other"] = others
    return repairs


def _cause(name: str, own: _Plan, better: _Plan) -> Cause:
    """What the difference between a unit's two orders is about."""
    if name == _BUYER:
        return "purchases" if own.buys != better.buys else "other"
    is_exposed = own.damage[name] > better.damage[name] and own.places[name] != better.places[name]
    if better.seizes(name) and not (own.seizes(name) or better.targets(name)):
        return "captures"
    if name in own.rash or better.targets(name) not in ([], own.targets(name)):
        return "attacks"
    if is_exposed:
        return "exposure"
    if own.targets(name):
        return "attacks"
    return "captures" if own.seizes(name) != better.seizes(name) else "other"


def _share_out(
    loss: float, repairs: Mapping[Cause, Orders], own: _Plan, better: _Plan, evaluate: Evaluate
) -> dict[Cause, float]:
    """Each cause's share, in proportion to what its repair wins back."""
    if len(repairs) < 2:
        return {next(iter(repairs), "other"): 1}

    def change(plan: _Plan, other: _Plan, cause: Cause) -> float:
        orders = _with_helpers({name: other.orders[name] for name in repairs[cause]}, plan, other)
        was, now = (evaluate(each).value for each in (plan.line.actions, plan.amended(orders)))
        return now.chance - was.chance

    gains = {cause: max(0, change(own, better, cause)) for cause in repairs}
    if sum(gains.values()) < _EXPLAINED * loss:
        # The better turn's parts only work together, so see what it loses without each.
        gains = {cause: gain + max(0, -change(better, own, cause)) for cause, gain in gains.items()}
    whole = max(sum(gains.values()), _EXPLAINED * loss)
    found = {cause: gain / whole for cause, gain in gains.items() if cause != "other"}
    return found | {"other": max(0, 1 - sum(found.values()))}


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
