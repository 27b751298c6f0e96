"""Seeded maps that are symmetric and connected.

Two players get a half-turn symmetry and four a quarter-turn. A square grid has no third of a
turn, so three players get three copies of one arm around a hub, with every structure on an arm's
axis: all walking distances between structures are then the same for each player.
"""

from bisect import bisect_left
from collections.abc import Iterable
from random import Random

from tactics_engine.board import BUILDING, FOREST, HQ, MOUNTAIN, OCEAN, PLAIN, ROAD, TOWER, WATER
from tactics_engine.dice import pick, stream
from tactics_engine.errors import MapError
from tactics_engine.grid import Point, distance
from tactics_engine.maps.features import add_features
from tactics_engine.maps.format import MAX_SIDE, GameMap
from tactics_engine.maps.sketch import Sketch
from tactics_engine.ruleset import CLASSIC, Ruleset

_DEFAULT_SIZE = {2: 13, 3: 17, 4: 15}
_LEAST_SIZE = {2: 7, 3: 13, 4: 10}
_COVER = ((FOREST, 0.13), (MOUNTAIN, 0.07), (WATER, 0.11))


def generate_map(
    seed: int, players: int = 2, size: int | None = None, rules: Ruleset = CLASSIC
) -> GameMap:
    """A map `size` tiles wide, with the terrain that the rules use. The arguments decide it."""
    if players not in _DEFAULT_SIZE:
        raise MapError(f"Maps are generated for 2, 3 or 4 players, not {players}.")
    size = _DEFAULT_SIZE[players] if size is None else size
    if not _LEAST_SIZE[players] <= size <= MAX_SIDE:
        raise MapError(
            f"A generated map for {players} players is {_LEAST_SIZE[players]} to {MAX_SIDE} tiles "
            f"wide, not {size}."
        )
    if players == 3 and size % 2 == 0:
        raise MapError(f"A generated map for 3 players has an odd width. Try {size - 1}.")
    random = stream(seed, "map")
    sketch = _three_arms(random, size) if players == 3 else _corners(random, size, players)
    plain = sketch.free(sketch.cells)
    for code, share in _COVER:
        sketch.scatter(random, code, share, plain)
    add_features(sketch, seed, rules.features)
    return sketch.to_map()


def _corners(random: Random, size: int, players: int) -> Sketch:
    last = size - 1

    def images(point: Point) -> list[tuple[Point, int]]:
        x, y = point
        turns = [(x, y), (last - y, x), (last - x, last - y), (y, last - x)]
        return [(image, seat) for seat, image in enumerate(turns[:: 4 // players], 1)]

    sketch = Sketch(size, images)
    margin = max(1, size // 6)
    hq = pick(random, [(x, y) for y in range(margin + 1) for x in range(margin + 1)])
    sketch.draw(hq, HQ, owned=True)
    # The second seat has its first income a turn sooner. With two Buildings to spend it in, that
    # outweighs moving first; with one, the two about cancel out.
    for _ in range(1 if players == 2 else 2):
        yard = [point for point in sketch.free(sketch.cells) if distance(point, hq) <= 2]
        sketch.draw(pick(random, yard), BUILDING, owned=True)

    if players == 2 and size % 2:
        sketch.draw((size // 2, size // 2), BUILDING)  # a prize that breaks a stalemate

    share = size * size // players
    neutrals = [BUILDING] * max(1, share // 60) + [TOWER] * max(1, share // 30)
    sites = list(sketch.cells)
    _keep_clear(sites, (point for point, cell in sketch.cells.items() if cell != PLAIN))
    for code in neutrals:
        site = pick(random, sites)
        sketch.draw(site, code)
        _keep_clear(sites, (image for image, _ in images(site)))

    x, y = hq
    while (x, y) != (size // 2, size // 2):
        across = y == size // 2 or (x < size // 2 and random.random() < 0.5)
        x, y = (x + 1, y) if across else (x, y + 1)
        if sketch.free([(x, y)]):
            sketch.draw((x, y), ROAD)
    return sketch


def _keep_clear(sites: list[Point], structures: Iterable[Point]) -> None:
    """Take the structures and their neighbours out of the sites, which are in row order."""
    for x, y in structures:
        for near in ((x, y), (x, y + 1), (x, y - 1), (x + 1, y), (x - 1, y)):
            index = bisect_left(sites, near[::-1], key=lambda site: site[::-1])
            if sites[index : index + 1] == [near]:
                del sites[index]


def _three_arms(random: Random, size: int) -> Sketch:
    hub, half_width = size // 2, size // 6

    def images(point: Point) -> list[tuple[Point, int]]:
        dx, dy = point[0] - hub, point[1] - hub
        out, aside = max(abs(dx), abs(dy)), min(abs(dx), abs(dy))
        return [
            (image, seat)
            for side in (aside, -aside)
            for seat, image in enumerate(
                [(hub - out, hub + side), (hub + side, hub - out), (hub + out, hub + side)], 1
            )
        ]

    sketch = Sketch(size, images)
    for x, y in sketch.cells:
        if y - hub > half_width or min(abs(x - hub), abs(y - hub)) > half_width:
            sketch.cells[x, y] = OCEAN
    for x in range(hub + 1):
        sketch.draw((x, hub), ROAD)
    for x, code in enumerate((BUILDING, HQ, BUILDING)):
        sketch.draw((x, hub), code, owned=True)
    sketch.draw((hub, hub), BUILDING)
    for x in range(pick(random, [3, 4]) + 1, hub, 3):
        sketch.draw((x, hub), TOWER)
    return sketch
