"""How an enemy's units and structures hinder a march."""

from dataclasses import dataclass

from tactics_engine.board import PLAIN, ROAD, TOWER
from tactics_engine.mechanic import Mechanic, number
from tactics_engine.routes import Going


@dataclass(frozen=True)
class EnemyRoads(Mechanic):
    """Within `radius` of an enemy structure, a road is no better than plain ground."""

    name = "enemy_roads"
    radius: int = number(3, 0, 20)

    def pave(self, going: Going) -> None:
        board = going.board
        roads = board.masks[ROAD] & board.grid.around(going.hostile, self.radius)
        plain = going.costs[PLAIN]
        going.tolls.append(lambda _, tile, cost: max(cost, plain) if roads >> tile & 1 else cost)


@dataclass(frozen=True)
class Outposts(Mechanic):
    """Within `radius` of an enemy Tower, a step's cost is scaled, and then `extra` eighths more."""

    name = "outposts"
    radius: int = number(3, 0, 20)
    percent: int = number(200)
    extra: int = number(0)

    def pave(self, going: Going) -> None:
        board, extra = going.board, going.eighths(self.extra)
        slow = board.grid.around(going.hostile & board.masks[TOWER], self.radius)
        going.tolls.append(
            lambda _, tile, cost: cost * self.percent // 100 + extra if slow >> tile & 1 else cost
        )


@dataclass(frozen=True)
class ZoneOfControl(Mechanic):
    """A move ends on entering a tile next to an enemy unit, or on or next to an enemy structure."""

    name = "zone_of_control"

    def pave(self, going: Going) -> None:
        going.controlled = going.board.grid.around(going.enemies | going.hostile, 1)
        going.stops |= going.controlled
