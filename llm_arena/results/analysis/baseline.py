"""How a player plays, as a few totals, and the table of them for a fixed strong player."""

from functools import cache
from importlib.resources import files

from pydantic import BaseModel

from llm_arena.results.analysis.habits import HABITS
from llm_arena.results.analysis.profiles import Profile

STRONG_PLAYER = "strong_player.json"


class Totals(BaseModel):
    """A player's counts over all its games."""

    name: str
    games: int
    turns: int
    attacks: int
    seizures: int
    gold_kept: int  # at the ends of its turns
    habits: dict[str, int]
    built: dict[str, int]
    abilities: dict[str, int]
    casters: dict[str, int]  # for each ability, the turns of the units that had it

    @classmethod
    def of(cls, player: Profile) -> "Totals":
        return cls(
            name=player.name,
            games=len(player.appearances),
            turns=player.turns,
            attacks=sum(seat.attacks for seat in player.seats),
            seizures=sum(seat.seizures for seat in player.seats),
            gold_kept=sum(seat.gold_kept for seat in player.seats),
            habits={habit: player.total(habit) for habit in HABITS},
            built=player.built,
            abilities=player.abilities,
            casters=player.casters,
        )

    def a_turn(self, total: int) -> float:
        return total / max(1, self.turns)


@cache
def strong_player() -> Totals:
    """The champion in the default game. `python -m benchmarks.analysis baseline` counts it."""
    return Totals.model_validate_json(files(__package__).joinpath(STRONG_PLAYER).read_bytes())
