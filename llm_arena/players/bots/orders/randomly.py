"""`bot:random` under `orders`: it spends its points, since a player with no army is out."""

from llm_arena.players.bots import randomly
from llm_arena.players.bots.orders.army import recruits
from tactics_engine import Action, View
from tactics_engine.dice import pick
from tactics_engine.mechanics.orders.muster import RECRUIT


class Randomly(randomly.Randomly):
    def next_action(self, view: View) -> Action:
        if kinds := recruits(view):
            return Action(RECRUIT, choice=pick(self._random, kinds))
        return super().next_action(view)
