"""Attacks. One function gives the exact outcomes; a forecast shows them and a hit draws one."""

from collections.abc import Callable
from dataclasses import dataclass
from fractions import Fraction
from functools import cache
from typing import NamedTuple

from tactics_engine.board import FOREST, MOUNTAIN
from tactics_engine.dice import Dice
from tactics_engine.endings import eliminate
from tactics_engine.events import Attacked, Died, Event
from tactics_engine.grid import distance
from tactics_engine.state import State, Unit

_CERTAIN = Fraction(1)


class Outcome(NamedTuple):
    chance: Fraction
    damage: int  # overkill included
    target_hp: int
    counter: int
    attacker_hp: int
    evaded: bool = False


class Forecast(NamedTuple):
    """Everything that an attack can do. The chances add up to 1."""

    outcomes: tuple[Outcome, ...]
    modifiers: tuple[str, ...]  # the damage steps that apply to the blow


@dataclass(slots=True)
class Blow:
    state: State
    striker: Unit
    victim: Unit
    distance: int
    is_counter: bool


Ratio = tuple[int, int]


def _wounds(blow: Blow) -> Ratio | None:
    return blow.striker.hp, blow.state.rules.units[blow.striker.kind].health


def _counter(blow: Blow) -> Ratio | None:
    return (blow.state.rules.counter_percent, 100) if blow.is_counter else None


def _charge(blow: Blow) -> Ratio | None:
    rules, trip = blow.state.rules, blow.striker.trip
    if blow.is_counter or "charge" not in rules.units[blow.striker.kind].traits:
        return None
    return (100 + rules.charge_percent, 100) if trip and trip.run_up >= rules.charge_tiles else None


def _flank(blow: Blow) -> Ratio | None:
    state, striker = blow.state, blow.striker
    if blow.is_counter or "flank" not in state.rules.units[striker.kind].traits:
        return None
    helpers = state.friends(striker.owner) & ~(1 << striker.tile)
    flanked = helpers & state.board.grid.ring(blow.victim.tile, 1, 1)
    return (100 + state.rules.flank_percent, 100) if flanked else None


def _attack_buff(blow: Blow) -> Ratio | None:
    if not blow.striker.attack_buff:
        return None
    return 100 + blow.state.rules.abilities["attack_buff"].amount, 100


def _defence(blow: Blow) -> Ratio | None:
    rules = blow.state.rules
    absorbed = rules.defence_percent * rules.units[blow.victim.kind].defence
    return 100 - min(rules.max_defence_percent, absorbed), 100


def _defence_buff(blow: Blow) -> Ratio | None:
    if not blow.victim.defence_buff:
        return None
    return 100 - blow.state.rules.abilities["defence_buff"].amount, 100


_MULTIPLIERS: dict[str, Callable[[Blow], Ratio | None]] = {
    "wounds": _wounds,
    "counter": _counter,
    "charge": _charge,
    "flank": _flank,
    "attack_buff": _attack_buff,
    "defence": _defence,
    "defence_buff": _defence_buff,
}


def _damage(blow: Blow) -> tuple[int, tuple[str, ...]]:
    rules = blow.state.rules
    value = rules.units[blow.striker.kind].attack_at(blow.distance)
    divisor = 1
    applied = []
    for step in rules.damage_steps:
        ratio = _MULTIPLIERS[step.name](blow)
        if ratio is not None:
            applied.append(step.name)
            value, divisor = value * ratio[0], divisor * ratio[1]
            if step.rounded:
                value, divisor = max(step.at_least, value // divisor), 1
    return value // divisor, tuple(applied)


def attack_range(state: State, kind: str, tile: int) -> tuple[int, int]:
    """The least and greatest distance at which a unit on that tile can strike."""
    stats = state.rules.units[kind]
    if stats.mountain_range and state.board.masks[MOUNTAIN] >> tile & 1:
        return stats.near, stats.far + stats.mountain_range
    return stats.near, stats.far


def forecast(state: State, attacker: Unit, target: Unit) -> Forecast:
    apart = distance(attacker.at, target.at)
    damage, modifiers = _damage(Blow(state, attacker, target, apart, False))
    left = max(0, target.hp - damage)
    unanswered = Outcome(_CERTAIN, damage, left, 0, attacker.hp)
    # Range alone keeps melee units from countering an Archer, which never strikes from beside them.
    near, far = attack_range(state, target.kind, target.tile)
    if not left or target.paralysis or not near <= apart <= far:
        return Forecast((unanswered,), modifiers)
    counter, _ = _damage(Blow(state, target.with_hp(left), attacker, apart, True))
    answered = Outcome(_CERTAIN, damage, left, counter, max(0, attacker.hp - counter))
    rules = state.rules
    if "evade" not in rules.units[attacker.kind].traits:
        return Forecast((answered,), modifiers)
    in_forest = state.board.masks[FOREST] >> attacker.tile & 1
    evade, caught = _odds(rules.forest_evade_percent if in_forest else rules.evade_percent)
    evaded = Outcome(evade, damage, left, 0, attacker.hp, evaded=True)
    return Forecast((Outcome(caught, *answered[1:]), evaded), modifiers)


@cache
def _odds(percent: int) -> tuple[Fraction, Fraction]:
    return Fraction(percent, 100), Fraction(100 - percent, 100)


def attack(state: State, attacker: Unit, target: Unit, dice: Dice) -> list[Event]:
    outcomes, modifiers = forecast(state, attacker, target)
    hit = outcomes[dice.roll([each.chance for each in outcomes]) if len(outcomes) > 1 else 0]
    attacked = Attacked(
        attacker.ref, target.ref, hit.damage, hit.target_hp, hit.counter, hit.attacker_hp,
        hit.evaded, modifiers,
    )  # fmt: skip
    events: list[Event] = [attacked, *_wound(state, target, hit.target_hp)]
    return events + _wound(state, attacker, hit.attacker_hp) if hit.counter else events


def _wound(state: State, unit: Unit, hp: int) -> list[Event]:
    if hp:
        state.units[unit.tile] = unit.with_hp(hp)
        return []
    state.remove(unit)
    if unit.tile in state.structure_hp:
        state.regenerating |= 1 << unit.tile
    events: list[Event] = [Died(unit.ref, unit.at)]
    if not state.armies[unit.owner]:
        events += eliminate(state, unit.owner, "elimination")
    return events
