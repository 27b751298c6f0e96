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
    runs: list[Rectangle] = []
    for y, x in sorted({(y, x) for x, y in points}):
        if runs and (runs[-1].top, runs[-1].right) == (y, x - 1):
            runs[-1] = runs[-1]._replace(right=x)
        else:
            runs.append(Rectangle(x, x, y, y))
    joined: list[Rectangle] = []
    open_ends: dict[tuple[int, int, int], int] = {}
    for run in runs:
        index = open_ends.pop((run.left, run.right, run.top - 1), len(joined))
        if index < len(joined):
            joined[index] = joined[index]._replace(bottom=run.top)
        else:
            joined.append(run)
        open_ends[run.left, run.right, run.top] = index
    return joined
