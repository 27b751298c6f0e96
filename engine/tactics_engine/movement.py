"""Where a unit can walk, by which route, and what happens to it on the way."""

from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache
from typing import NamedTuple

from tactics_engine.actions import Action
from tactics_engine.board import Board
from tactics_engine.dice import Dice
from tactics_engine.elimination import deal_damage
from tactics_engine.events import Ambushed, Cancelled, Event, Halted, Moved
from tactics_engine.fog import known_holdings
from tactics_engine.forecasts import Hazard
from tactics_engine.grid import distance
from tactics_engine.routes import USUAL_FOOTING, Footing, MoveCosts, Routes, routes_from
from tactics_engine.ruleset import Ruleset
from tactics_engine.state import State, Undo, known_units
from tactics_engine.units import Trip, Unit


class MoveResult(NamedTuple):
    """How far a move really gets, and what stopped it if it fell short."""

    route: Sequence[int]  # the tiles entered
    ambusher: Unit | None = None
    halted: bool = False


@lru_cache(maxsize=256)
def move_costs(
    rules: Ruleset,
    board: Board,
    kind: str,
    enemies: int,
    hostile: int,
    paralyzed: int = 0,
    footing: Footing = USUAL_FOOTING,
) -> MoveCosts:
    """The cost of each step for a type of unit, with the mechanics applied.

    `enemies`, `hostile` and `paralyzed` are masks, as in MoveCosts. The result is cached, so never
    change it.
    """
    stats = rules.units[kind]
    if footing.movement is not None:
        stats = replace(stats, movement=footing.movement)
    costs = MoveCosts(board, stats, rules.step_scale, rules.step_costs, enemies, hostile, paralyzed)
    costs.ground &= ~footing.blocked
    costs.harmful, costs.stops = footing.harmful, footing.stops
    for mechanic in rules.mechanics:
        mechanic.step_costs(costs)
    return costs


def reach(rules: Ruleset, board: Board, unit: Unit, ground: int, hostile: int = 0) -> int:
    """The tiles that a unit can walk to or through, its own included.

    `hostile` is the structures of its enemies, which mechanics may heed.
    """
    if not rules.even_ground:
        costs = move_costs(rules, board, unit.kind, 0, hostile)
        return routes_from(costs, unit.tile, ground).reach
    stride, reached = board.grid.stride, 1 << unit.tile
    for _ in range(rules.units[unit.kind].movement):
        around = reached << 1 | reached >> 1 | reached << stride | reached >> stride
        wider = reached | around & ground
        if wider == reached:
            break
        reached = wider
    return reached


def known_routes(state: State, unit: Unit, movement: int | None = None) -> Routes:
    """The routes that a unit's player can plan, from what it knows."""
    seat = unit.owner
    enemies = known_units(state, seat) & ~state.friends(seat)
    ground = state.board.walkable & ~enemies
    if state.fog:
        ground &= state.knowledge[seat].explored
    costs = move_costs_among(state, unit, enemies, known_holdings(state, seat), movement)
    return routes_from(costs, unit.tile, ground)


def move_costs_among(
    state: State,
    unit: Unit,
    enemies: int,
    holdings: Sequence[int],
    movement: int | None = None,
    *,
    as_known: bool = True,
) -> MoveCosts:
    """The cost of each step for a unit, given its enemies' tiles and each seat's structures.

    Unless `as_known`, it heeds what mechanics hide from the unit's player too.
    """
    if not state.rules.mechanics:  # neither matters, so one MoveCosts serves the whole game
        return move_costs(state.rules, state.board, unit.kind, 0, 0)
    hostile = sum([holdings[foe] for foe in state.foes(unit.owner)])
    paralyzed = sum([1 << tile for tile, each in state.units.items() if each.paralysis]) & enemies
    footing = Footing(movement)
    for mechanic in state.rules.mechanics:
        footing = mechanic.footing(state, unit, footing, as_known=as_known)
    return move_costs(state.rules, state.board, unit.kind, enemies, hostile, paralyzed, footing)


def resolve_move(state: State, unit: Unit, goal: int, movement: int | None = None) -> MoveResult:
    """Follow the route that a unit's player planned, as far as the true position allows."""
    everyone, planned = sum(state.armies), known_routes(state, unit, movement).to(goal)
    if not state.has_secrets:
        return MoveResult(planned)
    hidden = everyone ^ known_units(state, unit.owner)
    enemies = everyone ^ state.friends(unit.owner)
    costs = move_costs_among(state, unit, enemies, state.holdings, movement, as_known=False)
    here, spent, steps = unit.tile, 0, 0
    for count, tile in enumerate(planned, 1):
        cost = costs.exits[here].get(tile)
        if cost is None or not costs.affords(spent, cost) or (spent and costs.stops >> here & 1):
            return MoveResult(planned[:steps], halted=True)
        if hidden >> tile & 1:
            return MoveResult(planned[:steps], ambusher=state.units[tile])
        here, spent = tile, spent + cost
        if tile not in state.units:
            steps = count
    return MoveResult(planned)


