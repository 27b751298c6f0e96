"""The bots' strategies under `initiative`.

plays       what a unit could do with its AP, and what each gains at once
greedy      takes the best of those, or walks towards the nearest objective
tactician   also weighs where the unit ends, who acts before it again, and the CT that it pays
"""

from collections.abc import Callable, Mapping
from random import Random

from llm_arena.players.bots.initiative.greedy import Greedy
from llm_arena.players.bots.initiative.tactician import Tactician
from llm_arena.players.bots.randomly import Randomly

STRATEGIES: Mapping[str, Callable[[Random], Randomly | Greedy | Tactician]] = {
    "random": Randomly,
    "greedy": Greedy,
    "tactician": Tactician,
}
