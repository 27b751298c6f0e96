"""Following the paths that a player has set, as its turn ends."""

import re
from collections.abc import Sequence
from copy import copy
from dataclasses import dataclass, replace
from functools import lru_cache

from tactics_engine.events import Died, Event, Moved, Names, Observer
from tactics_engine.fog import known_holdings
from tactics_engine.grid import Point, tiles_in
from tactics_engine.mechanic import Stages
from tactics_engine.mechanics.hazards import PassThrough
from tactics_engine.mechanics.legions.fights import PATH, fights_of, is_prize, round_damage, suffer
from tactics_engine.mechanics.legions.stacks import counts, damaged, is_scout, joined, wound
from tactics_engine.movement import move_costs_among
from tactics_engine.routes import MoveCosts, Routes
from tactics_engine.state import State, known_units
from tactics_engine.structures import capture, structure_type
from tactics_engine.units import ACTED, Unit, UnitRef


@dataclass(frozen=True, slots=True)
class Merged(Event):
    """An army joined the one on which its path ended."""

    unit: UnitRef
    into: UnitRef | None

    def seen_by(self, observer: Observer) -> Event | None:
        unit = observer.if_seen(self.unit)
        return unit and Merged(unit, observer.if_seen(self.into))

    def words(self, names: Names) -> str:
        return f"{names.unit(self.unit)} joins {names.unit(self.into)}"


@dataclass(frozen=True, slots=True)
class NoRoute(Event):
    """An army gave up a waypoint, since no land leads there."""

    unit: UnitRef
    at: Point

    def seen_by(self, observer: Observer) -> Event | None:
        return self if self.unit.owner == observer.seat else None

    def words(self, names: Names) -> str:
        return f"{names.unit(self.unit)} finds no way to {names.tile(self.at)}"


def path_of(unit: Unit) -> list[Point]:
    return [(int(x), int(y)) for x, y in re.findall(r"(\d+),(\d+)", unit.tag(PATH) or "")]


def with_path(unit: Unit, points: Sequence[Point]) -> Unit:
    return unit.tagged(PATH, " ".join(f"({x},{y})" for x, y in points))


def is_at_home(state: State, unit: Unit) -> bool:
    """Whether a unit is on or next to its player's structure, where a path reaches it at once."""
    return bool(state.board.grid.ring(unit.tile, 0, 1) & state.holdings[unit.owner])


def march_all(state: State, seat: int) -> Stages:
    """March each of a player's units, the oldest first, but for those that wait for a new path."""
    units = sorted(state.army(seat), key=lambda unit: unit.number)
    ready = [unit.ref for unit in units if unit.phase is not ACTED or is_at_home(state, unit)]
    yield _contacts(state)
    for ref in ready:
        if not state.result and (unit := state.find(ref)):
            yield from _March(state, unit).play()
            yield _contacts(state)


def _contacts(state: State) -> list[Event]:
    """Kill every scout that is next to an enemy."""
    grid, everyone = state.board.grid, sum(state.armies)
    doomed = [
        unit
        for _, unit in sorted(state.units.items())
        if is_scout(state.rules, unit.kind)
        and grid.ring(unit.tile, 1, 1) & everyone & ~state.friends(unit.owner)
    ]
    return [] if state.result else _killed(state, doomed)


def _killed(state: State, scouts: Sequence[Unit]) -> list[Event]:
    for scout in scouts:
        state.remove(scout)
    return [Died(scout.ref, scout.at) for scout in scouts]


def planned_route(state: State, unit: Unit, goal: int) -> list[int] | None:
    """The cheapest way to a tile by what the unit's player knows, with the unexplored as plain.

    It takes no notice of other units, except that it comes to the goal from a free side if it can.
    """
    seat, board = unit.owner, state.board
    if state.fog:
        board = board.within(state.knowledge[seat].explored).filled()
    costs = move_costs_among(replace(state, board=board), unit, 0, known_holdings(state, seat))
    sides = board.grid.ring(goal, 1, 1) & known_units(state, seat) & ~(1 << unit.tile)
    for ground in dict.fromkeys((board.walkable & ~sides, board.walkable)):
        if (routes := _routes(costs, unit.tile, ground)).reach >> goal & 1:
            return routes.to(goal)
    return None


@lru_cache(maxsize=256)
def _routes(costs: MoveCosts, start: int, ground: int) -> Routes:
    """The routes over any number of turns."""
    endless = copy(costs)
    endless.budget, endless.stops = 10**9, 0
    return Routes(endless, start, ground)


