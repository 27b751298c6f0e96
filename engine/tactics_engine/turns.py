"""Starting and ending turns, by running the hooks that the Ruleset lists."""

from collections.abc import Callable

from tactics_engine import structures
from tactics_engine.elimination import end_game
from tactics_engine.events import Event, TurnStarted
from tactics_engine.state import State
from tactics_engine.units import READY


def _ready_units(state: State) -> list[Event]:
    """Count down the effects and cooldowns of the mover's units."""
    seat = state.mover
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


def _stand_down(state: State) -> list[Event]:
    """Clear what lasts for one turn only: phases, moves, haste and revealed ambushers."""
    seat = state.mover
    for unit in state.units.values():
        if unit.owner == seat and (unit.phase is not READY or unit.trip or unit.hasted):
            state.units[unit.tile] = unit.in_phase(READY)
    if state.fog:
        state.knowledge[seat] = state.knowledge[seat]._replace(ambushers=0)
    return []


_HOOKS: dict[str, Callable[[State], list[Event]]] = {
    "ready_units": _ready_units,
    "collect_income": structures.collect_income,
    "auto_heal": structures.auto_heal,
    "stand_down": _stand_down,
    "restore_vacated": structures.restore_vacated,
    "regenerate": structures.regenerate,
}


def start_turn(state: State) -> list[Event]:
    """Run the start of the mover's turn."""
    events: list[Event] = [TurnStarted(state.mover, state.turn)]
    for hook in state.rules.turn_start:
        events += _HOOKS[hook](state)
    for mechanic in state.rules.mechanics:
        mechanic.begin_turn(state)
    return events


def end_turn(state: State) -> list[Event]:
    """End the mover's turn and start the next player's, or end the game at the turn limit."""
    events: list[Event] = []
    for hook in state.rules.turn_end:
        events += _HOOKS[hook](state)
    for mechanic in state.rules.mechanics:
        events += mechanic.finish_turn(state)
    playing = [seat for seat in state.seats if seat not in state.eliminated]
    following = next((seat for seat in playing if seat > state.mover), playing[0])
    if following <= state.mover:
        state.turn += 1
    state.mover = following
    if state.max_turns is not None and state.turn >= state.max_turns:
        return events + end_game(state, (), "turn_limit")
    return events + start_turn(state)
