"""A player written in Python by the user."""

import inspect
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from random import Random

from llm_arena.players.bots import Strategy

OWN = "python"  # its kind in the records


@dataclass(frozen=True)
class OwnPlayer:
    """A player of your own, to enter in a tournament.

    `strategy(random)` is called once a game, with a generator seeded for that game and seat. What
    it returns is asked for `next_action(view)` until the action ends the turn. It thinks in a
    worker process, so it must survive pickling.

    The entrant's fingerprint covers the source of `strategy` and `version`. Raise the version when
    anything else that it depends on changes.
    """

    name: str
    strategy: Callable[[Random], Strategy]
    version: int = 1

    @property
    def label(self) -> str:
        return str(getattr(self.strategy, "__name__", type(self.strategy).__name__))

    @property
    def source(self) -> str | None:
        with suppress(OSError, TypeError):  # a notebook or a prompt may not keep it
            return inspect.getsource(self.strategy)
        return None
