"""Sets of tiles as few rectangles, since lists of single tiles are most of a prompt's tokens."""

from collections.abc import Iterable
from typing import NamedTuple

from tactics_engine.grid import Point


class Rectangle(NamedTuple):
    left: int
    right: int
    top: int
    bottom: int


def rectangles(points: Iterable[Point]) -> list[Rectangle]:
    """Exactly these tiles, each once: runs along a row, joined with equal runs just below."""
    runs: list[list[int]] = []
    for y, x in sorted({(y, x) for x, y in points}):
        if runs and runs[-1][2] == y and runs[-1][1] == x - 1:
            runs[-1][1] = x
        else:
            runs.append([x, x, y])
    joined: list[list[int]] = []
    open_ends: dict[tuple[int, int, int], list[int]] = {}
    for left, right, y in runs:
        if (area := open_ends.pop((left, right, y - 1), None)) is None:
            joined.append(area := [left, right, y, y])
        area[3] = y
        open_ends[left, right, y] = area
    return [Rectangle(*area) for area in joined]
