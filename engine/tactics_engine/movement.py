"""Where a unit can walk, by which route, and what happens when it does."""

from heapq import heappop, heappush

from tactics_engine.board import Board
from tactics_engine.events import Ambushed, Cancelled, Event, Moved
from tactics_engine.fog import known_units
from tactics_engine.grid import distance
from tactics_engine.ruleset import Ruleset
from tactics_engine.state import State, Trip, Undo, Unit


def passable(state: State, seat: int) -> int:
    """The tiles that a player believes its units can cross."""
    enemies = known_units(state, seat) & ~state.friends(seat)
    ground = state.board.walkable & ~enemies
    return ground & state.knowledge[seat].explored if state.fog else ground


def reach(rules: Ruleset, board: Board, unit: Unit, ground: int) -> int:
    """The tiles that a unit can walk to or through, its own included."""
    if rules.terrain_move_cost:
        return sum(1 << tile for tile in _cheapest_routes(rules, board, unit, ground))
    stride, reached = board.grid.stride, 1 << unit.tile
    for _ in range(rules.units[unit.kind].movement):
        around = reached << 1 | reached >> 1 | reached << stride | reached >> stride
        wider = reached | around & ground
        if wider == reached:
            break
        reached = wider
    return reached


def route(rules: Ruleset, board: Board, unit: Unit, ground: int, goal: int) -> list[int]:
    """The tiles that a unit enters on its way to a goal within its reach."""
    came_from = _cheapest_routes(rules, board, unit, ground)
    tiles = []
    while goal != unit.tile:
        tiles.append(goal)
        goal = came_from[goal]
    return tiles[::-1]


def _cheapest_routes(rules: Ruleset, board: Board, unit: Unit, ground: int) -> dict[int, int]:
    # A step's cost depends on the tile entered alone, so the first discovery is the cheapest.
    budget = rules.units[unit.kind].movement * rules.step_scale
    came_from = {unit.tile: unit.tile}
    frontier = [(0, 0, unit.tile)]
    while frontier:
        spent, _, tile = heappop(frontier)
        for step in board.grid.neighbours(tile):
            if step not in came_from and ground >> step & 1:
                total = spent + rules.step_costs[board.terrain(step)]
                if total <= budget:
                    came_from[step] = tile
                    heappush(frontier, (total, len(came_from), step))
    return came_from


def move(state: State, unit: Unit, goal: int) -> list[Event]:
    rules, board, seat = state.rules, state.board, unit.owner
    known = known_units(state, seat)
    stop, steps, ambusher = _walk(state, unit, goal, sum(state.armies) ^ known)
    end = board.grid.points[stop]
    run_up = steps if rules.charge_distance == "path" else distance(unit.at, end)
    regenerating = bool(state.regenerating >> stop & 1)
    trip = Trip(unit.tile, run_up, known ^ state.friends(seat), bool(ambusher), regenerating)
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
    return events


def _walk(state: State, unit: Unit, goal: int, hidden: int) -> tuple[int, int, Unit | None]:
    """Where the unit stops, after how many steps, and who stopped it."""
    rules, board = state.rules, state.board
    if rules.charge_distance != "path" and not (
        hidden and hidden & reach(rules, board, unit, board.walkable)
    ):
        return goal, 0, None  # nothing depends on the route
    stop, steps = unit.tile, 0
    for count, tile in enumerate(route(rules, board, unit, passable(state, unit.owner), goal), 1):
        if hidden >> tile & 1:
            return stop, steps, state.units[tile]
        if tile not in state.units:
            stop, steps = tile, count
    return stop, steps, None


def cancel(state: State, unit: Unit) -> list[Event]:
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
