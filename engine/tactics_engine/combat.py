"""Attacks. The same two functions give a forecast its exact outcomes, and a hit its choices."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from fractions import Fraction
from functools import cache
from typing import NamedTuple, TypeVar

from tactics_engine.board import FOREST
from tactics_engine.damage import CERTAIN, Blow, harm
from tactics_engine.dice import Dice
from tactics_engine.events import Attacked, Event
from tactics_engine.grid import distance
from tactics_engine.ranges import strikable
from tactics_engine.state import State, Unit
from tactics_engine.wounds import wound

K = TypeVar("K")
Answer = tuple[Fraction, int, bool]  # its chance, the counter's damage, and whether it was evaded
_UNANSWERED: tuple[Answer, ...] = ((CERTAIN, 0, False),)


class Outcome(NamedTuple):
    chance: Fraction
    damage: int  # overkill included
    target_hp: int
    counter: int
    attacker_hp: int
    evaded: bool = False


class _Forecast(NamedTuple):
    outcomes: tuple[Outcome, ...]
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


def answers(state: State, attacker: Unit, target: Unit, left: int) -> Sequence[Answer]:
    """What the target can do in return, when a blow has left it that many HP."""
    # Range alone keeps melee units from countering an Archer, which never strikes from beside them.
    if not left or target.paralysis:
        return _UNANSWERED
    if not strikable(state, target.kind, target.tile, 1 << attacker.tile):
        return _UNANSWERED
    rules, apart = state.rules, distance(attacker.at, target.at)
    counters = harm(Blow(state, target.with_hp(left), attacker, apart, True)).amounts
    if "evade" not in rules.units[attacker.kind].traits:
        return [(chance, counter, False) for chance, counter in counters]
    in_forest = state.board.masks[FOREST] >> attacker.tile & 1
    evade, caught = _odds(rules.forest_evade_percent if in_forest else rules.evade_percent)
    return [
        *((_both(each, caught), counter, False) for each, counter in counters),
        (evade, 0, True),
    ]


def forecast(state: State, attacker: Unit, target: Unit) -> Forecast:
    apart = distance(attacker.at, target.at)
    amounts, modifiers = harm(Blow(state, attacker, target, apart, False))
    outcomes = []
    for chance, damage in amounts:
        left = max(0, target.hp - damage)
        for odds, counter, evaded in answers(state, attacker, target, left):
            hp = max(0, attacker.hp - counter)
            outcomes.append(Outcome(_both(chance, odds), damage, left, counter, hp, evaded))
    expected = Forecast(tuple(outcomes), modifiers)
    if not state.rules.mechanics:
        return expected
    return expected.followed_by(
        (name, outcome.chance * chance)
        for mechanic in state.rules.mechanics
        for outcome in outcomes
        for name, chance in mechanic.sequels(attacker, target, outcome, state.rules).items()
    )


def _both(first: Fraction, second: Fraction) -> Fraction:
    # Most blows are certain, and multiplying fractions is slow.
    return second if first is CERTAIN else first if second is CERTAIN else first * second


@cache
def _odds(percent: int) -> tuple[Fraction, Fraction]:
    return Fraction(percent, 100), Fraction(100 - percent, 100)


def attack(state: State, attacker: Unit, target: Unit, dice: Dice) -> list[Event]:
    """One roll for the blow and one for the answer, where there is a choice."""
    apart = distance(attacker.at, target.at)
    amounts, modifiers = harm(Blow(state, attacker, target, apart, False))
    _, damage = amounts[dice.roll([each[0] for each in amounts]) if len(amounts) > 1 else 0]
    left = max(0, target.hp - damage)
    replies = answers(state, attacker, target, left)
    _, counter, evaded = replies[dice.roll([each[0] for each in replies]) if replies[1:] else 0]
    hp = max(0, attacker.hp - counter)
    attacked = Attacked(attacker.ref, target.ref, damage, left, counter, hp, evaded, modifiers)
    events: list[Event] = [attacked, *wound(state, target, left)]
    return events + wound(state, attacker, hp) if counter else events
