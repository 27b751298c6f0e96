"""A person in a Seat. A screen or the line mode takes the orders."""

from collections.abc import Awaitable, Callable

from llm_arena.match.seat import Glimpse, Seat
from llm_arena.players.recorded import RecordedPlayer
from llm_arena.prompting.prompter import Prompter


class Person:
    seat: Seat  # from the start of the game
    take_orders: Callable[["Person"], Awaitable[None]]  # until the seat is no longer to move

    def __init__(self, name: str, prompter: Prompter) -> None:
        self.name = name
        self.prompter = prompter
        self.glimpses: list[Glimpse] = []

    def sit(self, seat: Seat) -> None:
        self.seat, self.glimpses = seat, seat.watch()

    async def play_turn(self, seat: Seat) -> None:
        await RecordedPlayer().play_turn(seat)
        if seat.to_move:
            await self.take_orders(self)
