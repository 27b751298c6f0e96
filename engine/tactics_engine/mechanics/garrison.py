"""Units that guard their side's structures."""

from dataclasses import dataclass

from tactics_engine.events import Event, Hurt
from tactics_engine.forecasts import Seizure
from tactics_engine.grid import tiles_in
from tactics_engine.mechanic import Mechanic, number
from tactics_engine.state import NOBODY, State
from tactics_engine.structures import recover, structure_type
from tactics_engine.units import Unit


@dataclass(frozen=True)
class Garrison(Mechanic):
    """A side's units on and next to its structure take a seizure in its place, and repair it."""

    name = "garrison"
    wording = "variant_attrition.jinja"
    events = (Hurt,)
    harm = "shielding a structure"
    repair_percent: int = number(10, 0, 100)  # of the structure's full HP, for each unit
    most_repairers: int = number(10)

    def modify_seizure(self, state: State, unit: Unit, seizure: Seizure) -> Seizure:
        """Pass the damage to the guards, killing each before the next, the lowest HP first."""
        force, shields = seizure.force, []
        for guard in sorted(_guards(state, unit.tile), key=lambda guard: guard.hp):
            if taken := min(force, guard.hp):
                shields.append((guard, taken))
                force -= taken
        return Seizure(force, tuple(shields))

    def finish_turn(self, state: State, seat: int) -> list[Event]:
        events, friends = [], state.friends(seat)
        for tile in sorted(state.structure_hp):
            besieged = tile in state.units and not friends >> tile & 1
            if state.owner(tile) == seat and not besieged:
                crew = min(self.most_repairers, len(_guards(state, tile)))
                if gain := structure_type(state, tile).health * self.repair_percent * crew // 100:
                    events.append(recover(state, tile, gain))
        return events


def _guards(state: State, tile: int) -> list[Unit]:
    if (owner := state.owner(tile)) == NOBODY:
        return []
    posts = state.board.grid.ring(tile, 0, 1) & state.friends(owner)
    return [state.units[post] for post in tiles_in(posts)]
