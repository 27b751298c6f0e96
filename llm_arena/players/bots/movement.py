"""Movement helpers that the bots share: distance maps, and which way units should face."""

from functools import lru_cache
from heapq import heappop, heappush

from tactics_engine import Action, Ruleset, View
from tactics_engine.board import HQ, Board
from tactics_engine.grid import UNREACHABLE, Point, distance, steps_to, tiles_in
from tactics_engine.mechanics.facing import DIRECTIONS, FACING, aspect
from tactics_engine.movement import move_costs

_ASPECT_RISK = {"front": 0, "side": 1, "back": 2}
_NEARNESS = 10_000  # over the square of the distance, for how much an enemy counts


def move_costs_to(rules: Ruleset, board: Board, kind: str, goals: int) -> list[int]:
    """A distance map like `steps_to`, in movement points of one unit type under a variant."""
    if rules.even_ground or not rules.mechanics:
        return steps_to(board.grid, board.walkable, goals)
    return _costs_to(rules, board, kind, goals)


@lru_cache(maxsize=512)
def _costs_to(rules: Ruleset, board: Board, kind: str, goals: int) -> list[int]:
    costs, grid = move_costs(rules, board, kind, 0, 0), board.grid
    totals: dict[int, int] = {}
    frontier = [(0, tile) for tile in tiles_in(goals & board.walkable)]
    while frontier:
        total, tile = heappop(frontier)
        if tile in totals:
            continue
        totals[tile] = total
        # A stop wastes half a move on average, and a harmful step is worth a detour of one tile.
        delay = (costs.stops >> tile & 1) * costs.budget // 2
        delay += (costs.harmful >> tile & 1) * costs.scale
        for start in grid.neighbours(tile):
            if start not in totals and board.walkable >> start & 1:
                cost = costs.exits[start].get(tile)
                if cost and costs.affords(0, cost):
                    heappush(frontier, (total + min(cost, costs.budget) + delay, start))
    steps = [UNREACHABLE] * (grid.stride * grid.height)
    for tile, total in totals.items():
        steps[tile] = min(UNREACHABLE - 1, -(-total // costs.scale))
    return steps


def next_facing(view: View) -> Action | None:
    """An action that turns one more unit towards the enemy, or None once all are turned."""
    if FACING not in view.rules.in_play:
        return None
    state = view.position
    hqs = sum(state.holdings[foe] for foe in state.foes(view.seat)) & state.board.masks[HQ]
    dangers = [enemy.at for enemy in view.enemy_units] or state.board.grid.points_in(hqs)
    for unit in view.own_units:
        risk = {way: _facing_risk(way, unit.at, dangers) for way in DIRECTIONS}
        best = min(risk, key=risk.__getitem__)
        # One that has moved and not acted would turn the way that it went.
        settled = not unit.trip and risk.get(unit.tag(FACING) or "") == risk[best]
        if not settled and view.check(action := Action("face", unit.at, None, best)) is None:
            return action
    return None


def _facing_risk(facing: str, at: Point, dangers: list[Point]) -> int:
    return sum(
        _ASPECT_RISK[aspect(facing, at, danger)] * _NEARNESS // max(1, distance(at, danger)) ** 2
        for danger in dangers
    )
