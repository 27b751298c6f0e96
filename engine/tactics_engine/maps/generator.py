"""Seeded maps that are symmetric and connected.

Two players get a half-turn symmetry and four a quarter-turn. A square grid has no third of a
turn, so three players get three copies of one arm around a hub, with every structure on an arm's
axis: all walking distances between structures are then the same for each player.
"""

from bisect import bisect_left
from collections.abc import Callable, Collection, Iterable
from random import Random

from tactics_engine.board import (
    BUILDING,
    DANGER,
    FOREST,
    HEIGHTS,
    HQ,
    MAX_HEIGHT,
    MOUNTAIN,
    MOUNTAIN_HEIGHT,
    OCEAN,
    PLAIN,
    RIVER,
    ROAD,
    SWAMP,
    TOWER,
    WATER,
)
from tactics_engine.dice import pick, stream
from tactics_engine.errors import MapError
from tactics_engine.grid import Point, distance
from tactics_engine.maps.format import MAX_SIDE, GameMap, map_from_cells
from tactics_engine.ruleset import CLASSIC, Ruleset

_DEFAULT_SIZE = {2: 13, 3: 17, 4: 15}
_LEAST_SIZE = {2: 7, 3: 13, 4: 10}
_COVER = ((FOREST, 0.13), (MOUNTAIN, 0.07), (WATER, 0.11))
_PATCHES = {SWAMP: 0.10, DANGER: 0.14}  # shares of the plain ground
_TILES_A_HILL = 28
_PEAKS = (2, 3, 3, 4)


