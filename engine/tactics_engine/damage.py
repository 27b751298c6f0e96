"""What one blow does: its multipliers, in the order that the Ruleset gives."""

from collections.abc import Callable
from dataclasses import dataclass
from fractions import Fraction
from typing import NamedTuple

from tactics_engine.mechanic import DamageStep
from tactics_engine.state import State, Unit

CERTAIN = Fraction(1)


class Harm(NamedTuple):
    amounts: tuple[tuple[Fraction, int], ...]  # each damage with its chance, the least first
    modifiers: tuple[str, ...]  # the damage steps that apply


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


def multipliers(blow: Blow) -> list[tuple[DamageStep, Ratio]]:
    """The steps that apply to a blow."""
    rules, applied = blow.state.rules, []
    for step in rules.damage_steps:
        name = step.name
        if name in _MULTIPLIERS:
            ratio = _MULTIPLIERS[name](blow)
        else:
            ratio = rules.own_steps[name].multiplier(name, blow)
        if ratio is not None:
            applied.append((step, ratio))
    return applied


def fixed_damage(blow: Blow) -> tuple[int, tuple[str, ...]]:
    """The damage where no dice decide it, and the names of the steps that apply."""
    value, divisor = blow.state.rules.units[blow.striker.kind].attack_at(blow.distance), 1
    names = []
    for step, ratio in multipliers(blow):
        names.append(step.name)
        value, divisor = value * ratio[0], divisor * ratio[1]
        if step.rounded:
            value, divisor = max(step.at_least, value // divisor), 1
    return value // divisor, tuple(names)


def harm(blow: Blow) -> Harm:
    if roller := blow.state.rules.roller:
        return roller.roll(blow)
    damage, modifiers = fixed_damage(blow)
    return Harm(((CERTAIN, damage),), modifiers)
