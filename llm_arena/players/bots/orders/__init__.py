"""The bots' strategies under `orders`."""

from llm_arena.players.bots.orders.greedy import Greedy
from llm_arena.players.bots.orders.randomly import Randomly

STRATEGIES = {"random": Randomly, "greedy": Greedy, "tactician": Greedy}
