"""`bot:random`: any legal action, all equally likely, except that it never resigns or cancels."""

from collections.abc import Callable, Generator
from random import Random

from tactics_engine import Action, View
from tactics_engine.dice import pick


def play(look: Callable[[], View], random: Random) -> Generator[Action, None, None]:
    while True:
        actions = look().legal_actions()
        yield pick(
            random, [action for action in actions if action.kind not in ("resign", "cancel")]
        )
