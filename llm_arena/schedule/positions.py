"""A position to be played for one turn, and the frozen set of them."""

from functools import cache
from importlib.resources import files
from typing import Annotated, Literal

from pydantic import BaseModel, ConfigDict, Field, NonNegativeInt

from llm_arena.match.lead_in import LeadIn

Theme = Literal["combination", "defence", "restraint", "purchase", "manoeuvre"]
Grade = Literal["easy", "medium", "hard"]


class Position(BaseModel):
    """A default game up to the start of one of its turns."""

    model_config = ConfigDict(frozen=True, allow_inf_nan=False)

    theme: Theme
    grade: Grade
    chance: Annotated[float, Field(ge=0, le=100)]  # of winning, which is all that can be lost
    turn: NonNegativeInt
    seat: Annotated[int, Field(ge=1, le=2)]
    seed: int  # of the game's dice
    map: str  # as CSV
    lead_in: LeadIn


@cache
def frozen_positions() -> tuple[Position, ...]:
    """`python -m benchmarks.positions make` wrote them."""
    lines = files(__package__).joinpath("positions.jsonl").read_bytes().splitlines()
    return tuple(map(Position.model_validate_json, lines))
