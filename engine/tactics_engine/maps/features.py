"""What a variant adds to a generated map: rivers, swamps, dangerous ground and heights.

They are laid over the finished map, so a seed has the same structures under all rules.
"""

from collections.abc import Collection
from random import Random

from tactics_engine.board import (
    DANGER,
    FOREST,
    HEIGHTS,
    MAX_HEIGHT,
    MOUNTAIN,
    MOUNTAIN_HEIGHT,
    OCEAN,
    PLAIN,
    RIVER,
    SWAMP,
    WATER,
)
from tactics_engine.dice import pick, stream
from tactics_engine.grid import Point, distance
from tactics_engine.maps.sketch import Sketch, around

_PATCHES = {SWAMP: 0.10, DANGER: 0.14}  # shares of the plain ground
_TILES_A_HILL = 28
_PEAKS = (2, 3, 3, 4)


def add_features(sketch: Sketch, seed: int, features: Collection[str]) -> None:
    if RIVER in features:
        _river(sketch, stream(seed, "map:river"))
    for code, share in _PATCHES.items():
        if code in features:
            sketch.scatter(stream(seed, f"map:{code}"), code, share, sketch.free(sketch.cells))
    if HEIGHTS in features:
        _hills(sketch, stream(seed, "map:heights"))


def _river(sketch: Sketch, random: Random) -> None:
    """It winds across the first seat's way to the centre. Roads bridge it."""
    hq = next(point for point, cell in sketch.cells.items() if cell == "h_1")
    centre = sketch.size // 2
    source = (hq[0] + 2 * centre) // 3, (hq[1] + 2 * centre) // 3
    course = [source]
    for bends in ([(0, -1), (0, -1), (1, 0)], [(0, 1), (0, 1), (-1, 0)]):
        x, y = source
        for _ in range(sketch.size // 3 + 1):
            dx, dy = pick(random, bends)
            course.append((x := x + dx, y := y + dy))
    for point in course:
        cells = {sketch.cells.get(image, OCEAN) for image, _ in sketch.images(point)}
        if point in sketch.cells and cells <= {PLAIN, FOREST}:
            sketch.draw(point, RIVER)


def _hills(sketch: Sketch, random: Random) -> None:
    """Slopes of one step, so that every unit can reach every structure; mountains are cliffs."""
    land = [point for point, cell in sketch.cells.items() if cell not in (WATER, OCEAN)]
    ground = dict.fromkeys(sketch.cells, 0)
    copies = len({seat for _, seat in sketch.images(land[0])})
    for _ in range(max(1, len(land) // (_TILES_A_HILL * copies))):
        top, peak = pick(random, land), pick(random, _PEAKS)
        for centre, _ in sketch.images(top):
            for dx in range(-peak, peak + 1):
                for dy in range(-peak, peak + 1):
                    if (point := (centre[0] + dx, centre[1] + dy)) in ground:
                        rise = min(peak, peak + 1 - distance(point, centre))
                        ground[point] = max(ground[point], rise)
    sketch.heights = {point: ground[point] for point in land}
    barred: set[Point] = set()
    for point in land:
        if sketch.cells[point] == MOUNTAIN and point not in barred:
            twins = list(dict.fromkeys(image for image, _ in sketch.images(point)))
            if sketch.can_bar(twins, barred):
                barred.update(twins)
            elif all(ground.get(each, MAX_HEIGHT) >= ground[point] for each in around(point)[::2]):
                sketch.heights[point] += 1  # the way leads over it, so it is no cliff
    for point in barred:
        sketch.heights[point] = min(MAX_HEIGHT, ground[point] + MOUNTAIN_HEIGHT)
