"""TODO"""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from fractions import Fraction
from typing import NamedTuple, TypeVar

from tactics_engine.units import Unit

K = TypeVar("K")
CERTAIN = Fraction(1)


class DamageOdds(NamedTuple):
    amounts: tuple[tuple[Fraction, int], ...]  # each damage with its chance, the least first
    modifiers: tuple[str, ...]  # the damage steps that apply


class AttackOutcome(NamedTuple):
    chance: Fraction
    damage: int  # overkill included
    target_hp: int
    counter: int
    attacker_hp: int
    evaded: bool = False


class _Forecast(NamedTuple):
    outcomes: tuple[AttackOutcome, ...]
    modifiers: tuple[str, ...]  # the damage steps that apply to the blow


class Forecast(_Forecast):
    """Everything that an attack can do. The chances add up to 1."""

    # What may follow, such as a rout, with its chance. It is no third field, as callers unpack two.
    sequels: tuple[tuple[str, Fraction], ...] = ()

    def followed_by(self, sequels: Iterable[tuple[str, Fraction]]) -> "Forecast":
        followed = Forecast(*self)
        followed.sequels = tuple(sorted(add_up(sequels)))
        return followed

    @property
    def varies(self) -> bool:
        """Whether chance decides more than an evade."""
        return sum(not each.evaded for each in self.outcomes) > 1

    @property
    def kills(self) -> Fraction:
        return self.odds("target_hp").get(0, Fraction(0))

    @property
    def dies(self) -> Fraction:
        return self.odds("attacker_hp").get(0, Fraction(0))

    def odds(self, field: str) -> dict[int, Fraction]:
        """The chance of each value of one field of the outcomes, the least first."""
        return dict(sorted(add_up((getattr(each, field), each.chance) for each in self.outcomes)))

    def mean(self, field: str) -> Fraction:
        return sum((value * chance for value, chance in self.odds(field).items()), Fraction(0))


def add_up(chances: Iterable[tuple[K, Fraction]]) -> list[tuple[K, Fraction]]:
    """Each thing once, with the sum of its chances, in the order in which they first come."""
    totals: dict[K, Fraction] = defaultdict(Fraction)
    for key, chance in chances:
        totals[key] += chance
    return list(totals.items())


class Seizure(NamedTuple):
    force: int  # what reaches the structure
    shields: tuple[tuple[Unit, int], ...] = ()  # units that take the rest, and how much each


class Hazard(NamedTuple):
    cause: str  # the name of a mechanic
    chance: Fraction
    damage: int


def hp_after(hp: int, hazards: Sequence[Hazard]) -> dict[int, Fraction]:
    """The chance of each HP that a unit can be left with, the most first."""
    chances = {hp: Fraction(1)}
    for hazard in hazards:
        earlier, chances = chances, defaultdict(Fraction)
        for left, chance in earlier.items():
            chances[left] += chance * (1 - hazard.chance)
            chances[max(0, left - hazard.damage)] += chance * hazard.chance
    return {left: chances[left] for left in sorted(chances, reverse=True) if chances[left]}
