"""A bonus for the side that is behind.

The bonuses are set as each turn starts, and told to all: damage would give them away anyway.
"""

from dataclasses import dataclass
from typing import Any

from tactics_engine.forecasts import Seizure
from tactics_engine.mechanic import DamageStep, Hit, Mechanic, Ratio, number
from tactics_engine.state import State
from tactics_engine.units import Unit


@dataclass(frozen=True)
class Comeback(Mechanic):
    """The fewer structures a side holds, the less damage its units and structures take."""

    name = "comeback"
    wording = "variant_attrition.jinja"
    damage_steps = (DamageStep("comeback", rounded=False),)
    percent: int = number(30, 0, 90)  # at a tenth of the leader's structures; it scales linearly

    def bonus(self, held: int, lead: int) -> int:
        """The percentage off damage for a side with `held` structures to the leader's `lead`."""
        return self.percent * 10 * (lead - held) // (9 * lead) if lead else 0

    def begin_turn(self, state: State, seat: int) -> None:
        held = [sum(state.holdings[ally].bit_count() for ally in side) for side in state.teams]
        bonuses = tuple(
            self.bonus(count, max(held)) if each and each not in state.eliminated else 0
            for each, count in enumerate(held)
        )
        state.mechanic_data = {**state.mechanic_data, self.name: bonuses}

    def multiplier(self, step: str, hit: Hit) -> Ratio | None:
        bonus = comeback_bonus(hit.state, hit.victim.owner)
        return (100 - bonus, 100) if bonus else None

    def modify_seizure(self, state: State, unit: Unit, seizure: Seizure) -> Seizure:
        bonus = comeback_bonus(state, state.owner(unit.tile))
        return seizure._replace(force=max(1, seizure.force * (100 - bonus) // 100))

    def unit_notes(self, state: State, unit: Unit) -> list[str]:
        bonus = comeback_bonus(state, unit.owner)
        return [f"takes {bonus}% less (comeback)"] if bonus else []

    def visible_data(self, state: State, seat: int) -> Any:
        return state.mechanic_data[self.name]

    def load_data(self, state: State, saved: Any) -> Any:
        valid = all(type(bonus) is int and 0 <= bonus <= 100 for bonus in saved)
        if not valid or len(saved) != len(state.teams):
            raise ValueError("the comeback bonuses are not a percentage for each seat")
        return tuple(saved)


def comeback_bonus(state: State, seat: int) -> int:
    """The percentage off the damage to a seat's units and structures. 0 under other rules."""
    bonuses = state.mechanic_data.get(Comeback.name)
    return int(bonuses[seat]) if bonuses else 0
