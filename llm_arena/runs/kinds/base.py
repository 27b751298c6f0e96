"""What every kind of run decides: what to play next, and how to report."""

import math
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, ClassVar, NamedTuple

from llm_arena.records.header import Entrant
from llm_arena.records.migrations import REPORT_FORMAT, current_version
from llm_arena.records.plans.pace import Pace
from llm_arena.records.plans.plan import GameConfig, Plan, Stage
from llm_arena.records.summary import Summary
from llm_arena.results.ratings.gather import Source, games_digest
from llm_arena.results.ratings.report import Report
from llm_arena.support.errors import InputError


class Progress(NamedTuple):
    """How a run stands between two batches of games."""

    folder: Path
    finished: Mapping[str, Summary]  # by the games' names
    stuck: int  # blocks with a paused game
    suspended: bool  # whether some entrant's games are no longer being started


class Run:
    """A plan, as its kind plays and reports it. By default every block is played."""

    kind: ClassVar[str]  # as plans store it
    is_adaptive: ClassVar[bool] = False  # whether the results decide what it plays
    finds_gaps: ClassVar[bool] = False  # whether a dry run says what rating gap it could detect

    def __init__(self, plan: Plan) -> None:
        self.plan = plan

    def next_blocks(self, stage: Stage, progress: Progress) -> float:
        """The most blocks that are worth beginning now."""
        return math.inf

    def begin(self, stage: Stage, blocks: int, progress: Progress) -> None:
        """Add that many blocks to those that the stage has begun."""
        stage.blocks += blocks

    def likely_blocks(self, stage: Stage) -> int:
        """How many blocks a dry run counts."""
        return self.plan.blocks_wanted(stage)

    def outlook(self, blocks: int) -> str | None:
        """What a dry run says that so many blocks should show."""
        return None

    def report(self, source: Source, *, caches: bool = True) -> Report | None:
        """What the games came to, unless the leaderboard says it all."""
        return None

    def check(self, source: Source) -> None:
        """Raise MismatchError if the run played other games than it should have."""

    def set_max_pairs(self, pairs: int) -> None:
        raise InputError("--max-pairs is for comparisons.")

    def set_margin(self, margin: float) -> None:
        raise InputError("--margin is for runs of `rate`.")

    def stored(self, source: Source, report: Report) -> dict[str, Any]:
        """The report as `report.json`. That is a cache, so it names its method and its inputs."""
        head = {"format": REPORT_FORMAT, "version": current_version(REPORT_FORMAT)}
        return {**head, "method": self.method(), "inputs": games_digest([source]), **report.figures}

    def method(self) -> str:
        from llm_arena.results.ratings.method import (
            method_digest,  # NumPy and SciPy are needed only now
        )

        return method_digest()


def plan_against_last(
    kind: str,
    config: GameConfig,
    entrants: Sequence[Entrant],
    blocks: int,
    budget: float | None,
    *,
    has_opponent: bool = True,
) -> Plan:
    """A plan in which the last entrant meets each of the others."""
    *players, last = ((number,) for number in range(len(entrants)))
    return Plan(
        kind=kind,
        name=kind,
        suite=None,
        config=config,
        blocks=blocks,
        budget=budget,
        until_spent=False,
        pace=Pace(),
        opponents=[last] if has_opponent else [],
        stages=[Stage(meetings=[(player, last) for player in players])],
        entrants=list(entrants),
    )


def summaries_of(source: Source) -> dict[str, Summary]:
    return {game.folder.name: game.summary for game in source.games}
