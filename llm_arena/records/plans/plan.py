"""`tournament.json`: a tournament with everything resolved, and the games that follow from it.

A block is one seed, played by every meeting from every seat.
"""

import json
import re
from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import permutations
from pathlib import Path
from typing import Any, Literal, NamedTuple, Self

from pydantic import BaseModel, ConfigDict, Field, NonNegativeInt, model_validator

from llm_arena.game.maps_and_rules import seeded_map
from llm_arena.game.outcome import Adjudication
from llm_arena.game.puzzles.making import Puzzle
from llm_arena.game.settling import SettleRule
from llm_arena.game.turns.turn import Limits
from llm_arena.records.folder import PLAN
from llm_arena.records.header import Entrant, Header, new_header
from llm_arena.records.identity.fingerprints import game_fingerprint
from llm_arena.records.migrations import PLAN_FORMAT, current_version, migrate
from llm_arena.records.plans.pace import Pace
from llm_arena.records.plans.positions import StoredPosition
from llm_arena.support.errors import InputError
from llm_arena.support.files import errors_with_path, read_json, write_whole
from tactics_engine import (
    Ruleset,
    State,
    load_state,
    make_rules,
    new_state,
    parse_map,
    save_state,
    shuffled,
)
from tactics_engine.opening import TWO_V_TWO

MOST_SEEDS = 100_000
MOST_ENTRANTS = 500
MOST_GAMES = 1_000_000
MODEL = "model"  # the first factor of a crossed tournament

Mode = Literal["1v1", "2v2", "free-for-all"]
Side = tuple[NonNegativeInt, ...]  # the entrant, by its place in the plan, or a pair of teammates
Meeting = tuple[Side, ...]
Seating = tuple[int, ...]  # the entrant in each seat


class PlannedMap(BaseModel):
    """A map, held whole so that the run does not depend on a file."""

    name: str
    csv: str | None = None  # None for one that is made from the seed


class GameConfig(BaseModel):
    """The conditions of play. Block n is played on the nth seed and the nth map, in a cycle.

    With puzzles or positions, it is the nth of those.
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
    positions: tuple[StoredPosition, ...] = Field(
        default=(), exclude_if=lambda positions: not positions
    )
    settle: SettleRule | None = Field(default=None, exclude_if=lambda settle: not settle)

    @property
    def single_turns(self) -> Sequence[Puzzle | StoredPosition]:
        return self.puzzles or self.positions

    @cached_property
    def ruleset(self) -> Ruleset:
        return make_rules(self.rules)

    @property
    def fingerprint(self) -> str:
        return game_fingerprint(save_state(self.opening(0)), self.adjudication)

    @property
    def sides(self) -> int:
        return 2 if self.mode == "2v2" else self.seats

    @property
    def games_a_meeting(self) -> int:
        """The most games that one meeting has in one block."""
        return 1 if self.single_turns else self.seats

    def map(self, block: int) -> PlannedMap:
        if self.single_turns:
            noun = "puzzle" if self.puzzles else "position"
            return PlannedMap(name=f"{noun} {block + 1}, {self.single_turns[block].theme}")
        return self.maps[block % len(self.maps)]

    def adjudication_for(self, block: int) -> Adjudication:
        goal = self.puzzles[block].goal if self.puzzles else None
        return self.adjudication.model_copy(update={"goal": goal})

    def opening(self, block: int) -> State:
        if self.puzzles:
            return load_state(self.puzzles[block].start)
        if self.positions:
            return self.positions[block].opening()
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
    # If each block has just one of the meetings: its place among them.
    picks: list[NonNegativeInt] | None = Field(default=None, exclude_if=lambda picks: picks is None)

    def meetings_in(self, block: int) -> list[Meeting]:
        """For a block that has yet to be picked, the first meeting stands in."""
        if self.picks is None:
            return self.meetings
        return [self.meetings[self.picks[block] if block < len(self.picks) else 0]]

    def is_cut_short(self, block: int) -> bool:
        """Whether the money ran out in that block. Its finished games are the short ones."""
        return self.cut_at is not None and block >= self.cut_at


class Cell(BaseModel):
    """An entrant of a crossed tournament, with its model and its value of each crossed option."""

    entrant: NonNegativeInt
    levels: dict[str, str]


class Plan(BaseModel):
    """Who plays whom under what conditions, and how many blocks have been begun."""

    format: str = PLAN_FORMAT
    version: int = current_version(PLAN_FORMAT)
    kind: str = "tournament"  # of run
    name: str
    suite: str | None
    config: GameConfig
    blocks: int = Field(gt=0, le=10 * MOST_SEEDS)  # asked for, or else the most that there can be
    budget: float | None = Field(allow_inf_nan=False)  # for the whole run, added players included
    until_spent: bool  # whether the budget stands in place of seeds
    min_effect: float | None = Field(default=None, gt=0)  # of a comparison
    # Of a rating: the points either way at which it stops, and the name of the bots' table.
    margin: float | None = Field(default=None, gt=0, exclude_if=lambda margin: not margin)
    scale: str | None = Field(default=None, exclude_if=lambda scale: not scale)
    cells: list[Cell] = Field(default=[], exclude_if=lambda cells: not cells)
    pace: Pace
    opponents: list[Side]  # in a gauntlet
    stages: list[Stage] = Field(min_length=1)
    entrants: list[Entrant] = Field(max_length=MOST_ENTRANTS)

    @model_validator(mode="after")
    def _fits_together(self) -> Self:
        meetings = [meeting for stage in self.stages for meeting in stage.meetings]
        sides = {*self.opponents, *(side for meeting in meetings for side in meeting)}
        most = self.config.seats // self.config.sides
        if any(len(meeting) != self.config.sides for meeting in meetings) or any(
            not 0 < len(side) <= most or max(side) >= len(self.entrants) for side in sides
        ):
            raise ValueError("its meetings do not match its seats and entrants")
        held = 0 if self.config.positions else self.blocks  # positions are added as they are due
        blocks = max(held, *(stage.blocks for stage in self.stages))
        if self.config.single_turns and blocks > len(self.config.single_turns):
            raise ValueError("it has too few puzzles or positions")
        for stage in (each for each in self.stages if each.picks is not None):
            picks = stage.picks or []
            if len(picks) != stage.blocks or max(picks, default=0) >= len(stage.meetings):
                raise ValueError("its picks do not match its blocks and meetings")
        if (self.kind == "comparison") != bool(self.min_effect):
            raise ValueError("a comparison, and no other run, has a min_effect")
        begun = sum(max(1, stage.blocks) * len(stage.meetings_in(0)) for stage in self.stages)
        if begun * self.config.games_a_meeting > MOST_GAMES:
            raise ValueError(f"it has more than {MOST_GAMES:,} games")
        self.entrants = [each.under(self.config.ruleset) for each in self.entrants]
        return self

    def is_open_ended(self, stage: Stage) -> bool:
        return self.until_spent and stage is self.stages[0]

    def blocks_wanted(self, stage: Stage) -> int:
        """How many blocks a stage is to have. An added player plays those that the others did."""
        return self.blocks if stage is self.stages[0] else self.stages[0].blocks


def check_size(config: GameConfig, meetings: int, blocks: int = 1) -> None:
    if (games := meetings * blocks * config.games_a_meeting) > MOST_GAMES:
        raise InputError(
            f"That makes {games:,} games, and a run may have {MOST_GAMES:,}. "
            "Play fewer seeds or players, or a gauntlet."
        )


def read_plan(folder: Path) -> Plan:
    path = folder / PLAN
    data = read_json(path)
    with errors_with_path(path):
        plan = Plan.model_validate(migrate(path, PLAN_FORMAT, data))
        plan.config.opening(0)
    return plan


def write_plan(folder: Path, plan: Plan) -> None:
    fields = plan.model_dump(mode="json").items()
    lines = ",\n".join(f"{json.dumps(key)}: {json.dumps(value)}" for key, value in fields)
    write_whole(folder / PLAN, f"{{\n{lines}\n}}\n")


class ScheduledGame(NamedTuple):
    """One game of a plan."""

    name: str  # of its folder
    block: int
    seating: Seating


def scheduled_games(plan: Plan, stage: Stage, blocks: range | None = None) -> list[ScheduledGame]:
    """A stage's games in the order in which they start: by default, all that it has begun."""
    slugs = _slugs(plan.entrants)
    return [
        ScheduledGame(f"{block + 1:04}-{'-'.join(slugs[each] for each in seating)}", block, seating)
        for block in (range(stage.blocks) if blocks is None else blocks)
        for meeting in stage.meetings_in(block)
        for seating in rotation(plan.config, meeting, block)
    ]


