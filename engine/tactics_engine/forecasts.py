"""The values that say what an attack, a seizure or a route may do, with exact chances.

`combat`, `structures` and `movement` work them out, and mechanics add to them.
"""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from fractions import Fraction
from functools import cached_property
from typing import NamedTuple, TypeVar

from tactics_engine.units import Unit, UnitRef

K = TypeVar("K")
CERTAIN = Fraction(1)


class DamageOdds(NamedTuple):
    """The damage that one hit can do."""

    amounts: tuple[tuple[Fraction, int], ...]  # each damage with its chance, the least first
    modifiers: tuple[str, ...]  # the damage steps that apply


class AttackOutcome(NamedTuple):
    """One way in which an attack and its counterattack can end."""

    chance: Fraction
    damage: int  # overkill included
    target_hp: int
    counter: int  # the counterattack's damage
    attacker_hp: int
    evaded: bool = False


class _Forecast(NamedTuple):
    outcomes: tuple[AttackOutcome, ...]
    modifiers: tuple[str, ...]  # the damage steps that apply to the hit


class Forecast(_Forecast):
    """Everything that an attack can do. The chances add up to 1."""

    # After-effects such as a rout, with their chances. Not a tuple field, as callers unpack two.
    sequels: tuple[tuple[str, Fraction], ...] = ()

    def followed_by(self, sequels: Iterable[tuple[str, Fraction]]) -> "Forecast":
        """A copy with those `sequels`. The chances of those with one name are added."""
        followed = Forecast(*self)
        followed.sequels = tuple(sorted(add_up(sequels)))
        return followed

    @cached_property
    def varies(self) -> bool:
        """Whether the attack's result is random in more than whether the counter is evaded."""
        return sum(not each.evaded for each in self.outcomes) > 1

    @cached_property
    def kills(self) -> Fraction:
        """The chance that the target dies."""
        return self.odds("target_hp").get(0, Fraction(0))

    @cached_property
    def dies(self) -> Fraction:
        """The chance that the attacker dies."""
        return self.odds("attacker_hp").get(0, Fraction(0))

    def odds(self, field: str) -> dict[int, Fraction]:
        """The chance of each value of one field of the outcomes, the least first."""
        return dict(self._totals(field)[0])

    def mean(self, field: str) -> Fraction:
        """The expected value of one field of the outcomes."""
        return self._totals(field)[1]

    def _totals(self, field: str) -> tuple[list[tuple[int, Fraction]], Fraction]:
        """A field's odds and mean. They are kept, since there may be thousands of outcomes."""
        if field not in (kept := vars(self).setdefault("_kept", {})):
            odds = sorted(add_up((getattr(each, field), each.chance) for each in self.outcomes))
            kept[field] = odds, sum((value * chance for value, chance in odds), Fraction(0))
        odds, mean = kept[field]
        return odds, mean


def add_up(chances: Iterable[tuple[K, Fraction]]) -> list[tuple[K, Fraction]]:
    """Sum the chances of equal keys, keeping the order in which the keys first appear."""
    totals: dict[K, Fraction] = defaultdict(Fraction)
    for key, chance in chances:
        totals[key] += chance
    return list(totals.items())


class Seizure(NamedTuple):
    """The damage that seizing does, to the structure and to any units that guard it."""

    force: int  # the damage to the structure
    shields: tuple[tuple[Unit, int], ...] = ()  # units that take the rest, and how much each


class Hazard(NamedTuple):
    """One risk of damage on a unit's route."""

    cause: str  # the name of a mechanic
    chance: Fraction
    damage: int
    by: UnitRef | None = None  # the unit that deals it, if one does


def hp_after(hp: int, hazards: Sequence[Hazard]) -> dict[int, Fraction]:
    """The chance of each HP that a unit can have left after those hazards, the most first."""
    chances = {hp: Fraction(1)}
    for hazard in hazards:
        earlier, chances = chances, defaultdict(Fraction)
        for left, chance in earlier.items():
            chances[left] += chance * (1 - hazard.chance)
            chances[max(0, left - hazard.damage)] += chance * hazard.chance
    return {left: chances[left] for left in sorted(chances, reverse=True) if chances[left]}
