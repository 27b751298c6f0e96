"""Where each order takes a unit. Every choice follows from what the unit's player knows."""

from collections.abc import Callable

from tactics_engine.board import HQ
from tactics_engine.grid import steps_to, tiles_in
from tactics_engine.movement import known_routes
from tactics_engine.state import State, known_units
from tactics_engine.units import Unit


def known_enemies(state: State, seat: int) -> int:
    return known_units(state, seat) & ~state.friends(seat)


def is_engaged(state: State, unit: Unit) -> bool:
    """Whether an enemy is next to a unit. Its player always sees such an enemy."""
    enemies = sum(state.armies) ^ state.friends(unit.owner)
    return bool(state.board.grid.ring(unit.tile, 1, 1) & enemies)


def home_first(state: State, seat: int) -> Callable[[int], tuple[int, int, int]]:
    """The key that settles ties between tiles: nearest to the player's HQ first.

    It turns with the board, so that no seat is favoured.
    """
    grid, hqs = state.board.grid, state.holdings[seat] & state.board.masks[HQ]
    steps = steps_to(grid, grid.everywhere, hqs)
    x, y = grid.points[tiles_in(hqs)[0]] if hqs else (0, 0)
    across, down = (1 if 2 * x < grid.width else -1), (1 if 2 * y < grid.height else -1)
    return lambda tile: (steps[tile], down * grid.points[tile][1], across * grid.points[tile][0])


def stands(state: State, unit: Unit, movement: int) -> int:
    """The tiles on which a unit could end a move of that length, its own included."""
    occupied = known_units(state, unit.owner) ^ 1 << unit.tile
    return known_routes(state, unit, movement).reach & ~occupied


def reach(state: State, units: list[Unit]) -> int:
    """The tiles that any unit of a regiment could walk to or through. 0 if all are engaged."""
    tiles = 0
    for unit in units:
        tiles |= 0 if is_engaged(state, unit) else known_routes(state, unit).reach
    return tiles


def towards(state: State, unit: Unit, movement: int, goals: int) -> int:
    """The tile within reach that is nearest to any of the goals.

    Of equal tiles it takes one with a safe route, and its own before another. It avoids an
    enemy's side unless a goal is there too.
    """
    board, seat = state.board, unit.owner
    explored = state.knowledge[seat].explored if state.fog else -1
    steps = steps_to(board.grid, (board.walkable | ~explored) & board.grid.everywhere, goals)
    contact, order = board.grid.spread(known_enemies(state, seat)), home_first(state, seat)
    unwanted = ~contact if contact & goals else contact
    harmful = known_routes(state, unit, movement).harmful
    return min(
        tiles_in(stands(state, unit, movement)),
        key=lambda t: (steps[t], harmful >> t & 1, unwanted >> t & 1, t != unit.tile, order(t)),
    )


def into_contact(state: State, unit: Unit, movement: int, enemies: int) -> int | None:
    """The nearest tile within reach that is next to one of those enemies, if there is one."""
    grid = state.board.grid
    if not enemies:
        return None
    routes, order = known_routes(state, unit, movement), home_first(state, unit.owner)
    return min(
        tiles_in(stands(state, unit, movement) & grid.spread(enemies)),
        key=lambda tile: (routes.harmful >> tile & 1, len(routes.to(tile)), order(tile)),
        default=None,
    )


def away(state: State, unit: Unit) -> int:
    """The tile within reach that is furthest from the nearest enemy, and then nearest to home."""
    grid, seat = state.board.grid, unit.owner
    steps = steps_to(grid, grid.everywhere, known_enemies(state, seat))
    order, movement = home_first(state, seat), state.rules.units[unit.kind].movement
    harmful = known_routes(state, unit, movement).harmful
    tiles = tiles_in(stands(state, unit, movement))
    return min(tiles, key=lambda tile: (-steps[tile], harmful >> tile & 1, order(tile)))
