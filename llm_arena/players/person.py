"""A person in a Seat. A screen or the line mode takes the orders."""

from collections.abc import Awaitable, Callable

from llm_arena.game.seat import Seat
from llm_arena.prompting.prompter import Prompter


class Person:
    """What a front end needs of a person: the Seat, the wording, and all that it has seen."""

    take_orders: Callable[["Person"], Awaitable[None]]  # until the seat is no longer to move

    def __init__(self, name: str, prompter: Prompter, seat: Seat) -> None:
        self.name, self.prompter, self.seat = name, prompter, seat
        self.seen = seat.watch()

    async def play_turn(self, seat: Seat) -> None:
        await self.take_orders(self)
