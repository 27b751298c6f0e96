"""A unit's tile takes a share off the damage to it."""

from dataclasses import dataclass

from tactics_engine.board import BUILDING, FOREST, HQ, MOUNTAIN, TOWER, WALKABLE
from tactics_engine.damage import Blow, Ratio
from tactics_engine.mechanic import DamageStep, Mechanic, Table, table

_PERCENTS = dict.fromkeys(WALKABLE, 0) | {FOREST: 20, MOUNTAIN: 20, BUILDING: 10, HQ: 10, TOWER: 10}


@dataclass(frozen=True)
class TerrainDefence(Mechanic):
    name = "terrain_defence"
    damage_steps = (DamageStep("terrain_defence", rounded=False),)
    percents: Table = table(_PERCENTS, 0, 100)

    def multiplier(self, step: str, blow: Blow) -> Ratio | None:
        percent = dict(self.percents).get(blow.state.board.terrain(blow.victim.tile))
        return (100 - percent, 100) if percent else None
