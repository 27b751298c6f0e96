"""Terrain: the part of a position that never changes."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field

from tactics_engine.grid import Grid, grid_of, tiles_in

SWAMP, RIVER, DANGER = FEATURES = tuple("svd")  # these exist only under rules that use them
PLAIN, ROAD, FOREST, MOUNTAIN, WATER, OCEAN, BUILDING, HQ, TOWER = tuple("prfmwobht")
TERRAIN = (*FEATURES, PLAIN, ROAD, FOREST, MOUNTAIN, WATER, OCEAN, BUILDING, HQ, TOWER)
CLASSIC_LAND = (PLAIN, ROAD, FOREST, MOUNTAIN, BUILDING, HQ, TOWER)
WALKABLE = (*CLASSIC_LAND, *FEATURES)
STRUCTURES = (HQ, BUILDING, TOWER)
UNEXPLORED = "?"
HEIGHTS = "^"  # among features, stands for the tiles' heights
MAX_HEIGHT = 9
MOUNTAIN_HEIGHT = 2  # unless the map says otherwise


def usual_height(code: str) -> int:
    """The height of a terrain on a map that gives no heights."""
    return MOUNTAIN_HEIGHT if code == MOUNTAIN else 0


@dataclass(frozen=True, slots=True)
class Board:
    """The terrain of a map, as one mask of tiles for each terrain code.

    A tile that is in none of the masks is unexplored.
    """

    grid: Grid
    masks: dict[str, int]
    levels: tuple[int, ...] = ()  # a mask for each height from 1; none if all are the usual ones
    walkable: int = field(init=False, repr=False)
    structures: int = field(init=False, repr=False)

    def __post_init__(self) -> None:
        masks = self.masks
        object.__setattr__(self, "walkable", self.explored ^ masks[WATER] ^ masks[OCEAN])
        object.__setattr__(self, "structures", masks[HQ] | masks[BUILDING] | masks[TOWER])

    def __hash__(self) -> int:
        return hash((self.walkable, self.structures))

    @classmethod
    def from_rows(
        cls, rows: Sequence[Sequence[str]], heights: Sequence[Sequence[int]] = ()
    ) -> "Board":
        """Build a board from rows of terrain codes and, optionally, rows of heights."""
        grid = grid_of(len(rows[0]), len(rows))
        masks, levels = dict.fromkeys(TERRAIN, 0), [0] * (MAX_HEIGHT + 1)
        for (x, y), tile in grid.tiles.items():
            masks[rows[y][x]] |= 1 << tile
            if heights:
                levels[heights[y][x]] |= 1 << tile
        return cls(grid, masks, tuple(levels[1:]) if heights else ())

    @property
    def explored(self) -> int:
        """The mask of the tiles whose terrain is known."""
        return sum(self.masks.values())

    def terrain(self, tile: int) -> str:
        """The terrain code of a tile, or UNEXPLORED."""
        bit = 1 << tile
        for code, mask in reversed(self.masks.items()):  # structures are asked for most
            if mask & bit:
                return code
        return UNEXPLORED

    def height(self, tile: int) -> int:
        if not self.levels:
            return MOUNTAIN_HEIGHT if self.masks[MOUNTAIN] >> tile & 1 else 0
        for height, mask in enumerate(self.levels, 1):
            if mask >> tile & 1:
                return height
        return 0

    def rows(self) -> list[str]:
        """The terrain codes, one string for each row."""
        cells = [[UNEXPLORED] * self.grid.width for _ in range(self.grid.height)]
        for code, mask in self.masks.items():
            for tile in tiles_in(mask):
                x, y = self.grid.points[tile]
                cells[y][x] = code
        return ["".join(row) for row in cells]

    def height_rows(self) -> list[str]:
        """The tiles' heights as digits, one string for each row."""
        grid = self.grid
        return [
            "".join(str(self.height(grid.tiles[x, y])) for x in range(grid.width))
            for y in range(grid.height)
        ]

    def symmetry(self) -> str | None:
        """The name of a turn or mirroring that leaves the terrain and heights as they are."""
        rows = [
            [*zip(*pair, strict=True)] for pair in zip(self.rows(), self.height_rows(), strict=True)
        ]
        images = {
            "quarter_turn": [list(column) for column in zip(*rows[::-1], strict=True)],
            "half_turn": [row[::-1] for row in rows[::-1]],
            "left_right": [row[::-1] for row in rows],
            "top_bottom": rows[::-1],
        }
        return next((name for name, image in images.items() if image == rows), None)

    def features(self) -> list[str]:
        """The codes of what this board has beyond the classic terrain."""
        return [code for code in FEATURES if self.masks[code]] + [HEIGHTS] * bool(self.levels)

    def land_joined_to(self, tiles: int) -> int:
        """The mask of all the land that can be walked to from those tiles."""
        while (wider := self.grid.spread(tiles) & self.walkable) != tiles:
            tiles = wider
        return tiles

    def within(self, explored: int) -> "Board":
        """The board as known to a player who has explored those tiles."""
        masks = {code: mask & explored for code, mask in self.masks.items()}
        return Board(self.grid, masks, tuple([mask & explored for mask in self.levels]))

    def filled(self) -> "Board":
        """The board with plain, low ground assumed wherever it is unexplored."""
        unexplored = self.grid.everywhere & ~self.explored
        return Board(self.grid, {**self.masks, PLAIN: self.masks[PLAIN] | unexplored}, self.levels)

    def without(self, tiles: int) -> "Board":
        """The board with water on those tiles."""
        masks = {code: mask & ~tiles for code, mask in self.masks.items()}
        return Board(self.grid, masks | {WATER: masks[WATER] | tiles}, self.levels)

    def keeping(self, features: Collection[str]) -> "Board":
        """The board with only those variant features, and plain ground in place of the rest."""
        dropped = {code: 0 for code in FEATURES if code not in features}
        levels = self.levels if HEIGHTS in features else ()
        return Board(self.grid, self.masks | dropped, levels).filled()
