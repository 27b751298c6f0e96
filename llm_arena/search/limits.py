"""Which games the search can play. This module loads without Numba."""

from tactics_engine import State
from tactics_engine.maps.format import MAX_SIDE

MAX_TILES = (MAX_SIDE + 5) * (MAX_SIDE + 1)
MAX_UNITS = 500  # the dead of the turns being searched included
MAX_SITES = 1000
_MAX_ARMIES = 400
_MAX_STEP_COST = 2**31


def unmodelled(state: State) -> str | None:
    """What the search lacks a model of in a game, or None if it can play it."""
    rules, board = state.rules, state.board
    if len(state.seats) != 2:
        return f"a game of {len(state.seats)} players"
    if rules.replaced:
        return f"the turn of the {rules.name} rules"
    if rules.mechanics:
        return f"the mechanics of these rules ({', '.join(rules.in_play)})"
    area, cap = board.grid.width * board.grid.height, rules.max_units_per_player
    if min(2 * cap, area) > _MAX_ARMIES:
        return f"more than {_MAX_ARMIES // 2} units a player"
    # A save may give a player more units than it could buy.
    if min(sum(max(army.bit_count(), cap) for army in state.armies[1:]), area) > MAX_UNITS:
        return f"a game that can have more than {MAX_UNITS} units"
    if board.structures.bit_count() > MAX_SITES:
        return f"more than {MAX_SITES:,} structures"
    if max(rules.step_scale, *rules.step_costs.values()) >= _MAX_STEP_COST:
        return "movement costs with so many digits"
    return None
