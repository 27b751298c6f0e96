"""High ground, trees and walls stop a shot, unless it arcs over them."""

from dataclasses import dataclass

from tactics_engine.board import FOREST, HEIGHTS, Board
from tactics_engine.mechanic import Mechanic, number


@dataclass(frozen=True)
class LineOfSight(Mechanic):
    name = "line_of_sight"
    features = (HEIGHTS,)
    eye_height: int = number(2)
    obstacle_height: int = number(3)  # of a forest or a structure, above its tile
    arc_height: int = number(3)  # midway, above the straight line
    arcing_units: tuple[str, ...] = ("A",)

    def blocks(self, board: Board, explored: int, kind: str, tile: int, target: int) -> bool:
        """Looks at each column or row between the two, whichever are more, in whole numbers."""
        grid, tall = board.grid, board.masks[FOREST] | board.structures
        (x, y), (far_x, far_y) = grid.points[tile], grid.points[target]
        parts = max(abs(far_x - x), abs(far_y - y))
        start, end = (board.height(each) + self.eye_height for each in (tile, target))
        arc = self.arc_height if kind in self.arcing_units else 0

        def stops(under: int, shot: int) -> bool:
            top = board.height(under) + (self.obstacle_height if tall >> under & 1 else 0)
            return not explored >> under & 1 or top * parts * parts >= shot

        for gone in range(1, parts):
            left = parts - gone
            # The shot's height, times `parts` squared.
            shot = (start * left + end * gone) * parts + 4 * arc * gone * left
            columns = _nearest(x * left + far_x * gone, parts)
            rows = _nearest(y * left + far_y * gone, parts)
            if all(stops(grid.tiles[column, row], shot) for column in columns for row in rows):
                return True
        return False


def _nearest(value: int, parts: int) -> set[int]:
    """The whole numbers nearest to a fraction: two, where the line runs along a tile's edge."""
    return {(2 * value + parts) // (2 * parts), (2 * value + parts - 1) // (2 * parts)}
