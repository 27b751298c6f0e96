"""Walking distances."""

from functools import lru_cache
from heapq import heappop, heappush

from tactics_engine import Ruleset
from tactics_engine.board import Board
from tactics_engine.grid import Grid, tiles_in
from tactics_engine.movement import move_costs

FAR = 999


@lru_cache(maxsize=512)
def steps_to(grid: Grid, walkable: int, goals: int) -> list[int]:
    """For each tile, the steps to the nearest goal, or FAR. Units are no obstacle."""
    steps = [FAR] * (grid.stride * grid.height)
    reached, ring, count = goals, goals, 0
    while ring:
        for tile in tiles_in(ring):
            steps[tile] = count
        ring = grid.spread(ring) & walkable & ~reached
        reached, count = reached | ring, count + 1
    return steps


def march_to(rules: Ruleset, board: Board, kind: str, goals: int) -> list[int]:
    """`steps_to`, in what a variant makes the way cost one type of unit."""
    if rules.even_ground or not rules.mechanics:
        return steps_to(board.grid, board.walkable, goals)
    return _costs_to(rules, board, kind, goals)


@lru_cache(maxsize=512)
def _costs_to(rules: Ruleset, board: Board, kind: str, goals: int) -> list[int]:
    going, grid = move_costs(rules, board, kind, 0, 0), board.grid
    costs: dict[int, int] = {}
    frontier = [(0, tile) for tile in tiles_in(goals & board.walkable)]
    while frontier:
        total, tile = heappop(frontier)
        if tile in costs:
            continue
        costs[tile] = total
        # A stop wastes half a move on average, and a harmful step is worth a detour of one tile.
        delay = (going.stops >> tile & 1) * going.budget // 2
        delay += (going.harmful >> tile & 1) * going.scale
        for start in grid.neighbours(tile):
            if start not in costs and board.walkable >> start & 1:
                cost = going.exits[start].get(tile)
                if cost and going.affords(0, cost):
                    heappush(frontier, (total + min(cost, going.budget) + delay, start))
    steps = [FAR] * (grid.stride * grid.height)
    for tile, total in costs.items():
        steps[tile] = min(FAR - 1, -(-total // going.scale))
    return steps
