"""Geometry on bit masks.

A tile is the index `y * stride + x`, and a set of tiles is an integer with those bits set. The
stride leaves one spare column, so that a shift by one never wraps into the next row.
"""

from collections.abc import Callable
from functools import lru_cache, partial
from typing import TypeVar

Point = tuple[int, int]
K = TypeVar("K")
V = TypeVar("V")

UNREACHABLE = 999


class Lazy(dict[K, V]):
    """A dictionary that works out each entry on first use. A lookup is far cheaper than a call."""

    def __init__(self, work_out: Callable[[K], V]) -> None:
        self._work_out = work_out

    def __missing__(self, key: K) -> V:
        value = self[key] = self._work_out(key)
        return value


def tiles_in(mask: int) -> list[int]:
    """The tiles of a mask, in row-major order."""
    tiles = []
    while mask:
        tile = mask.bit_length() - 1
        tiles.append(tile)
        mask ^= 1 << tile
    tiles.reverse()
    return tiles


def distance(a: Point, b: Point) -> int:
    """Manhattan distance, the measure of every range."""
    return abs(a[0] - b[0]) + abs(a[1] - b[1])


class Grid:
    """The geometry of a board of one size: tiles, points, neighbours and ranges.

    It holds nothing about any game, so boards of equal size share one.
    """

    def __init__(self, width: int, height: int) -> None:
        self.width = width
        self.height = height
        self.stride = width + 1
        self.tiles = {(x, y): y * self.stride + x for y in range(height) for x in range(width)}
        self.points = {tile: point for point, tile in self.tiles.items()}
        self.everywhere = sum(((1 << width) - 1) << (y * self.stride) for y in range(height))
        # `ring` as a table, for loops in which a call would cost too much.
        self.rings: Lazy[tuple[int, int], Lazy[int, int]] = Lazy(
            lambda span: Lazy(partial(self._ring, *span))
        )
        self._squares: Lazy[tuple[int, int], int] = Lazy(lambda key: self._square(*key))

    def __reduce__(self) -> tuple[Callable[[int, int], "Grid"], tuple[int, int]]:
        # The caches stay behind: their keys show where units have stood.
        return grid_of, (self.width, self.height)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Grid) and (self.width, self.height) == (other.width, other.height)

    def __hash__(self) -> int:
        return self.width << 16 | self.height

    def __repr__(self) -> str:
        return f"Grid({self.width}, {self.height})"

    def points_in(self, mask: int) -> list[Point]:
        """The `(x, y)` of each tile of a mask, in row-major order."""
        return [self.points[tile] for tile in tiles_in(mask)]

    def spread(self, mask: int) -> int:
        """The mask with its orthogonal neighbours."""
        stride = self.stride
        return (mask | mask << 1 | mask >> 1 | mask << stride | mask >> stride) & self.everywhere

    def around(self, mask: int, radius: int) -> int:
        """The tiles within a Manhattan distance of any in the mask."""
        mask &= self.everywhere
        for _ in range(min(radius, self.width + self.height)):
            mask = self.spread(mask)
        return mask

    def neighbours(self, tile: int) -> list[int]:
        """The adjacent tiles: up, down, left, right. This order settles ties between routes."""
        around = (tile - self.stride, tile + self.stride, tile - 1, tile + 1)
        return [other for other in around if other in self.points]

    def ring(self, tile: int, near: int, far: int) -> int:
        """The mask of the tiles at a Manhattan distance from `near` to `far`."""
        return self.rings[near, far][tile]

    def square(self, tile: int, radius: int) -> int:
        """The mask of the tiles within a Chebyshev distance, the measure of sight."""
        return self._squares[tile, radius]

    def _ring(self, near: int, far: int, tile: int) -> int:
        inside, mask = 0, 1 << tile
        for radius in range(min(far, self.width + self.height)):
            if radius < near:
                inside = mask
            mask = self.spread(mask)
        return mask & ~inside

    def _square(self, tile: int, radius: int) -> int:
        x, y = self.points[tile]
        left, right = max(0, x - radius), min(self.width, x + radius + 1)
        row = (1 << right) - (1 << left)
        rows = range(max(0, y - radius), min(self.height, y + radius + 1))
        return sum(row << (each * self.stride) for each in rows)


@lru_cache(maxsize=64)
def grid_of(width: int, height: int) -> Grid:
    """The shared Grid of that size."""
    return Grid(width, height)


@lru_cache(maxsize=512)
def steps_to(grid: Grid, walkable: int, goals: int) -> list[int]:
    """A distance map: each tile's steps to the nearest goal, or UNREACHABLE. It ignores units."""
    steps = [UNREACHABLE] * (grid.stride * grid.height)
    reached, ring, count = goals, goals, 0
    while ring:
        for tile in tiles_in(ring):
            steps[tile] = count
        ring = grid.spread(ring) & walkable & ~reached
        reached, count = reached | ring, count + 1
    return steps
