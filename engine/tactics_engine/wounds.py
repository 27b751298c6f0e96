"""Losing HP, and dying of it."""

from tactics_engine.endings import eliminate
from tactics_engine.events import Died, Event, Hurt
from tactics_engine.state import State, Unit


def wound(state: State, unit: Unit, hp: int) -> list[Event]:
    """Leave a unit with that many HP."""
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


def hurt(state: State, unit: Unit, cause: str, damage: int) -> list[Event]:
    hp = max(0, unit.hp - damage)
    return [Hurt(unit.ref, cause, damage, hp), *wound(state, unit, hp)]
