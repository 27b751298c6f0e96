"""The position that a model expected, for telling its own mistakes from what followed from them."""

from collections.abc import Iterator, Sequence
from fractions import Fraction
from typing import NamedTuple

from llm_arena.game.turns.calls import answer, field_values, named, to_action
from llm_arena.game.turns.prediction import Prediction
from llm_arena.game.turns.tools import TOOLS, ParsedCall, field_types
from tactics_engine import Action, Ruleset, State, View
from tactics_engine.fog import update_knowledge
from tactics_engine.grid import distance
from tactics_engine.structures import build
from tactics_engine.units import Trip, Unit

_NO_ORDERS = ("end_turn", "resign", "forecast", "threats", "cancel")
_HOSTILE = ("attack", "paralyze")
_MOST_TRIALS = 5000  # orders tried for one reply, so that a flood of bad calls stays quick


class _Order(NamedTuple):
    call: ParsedCall
    was_legal: bool
    is_unclear: bool  # whether its words leave its effect open
    played: ParsedCall  # the call, or for an unclear one the reading that fits the later calls


class Expected:
    """The player's position had every call of a reply run, and fog and dice held no surprise.

    Nothing that is played here reaches the game.
    """

    def __init__(self, view: View) -> None:
        self._start, self._now = view, Prediction(view, endless=True)
        self._orders: list[_Order] = []
        self._trials_left = _MOST_TRIALS

    def play(self, call: ParsedCall) -> bool:
        """Play a call even if it is illegal. Gives whether it was legal here."""
        if call.tool in _NO_ORDERS:
            is_forecast = call.tool == "forecast" and not call.problem
            return is_forecast and answer(self._now.view, call).status == "answered"
        legal = not call.problem and (_is_legal(self._now.view, call) or self._clarify_for(call))
        self._orders.append(_Order(call, legal, not _force(self._now, call), call))
        return legal

    def _clarify_for(self, call: ParsedCall) -> bool:
        """Find a reading of an unclear order after which `call` is legal, as are those before."""
        if not any(order.is_unclear for order in self._orders):
            return False
        before = Prediction(self._start, endless=True)
        for index, order in enumerate(self._orders):
            for reading in _readings(before.view, order.call) if order.is_unclear else ():
                if self._trials_left <= 0:
                    return False
                trial, later = Prediction(before.view, endless=True), self._orders[index + 1 :]
                if _force(trial, reading) and self._replay(trial, later, call):
                    self._now, self._orders[index] = trial, order._replace(played=reading)
                    return True
            _force(before, order.played)
        return False

    def _replay(self, trial: Prediction, orders: Sequence[_Order], last: ParsedCall) -> bool:
        """Play the orders. Gives whether the legal ones still are, and then `last` is too."""
        self._trials_left -= 1
        for order in orders:
            self._trials_left -= 1
            if order.was_legal and not _is_legal(trial.view, order.call):
                return False
            _force(trial, order.played)
        return _is_legal(trial.view, last)


def _force(prediction: Prediction, call: ParsedCall) -> bool:
    """Give an order its effect, whatever the rules say. Gives whether it names one."""
    if call.problem:
        return False
    view = prediction.view
    state, tool, values = view.position, call.tool, call.values
    if isinstance(action := to_action(view, call), Action):
        prediction.perform(action, _BestCaseDice(state.rules, action))
        return True
    unit, target = (named(view, values.get(key, "")) for key in ("unit", "target"))
    tile = state.board.grid.tiles.get((values.get("x", -1), values.get("y", -1)))
    if tool == "create_unit":
        if tile is None or tile in state.units or values["unit_type"] not in state.rules.units:
            return False
        build(state, view.seat, values["unit_type"], tile)
        state.gold[view.seat] = max(0, state.gold[view.seat])
    elif unit is None or unit.owner != view.seat:
        return False
    elif tool == "move":
        if tile is None or tile in state.units:
            return False
        _put(state, unit, tile)
    elif (
        target
        and tool not in state.rules.own_tools
        and view.is_enemy(target.owner) == (tool in _HOSTILE)
    ):
        action = Action(tool, unit.at, target.at)
        prediction.perform(action, _BestCaseDice(state.rules, action))
    elif "target" in values:
        return False
    return True


def _is_legal(view: View, call: ParsedCall) -> bool:
    return isinstance(to_action(view, call), Action)


def _readings(view: View, call: ParsedCall) -> Iterator[ParsedCall]:
    """What an unclear order may have been: as it seems to be written, or a legal one like it."""
    said = call.hints if call.problem else call.values
    orders = [tool for tool in view.rules.tools if tool not in _NO_ORDERS]
    tools = [call.tool] if call.tool in TOOLS else orders
    # With another tool's fields, it may be the tool's name that slipped.
    for tool in orders if call.problem == "unknown_field" else tools:
        if call.problem and said.keys() == dict(field_types(tool)).keys():
            yield ParsedCall(tool, said)
    # A tile that could not be used, or a name that is nobody's, says nothing of what was meant.
    kept = {key: said[key] for key in ("unit", "target") if named(view, said.get(key, ""))}
    for action in view.legal_actions():
        if action.kind in tools and kept.items() <= (values := field_values(view, action)).items():
            yield ParsedCall(action.kind, values)


def _put(state: State, unit: Unit, tile: int) -> None:
    """Place a unit as if it had moved there."""
    at = state.board.grid.points[tile]
    trip = Trip(unit.tile, distance(unit.at, at), -1, ambushed=False, stopped_regeneration=False)
    state.remove(unit)
    state.place(unit.moved(tile, at, trip))
    update_knowledge(state, [unit.owner])


class _BestCaseDice:
    """Dice that fall as a plan may assume: the most damage, and then no mishap and no evade."""

    def __init__(self, rules: Ruleset, action: Action) -> None:
        tool = rules.own_tools.get(action.kind)
        attacks = tool.may_attack if tool else action.kind == "attack"
        self._damage_roll_next = rules.roller is not None and attacks

    def roll(self, chances: Sequence[Fraction]) -> int:
        is_damage_roll, self._damage_roll_next = self._damage_roll_next, False
        return len(chances) - 1 if is_damage_roll else 0
