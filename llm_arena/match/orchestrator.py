"""The loop that runs a game. It asks the engine who acts next and holds no rule of the game."""

import asyncio
from collections import Counter
from collections.abc import Sequence
from typing import Protocol, runtime_checkable

from llm_arena.match.calls import can_act
from llm_arena.match.limits import Limits
from llm_arena.match.outcome import Adjudication, Outcome, decide
from llm_arena.match.seat import Seat
from llm_arena.match.table import Table
from tactics_engine.actions import END_TURN, RESIGN


class Player(Protocol):
    async def play_turn(self, seat: Seat) -> None:
        """Give orders until `seat.to_move` is false."""


@runtime_checkable
class Onlooker(Protocol):
    """A player that also follows the game between its turns."""

    def sit(self, seat: Seat) -> None: ...


async def play_game(
    table: Table, players: Sequence[Player], limits: Limits, adjudication: Adjudication
) -> Outcome:
    state = table.game.state
    seats = {number: Seat(table, number, limits) for number in state.seats}
    for player, seat in zip(players, seats.values(), strict=True):
        if isinstance(player, Onlooker):
            player.sit(seat)
    idle_turns: Counter[int] = Counter()
    while not state.result:
        seat = seats[state.mover]
        table.journal.record("turn", seat=seat.number, turn=state.turn)
        if not can_act(seat.view):
            table.play(END_TURN, forced_by="nothing_to_do")
            continue
        seat.begin_turn()
        await players[seat.number - 1].play_turn(seat)
        idle_turns[seat.number] = 0 if seat.engaged else idle_turns[seat.number] + 1
        if idle_turns[seat.number] >= limits.idle_turns:
            table.play(RESIGN, forced_by="forfeit")
        if not state.result and state.mover == seat.number:
            out = seat.number in state.eliminated
            table.play(END_TURN, forced_by="eliminated" if out else seat.stopped_by or "unended")
        seat.finish_turn()
        await asyncio.sleep(0)  # bots never wait, and would shut out Ctrl-C and other games
    outcome = decide(state, adjudication, table.forced_by.get(len(table.game.steps) - 1))
    table.journal.record("end", **outcome.to_dict())
    return outcome
