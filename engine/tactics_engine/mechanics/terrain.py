"""Mechanics by which terrain changes movement and damage, and the traits that ease it."""

from dataclasses import dataclass, replace
from typing import ClassVar

from tactics_engine.board import BUILDING, FOREST, HQ, MOUNTAIN, RIVER, ROAD, SWAMP, TOWER, WALKABLE
from tactics_engine.errors import RulesError
from tactics_engine.mechanic import (
    DamageStep,
    Hit,
    Mechanic,
    NumberTable,
    Ratio,
    number,
    number_table,
)
from tactics_engine.routes import EIGHTHS, MoveCosts
from tactics_engine.ruleset import Ruleset
from tactics_engine.units import UnitType

_COSTS = dict.fromkeys(WALKABLE, EIGHTHS) | {ROAD: 2, FOREST: 16, MOUNTAIN: 16, SWAMP: 16}
_PERCENTS = dict.fromkeys(WALKABLE, 0) | {FOREST: 20, MOUNTAIN: 20, BUILDING: 10, HQ: 10, TOWER: 10}


@dataclass(frozen=True)
class Eighths(Mechanic):
    """Each terrain has its own cost to enter, in eighths of a movement point."""

    name = "eighths"
    wording = "variant_march.jinja"
    features = (SWAMP,)
    costs: NumberTable = number_table(_COSTS, 0, 1000)

    def check_rules(self, rules: Ruleset) -> None:
        if rules.terrain_move_cost:
            raise RulesError(
                "terrain_move_cost and the mechanic eighths both say what a step costs. Set "
                "mechanics.eighths.costs instead, in eighths."
            )

    def step_costs(self, costs: MoveCosts) -> None:
        costs.by_terrain = {code: costs.eighths(cost) for code, cost in self.costs}

    def cheapest_step(self) -> int:
        return max(1, min(cost for _, cost in self.costs))


@dataclass(frozen=True)
class FirstStep(Mechanic):
    """A unit that can move at all can take one step, whatever it costs."""

    name = "first_step"
    wording = "variant_march.jinja"

    def step_costs(self, costs: MoveCosts) -> None:
        costs.sure_first_step = costs.budget > 0


@dataclass(frozen=True)
class Rivers(Mechanic):
    """Entering a river ends a move, unless the unit flies."""

    name = "rivers"
    wording = "variant_march.jinja"
    features = (RIVER,)

    def step_costs(self, costs: MoveCosts) -> None:
        if Flying.name not in costs.stats.traits:
            costs.stops |= costs.board.masks[RIVER]


@dataclass(frozen=True)
class _Trait(Mechanic):
    """A trait of some types of unit, for which some terrains cost no more than `cost` eighths."""

    terrains: ClassVar[tuple[str, ...]] = (FOREST, SWAMP)
    units: tuple[str, ...] = ()
    cost: int = number(EIGHTHS, 1)

    def modify_unit_type(self, unit: UnitType) -> UnitType:
        return replace(unit, traits=(*unit.traits, self.name)) if unit.code in self.units else unit

    def step_costs(self, costs: MoveCosts) -> None:
        for code in self.terrains if costs.stats.code in self.units else ():
            costs.by_terrain[code] = min(costs.by_terrain[code], costs.eighths(self.cost))

    def cheapest_step(self) -> int:
        return self.cost


@dataclass(frozen=True)
class Flying(_Trait):
    """Flying units cross forests, swamps and mountains cheaply, and rivers do not stop them."""

    name = "flying"
    wording = "variant_march.jinja"
    terrains = (FOREST, SWAMP, MOUNTAIN)
    units: tuple[str, ...] = ("S",)


@dataclass(frozen=True)
class Scout(_Trait):
    """Scouts pay less than the full cost for forests and swamps."""

    name = "scout"
    wording = "variant_march.jinja"
    units: tuple[str, ...] = ("A",)
    cost: int = number(12, 1)


@dataclass(frozen=True)
class MasterScout(_Trait):
    """Master scouts cross forests and swamps more cheaply still."""

    name = "master_scout"
    wording = "variant_march.jinja"
    units: tuple[str, ...] = ("R",)


@dataclass(frozen=True)
class TerrainDefence(Mechanic):
    """The terrain under a unit takes a percentage off the damage to it."""

    name = "terrain_defence"
    wording = "variant_heights.jinja"
    damage_steps = (DamageStep("terrain_defence", rounded=False),)
    percents: NumberTable = number_table(_PERCENTS, 0, 100)

    def multiplier(self, step: str, hit: Hit) -> Ratio | None:
        percent = dict(self.percents).get(hit.state.board.terrain(hit.victim.tile))
        return (100 - percent, 100) if percent else None
