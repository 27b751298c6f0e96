"""Pathfinding: what each step costs, and the best route to each tile."""

from collections.abc import Callable, Mapping
from functools import lru_cache
from heapq import heappop, heappush
from typing import NamedTuple

from tactics_engine.board import Board
from tactics_engine.grid import Lazy
from tactics_engine.units import UnitType

EIGHTHS = 8  # the parts of a movement point in which mechanics give costs
# Maps the tile left, the tile entered and the cost so far to a new cost. None forbids the step.
CostModifier = Callable[[int, int, int], int | None]


class Footing(NamedTuple):
    """What a unit's move depends on that changes during a game, besides where the units stand."""

    movement: int | None = None  # in place of its type's
    blocked: int = 0  # tiles that cannot be entered
    harmful: int = 0  # as in MoveCosts
    stops: int = 0


USUAL_FOOTING = Footing()


class MoveCosts:
    """What each step costs one type of unit, and which tiles stop or hurt it.

    `enemies` is the mask of enemy units, `paralyzed` those of them that are paralyzed, and
    `hostile` the enemy structures. Mechanics edit the fields in `step_costs`, before `exits` is
    first read.
    """

    def __init__(
        self,
        board: Board,
        stats: UnitType,
        scale: int,
        costs: Mapping[str, int],
        enemies: int,
        hostile: int,
        paralyzed: int,
    ) -> None:
        self.board, self.stats = board, stats
        self.enemies, self.hostile = enemies, hostile
        self.paralyzed = paralyzed
        self.scale = scale  # the cost of one movement point
        self.budget = self.stats.movement * self.scale
        self.by_terrain = dict(costs)
        self.modifiers: list[CostModifier] = []
        self.ground = board.walkable  # tiles that can be entered
        self.stops = 0  # tiles that end a move when entered
        self.controlled = 0  # the stops that are in an enemy's zone of control
        self.crossable = 0  # enemies' tiles that can be walked through
        self.harmful = 0  # tiles with a hazard, avoided where another route is within reach
        self.sure_first_step = False  # whether one step is allowed whatever it costs
        # For each tile, the neighbours that can be entered from it, and at what cost.
        self.exits: Lazy[int, dict[int, int]] = Lazy(self._exits)

    def eighths(self, count: int) -> int:
        """Convert eighths of a movement point to the unit of `budget` and the costs."""
        return count * self.scale // EIGHTHS

    def affords(self, spent: int, cost: int) -> bool:
        """Whether a unit that has spent so much can take a step of that cost."""
        return spent + cost <= self.budget or (self.sure_first_step and not spent)

    def _exits(self, tile: int) -> dict[int, int]:
        around = (step for step in self.board.grid.neighbours(tile) if self.ground >> step & 1)
        return {step: cost for step in around if (cost := self._cost(tile, step))}

    def _cost(self, tile: int, step: int) -> int | None:
        cost = self.by_terrain[self.board.terrain(step)]
        for modifier in self.modifiers:
            if (raised := modifier(tile, step, cost)) is None:
                return None
            cost = raised
        return max(1, cost)


class _Path(NamedTuple):
    tile: int
    previous: "_Path | None"


class Routes:
    """The best route from one tile to each tile within reach, by Dijkstra's algorithm.

    The best has the fewest harmful steps, and of those the lowest cost. Of equal routes the first
    found wins, trying up, down, left, right.
    """

    __slots__ = ("_paths", "costs", "harmful", "reach")

    def __init__(self, costs: MoveCosts, start: int, ground: int) -> None:
        self.costs = costs
        ground |= costs.crossable
        self._paths: dict[int, _Path] = {}
        self.reach = 0  # the tiles that can be walked to or through, `start` included
        self.harmful = 0  # those of them that no harmless route leads to
        cheapest: dict[int, int] = {}
        offered = {(start, 0): 0}
        frontier = [(0, 0, 0, _Path(start, None))]
        count = 0
        while frontier:
            harmful_steps, spent, _, path = heappop(frontier)
            tile = path.tile
            if tile not in cheapest:
                self._paths[tile] = path
                self.reach |= 1 << tile
                self.harmful |= bool(harmful_steps) << tile
            elif spent >= cheapest[tile]:  # a more harmful route matters only if it leaves more
                continue
            cheapest[tile] = spent
            if spent and costs.stops >> tile & 1:
                continue
            for step, cost in costs.exits[tile].items():
                if ground >> step & 1 and costs.affords(spent, cost):
                    key, total = (step, harmful_steps + (costs.harmful >> step & 1)), spent + cost
                    if total < offered.get(key, total + 1):
                        offered[key], count = total, count + 1
                        heappush(frontier, (key[1], total, count, _Path(step, path)))

    def to(self, goal: int) -> list[int]:
        """The tiles entered on the way to a goal within reach."""
        path, tiles = self._paths[goal], []
        while path.previous:
            tiles.append(path.tile)
            path = path.previous
        return tiles[::-1]


routes_from = lru_cache(maxsize=512)(Routes)
