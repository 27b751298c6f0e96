"""How players drop out and games end."""

from tactics_engine.events import Eliminated, Event, GameEnded
from tactics_engine.state import Result, State


def finish(state: State, winners: tuple[int, ...], reason: str) -> list[Event]:
    state.result = Result(winners, reason)
    return [GameEnded(winners, reason)]


def eliminate(state: State, seat: int, reason: str) -> list[Event]:
    state.eliminated += (seat,)
    events: list[Event] = [Eliminated(seat, reason)]
    standing = {state.teams[each] for each in state.seats if each not in state.eliminated}
    if len(standing) == 1:
        return events + finish(state, standing.pop(), reason)  # the board is left as it stands
    for mechanic in state.rules.mechanics:
        mechanic.drop_out(state, seat)
    for unit in state.army(seat):
        state.remove(unit)
    state.holdings[seat] = 0
    return events
