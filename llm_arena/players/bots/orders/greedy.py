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
from tactics_engine.mechanics.orders.regiments import ADVANCE, CHARGE, SUPPORT, regiments, tiles_of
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
        facts = view.rules.in_play[SecretOrders.name].unit_facts(state, view.seat, first)
        held = sum(state.holdings[seat] for seat in state.teams[view.seat])
        is_seizing = tiles_of(units) & state.board.structures & ~held
        if is_seizing or facts["options"]["shots"] or any(is_engaged(state, u) for u in units):
            return Action(SUPPORT, first.at)
        if charges := facts["options"]["charges"]:
            best = max(charges, key=lambda each: len(each["units"]) * each["damage"])
            target = state.find(best["target"])
            assert target
            return Action(CHARGE, first.at, target.at)
        goal = self._nearest(view, first.kind, tiles_in(view.masks(first)[ADVANCE]))
        return Action(ADVANCE, first.at, state.board.grid.points[goal])

    def _nearest(self, view: View, kind: str, tiles: list[int]) -> int:
        """One of those tiles that are nearest to an objective."""
        steps = move_costs_to(view.rules, view.position.board.filled(), kind, objectives(view))
        least = min(steps[tile] for tile in tiles)
        return pick(self._random, [tile for tile in tiles if steps[tile] == least])
