"""`bot:greedy` under `initiative`. It heeds neither the enemy's reply nor the order of turns."""

from random import Random

from llm_arena.players.bots.initiative.plays import (
    enlist,
    objectives,
    plays,
    ready_units,
    steps_towards,
)
from llm_arena.players.bots.movement import next_facing
from tactics_engine import Action, View
from tactics_engine.actions import END_TURN
from tactics_engine.dice import pick
from tactics_engine.mechanics.initiative.action_points import USED, stands
from tactics_engine.units import Unit

_LIKED = "WWKKBBMMRRCAS"  # drawn from
_COUNTER_WEIGHT = 0.6  # under 1, so that it takes even trades and games come to an end


class Greedy:
    """Each active unit takes what pays most while it has AP, or else walks to an objective."""

    def __init__(self, random: Random) -> None:
        self._random = random
        self._done: set[int] = set()  # unit numbers, in this turn

    def next_action(self, view: View) -> Action:
        for unit in (each for each in ready_units(view) if each.number not in self._done):
            if action := self._order(view, unit):
                return action
            self._done.add(unit.number)
        if action := enlist(view, _LIKED, self._random) or next_facing(view):
            return action
        self._done.clear()
        return END_TURN

    def _order(self, view: View, unit: Unit) -> Action | None:
        found = list(plays(view, unit, _COUNTER_WEIGHT))
        if found:
            best = max((play.value, play.left) for play in found)
            chosen = pick(self._random, [p for p in found if (p.value, p.left) == best])
            return chosen.first_step(unit)
        if unit.tag(USED):
            return None
        steps, left = steps_towards(view, unit, objectives(view)), stands(view.position, unit)
        least = min((steps[tile], -ap) for tile, ap in left.items())
        goal = pick(
            self._random, [tile for tile, ap in left.items() if (steps[tile], -ap) == least]
        )
        at = view.position.board.grid.points[goal]
        return None if goal == unit.tile else Action("move", unit.at, at)
