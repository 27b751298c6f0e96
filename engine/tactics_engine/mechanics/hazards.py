"""Mechanics by which a move can hurt the unit that makes it."""

from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction

from tactics_engine.board import DANGER
from tactics_engine.combat import fixed_damage
from tactics_engine.events import Hurt
from tactics_engine.forecasts import CERTAIN, Hazard
from tactics_engine.mechanic import Hit, Mechanic, number
from tactics_engine.mechanics.dice_pools import HP_A_WOUND
from tactics_engine.refusals import Code
from tactics_engine.routes import MoveCosts
from tactics_engine.state import State
from tactics_engine.units import Unit


@dataclass(frozen=True)
class DangerousTerrain(Mechanic):
    """A unit rolls a die for each step into dangerous terrain, and takes a wound on a 1."""

    name = "dangerous_terrain"
    wording = "variant_wartiles.jinja"
    events = (Hurt,)
    harm = "on dangerous ground"
    harms_by_luck = True
    refusals = (Code.FATAL_ROUTE,)
    features = (DANGER,)
    wound: int = number(HP_A_WOUND, 1)

    def step_costs(self, costs: MoveCosts) -> None:
        costs.harmful |= costs.board.masks[DANGER]

    def route_hazards(self, state: State, unit: Unit, route: Sequence[int]) -> list[Hazard]:
        steps = sum(state.board.masks[DANGER] >> tile & 1 for tile in route)
        return [Hazard(self.name, Fraction(1, 6), self.wound)] * steps


@dataclass(frozen=True)
class PassThrough(Mechanic):
    """A unit may cross a known enemy, and takes some rounds of that enemy's counter."""

    name = "pass_through"
    wording = "variant_attrition.jinja"
    events = (Hurt,)
    harm = "passing through an enemy"
    refusals = (Code.FATAL_ROUTE,)
    rounds: int = number(6)
    round_percent: int = number(20)

    def step_costs(self, costs: MoveCosts) -> None:
        costs.crossable |= costs.enemies
        costs.harmful |= costs.enemies & ~costs.paralyzed

    def route_hazards(self, state: State, unit: Unit, route: Sequence[int]) -> list[Hazard]:
        hazards = []
        for enemy in filter(None, map(state.units.get, route)):
            if enemy.owner not in state.teams[unit.owner] and not enemy.paralysis:
                passing = unit.moved(enemy.tile, enemy.at, None)
                counter, _ = fixed_damage(Hit(state, enemy, passing, 1, True))
                damage = counter * self.rounds * self.round_percent // 100
                hazards.append(Hazard(self.name, CERTAIN, max(1, damage), enemy.ref))
        return hazards