def games_to_begin(plan: Plan, stage: Stage) -> int:
    """How many of the games that were asked for are in blocks that have not been begun."""
    if plan.is_open_ended(stage):
        return 0
    return max(0, plan.blocks - stage.blocks) * len(scheduled_games(plan, stage, range(1)))


def rotation(config: GameConfig, meeting: Meeting, block: int) -> Iterator[Seating]:
    """Seatings in which each entrant of the meeting has each seat once."""
    if config.single_turns:
        is_second = config.positions and config.positions[block].seat == 2
        yield tuple(side[0] for side in meeting)[:: -1 if is_second else 1]
        return
    if config.mode == "2v2":
        (a, b), (c, d) = ((side[0], side[-1]) for side in meeting)
        yield from dict.fromkeys([(a, c, b, d), (c, a, d, b), (b, d, a, c), (d, b, c, a)])
        return
    # Rotating keeps each player's neighbours, so their order changes from block to block.
    first, *others = (side[0] for side in meeting)
    orders = list(permutations(others))
    order = (first, *orders[block // len(config.maps) % len(orders)])
    yield from (order[shift:] + order[:shift] for shift in range(len(order)))


def header_for(plan: Plan, game: ScheduledGame) -> Header:
    config = plan.config
    position = config.positions[game.block] if config.positions else None
    header = new_header(
        [plan.entrants[each] for each in game.seating],
        config.opening(game.block),
        map_name=config.map(game.block).name,
        seed=position.seed if position else config.first_seed + game.block,
        budget=None,  # the run has one for all its games
        limits=config.limits,
        adjudication=config.adjudication_for(game.block),
        lead_in=position.actions if position else (),
        one_turn=bool(position),
        settle=config.settle,
    )
    return header.model_copy(update={"run": plan.name})


def _slugs(entrants: Sequence[Entrant]) -> list[str]:
    """Names for folders: safe in a path, distinct, and unchanged when entrants are added."""
    slugs: list[str] = []
    for number, entrant in enumerate(entrants, 1):
        slug = re.sub(r"[^a-z0-9]+", "_", entrant.name.lower())[:32].strip("_")
        slugs.append(slug if slug and slug not in slugs else f"{slug}.{number}")
    return slugs
