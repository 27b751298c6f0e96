"""Vision and memory: keeping each player's Knowledge up to date."""

from collections.abc import Container, Sequence
from functools import lru_cache, reduce
from operator import or_

from tactics_engine.board import FOREST, HQ, MOUNTAIN
from tactics_engine.grid import Grid, tiles_in
from tactics_engine.state import Knowledge, State, known_units


def first_knowledge(state: State) -> Knowledge:
    """What a player knows before it has looked around: the HQs and their owners."""
    if not state.fog:
        everywhere = state.board.grid.everywhere
        return Knowledge(everywhere, everywhere, everywhere, 0, (), {}, {})
    hqs = state.board.masks[HQ]
    return Knowledge(hqs, 0, 0, 0, tuple(held & hqs for held in state.holdings), {}, {})


def known_holdings(state: State, seat: int) -> Sequence[int]:
    """Each seat's structures, as one player last saw them."""
    return state.knowledge[seat].holdings if state.fog else state.holdings


def sight_from(state: State, kind: str, tile: int) -> int:
    """The mask of the tiles that a unit of that type would see from a tile."""
    rules, board = state.rules, state.board
    bonus = rules.mountain_vision if board.masks[MOUNTAIN] >> tile & 1 else 0
    return board.grid.square(tile, rules.units[kind].vision + bonus)


def sight(state: State, seat: int) -> tuple[int, int]:
    """The tiles that a player sees, and those of them on which it would see a unit."""
    rules, masks, grid = state.rules, state.board.masks, state.board.grid
    visible = 0
    for tile in tiles_in(state.armies[seat]):
        visible |= sight_from(state, state.units[tile].kind, tile)
    for structure in rules.structure_types:
        visible |= _squares(grid, state.holdings[seat] & masks[structure.code], structure.vision)
    if not rules.forest_concealment:
        return visible, visible
    return visible, visible & ~(masks[FOREST] & ~grid.spread(state.armies[seat]))


@lru_cache(maxsize=4096)  # structures seldom change hands
def _squares(grid: Grid, tiles: int, radius: int) -> int:
    return reduce(or_, (grid.square(tile, radius) for tile in tiles_in(tiles)), 0)


def update_knowledge(state: State, sight_changed: Container[int], arrivals: int = -1) -> None:
    """Update what every player knows, after the position has changed.

    Sight is worked out anew only for the seats in `sight_changed`. The others can meet a new unit
    only on the tiles of `arrivals`.
    """
    for seat, knowledge in state.knowledge.items():
        anew = seat in sight_changed
        if state.fog:
            state.knowledge[seat] = _updated_knowledge(state, seat, knowledge, anew)
        if tiles := (-1 if anew else arrivals) & ~state.armies[seat]:
            _number_new_units(state, seat, tiles)


def _updated_knowledge(state: State, seat: int, old: Knowledge, sight_changed: bool) -> Knowledge:
    visible, spotted = sight(state, seat) if sight_changed else (old.visible, old.spotted)
    # What has just left sight is remembered as it now stands, so a loser learns who took it.
    watched = visible | old.visible
    owners_known = watched | (state.board.masks[HQ] if state.rules.hq_always_visible else 0)
    holdings, hp = old.holdings, old.structure_hp
    # Most actions change no structure, so what is known of them is first compared.
    if holdings != tuple(state.holdings):
        pairs = zip(state.holdings, holdings, strict=True)
        holdings = tuple([now & owners_known | then & ~owners_known for now, then in pairs])
    if hp != state.structure_hp:
        hp = {tile: left for tile, left in hp.items() if not watched >> tile & 1}
        hp |= {tile: left for tile, left in state.structure_hp.items() if watched >> tile & 1}
    return Knowledge(old.explored | visible, visible, spotted, old.ambushers, holdings, hp, old.met)


def _number_new_units(state: State, seat: int, tiles: int) -> None:
    """Number the other players' units that a player sees for the first time."""
    knowledge = state.knowledge[seat]
    # Row-major order, because order of building would tell which unit is older.
    others = [state.units[tile] for tile in tiles_in(known_units(state, seat) & tiles)]
    unnumbered = [unit.ref for unit in others if unit[:3] not in knowledge.met]
    if unnumbered:
        numbers = {ref: number for number, ref in enumerate(unnumbered, len(knowledge.met) + 1)}
        state.knowledge[seat] = Knowledge(*knowledge[:-1], met={**knowledge.met, **numbers})
