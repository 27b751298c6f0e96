"""Mechanics by which enemy units and structures slow or stop a move."""

from dataclasses import dataclass

from tactics_engine.board import PLAIN, ROAD, TOWER
from tactics_engine.mechanic import Mechanic, number
from tactics_engine.routes import MoveCosts


@dataclass(frozen=True)
class EnemyRoads(Mechanic):
    """Within `radius` of an enemy structure, a road is no better than plain ground."""

    name = "enemy_roads"
    wording = "variant_march.jinja"
    radius: int = number(3, 0, 20)

    def step_costs(self, costs: MoveCosts) -> None:
        board = costs.board
        roads = board.masks[ROAD] & board.grid.around(costs.hostile, self.radius)
        plain = costs.by_terrain[PLAIN]
        costs.modifiers.append(
            lambda _, tile, cost: max(cost, plain) if roads >> tile & 1 else cost
        )


@dataclass(frozen=True)
class Outposts(Mechanic):
    """Within `radius` of an enemy Tower, a step's cost is scaled, and then `extra` eighths more."""

    name = "outposts"
    wording = "variant_march.jinja"
    radius: int = number(3, 0, 20)
    percent: int = number(200)
    extra: int = number(0)

    def step_costs(self, costs: MoveCosts) -> None:
        board, extra = costs.board, costs.eighths(self.extra)
        slow = board.grid.around(costs.hostile & board.masks[TOWER], self.radius)
        costs.modifiers.append(
            lambda _, tile, cost: cost * self.percent // 100 + extra if slow >> tile & 1 else cost
        )


@dataclass(frozen=True)
class ZoneOfControl(Mechanic):
    """A move ends on entering a tile next to an enemy unit, or on or next to an enemy structure."""

    name = "zone_of_control"
    wording = "variant_march.jinja"

    def step_costs(self, costs: MoveCosts) -> None:
        costs.controlled = costs.board.grid.around(costs.enemies | costs.hostile, 1)
        costs.stops |= costs.controlled
