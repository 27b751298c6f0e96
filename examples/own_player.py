"""Enter a player of your own: python examples/own_player.py"""

from random import Random

from llm_arena import OwnPlayer, run_tournament
from tactics_engine import Action, View


class Brawler:
    def __init__(self, random: Random) -> None:
        self.random = random

    def next_action(self, view: View) -> Action:
        liking = {"seize": 5, "attack": 4, "create_unit": 3, "move": 2, "end_turn": 1}
        return max(view.legal_actions(), key=lambda a: liking.get(a.kind, 0) + self.random.random())


players = [OwnPlayer("brawler", Brawler), "bot:random", "bot:greedy"]
for row in run_tournament({"players": players, "seeds": 5}).leaderboard.players:
    print(f"{row.name:12} {row.rating:6.0f}  ({row.wins}-{row.draws}-{row.losses})")
