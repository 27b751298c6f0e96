"""Which tiles a unit can strike from where it stands."""

from tactics_engine.board import MOUNTAIN
from tactics_engine.grid import distance, tiles_in
from tactics_engine.state import State


def attack_range(state: State, kind: str, tile: int) -> tuple[int, int]:
    """The least and greatest distance at which a unit on that tile can strike one level with it."""
    stats = state.rules.units[kind]
    if stats.mountain_range and state.board.masks[MOUNTAIN] >> tile & 1:
        return stats.near, stats.far + stats.mountain_range
    return stats.near, stats.far


def height_bonus(state: State, kind: str, tile: int, target: int) -> int:
    above = state.board.height(tile) - state.board.height(target)
    return state.rules.extra_range(state.rules.units[kind], above)


def in_range(state: State, kind: str, tile: int, targets: int) -> int:
    """Those of the targets that are near enough to attack."""
    rules, grid = state.rules, state.board.grid
    near, far = span = attack_range(state, kind, tile)
    found = targets & grid.rings[span][tile]
    if rules.aimers:
        for target in tiles_in(targets & grid.ring(tile, near, rules.longest_range[kind]) ^ found):
            apart = distance(grid.points[tile], grid.points[target])
            found |= (apart <= far + height_bonus(state, kind, tile, target)) << target
    return found


def unblocked(state: State, explored: int, kind: str, tile: int, targets: int) -> int:
    """Those of the targets that nothing stands in the way of."""
    for mechanic in state.rules.aimers:
        for target in tiles_in(targets):
            targets ^= mechanic.blocks(state.board, explored, kind, tile, target) << target
    return targets


def strikable(state: State, kind: str, tile: int, targets: int) -> int:
    """Those of the targets that a unit could attack, had its player explored everything."""
    found = in_range(state, kind, tile, targets)
    return unblocked(state, -1, kind, tile, found) if state.rules.aimers else found
