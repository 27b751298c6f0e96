"""Walking distances."""

from functools import lru_cache

from tactics_engine.grid import Grid, tiles_in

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
