"""`tournament.json`: a tournament with everything resolved, from which each game follows."""

import json
from functools import cached_property
from pathlib import Path
from typing import Any, Self

from pydantic import BaseModel, ConfigDict, Field, NonNegativeInt, model_validator

from llm_arena.errors import InputError
from llm_arena.match.limits import Limits
from llm_arena.match.outcome import Adjudication
from llm_arena.puzzles.making import Puzzle
from llm_arena.records.folder import PLAN
from llm_arena.records.reading import blaming, check_version, read_json
from llm_arena.records.writing import write_whole
from llm_arena.runs.entrant import Entrant
from llm_arena.runs.maps_and_rules import seeded_map
from llm_arena.schedule.settings import MOST_ENTRANTS, MOST_GAMES, MOST_SEEDS, Mode, Pace
from tactics_engine import (
    Ruleset,
    State,
    load_state,
    make_rules,
    new_state,
    parse_map,
    shuffled,
)
from tactics_engine.opening import TWO_V_TWO

PLAN_FORMAT = "llm-arena-tournament"
PLAN_VERSION = 1

Side = tuple[NonNegativeInt, ...]  # the entrant, by its place in the plan, or a pair of teammates
Meeting = tuple[Side, ...]


class PlannedMap(BaseModel):
    name: str
    csv: str | None = None  # None for one that is made from the seed


class Course(BaseModel):
    """The conditions of play. Block n is played on the nth seed and the nth map, in a cycle.

    With puzzles, it is the nth of those.
    """

    model_config = ConfigDict(frozen=True)

    mode: Mode
    seats: int = Field(ge=2, le=4)
    rules: dict[str, Any]
    fog: bool
    max_turns: int
    limits: Limits
    adjudication: Adjudication
    maps: tuple[PlannedMap, ...] = Field(min_length=1)
    first_seed: int
    puzzles: tuple[Puzzle, ...] = Field(default=(), exclude_if=lambda puzzles: not puzzles)

    @cached_property
    def ruleset(self) -> Ruleset:
        return make_rules(self.rules)

    @property
    def sides(self) -> int:
        return 2 if self.mode == "2v2" else self.seats

    @property
    def games_a_meeting(self) -> int:
        """In one block, at most."""
        return 1 if self.puzzles else self.seats

    def map(self, block: int) -> PlannedMap:
        if self.puzzles:
            return PlannedMap(name=f"puzzle {block + 1}, {self.puzzles[block].theme}")
        return self.maps[block % len(self.maps)]

    def judging(self, block: int) -> Adjudication:
        goal = self.puzzles[block].goal if self.puzzles else None
        return self.adjudication.model_copy(update={"goal": goal})

    def opening(self, block: int) -> State:
        if self.puzzles:
            return load_state(self.puzzles[block].start)
        planned, seed = self.map(block), self.first_seed + block
        rules = shuffled(self.ruleset, seed)
        game_map = (
            parse_map(planned.csv)
            if planned.csv
            else seeded_map(planned.name, seed, self.seats, rules)
        )
        if game_map.players != self.seats:
            raise InputError(
                f"The map {planned.name} is for {game_map.players} players, and these games seat "
                f"{self.seats}. `llm-arena maps list` shows which maps fit."
            )
        teams = TWO_V_TWO if self.mode == "2v2" else None
        start = new_state(game_map, rules, fog=self.fog, max_turns=self.max_turns, teams=teams)
        if len(start.sides) != self.sides:
            raise InputError(f"The map {planned.name} has teams, so it does not fit {self.mode}.")
        return start


class Stage(BaseModel):
    """The meetings that the tournament began with, or those that came with an added player."""

    meetings: list[Meeting] = Field(min_length=1)
    blocks: int = Field(default=0, ge=0, le=10 * MOST_SEEDS)  # begun so far
    cut_at: int | None = None  # the first block that the money did not last for

    def is_cut_short(self, block: int) -> bool:
        """There only the short games may have finished, and they are no fair sample."""
        return self.cut_at is not None and block >= self.cut_at


class Plan(BaseModel):
    format: str = PLAN_FORMAT
    version: int = PLAN_VERSION
    name: str
    suite: str | None
    fingerprint: str
    course: Course
    blocks: int = Field(gt=0, le=10 * MOST_SEEDS)  # asked for, or else the most that there can be
    budget: float | None = Field(allow_inf_nan=False)  # for the whole run, added players included
    until_spent: bool  # whether the budget stands in place of seeds
    min_effect: float | None = Field(default=None, gt=0)  # given, it compares two entrants
    pace: Pace
    opponents: list[Side]  # in a gauntlet
    stages: list[Stage] = Field(min_length=1)
    entrants: list[Entrant] = Field(max_length=MOST_ENTRANTS)

    @model_validator(mode="after")
    def _fits_together(self) -> Self:
        meetings = [meeting for stage in self.stages for meeting in stage.meetings]
        sides = {*self.opponents, *(side for meeting in meetings for side in meeting)}
        most = self.course.seats // self.course.sides
        if any(len(meeting) != self.course.sides for meeting in meetings) or any(
            not 0 < len(side) <= most or max(side) >= len(self.entrants) for side in sides
        ):
            raise ValueError("its meetings do not match its seats and entrants")
        blocks = max(self.blocks, *(stage.blocks for stage in self.stages))
        if self.course.puzzles and blocks > len(self.course.puzzles):
            raise ValueError("it has too few puzzles")
        begun = sum(max(1, stage.blocks) * len(stage.meetings) for stage in self.stages)
        if begun * self.course.games_a_meeting > MOST_GAMES:
            raise ValueError(f"it has more than {MOST_GAMES:,} games")
        return self

    def is_open_ended(self, stage: Stage) -> bool:
        return self.until_spent and stage is self.stages[0]

    def blocks_wanted(self, stage: Stage) -> int:
        """An added player plays the blocks that the others did."""
        return self.blocks if stage is self.stages[0] else self.stages[0].blocks


def check_size(course: Course, meetings: int, blocks: int = 1) -> None:
    if (games := meetings * blocks * course.games_a_meeting) > MOST_GAMES:
        raise InputError(
            f"That makes {games:,} games, and a run may have {MOST_GAMES:,}. "
            "Play fewer seeds or players, or a gauntlet."
        )


def read_plan(folder: Path) -> Plan:
    path = folder / PLAN
    data = read_json(path)
    if data.get("format") != PLAN_FORMAT:
        raise InputError(f"{path} is not a tournament's plan.")
    check_version(path, data, PLAN_VERSION)
    with blaming(path):
        plan = Plan.model_validate(data)
        plan.course.opening(0)
    return plan


def write_plan(folder: Path, plan: Plan) -> None:
    fields = plan.model_dump(mode="json").items()
    lines = ",\n".join(f"{json.dumps(key)}: {json.dumps(value)}" for key, value in fields)
    write_whole(folder / PLAN, f"{{\n{lines}\n}}\n")