def move(state: State, unit: Unit, goal: int) -> list[Event]:
    """Play a move, and note on the unit what is needed to charge or to cancel."""
    rules, board, seat = state.rules, state.board, unit.owner
    known = known_units(state, seat)
    stop, steps, ambusher, halted = goal, 0, None, False
    is_traced = state.fog or rules.charge_distance == "path" or rules.route_readers
    if is_traced and _route_matters(state, unit, known):
        route, ambusher, halted = resolve_move(state, unit, goal)
        stop, steps = route[-1] if route else unit.tile, len(route)
        for mechanic in rules.route_readers:
            unit = mechanic.on_move(state, unit, route)
    end = board.grid.points[stop]
    run_up = steps if rules.charge_distance == "path" else distance(unit.at, end)
    regenerating = bool(state.regenerating >> stop & 1)
    in_view = known ^ state.friends(seat)
    trip = Trip(unit.tile, run_up, in_view, bool(ambusher), regenerating, halted)
    if state.fog:
        state.undo = Undo(stop, state.knowledge.copy())
    if board.structures >> unit.tile & 1 and stop != unit.tile:
        state.vacated += (unit.tile,)
    if regenerating:
        state.regenerating ^= 1 << stop
    state.remove(unit)
    state.place(unit.moved(stop, end, trip))
    events: list[Event] = [Moved(unit.ref, unit.at, end)]
    if ambusher:
        knowledge = state.knowledge[seat]
        ambushers = knowledge.ambushers | 1 << ambusher.tile
        state.knowledge[seat] = knowledge._replace(ambushers=ambushers)
        events.append(Ambushed(unit.ref, ambusher.ref, ambusher.at))
    return [*events, Halted(unit.ref)] if halted else events


def _route_matters(state: State, unit: Unit, known: int) -> bool:
    """Whether the move's result can depend on its route, which is slow to work out."""
    rules, board, hidden = state.rules, state.board, sum(state.armies) ^ known
    if rules.charge_distance == "path" or rules.mechanics:
        return True
    return bool(hidden and hidden & reach(rules, board, unit, board.walkable))


def cancel(state: State, unit: Unit) -> list[Event]:
    """Take back a unit's move, and with it anything that players learned from the move."""
    assert unit.trip is not None
    origin = unit.trip.origin
    if unit.trip.stopped_regeneration:
        state.regenerating |= 1 << unit.tile
    if origin in state.vacated:
        index = len(state.vacated) - 1 - state.vacated[::-1].index(origin)
        state.vacated = state.vacated[:index] + state.vacated[index + 1 :]
    state.remove(unit)
    state.place(unit.moved(origin, state.board.grid.points[origin], None))
    if state.undo:
        state.knowledge.update(state.undo.knowledge)
    return [Cancelled(unit.ref, state.units[origin].at)]


def hazards_along(state: State, unit: Unit, route: Sequence[int]) -> tuple[Hazard, ...]:
    """What may hurt a unit that enters those tiles."""
    return tuple(
        hazard
        for each in state.rules.mechanics
        for hazard in each.route_hazards(state, unit, route)
    )


def hazards_of(state: State, action: Action) -> tuple[Hazard, ...]:
    """The hazards that a legal action will meet if it is played now. Only moves have any."""
    if action.kind != "move" or not state.rules.perilous:
        return ()
    assert action.source and action.target
    unit, goal = state.unit_on(action.source), state.board.grid.tiles[action.target]
    return hazards_along(state, unit, resolve_move(state, unit, goal).route)


def apply_hazards(state: State, tile: int, hazards: Sequence[Hazard], dice: Dice) -> list[Event]:
    """Roll for each hazard, and deal its damage to the unit that has just arrived on `tile`."""
    unit = state.units[tile]
    assert unit.trip
    # Taking the move back would undo a wound, or offer a second roll.
    state.units[tile] = unit._replace(trip=unit.trip._replace(eventful=True))
    events: list[Event] = []
    for cause, chance, damage, by in hazards:
        if tile in state.units and (chance == 1 or dice.roll([1 - chance, chance])):
            events += deal_damage(state, state.units[tile], cause, damage, by)
    return events
