"""`puzzles`: each player tries the same one-turn puzzles."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from llm_arena.game.outcome import GOALS, Adjudication
from llm_arena.game.puzzles.making import MOST_PUZZLES, make_puzzles
from llm_arena.game.turns.turn import Limits
from llm_arena.records.header import Entrant
from llm_arena.records.plans.plan import GameConfig, Plan, PlannedMap
from llm_arena.results.ratings.gather import Source
from llm_arena.results.ratings.report import Miss, Report, ReportTable
from llm_arena.results.ratings.wording import usage_table
from llm_arena.runs.kinds.base import Run, plan_against_last, summaries_of
from llm_arena.runs.match.lineup import JUDGE_ENTRANT
from llm_arena.support.errors import InputError
from llm_arena.support.text import capital, plain
from tactics_engine.overrides import rules_to_dict
from tactics_engine.ruleset import CLASSIC

if TYPE_CHECKING:
    from llm_arena.results.ratings.puzzle_scores import FailedPuzzle, Score, Solver


def puzzle_plan(
    players: Sequence[Entrant], *, how_many: int, seed: int, budget: float | None
) -> Plan:
    if not 1 <= how_many <= MOST_PUZZLES:
        raise InputError(f"There can be 1 to {MOST_PUZZLES:,} puzzles, not {how_many}.")
    config = GameConfig(
        mode="1v1",
        seats=2,
        rules=rules_to_dict(CLASSIC),
        fog=False,
        max_turns=1,
        limits=Limits(),
        adjudication=Adjudication(),
        maps=(PlannedMap(name="puzzle"),),
        first_seed=seed,
        puzzles=tuple(make_puzzles(seed, how_many)),
    )
    return plan_against_last(PuzzleRun.kind, config, [*players, JUDGE_ENTRANT], how_many, budget)


class PuzzleRun(Run):
    kind = "puzzles"

    def lengthen(self, how_many: int) -> None:
        """Let the plan hold at least that many puzzles."""
        config = self.plan.config
        more = make_puzzles(config.first_seed, how_many, first=len(config.puzzles))
        self.plan.config = config.model_copy(update={"puzzles": (*config.puzzles, *more)})

    def report(self, source: Source, *, caches: bool = True) -> Report:
        from llm_arena.results.ratings.puzzle_scores import (
            score_puzzles,  # SciPy is needed only now
        )

        scores = score_puzzles(self.plan, summaries_of(source))
        players = scores.players
        return Report(
            figures=scores.to_dict(),
            title="Puzzles",
            about=f"One-turn puzzles in Reinforce Tactics, from seed {scores.seed}.",
            tables=[_table(players), usage_table((each.usage for each in players), "A puzzle")],
            misses={each.usage.name: [*map(_miss, each.failures)] for each in players},
            page="report",
        )


def _table(players: Sequence["Solver"]) -> ReportTable:
    groups = [{"all": each.overall, **each.by_length, **each.by_theme} for each in players]
    names = dict.fromkeys(name for group in groups for name in group)
    rows = [[capital(plain(name)), *(_share(each.get(name)) for each in groups)] for name in names]
    return ReportTable(
        ["Solved (95% interval)", *(plain(each.usage.name) for each in players)], rows
    )


def _share(score: "Score | None") -> str:
    if score is None:
        return ""
    span = f"{100 * score.low:.0f}-{score.high:.0%}"
    unfinished = f", {score.unfinished} unfinished" if score.unfinished else ""
    return f"{score.solved}/{score.puzzles}, {score.score:.0%} ({span}){unfinished}"


def _miss(failure: "FailedPuzzle") -> Miss:
    return Miss(
        title=f"Puzzle {failure.number}",
        about=f"{failure.theme}, {failure.length}; {GOALS[failure.goal]}",
        why=f"A solution: {'; '.join(failure.solution)}",
        better=failure.solution,
        dir=failure.dir,
    )
