"""Scripted players. Each plays from a View, and is a function of that View and its own stream."""

from collections.abc import Callable, Generator
from dataclasses import dataclass
from random import Random

from llm_arena.match.seat import Seat
from llm_arena.players.bots import greedy, randomly
from tactics_engine import Action, View

# Given a way to look at its current View, a strategy yields one turn's actions, one at a time.
Strategy = Callable[[Callable[[], View], Random], Generator[Action, None, None]]


@dataclass(frozen=True)
class Bot:
    version: int  # ratings hang on a bot's play, so any change to it needs a new version
    strategy: Strategy


BOTS = {"random": Bot(1, randomly.play), "greedy": Bot(1, greedy.play)}


class BotPlayer:
    def __init__(self, bot: Bot, random: Random) -> None:
        self._bot, self._random = bot, random

    async def play_turn(self, seat: Seat) -> None:
        for action in self._bot.strategy(lambda: seat.view, self._random):
            seat.act(action)
            if not seat.to_move:
                return
