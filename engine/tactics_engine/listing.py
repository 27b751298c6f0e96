"""Listing the legal actions as objects, with a cache that makes it fast.

An action changes the choices of few units. So a State keeps each seat's latest listing, and a unit
goes through the filters again only if something that it depends on has changed since.
`_UnitActions` names those tiles, and a property test compares the result with an uncached listing.
A variant's mechanics may look at any tile, so under those nothing is cached.
"""

from functools import lru_cache, partial
from itertools import compress
from operator import attrgetter, is_not

from tactics_engine.action_filters import affordable, move_range
from tactics_engine.actions import END_TURN, IN_PLACE, RESIGN, Action
from tactics_engine.board import BUILDING
from tactics_engine.grid import Grid, Point, tiles_in
from tactics_engine.legality import base_masks, site_mask, type_masks, unit_masks
from tactics_engine.state import ActionContext, State
from tactics_engine.units import READY, Unit

_action = partial(tuple.__new__, Action)  # from all four fields, at half the constructor's cost
# All that a filter reads of a unit other than the one that acts.
_AS_TARGET = attrgetter("owner", "kind", "hp", "hasted", "paralysis", "attack_buff", "defence_buff")


def legal_actions(state: State) -> list[Action]:
    """Every action that `apply` accepts now, in an order that depends on the position alone."""
    seat = state.mover
    if state.result:
        return []
    if seat in state.eliminated:
        return [END_TURN]
    if state.rules.mechanics:
        return _list_uncached(ActionContext(state, seat))
    # Taken out while it changes, so that no other thread or interrupt meets it half done.
    listing = state.listings.pop(seat, None)
    if listing is None or listing.rules is not state.rules or listing.board is not state.board:
        listing = Listing(state)
    actions = listing.update(ActionContext(state, seat))
    state.listings[seat] = listing
    return actions


def _list_uncached(context: ActionContext) -> list[Action]:
    state, sites = context.state, site_mask(context)
    grid, own_tools = state.board.grid, state.rules.own_tools
    actions = [*_builds(grid, sites, *affordable(state, context.seat))]
    for (tool, unit_type), tiles in type_masks(context).items():
        aims = grid.points_in(tiles) if own_tools[tool].is_aimed else [None]
        actions += [Action(tool, None, at, unit_type) for at in aims]
    for unit in state.army(context.seat):
        for kind, targets in unit_masks(context, unit).items():
            own = own_tools.get(kind)
            if kind in IN_PLACE or (own and not own.is_aimed):
                choices = (own and own.directions) or (None,)
                actions += [Action(kind, unit.at, None, choice) for choice in choices]
            else:
                actions += [Action(kind, unit.at, at) for at in grid.points_in(targets)]
    return [*actions, END_TURN, RESIGN]


class Listing:
    """The cache of one seat's legal actions, with the position in which they were found."""

    def __init__(self, state: State) -> None:
        self.rules, self.board = state.rules, state.board
        self._units: dict[int, Unit] = {}
        self._masks = 0, 0, 0, 0, 0
        self._build_inputs = 0, 0, 0  # free Buildings, gold and number of units
        self._builds: list[Action] = []
        self._by_unit: dict[int, _UnitActions] = {}  # of the ready units, by tile

    def update(self, now: ActionContext) -> list[Action]:
        """Redo the parts that the position has made stale, and return all the actions."""
        self._update_builds(now)
        self._update_units(now)
        actions, by_unit = self._builds.copy(), self._by_unit
        for tile in sorted(by_unit):
            actions += by_unit[tile].actions
        actions += (END_TURN, RESIGN)
        return actions

    def _update_builds(self, now: ActionContext) -> None:
        state, seat = now.state, now.seat
        free_buildings = state.holdings[seat] & self.board.masks[BUILDING] & now.free
        inputs = free_buildings, state.gold[seat], state.armies[seat].bit_count()
        if inputs != self._build_inputs:
            self._build_inputs, sites = inputs, site_mask(now)
            self._builds = (
                _builds(self.board.grid, sites, *affordable(state, seat)) if sites else []
            )

    def _update_units(self, now: ActionContext) -> None:
        seat, units, known, by_unit = now.seat, now.state.units, self._units, self._by_unit
        occupied, enemies, ground, held, cancellable = self._masks
        self._masks = now.occupied, now.enemies, now.ground, now.held, now.cancellable
        swapped = occupied ^ now.occupied
        changed = swapped | held ^ now.held | cancellable ^ now.cancellable

        fresh = []
        # Units are immutable, so one that has not been replaced has not changed.
        for tile in compress(units, map(is_not, units.values(), map(known.get, units))):
            unit, was = units[tile], known.get(tile)
            known[tile] = unit
            if tile in by_unit:
                del by_unit[tile]
            if unit.phase is READY and unit.owner == seat:
                fresh.append(unit)
            if was and _AS_TARGET(unit) != _AS_TARGET(was):
                changed |= 1 << tile
        if len(known) != len(units):
            for tile in known.keys() - units.keys():
                del known[tile]
                by_unit.pop(tile, None)

        new_ground, new_enemies = ground ^ now.ground, enemies ^ now.enemies
        if anything := changed | new_ground | new_enemies:
            for each in by_unit.values():
                if each.area & anything:
                    if each.walk & new_ground:
                        each.move_range = move_range(now, each.unit)
                    each.update_moves(now)
                    if each.touch & changed or each.aim & new_enemies:
                        each.update_acts(now)
        for unit in fresh:
            by_unit[unit.tile] = _UnitActions(now, unit)


