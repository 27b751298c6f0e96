"""Players of `legions` that rely on one trick, which should not beat `tactician`."""

from functools import partial
from random import Random

from llm_arena.players.bots.legions.greedy import armies, prizes
from llm_arena.players.bots.legions.tactician import Tactician
from llm_arena.players.bots.rule_sets import Maker
from tactics_engine import Action, View
from tactics_engine.actions import END_TURN
from tactics_engine.board import HQ
from tactics_engine.grid import tiles_in
from tactics_engine.mechanics.legions.marches import MARCH
from tactics_engine.mechanics.legions.marching import path_of
from tactics_engine.units import READY


class OneGoal(Tactician):
    """Buys as `tactician` does, and sends every army to one HQ."""

    def __init__(self, random: Random, *, attacks: bool) -> None:
        super().__init__(random)
        self._attacks = attacks

    def next_action(self, view: View) -> Action:
        if purchase := self._purchase(view):
            return purchase
        board = view.position.board
        hqs = (t for t in tiles_in(board.masks[HQ]) if (t in prizes(view)) == self._attacks)
        goal = board.grid.points[next(hqs)]
        idle = (u for u in armies(view) if u.phase is READY and not path_of(u) and u.at != goal)
        return next((Action(MARCH, army.at, goal) for army in idle), END_TURN)


LEGIONS_TRICKS: dict[str, Maker] = {
    "rushes on the HQ": partial(OneGoal, attacks=True),
    "sits on its HQ": partial(OneGoal, attacks=False),
}
