"""Penalties on an attack, each of which takes 1 off its dice rolls.

That turns a die's chance from a half to a third, so without dice it takes a third off the damage.
"""

from dataclasses import dataclass

from tactics_engine.board import FOREST
from tactics_engine.combat import attack_range
from tactics_engine.mechanic import DamageStep, Hit, Mechanic, Ratio
from tactics_engine.ruleset import Ruleset
from tactics_engine.state import State
from tactics_engine.units import Unit


@dataclass(frozen=True)
class _Penalty(Mechanic):
    """A mechanic that penalises every hit for which `applies` is true."""

    def __init_subclass__(cls) -> None:
        cls.damage_steps = (DamageStep(cls.name, rounded=False, shift=-1),)

    def multiplier(self, step: str, hit: Hit) -> Ratio | None:
        return (2, 3) if self.applies(hit) else None

    def applies(self, hit: Hit) -> bool:
        raise NotImplementedError


@dataclass(frozen=True)
class MovingShot(_Penalty):
    """A penalty for shooting after a move."""

    name = "moving_shot"
    wording = "variant_wartiles.jinja"

    def applies(self, hit: Hit) -> bool:
        trip = hit.striker.trip
        return hit.distance > 1 and trip is not None and trip.origin != hit.striker.tile


@dataclass(frozen=True)
class LongRange(_Penalty):
    """A penalty for shooting beyond half the unit's range, rounded up."""

    name = "long_range"
    wording = "variant_wartiles.jinja"

    def applies(self, hit: Hit) -> bool:
        _, far = attack_range(hit.state, hit.striker.kind, hit.striker.tile)
        return hit.distance > (far + 1) // 2


@dataclass(frozen=True)
class Cover(_Penalty):
    """A penalty for shooting at a unit in a forest."""

    name = "cover"
    wording = "variant_wartiles.jinja"

    def applies(self, hit: Hit) -> bool:
        return hit.distance > 1 and bool(hit.state.board.masks[FOREST] >> hit.victim.tile & 1)


@dataclass(frozen=True)
class Weakened(_Penalty):
    """A penalty for a unit that has half its HP or less."""

    name = "weakened"
    wording = "variant_wartiles.jinja"

    def applies(self, hit: Hit) -> bool:
        return is_weakened(hit.state.rules, hit.striker)

    def unit_notes(self, state: State, unit: Unit) -> list[str]:
        return [self.name] * is_weakened(state.rules, unit)


def is_weakened(rules: Ruleset, unit: Unit) -> bool:
    """Whether the Weakened penalty is in play and applies to a unit."""
    return Weakened.name in rules.in_play and 2 * unit.hp <= rules.units[unit.kind].health
