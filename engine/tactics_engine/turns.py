"""Starting and ending turns, by running the hooks that the Ruleset lists."""

from collections.abc import Callable

from tactics_engine import structures
from tactics_engine.elimination import end_game
from tactics_engine.events import Event, TurnStarted
from tactics_engine.state import State
from tactics_engine.units import READY


def _ready_units(state: State, seat: int) -> list[Event]:
    """Count down the effects and cooldowns of a player's units."""
    for unit in state.units.values():
        if unit.owner != seat:
            continue
        if unit.paralysis or unit.attack_buff or unit.defence_buff or unit.cooldowns:
            state.units[unit.tile] = unit.with_counters(
                unit.paralysis and unit.paralysis - 1,
                unit.attack_buff and unit.attack_buff - 1,
                unit.defence_buff and unit.defence_buff - 1,
                tuple([(name, turns - 1) for name, turns in unit.cooldowns if turns > 1]),
            )
    return []


def _stand_down(state: State, seat: int) -> list[Event]:
    """Clear what lasts for one turn only: phases, moves, haste and revealed ambushers."""
    for unit in state.units.values():
        if unit.owner == seat and (unit.phase is not READY or unit.trip or unit.hasted):
            state.units[unit.tile] = unit.in_phase(READY)
    if state.fog:
        state.knowledge[seat] = state.knowledge[seat]._replace(ambushers=0)
    return []


_HOOKS: dict[str, Callable[[State, int], list[Event]]] = {
    "ready_units": _ready_units,
    "collect_income": structures.collect_income,
    "auto_heal": structures.auto_heal,
    "stand_down": _stand_down,
    "restore_vacated": structures.restore_vacated,
    "regenerate": structures.regenerate,
}


def start_turn(state: State, seat: int) -> list[Event]:
    """Run the start of a player's turn."""
    events: list[Event] = [TurnStarted(seat, state.turn)]
    for hook in state.rules.turn_start:
        events += _HOOKS[hook](state, seat)
    for mechanic in state.rules.mechanics:
        mechanic.begin_turn(state, seat)
    return events


def end_turn(state: State, seat: int) -> list[Event]:
    """End a player's turn and start the next, or end the game at the turn limit."""
    rules = state.rules
    events: list[Event] = []
    for hook in rules.turn_end:
        events += _HOOKS[hook](state, seat)
    for mechanic in rules.mechanics:
        events += mechanic.finish_turn(state, seat)
    if state.result:
        return events
    chosen = rules.turn_order and rules.turn_order.next_turn(state, seat)
    state.turn, following = chosen or in_seat_order(state, seat)
    state.mover = following
    if state.max_turns is not None and state.turn >= state.max_turns:
        return events + end_game(state, (), "turn_limit")
    return events + start_turn(state, following)


def in_seat_order(state: State, seat: int) -> tuple[int, int]:
    """The round and the seat of the turn after a player's, if each has one turn in a round."""
    playing = [each for each in state.seats if each not in state.eliminated]
    following = next((each for each in playing if each > seat), playing[0])
    return state.turn + (following <= seat), following
