"""`bot:greedy` under `orders`: each regiment hits what it can, or walks to the nearest objective.

It takes the enemy to stand still, and never retreats.
"""

from random import Random

from llm_arena.players.bots.greedy import objectives
from llm_arena.players.bots.movement import move_costs_to
from tactics_engine import Action, View
from tactics_engine.actions import END_TURN
from tactics_engine.dice import pick
from tactics_engine.grid import tiles_in
from tactics_engine.mechanics.orders.manoeuvres import is_engaged
from tactics_engine.mechanics.orders.muster import RECRUIT
from tactics_engine.mechanics.orders.regiments import ADVANCE, CHARGE, SUPPORT, regiments
from tactics_engine.mechanics.orders.secret_orders import SecretOrders
from tactics_engine.units import Unit


class Greedy:
    def __init__(self, random: Random) -> None:
        self._random = random

    def next_action(self, view: View) -> Action:
        if not view.position.turn:
            return self._muster(view)
        for units in regiments(view.position, view.seat):
            if SUPPORT in view.masks(units[0]):
                return self._order(view, units)
        return END_TURN

    def _muster(self, view: View) -> Action:
        """Buy any regiment that it may, and deploy each as near to an objective as it can."""
        if not (sites := view.type_actions()):
            return END_TURN
        tool, kind = pick(self._random, list(sites))
        if tool == RECRUIT:
            return Action(tool, choice=kind)
        grid = view.position.board.grid
        tile = self._nearest(view, kind, [grid.tiles[at] for at in sites[tool, kind]])
        return Action(tool, target=grid.points[tile], choice=kind)

    def _order(self, view: View, units: list[Unit]) -> Action:
        state, first = view.position, units[0]
        options = view.rules.in_play[SecretOrders.name].unit_facts(state, view.seat, first)
        if options["options"]["shots"] or any(is_engaged(state, unit) for unit in units):
            return Action(SUPPORT, first.at)
        prizes = objectives(view)
        if any(view.position.board.structures & ~_held(view) & 1 << unit.tile for unit in units):
            return Action(SUPPORT, first.at)
        if charges := options["options"]["charges"]:
            best = max(charges, key=lambda each: len(each["units"]) * each["damage"])
            target = state.find(best["target"])
            assert target
            return Action(CHARGE, first.at, target.at)
        reach = tiles_in(view.masks(first).get(ADVANCE, 0))
        if not reach or not prizes:
            return Action(SUPPORT, first.at)
        goal = self._nearest(view, first.kind, reach)
        return Action(ADVANCE, first.at, state.board.grid.points[goal])

    def _nearest(self, view: View, kind: str, tiles: list[int]) -> int:
        """One of those tiles that are nearest to an objective."""
        steps = move_costs_to(view.rules, view.position.board.filled(), kind, objectives(view))
        least = min(steps[tile] for tile in tiles)
        return pick(self._random, [tile for tile in tiles if steps[tile] == least])


def _held(view: View) -> int:
    return sum(view.position.holdings[seat] for seat in view.position.teams[view.seat])
