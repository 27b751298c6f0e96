"""What takes 1 off a unit's attack rolls.

That turns a die's chance from a half to a third, so without dice it takes a third off the damage.
"""

from dataclasses import dataclass

from tactics_engine.board import FOREST
from tactics_engine.combat import attack_range
from tactics_engine.mechanic import DamageStep, Hit, Mechanic, Ratio
from tactics_engine.ruleset import Ruleset
from tactics_engine.units import Unit


@dataclass(frozen=True)
class _Penalty(Mechanic):
    def __init_subclass__(cls) -> None:
        cls.damage_steps = (DamageStep(cls.name, rounded=False, shift=-1),)

    def multiplier(self, step: str, hit: Hit) -> Ratio | None:
        return (2, 3) if self.applies(hit) else None

    def applies(self, hit: Hit) -> bool:
        raise NotImplementedError


@dataclass(frozen=True)
class MovingShot(_Penalty):
    name = "moving_shot"

    def applies(self, hit: Hit) -> bool:
        trip = hit.striker.trip
        return hit.distance > 1 and trip is not None and trip.origin != hit.striker.tile


@dataclass(frozen=True)
class LongRange(_Penalty):
    """Beyond half the unit's range, rounded up."""

    name = "long_range"

    def applies(self, hit: Hit) -> bool:
        _, far = attack_range(hit.state, hit.striker.kind, hit.striker.tile)
        return hit.distance > (far + 1) // 2


@dataclass(frozen=True)
class Cover(_Penalty):
    name = "cover"

    def applies(self, hit: Hit) -> bool:
        return hit.distance > 1 and bool(hit.state.board.masks[FOREST] >> hit.victim.tile & 1)


@dataclass(frozen=True)
class Weakened(_Penalty):
    name = "weakened"

    def applies(self, hit: Hit) -> bool:
        return is_weakened(hit.state.rules, hit.striker)


def is_weakened(rules: Ruleset, unit: Unit) -> bool:
    return Weakened.name in rules.in_play and 2 * unit.hp <= rules.units[unit.kind].health
