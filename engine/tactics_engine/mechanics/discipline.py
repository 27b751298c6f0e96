"""Morale: tests of discipline after a melee, and the retreat of units that fail them."""

from dataclasses import dataclass, replace
from fractions import Fraction
from typing import ClassVar

from tactics_engine.action_filters import cannot_act
from tactics_engine.actions import END_TURN, Action
from tactics_engine.dice import Dice
from tactics_engine.events import Attacked, Event, Names, Observer
from tactics_engine.forecasts import AttackOutcome
from tactics_engine.grid import distance, tiles_in
from tactics_engine.legality import move_mask
from tactics_engine.mechanic import Mechanic, NumberTable, Stages, Tag, number_table
from tactics_engine.mechanics.penalties import is_weakened
from tactics_engine.mechanics.standing_orders import Obeyed
from tactics_engine.movement import known_routes
from tactics_engine.refusals import Reason
from tactics_engine.ruleset import Ruleset
from tactics_engine.state import ActionContext, State
from tactics_engine.step import resolve_action
from tactics_engine.units import Unit, UnitRef

ROUTED, NEXT_TURN, THIS_TURN = "routed", "next turn", "this turn"
_VALUES = {"W": 4, "M": 3, "C": 3, "A": 3, "K": 5, "R": 3, "S": 3, "B": 4}


class RoutCode(Reason):
    ROUTED = "routed", "the unit is routed, and can only move away from the enemy"


@dataclass(frozen=True, slots=True)
class TookTest(Event):
    """A unit that lost a melee took a test of discipline."""

    by_luck = True
    unit: UnitRef
    passed: bool

    def seen_by(self, observer: Observer) -> Event | None:
        unit = observer.if_seen(self.unit)
        return unit and replace(self, unit=unit)

    def words(self, names: Names) -> str:
        return f"{names.unit(self.unit)} {'stands firm' if self.passed else 'is routed'}"


@dataclass(frozen=True)
class Discipline(Mechanic):
    """The loser of a melee takes a test. If it fails, it is routed and must retreat next turn."""

    name = "discipline"
    wording = "variant_wartiles.jinja"
    events = (TookTest, Obeyed)
    refusals = (*RoutCode,)
    tags: ClassVar = {
        ROUTED: Tag((NEXT_TURN, THIS_TURN), True, "routed: retreats {}", "«", "routed")
    }
    values: NumberTable = number_table(_VALUES, 0, 6)

    def failure(self, rules: Ruleset, unit: Unit) -> Fraction:
        """The chance that a unit fails its test."""
        return failure_chance(dict(self.values)[unit.kind], is_weakened(rules, unit))

    def sequels(
        self, attacker: Unit, target: Unit, outcome: AttackOutcome, rules: Ruleset
    ) -> dict[str, Fraction]:
        pair = attacker.with_hp(outcome.attacker_hp), target.with_hp(outcome.target_hp)
        loser = _loser(*pair, outcome.damage, outcome.counter)
        if loser is None or not (chance := self.failure(rules, loser)):
            return {}
        return {"attacker_routed" if loser is pair[0] else "target_routed": chance}

    def after_action(self, state: State, action: Action, events: list[Event], dice: Dice) -> Stages:
        hit = events[0]
        if not (isinstance(hit, Attacked) and hit.unit and hit.target):
            return
        attacker, target = state.find(hit.unit), state.find(hit.target)
        loser = attacker and target and _loser(attacker, target, hit.damage or 0, hit.counter or 0)
        if loser:
            failed = fails(self.failure(state.rules, loser), dice)
            if failed:
                state.place(loser.tagged(ROUTED, NEXT_TURN))
            yield [TookTest(loser.ref, passed=not failed)]

    def begin_turn(self, state: State, seat: int) -> None:
        for unit in state.army(seat):
            if unit.tag(ROUTED):
                state.place(unit.tagged(ROUTED, THIS_TURN))

    def prevents_attack(self, unit: Unit) -> bool:
        return unit.tag(ROUTED) == NEXT_TURN

    def restrict(self, context: ActionContext, kind: str, unit: Unit, tiles: int) -> int | Reason:
        if not unit.tag(ROUTED) or kind == "cancel":
            return tiles
        if kind == "move":
            return tiles & ~_no_further(context, unit) & ~_cut_off(context, unit) or RoutCode.ROUTED
        finishes = kind == "wait" or kind in context.state.rules.finishing_tools
        return tiles if finishes and not move_mask(context, unit) else RoutCode.ROUTED

    def before_action(self, state: State, seat: int, action: Action, dice: Dice) -> Stages:
        """As the turn ends, a routed unit that its player has not moved falls back by itself."""
        if action != END_TURN or "move" in state.rules.replaced:
            return
        points = state.board.grid.points
        for ref in [u.ref for u in state.army(seat) if u.tag(ROUTED) == THIS_TURN]:
            unit = None if state.result else state.find(ref)
            if unit and not cannot_act(unit) and (goal := _retreat_goal(state, unit)) is not None:
                yield [Obeyed(ref, "retreat")]
                yield from resolve_action(state, seat, Action("move", unit.at, points[goal]), dice)
            if unit := state.find(ref):
                state.place(unit.tagged(ROUTED, None))


def failure_chance(discipline: int, weakened: bool) -> Fraction:
    """The chance that the lower of two dice, or if weakened one die, is above that discipline."""
    one = Fraction(6 - max(0, discipline), 6)
    return one if weakened else one * one


def fails(chance: Fraction, dice: Dice) -> bool:
    """Roll for a test, unless its result is certain."""
    return bool(dice.roll([1 - chance, chance]) if 0 < chance < 1 else chance)


def _loser(attacker: Unit, target: Unit, damage: int, counter: int) -> Unit | None:
    """The unit that took more damage in a melee. None for a shot, a tie or a fight with a death."""
    if distance(attacker.at, target.at) > 1 or not (attacker.hp and target.hp) or damage == counter:
        return None
    return target if damage > counter else attacker


def _no_further(context: ActionContext, unit: Unit) -> int:
    """The tiles that are no further from the nearest known enemy than the unit is."""
    grid = context.state.board.grid
    near = context.enemies & grid.everywhere
    while near and not near >> unit.tile & 1:
        near = grid.spread(near)
    return near


def _cut_off(context: ActionContext, unit: Unit) -> int:
    """The tiles that it could reach only through an enemy, which is no retreat."""
    routes = known_routes(context.state, unit)
    beyond = tiles_in(routes.reach) if routes.costs.crossable else []
    return sum(any(context.enemies >> t & 1 for t in routes.to(goal)) << goal for goal in beyond)


def _retreat_goal(state: State, unit: Unit) -> int | None:
    """Where a routed unit falls back to: furthest from known enemies, by a safe route if any."""
    context, grid = ActionContext(state, unit.owner), state.board.grid
    goals = move_mask(context, unit)
    goals = goals & ~known_routes(state, unit).harmful or goals
    near = context.enemies & grid.everywhere
    while near and goals & ~grid.spread(near):
        near = grid.spread(near)
    furthest = tiles_in(goals & ~near)
    return min(furthest, key=lambda tile: distance(unit.at, grid.points[tile]), default=None)
