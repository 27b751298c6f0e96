"""A map in the making."""

from collections.abc import Callable, Collection, Iterable
from random import Random

from tactics_engine.board import OCEAN, PLAIN, WATER
from tactics_engine.dice import pick
from tactics_engine.grid import Point
from tactics_engine.maps.format import GameMap, map_from_cells


class Sketch:
    """A square of cells on which every stroke is repeated for each player."""

    def __init__(self, size: int, images: Callable[[Point], list[tuple[Point, int]]]) -> None:
        self.size = size
        self.images = images
        self.cells = {(x, y): PLAIN for y in range(size) for x in range(size)}
        self.heights: dict[Point, int] = {}

    def draw(self, point: Point, code: str, owned: bool = False) -> None:
        for image, seat in self.images(point):
            self.cells[image] = f"{code}_{seat}" if owned else code

    def free(self, points: Iterable[Point]) -> list[Point]:
        return [point for point in points if self.cells.get(point) == PLAIN]

    def scatter(self, random: Random, code: str, share: float, plain: list[Point]) -> None:
        """Cover a share of `plain` with clumps, leaving out any water that would cut the land."""
        wanted = int(len(plain) * share)
        point = pick(random, plain)
        for _ in range(len(plain)):
            if wanted <= 0:
                break
            near = self.free(around(point)[::2])
            point = pick(random, near if near and random.random() < 0.6 else plain)
            images = [image for image, _ in self.images(point)]
            if self.free([point, *images]) != [point, *images]:
                continue
            if code == WATER and not self.can_bar(images):
                continue
            self.draw(point, code)
            wanted -= len(set(images))

    def can_bar(self, points: list[Point], barred: Collection[Point] = ()) -> bool:
        """Whether the land surely stays in one piece if these too cannot be crossed."""
        for index, point in enumerate(points):
            ring = around(point)
            cells = [self.cells.get(each, OCEAN) for each in ring]
            land = [
                cell not in (WATER, OCEAN) and each not in barred and each not in points[:index]
                for each, cell in zip(ring, cells, strict=True)
            ]
            shores = sum(land[side] and not land[side - 1] for side in range(8))
            # With one unbroken shore, any walk through the point can go round it instead.
            if shores > 1 or any("_" in cell for cell in cells):
                return False
        return True

    def to_map(self) -> GameMap:
        def written(point: Point) -> str:
            return self.cells[point] + (f"^{self.heights[point]}" if point in self.heights else "")

        side = range(self.size)
        rows = [[written((x, y)) for x in side] for y in side]
        return map_from_cells([row for row in rows if set(row) != {OCEAN}])


def around(point: Point) -> list[Point]:
    """The eight neighbours, clockwise from above."""
    x, y = point
    return [
        (x, y - 1), (x + 1, y - 1), (x + 1, y), (x + 1, y + 1),
        (x, y + 1), (x - 1, y + 1), (x - 1, y), (x - 1, y - 1),
    ]  # fmt: skip