class _March:
    """One unit's march in one turn. It ends when its movement is spent, or with a fight."""

    def __init__(self, state: State, unit: Unit) -> None:
        self._state, self._unit, self._grid = state, unit, state.board.grid
        self._is_scout = is_scout(state.rules, unit.kind)
        self._spent, self._is_over = 0, False

    def play(self) -> Stages:
        while not self._is_over and (path := path_of(self._unit)):
            goal = self._grid.tiles.get(path[0], -1)
            route = planned_route(self._state, self._unit, goal) if goal >= 0 else None
            if route is None:
                self._pass_waypoint()
                yield [NoRoute(self._unit.ref, path[0])]
            else:
                yield from self._follow(route, goal, is_last=len(path) == 1)

    def _follow(self, route: list[int], goal: int, *, is_last: bool) -> Stages:
        state = self._state
        besieges = not self._is_scout and is_prize(state, self._unit.owner, goal)
        yield from self._walk(route[:-1] if besieges else route)
        if self._is_over:
            return
        unit = self._unit
        ahead = route[route.index(unit.tile) + 1 :] if unit.tile in route else route
        tile = ahead[0] if ahead else goal
        other = state.units.get(tile) if ahead else None
        is_enemy = other is not None and other.owner not in state.teams[unit.owner]
        if not self._is_scout and is_enemy:
            yield from self._fight(tile, besieges=besieges and tile == goal, is_goal=tile == goal)
        elif tile != goal:
            self._is_over = True
        elif other and not is_enemy and is_last and self._can_join(other):
            state.remove(unit)
            state.place(joined(state.rules, other, counts(unit), wound(state.rules, unit)))
            self._is_over = True
            yield [Merged(unit.ref, other.ref)]
        elif besieges and not other:
            yield from self._fight(tile, besieges=True, is_goal=True)
        elif other or not ahead:
            self._pass_waypoint()
        else:
            self._is_over = True

    def _can_join(self, other: Unit) -> bool:
        is_army = not self._is_scout and not is_scout(self._state.rules, other.kind)
        return is_army and other.owner == self._unit.owner

    def _pass_waypoint(self) -> None:
        self._unit = with_path(self._unit, path_of(self._unit)[1:])
        self._state.place(self._unit)

    def _walk(self, route: Sequence[int]) -> Stages:
        """Go as far along a route as the true ground and the unit's movement allow."""
        state, unit, rules = self._state, self._unit, self._state.rules
        enemies = sum(state.armies) & ~state.friends(unit.owner)
        scouts = sum(1 << t for t in tiles_in(enemies) if is_scout(rules, state.units[t].kind))
        entered = self._entered(route, enemies, 0 if self._is_scout else scouts)
        if not entered:
            return
        passed = sum(1 << tile for tile in entered)
        if not self._is_scout:
            met = tiles_in(self._grid.spread(passed) & scouts)
            yield _killed(state, [state.units[tile] for tile in met])
        yield self._step_to(entered[-1])
        crossing = rules.in_play.get(PassThrough.name)
        for enemy in (state.units[tile] for tile in entered if (enemies ^ scouts) >> tile & 1):
            assert isinstance(crossing, PassThrough)
            each = round_damage(state, [enemy], self._unit, crossing.round_percent)
            self._unit = damaged(rules, self._unit, each * crossing.rounds)
            yield suffer(state, self._unit, crossing.name, enemy.ref)
            if not self._unit.hp:
                self._is_over = True
                return

    def _entered(self, route: Sequence[int], enemies: int, overrun: int) -> Sequence[int]:
        """The tiles of a route up to the last on which it can stop. It pays for them."""
        state, here = self._state, self._unit.tile
        movement, spent, steps = state.rules.stats(self._unit).movement, self._spent, 0
        costs = move_costs_among(state, self._unit, 0, state.holdings, movement)
        walls = 0 if PassThrough.name in state.rules.in_play else enemies ^ overrun
        contact = self._grid.spread(enemies) if self._is_scout else 0
        for count, tile in enumerate(route, 1):
            cost = costs.exits[here].get(tile)
            if (
                cost is None
                or not costs.affords(spent, cost)
                or (walls | enemies & contact) >> tile & 1
            ):
                break
            here, spent = tile, spent + cost
            if (costs.stops | contact) >> tile & 1:
                spent = max(spent, costs.budget)
            if tile not in state.units or overrun >> tile & 1:
                steps, self._spent = count, spent
        return route[:steps]

    def _step_to(self, tile: int) -> list[Event]:
        unit, at = self._unit, self._grid.points[tile]
        self._state.remove(unit)
        self._unit = unit.moved(tile, at, None)
        self._state.place(self._unit)
        return [Moved(unit.ref, unit.at, at)]

    def _fight(self, tile: int, *, besieges: bool, is_goal: bool) -> Stages:
        state, self._is_over = self._state, True
        yield _contacts(state)
        events, is_won = fights_of(state).play(state, self._unit, tile, besieges=besieges)
        yield events
        if is_won and is_goal:
            self._unit = state.units[self._unit.tile]
            self._pass_waypoint()
            if tile != self._unit.tile:
                yield self._step_to(tile)
            if besieges:
                yield capture(state, self._unit, structure_type(state, tile).health)
