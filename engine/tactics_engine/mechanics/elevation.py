"""Mechanics by which the heights of tiles change damage, movement, range and line of sight."""

from dataclasses import dataclass
from functools import lru_cache

from tactics_engine.board import FOREST, HEIGHTS, ROAD, Board
from tactics_engine.grid import Grid
from tactics_engine.mechanic import (
    DamageStep,
    Hit,
    Mechanic,
    NumberTable,
    Ratio,
    number,
    number_table,
)
from tactics_engine.refusals import Code
from tactics_engine.routes import MoveCosts
from tactics_engine.ruleset import CLASSIC
from tactics_engine.units import UnitType


@dataclass(frozen=True)
class HighGround(Mechanic):
    """A hit does more damage from above its victim, and less from below."""

    name = "high_ground"
    wording = "variant_heights.jinja"
    features = (HEIGHTS,)
    damage_steps = (
        DamageStep("high_ground", rounded=False),
        DamageStep("low_ground", rounded=False),
    )
    step_percent: int = number(10)
    least_percent: int = number(70, 0, 100)
    most_percent: int = number(150, 100)

    def multiplier(self, step: str, hit: Hit) -> Ratio | None:
        board = hit.state.board
        above = board.height(hit.striker.tile) - board.height(hit.victim.tile)
        if not above or (above > 0) != (step == "high_ground"):
            return None
        return min(self.most_percent, max(self.least_percent, 100 + above * self.step_percent)), 100


@dataclass(frozen=True)
class Climbing(Mechanic):
    """Going up costs movement, except onto a road. A unit jumps only so far up or down."""

    name = "climbing"
    wording = "variant_heights.jinja"
    features = (HEIGHTS,)
    cost: int = number(1)  # of each step up
    jumps: NumberTable = number_table(
        dict.fromkeys(CLASSIC.units, 2) | {"K": 1, "R": 3, "B": 3}, 0, 9
    )
    drop_bonus: int = number(1, 0, 9)

    def step_costs(self, costs: MoveCosts) -> None:
        board, jump = costs.board, dict(self.jumps)[costs.stats.code]

        def modifier(start: int, tile: int, cost: int) -> int | None:
            rise = board.height(tile) - board.height(start)
            if not -jump - self.drop_bonus <= rise <= jump:
                return None
            stairs = board.masks[ROAD] >> tile & 1
            return cost if stairs else cost + max(0, rise) * self.cost * costs.scale

        costs.modifiers.append(modifier)


@dataclass(frozen=True)
class HeightRange(Mechanic):
    """A ranged unit reaches a tile further for every so many `steps` above its target."""

    name = "height_range"
    wording = "variant_heights.jinja"
    features = (HEIGHTS,)
    steps: int = number(2, 1, 9)

    def extra_range(self, stats: UnitType, above: int) -> int:
        return max(0, above) // self.steps if stats.far > 1 else 0


@dataclass(frozen=True)
class LineOfSight(Mechanic):
    """High ground, trees and walls stop a shot, unless it arcs over them."""

    name = "line_of_sight"
    wording = "variant_heights.jinja"
    refusals = (Code.NO_LINE_OF_SIGHT,)
    features = (HEIGHTS,)
    eye_height: int = number(2)
    obstacle_height: int = number(3)  # of a forest or a structure, above its tile
    arc_height: int = number(3)  # midway, above the straight line
    arcing_units: tuple[str, ...] = ("A",)

    def blocks_shot(self, board: Board, explored: int, kind: str, tile: int, target: int) -> bool:
        """Whether anything between the two tiles is unexplored, or as high as the shot."""
        tall, line = board.masks[FOREST] | board.structures, tiles_between(board.grid, tile, target)
        parts = len(line) + 1
        start, end = (board.height(each) + self.eye_height for each in (tile, target))
        arc = self.arc_height if kind in self.arcing_units else 0

        def stops(under: int, shot: int) -> bool:
            top = board.height(under) + (self.obstacle_height if tall >> under & 1 else 0)
            return not explored >> under & 1 or top * parts * parts >= shot

        for gone, tiles in enumerate(line, 1):
            left = parts - gone
            # The shot's height, times `parts` squared.
            shot = (start * left + end * gone) * parts + 4 * arc * gone * left
            if all(stops(under, shot) for under in tiles):
                return True
        return False


@lru_cache(maxsize=4096)
def tiles_between(grid: Grid, tile: int, target: int) -> list[list[int]]:
    """The tiles under a straight line, for each column or row that it crosses, whichever are more.

    There are two where it runs along their edge.
    """
    (x, y), (far_x, far_y) = grid.points[tile], grid.points[target]
    parts = max(abs(far_x - x), abs(far_y - y))
    return [
        [
            grid.tiles[column, row]
            for column in _nearest(x * (parts - gone) + far_x * gone, parts)
            for row in _nearest(y * (parts - gone) + far_y * gone, parts)
        ]
        for gone in range(1, parts)
    ]


def _nearest(value: int, parts: int) -> set[int]:
    """The whole numbers nearest to a fraction: two, where the line runs along a tile's edge."""
    return {(2 * value + parts) // (2 * parts), (2 * value + parts - 1) // (2 * parts)}
