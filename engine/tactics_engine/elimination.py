"""How units die, players are eliminated and games end."""

from tactics_engine.events import Died, Eliminated, Event, GameEnded, Hurt
from tactics_engine.state import Result, State
from tactics_engine.units import Unit, UnitRef


def set_unit_hp(state: State, unit: Unit, hp: int) -> list[Event]:
    """Set a unit's HP. At 0 it dies, and a player that loses its last unit is eliminated."""
    if hp:
        state.units[unit.tile] = unit.with_hp(hp)
        return []
    state.remove(unit)
    if unit.tile in state.structure_hp:
        state.regenerating |= 1 << unit.tile
    events: list[Event] = [Died(unit.ref, unit.at)]
    for mechanic in state.rules.mechanics:
        events += mechanic.on_death(state, unit)
    if not state.armies[unit.owner]:
        events += eliminate(state, unit.owner, "elimination")
    return events


def deal_damage(
    state: State, unit: Unit, cause: str, damage: int, by: UnitRef | None
) -> list[Event]:
    """Damage a unit by something other than an attack. `cause` names the mechanic."""
    hp = max(0, unit.hp - damage)
    return [Hurt(unit.ref, cause, damage, hp, by), *set_unit_hp(state, unit, hp)]


def end_game(state: State, winners: tuple[int, ...], reason: str) -> list[Event]:
    """Record the result. No winners means a draw."""
    state.result = Result(winners, reason)
    return [GameEnded(winners, reason)]


def eliminate(state: State, seat: int, reason: str) -> list[Event]:
    """Put a player out of the game, and end the game if only one side is left."""
    state.eliminated += (seat,)
    events: list[Event] = [Eliminated(seat, reason)]
    standing = {state.teams[each] for each in state.seats if each not in state.eliminated}
    if len(standing) == 1:
        return events + end_game(state, standing.pop(), reason)  # the board is left as it stands
    for mechanic in state.rules.mechanics:
        mechanic.on_elimination(state, seat)
    for unit in state.army(seat):
        state.remove(unit)
    state.holdings[seat] = 0
    return events
