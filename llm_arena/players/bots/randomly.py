"""`bot:random`: any legal action, all equally likely, except that it never resigns or cancels."""

from random import Random

from tactics_engine import Action, View
from tactics_engine.dice import pick


class Randomly:
    def __init__(self, random: Random) -> None:
        self._random = random

    def next_action(self, view: View) -> Action:
        actions = [each for each in view.legal_actions() if each.kind not in ("resign", "cancel")]
        return pick(self._random, actions)
