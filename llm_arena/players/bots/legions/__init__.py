"""The bots' strategies under `legions`. Each buys first, and then sets its armies' paths."""

from collections.abc import Callable
from random import Random

from llm_arena.players.bots.legions.greedy import Greedy
from llm_arena.players.bots.legions.tactician import Tactician
from llm_arena.players.bots.randomly import Randomly

STRATEGIES: dict[str, Callable[[Random], Greedy | Randomly | Tactician]] = {
    "random": Randomly,
    "greedy": Greedy,
    "tactician": Tactician,
}
