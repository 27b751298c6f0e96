"""What a route can do to the unit that takes it. The harm is dealt as the move ends."""

from collections import defaultdict
from collections.abc import Sequence
from fractions import Fraction
from typing import NamedTuple

from tactics_engine.actions import Action
from tactics_engine.dice import Dice
from tactics_engine.events import Event
from tactics_engine.movement import journey
from tactics_engine.state import State, Unit
from tactics_engine.wounds import hurt


class Peril(NamedTuple):
    cause: str  # the name of a mechanic
    chance: Fraction
    damage: int


def along(state: State, unit: Unit, route: Sequence[int]) -> tuple[Peril, ...]:
    return tuple(
        peril for each in state.rules.mechanics for peril in each.perils(state, unit, route)
    )


def of_action(state: State, action: Action) -> tuple[Peril, ...]:
    """Those of a legal action that is about to be played."""
    if action.kind != "move" or not state.rules.perilous:
        return ()
    assert action.source and action.target
    unit, goal = state.unit_on(action.source), state.board.grid.tiles[action.target]
    return along(state, unit, journey(state, unit, goal).route)


def hp_after(hp: int, perils: Sequence[Peril]) -> dict[int, Fraction]:
    """The chance of each HP that a unit can be left with, the most first."""
    chances = {hp: Fraction(1)}
    for peril in perils:
        earlier, chances = chances, defaultdict(Fraction)
        for left, chance in earlier.items():
            chances[left] += chance * (1 - peril.chance)
            chances[max(0, left - peril.damage)] += chance * peril.chance
    return {left: chances[left] for left in sorted(chances, reverse=True) if chances[left]}


def suffer(state: State, tile: int, perils: Sequence[Peril], dice: Dice) -> list[Event]:
    unit = state.units[tile]
    assert unit.trip
    # Taking the move back would undo a wound, or offer a second roll.
    state.units[tile] = unit._replace(trip=unit.trip._replace(eventful=True))
    events: list[Event] = []
    for cause, chance, damage in perils:
        if tile in state.units and (chance == 1 or dice.roll([1 - chance, chance])):
            events += hurt(state, state.units[tile], cause, damage)
    return events
