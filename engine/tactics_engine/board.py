"""Terrain: the part of a position that never changes."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

from tactics_engine.grid import Grid, grid_of, tiles_in

PLAIN, ROAD, FOREST, MOUNTAIN, WATER, OCEAN, BUILDING, HQ, TOWER = TERRAIN = tuple("prfmwobht")
WALKABLE = (PLAIN, ROAD, FOREST, MOUNTAIN, BUILDING, HQ, TOWER)
STRUCTURES = (HQ, BUILDING, TOWER)
UNEXPLORED = "?"


@dataclass(frozen=True)
class Board:
    """One mask for each terrain code. A tile that is in none of them is unexplored."""

    grid: Grid
    masks: Mapping[str, int]

    @classmethod
    def from_rows(cls, rows: Sequence[Sequence[str]]) -> "Board":
        grid = grid_of(len(rows[0]), len(rows))
        masks = dict.fromkeys(TERRAIN, 0)
        for (x, y), tile in grid.tiles.items():
            masks[rows[y][x]] |= 1 << tile
        return cls(grid, masks)

    @cached_property
    def walkable(self) -> int:
        return sum(self.masks[code] for code in WALKABLE)

    @cached_property
    def structures(self) -> int:
        return sum(self.masks[code] for code in STRUCTURES)

    def terrain(self, tile: int) -> str:
        for code, mask in self.masks.items():
            if mask >> tile & 1:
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
