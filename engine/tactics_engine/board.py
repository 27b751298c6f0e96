"""Terrain: the part of a position that never changes."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from tactics_engine.grid import Grid, grid_of, tiles_in

PLAIN, ROAD, FOREST, MOUNTAIN, WATER, OCEAN, BUILDING, HQ, TOWER = TERRAIN = tuple("prfmwobht")
WALKABLE = (PLAIN, ROAD, FOREST, MOUNTAIN, BUILDING, HQ, TOWER)
STRUCTURES = (HQ, BUILDING, TOWER)
UNEXPLORED = "?"


@dataclass(frozen=True, slots=True)
class Board:
    """One mask for each terrain code. A tile that is in none of them is unexplored."""

    grid: Grid
    masks: dict[str, int]
    walkable: int = field(init=False, repr=False)
    structures: int = field(init=False, repr=False)

    def __post_init__(self) -> None:
        object.__setattr__(self, "walkable", sum(self.masks[code] for code in WALKABLE))
        object.__setattr__(self, "structures", sum(self.masks[code] for code in STRUCTURES))

    @classmethod
    def from_rows(cls, rows: Sequence[Sequence[str]]) -> "Board":
        grid = grid_of(len(rows[0]), len(rows))
        masks = dict.fromkeys(TERRAIN, 0)
        for (x, y), tile in grid.tiles.items():
            masks[rows[y][x]] |= 1 << tile
        return cls(grid, masks)

    def terrain(self, tile: int) -> str:
        bit = 1 << tile
        for code, mask in reversed(self.masks.items()):  # structures are asked for most
            if mask & bit:
                return code
        return UNEXPLORED

    def rows(self) -> list[str]:
        """The terrain codes, one string for each row."""
        cells = [[UNEXPLORED] * self.grid.width for _ in range(self.grid.height)]
        for code, mask in self.masks.items():
            for tile in tiles_in(mask):
                x, y = self.grid.points[tile]
                cells[y][x] = code
        return ["".join(row) for row in cells]

    def land_joined_to(self, tiles: int) -> int:
        """All that can be walked to from those tiles."""
        while (wider := self.grid.spread(tiles) & self.walkable) != tiles:
            tiles = wider
        return tiles

    def within(self, explored: int) -> "Board":
        """The board as known to a player who has explored those tiles."""
        return Board(self.grid, {code: mask & explored for code, mask in self.masks.items()})

    def filled(self) -> "Board":
        """The board with plain ground assumed wherever it is unexplored."""
        unexplored = self.grid.everywhere & ~sum(self.masks.values())
        return Board(self.grid, {**self.masks, PLAIN: self.masks[PLAIN] | unexplored})
