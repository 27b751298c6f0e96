"""Guessing the unexplored part of a map from the explored part."""

from collections.abc import Callable

from llm_arena.search.limits import MAX_SITES
from tactics_engine import View
from tactics_engine.board import HQ, STRUCTURES, Board
from tactics_engine.grid import Grid, Point, tiles_in

_Symmetry = Callable[[int, int], Point]


def mirrored(view: View) -> tuple[Board, list[int]]:
    """Fill in the unexplored board and its owners, by any symmetry that fits the explored part.

    What no symmetry covers stays unexplored.
    """
    state, seat = view.position, view.seat
    masks, holdings = dict(state.board.masks), state.holdings.copy()
    grid, explored, levels = state.board.grid, state.board.explored, state.board.levels
    hqs, own_hqs = masks[HQ], masks[HQ] & holdings[seat]
    for symmetry in _symmetries(grid) if explored != grid.everywhere else []:

        def image(mask: int, symmetry: _Symmetry = symmetry) -> int:
            return sum(1 << grid.tiles[symmetry(*point)] for point in grid.points_in(mask))

        if image(hqs) != hqs or image(own_hqs) & own_hqs:
            continue
        both = explored & image(explored)
        images = {code: image(mask) for code, mask in masks.items()}
        if sum(((masks[code] ^ images[code]) & both).bit_count() for code in masks):
            continue
        filled = {code: mask | images[code] & ~explored for code, mask in masks.items()}
        if sum(filled[code].bit_count() for code in STRUCTURES) > MAX_SITES:
            continue  # the search plays no such map, so this one is not symmetric
        twin = state.owner(tiles_in(image(own_hqs))[0]) if own_hqs else 0
        holdings[twin] |= image(holdings[seat]) & ~explored if twin else 0
        masks = filled
        levels = tuple(level | image(level) & ~explored for level in levels)
        explored = sum(masks.values())
    return Board(grid, masks, levels), holdings


def _symmetries(grid: Grid) -> list[_Symmetry]:
    right, bottom = grid.width - 1, grid.height - 1
    found: list[_Symmetry] = [lambda x, y: (right - x, bottom - y)]
    if right == bottom:
        found += [lambda x, y: (right - y, x), lambda x, y: (y, right - x)]
    return [*found, lambda x, y: (right - x, y), lambda x, y: (x, bottom - y)]
