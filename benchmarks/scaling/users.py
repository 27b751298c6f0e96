"""A user's code, for the rows that need some."""

import copy
from random import Random

from devtools import script
from llm_arena import AgentTurn, Env
from tactics_engine import Action, View


class Relay:
    """An agent that plays what its model says."""

    async def play_turn(self, turn: AgentTurn) -> None:
        while not turn.done:
            turn.step(await turn.generate(turn.messages, tools=turn.tools))


class Brawler:
    def __init__(self, random: Random) -> None:
        self.random = random

    def next_action(self, view: View) -> Action:
        liking = {"attack": 4, "create_unit": 3, "move": 2, "end_turn": 1}
        return max(view.legal_actions(), key=lambda a: liking.get(a.kind, 0) + self.random.random())


def step_through(env: Env, seed: int) -> None:
    """Play a game, and branch it at its end."""
    obs = env.reset(seed)
    while not obs.done:
        obs = env.step(script.message(obs.messages))
    copy.deepcopy(env)