class _UnitActions:
    """One ready unit's moves and then its other actions, with the tiles that they depend on."""

    __slots__ = (
        "actions",
        "aim",
        "area",
        "goals",
        "move_range",
        "move_to",
        "touch",
        "unit",
        "walk",
    )

    def __init__(self, context: ActionContext, unit: Unit) -> None:
        rules, grid = context.state.rules, context.state.board.grid
        kind, tile, trip = unit.kind, unit.tile, unit.trip
        # Its moves depend on the ground in `walk`; its other actions on where enemies stand in
        # `aim`, and on anything in `touch`.
        self.walk = 0 if trip else grid.rings[0, rules.most_steps[kind]][tile]
        self.aim = grid.rings[0, rules.longest_range[kind]][tile]
        self.touch = self.aim if rules.units[kind].abilities else 1 << tile
        if trip:
            self.touch |= 1 << trip.origin
        self.area = self.walk | self.aim | self.touch

        self.unit, self.move_range = unit, move_range(context, unit)
        self.goals = self.move_range & context.free
        self.actions: list[Action] = []
        if self.walk:
            self.move_to = _moves_from(unit.at, grid)
            self.actions += map(self.move_to.__getitem__, tiles_in(self.goals))
        self._add_acts(context)

    def update_moves(self, context: ActionContext) -> None:
        goals = self.move_range & context.free
        if goals != self.goals:
            for tile in tiles_in(goals ^ self.goals):
                index = (goals & (1 << tile) - 1).bit_count()
                if goals >> tile & 1:
                    self.actions.insert(index, self.move_to[tile])
                else:
                    del self.actions[index]
            self.goals = goals

    def update_acts(self, context: ActionContext) -> None:
        del self.actions[self.goals.bit_count() :]
        self._add_acts(context)

    def _add_acts(self, context: ActionContext) -> None:
        points, at = context.state.board.grid.points, self.unit.at
        for kind, targets in base_masks(context, self.unit).items():
            if kind in IN_PLACE:
                self.actions.append(_action((kind, at, None, None)))
            else:
                for tile in tiles_in(targets):
                    self.actions.append(_action((kind, at, points[tile], None)))


class _Moves(dict[int, Action]):
    """A cache of the moves from one point, by destination. A lookup beats making an Action."""

    def __init__(self, source: Point, grid: Grid) -> None:
        self._source, self._points = source, grid.points

    def __missing__(self, tile: int) -> Action:
        move = self[tile] = _action(("move", self._source, self._points[tile], None))
        return move


_moves_from = lru_cache(maxsize=4096)(_Moves)


@lru_cache(maxsize=512)
def _builds(grid: Grid, sites: int, *unit_types: str) -> list[Action]:
    points = grid.points_in(sites)
    return [_build(point, unit_type) for unit_type in unit_types for point in points]


@lru_cache(maxsize=2048)
def _build(site: Point, unit_type: str) -> Action:
    return Action("create_unit", None, site, unit_type)
