"""The bots' strategies under `orders`.

`tactician` keeps nothing from turn to turn but its random stream. It uses these modules:

    army        what to buy, and where to deploy it
    campaign    where each regiment is bound: for a structure, for the enemy, or back to the HQ
    skirmish    a quick model of a round, in which it tries its orders against guessed ones

Its numbers were tuned on seeds below 1,000,000. It counts in integers, so that a seed gives the
same game on every machine.
"""

from collections.abc import Callable, Mapping
from random import Random

from llm_arena.players.bots.orders.greedy import Greedy
from llm_arena.players.bots.orders.randomly import Randomly
from llm_arena.players.bots.orders.tactician import Tactician

STRATEGIES: Mapping[str, Callable[[Random], Randomly | Greedy | Tactician]] = {
    "random": Randomly,
    "greedy": Greedy,
    "tactician": Tactician,
}
