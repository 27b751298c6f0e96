"""The bots' strategies under `legions`. Each buys first, and then sets its armies' paths."""

from llm_arena.players.bots.legions.greedy import Greedy
from llm_arena.players.bots.legions.tactician import Tactician
from llm_arena.players.bots.randomly import Randomly

STRATEGIES = {"random": Randomly, "greedy": Greedy, "tactician": Tactician}