class Canvas:
    """A square map being drawn, on which all that is drawn is mirrored for each player.

    `mirrors` gives each copy of a point, with the seat that the copy belongs to.
    """

    def __init__(self, size: int, mirrors: Callable[[Point], list[tuple[Point, int]]]) -> None:
        self.size = size
        self.mirrors = mirrors
        self.cells = {(x, y): PLAIN for y in range(size) for x in range(size)}
        self.heights: dict[Point, int] = {}

    def draw(self, point: Point, code: str, owned: bool = False) -> None:
        """Set a point and its mirrors to a terrain. If `owned`, each goes to its own seat."""
        for mirror, seat in self.mirrors(point):
            self.cells[mirror] = f"{code}_{seat}" if owned else code

    def free(self, points: Iterable[Point]) -> list[Point]:
        """Those of the points that are still plain ground."""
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
            mirrors = [mirror for mirror, _ in self.mirrors(point)]
            if self.free([point, *mirrors]) != [point, *mirrors]:
                continue
            if code == WATER and not self.can_block(mirrors):
                continue
            self.draw(point, code)
            wanted -= len(set(mirrors))

    def can_block(self, points: list[Point], blocked: Collection[Point] = ()) -> bool:
        """Whether the land surely stays connected if `points` become impassable, like `blocked`."""
        for index, point in enumerate(points):
            ring = around(point)
            cells = [self.cells.get(each, OCEAN) for each in ring]
            land = [
                cell not in (WATER, OCEAN) and each not in blocked and each not in points[:index]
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


def generate_map(
    seed: int, players: int = 2, size: int | None = None, rules: Ruleset = CLASSIC
) -> GameMap:
    """Generate a map `size` tiles wide, with the terrain that the rules use.

    The same arguments always give the same map.
    """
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
    canvas = _three_arms(random, size) if players == 3 else _corners(random, size, players)
    plain = canvas.free(canvas.cells)
    for code, share in _COVER:
        canvas.scatter(random, code, share, plain)
    add_features(canvas, seed, rules.features)
    return canvas.to_map()


def _corners(random: Random, size: int, players: int) -> Canvas:
    """Lay out the structures and roads for two or four players, with the HQs in corners."""
    last = size - 1

    def mirrors(point: Point) -> list[tuple[Point, int]]:
        x, y = point
        turns = [(x, y), (last - y, x), (last - x, last - y), (y, last - x)]
        return [(mirror, seat) for seat, mirror in enumerate(turns[:: 4 // players], 1)]

    canvas = Canvas(size, mirrors)
    margin = max(1, size // 6)
    hq = pick(random, [(x, y) for y in range(margin + 1) for x in range(margin + 1)])
    canvas.draw(hq, HQ, owned=True)
    # The second seat has its first income a turn sooner. With two Buildings to spend it in, that
    # outweighs moving first; with one, the two about cancel out.
    for _ in range(1 if players == 2 else 2):
        yard = [point for point in canvas.free(canvas.cells) if distance(point, hq) <= 2]
        canvas.draw(pick(random, yard), BUILDING, owned=True)

    if players == 2 and size % 2:
        canvas.draw((size // 2, size // 2), BUILDING)  # a prize that breaks a stalemate

    share = size * size // players
    neutrals = [BUILDING] * max(1, share // 60) + [TOWER] * max(1, share // 30)
    sites = list(canvas.cells)
    _keep_clear(sites, (point for point, cell in canvas.cells.items() if cell != PLAIN))
    for code in neutrals:
        site = pick(random, sites)
        canvas.draw(site, code)
        _keep_clear(sites, (mirror for mirror, _ in mirrors(site)))

    x, y = hq
    while (x, y) != (size // 2, size // 2):
        across = y == size // 2 or (x < size // 2 and random.random() < 0.5)
        x, y = (x + 1, y) if across else (x, y + 1)
        if canvas.free([(x, y)]):
            canvas.draw((x, y), ROAD)
    return canvas


def _keep_clear(sites: list[Point], structures: Iterable[Point]) -> None:
    """Take the structures and their neighbours out of the sites, which are in row order."""
    for x, y in structures:
        for near in ((x, y), (x, y + 1), (x, y - 1), (x + 1, y), (x - 1, y)):
            index = bisect_left(sites, near[::-1], key=lambda site: site[::-1])
            if sites[index : index + 1] == [near]:
                del sites[index]


def _three_arms(random: Random, size: int) -> Canvas:
    """Lay out the land, structures and roads for three players, on arms around a hub."""
    hub, half_width = size // 2, size // 6

    def mirrors(point: Point) -> list[tuple[Point, int]]:
        dx, dy = point[0] - hub, point[1] - hub
        out, aside = max(abs(dx), abs(dy)), min(abs(dx), abs(dy))
        return [
            (mirror, seat)
            for side in (aside, -aside)
            for seat, mirror in enumerate(
                [(hub - out, hub + side), (hub + side, hub - out), (hub + out, hub + side)], 1
            )
        ]

    canvas = Canvas(size, mirrors)
    for x, y in canvas.cells:
        if y - hub > half_width or min(abs(x - hub), abs(y - hub)) > half_width:
            canvas.cells[x, y] = OCEAN
    for x in range(hub + 1):
        canvas.draw((x, hub), ROAD)
    for x, code in enumerate((BUILDING, HQ, BUILDING)):
        canvas.draw((x, hub), code, owned=True)
    canvas.draw((hub, hub), BUILDING)
    for x in range(pick(random, [3, 4]) + 1, hub, 3):
        canvas.draw((x, hub), TOWER)
    return canvas


def add_features(canvas: Canvas, seed: int, features: Collection[str]) -> None:
    """Add a variant's rivers, swamps, dangerous ground and heights.

    They are laid over the finished map, so a seed has the same structures under all rules.
    """
    if RIVER in features:
        _river(canvas, stream(seed, "map:river"))
    for code, share in _PATCHES.items():
        if code in features:
            canvas.scatter(stream(seed, f"map:{code}"), code, share, canvas.free(canvas.cells))
    if HEIGHTS in features:
        _hills(canvas, stream(seed, "map:heights"))


def _river(canvas: Canvas, random: Random) -> None:
    """Draw a river that winds across each seat's way to the centre. Roads bridge it."""
    hq = next(point for point, cell in canvas.cells.items() if cell == "h_1")
    centre = canvas.size // 2
    source = (hq[0] + 2 * centre) // 3, (hq[1] + 2 * centre) // 3
    course = [source]
    for bends in ([(0, -1), (0, -1), (1, 0)], [(0, 1), (0, 1), (-1, 0)]):
        x, y = source
        for _ in range(canvas.size // 3 + 1):
            dx, dy = pick(random, bends)
            course.append((x := x + dx, y := y + dy))
    for point in course:
        cells = {canvas.cells.get(mirror, OCEAN) for mirror, _ in canvas.mirrors(point)}
        if point in canvas.cells and cells <= {PLAIN, FOREST}:
            canvas.draw(point, RIVER)


def _hills(canvas: Canvas, random: Random) -> None:
    """Raise hills, with slopes of one step so that every unit can reach every structure.

    Mountains become cliffs, where that does not cut the land in two.
    """
    land = [point for point, cell in canvas.cells.items() if cell not in (WATER, OCEAN)]
    ground = dict.fromkeys(canvas.cells, 0)
    copies = len({seat for _, seat in canvas.mirrors(land[0])})
    for _ in range(max(1, len(land) // (_TILES_A_HILL * copies))):
        top, peak = pick(random, land), pick(random, _PEAKS)
        for centre, _ in canvas.mirrors(top):
            for dx in range(-peak, peak + 1):
                for dy in range(-peak, peak + 1):
                    if (point := (centre[0] + dx, centre[1] + dy)) in ground:
                        rise = min(peak, peak + 1 - distance(point, centre))
                        ground[point] = max(ground[point], rise)
    canvas.heights = {point: ground[point] for point in land}
    blocked: set[Point] = set()
    for point in land:
        if canvas.cells[point] == MOUNTAIN and point not in blocked:
            twins = list(dict.fromkeys(mirror for mirror, _ in canvas.mirrors(point)))
            if canvas.can_block(twins, blocked):
                blocked.update(twins)
            elif all(ground.get(each, MAX_HEIGHT) >= ground[point] for each in around(point)[::2]):
                canvas.heights[point] += 1  # the way leads over it, so it is no cliff
    for point in blocked:
        canvas.heights[point] = min(MAX_HEIGHT, ground[point] + MOUNTAIN_HEIGHT)
