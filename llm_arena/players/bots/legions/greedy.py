"""`bot:greedy` under `legions`: each idle army marches on the nearest structure to be taken."""

from random import Random

from tactics_engine import Action, View
from tactics_engine.actions import END_TURN
from tactics_engine.dice import pick
from tactics_engine.grid import UNREACHABLE, steps_to, tiles_in
from tactics_engine.mechanics.legions.marches import MARCH
from tactics_engine.mechanics.legions.marching import path_of
from tactics_engine.mechanics.legions.stacks import is_scout
from tactics_engine.units import READY, Unit


class Greedy:
    def __init__(self, random: Random) -> None:
        self._random = random

    def next_action(self, view: View) -> Action:
        rules, points = view.rules, view.position.board.grid.points
        if offers := [o for o in view.type_actions().items() if not is_scout(rules, o[0][1])]:
            (tool, kind), sites = pick(self._random, offers)
            return Action(tool, None, pick(self._random, sites), kind)
        wanted = prizes(view)
        for army in armies(view):
            if army.phase is READY and not set(path_of(army)) & {points[t] for t in wanted}:
                steps = steps_from(view, army.tile)
                if near := [tile for tile in wanted if steps[tile] < UNREACHABLE]:
                    least = min(steps[tile] for tile in near)
                    goal = pick(self._random, [tile for tile in near if steps[tile] == least])
                    return Action(MARCH, army.at, points[goal])
        return END_TURN


def armies(view: View) -> list[Unit]:
    return [unit for unit in view.own_units if not is_scout(view.rules, unit.kind)]


def prizes(view: View) -> list[int]:
    """The known structures that the player's side does not hold."""
    state = view.position
    held = sum(state.holdings[seat] for seat in state.teams[view.seat])
    return tiles_in(state.board.structures & ~held)


def steps_from(view: View, tile: int) -> list[int]:
    board = view.position.board.filled()
    return steps_to(board.grid, board.walkable, 1 << tile)
