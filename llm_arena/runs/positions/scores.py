"""Judging the attempts of a run of positions, and each player's mean loss."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from statistics import fmean
from typing import NamedTuple

from llm_arena.records.folder import GAMES
from llm_arena.records.plans.plan import Plan, ScheduledGame, scheduled_games
from llm_arena.records.plans.positions import StoredPosition
from llm_arena.records.summary import Summary
from llm_arena.records.transcript import TRANSCRIPT
from llm_arena.results.analysis.games import GameFile
from llm_arena.results.analysis.judgements import Judgement
from llm_arena.results.analysis.running import with_judgements
from llm_arena.results.stats import rates
from llm_arena.runs.positions.sets import Reference, references

_USUAL_SPREAD = 15  # of one player's losses


class Attempt(NamedTuple):
    """One player's turn on one position."""

    game: ScheduledGame
    position: StoredPosition
    reference: Reference
    summary: Summary
    turn: Judgement | None  # None if it was stalled

    @property
    def player(self) -> int:
        return self.game.seating[self.position.seat - 1]

    @property
    def loss(self) -> float:
        """A turn that was stalled gives away the whole chance."""
        return self.turn.loss if self.turn else self.reference.chance


@dataclass(kw_only=True)
class Loss:
    positions: int
    unfinished: int  # those of them that it stalled: all lost, but the interval allows for none
    loss: float  # the mean, in percentage points of the chance of winning, with its 95% interval
    low: float
    high: float


def judge_attempts(
    plan: Plan, folder: Path, begun: Mapping[str, Summary], *, caches: bool = True
) -> list[Attempt]:
    """The attempts that count. A judgement is kept beside its attempt, as any analysis is."""
    games = [
        game
        for stage in plan.stages
        for game in scheduled_games(plan, stage)
        if (summary := begun.get(game.name))
        and (summary.finished or summary.stalled_by)
        and not stage.is_cut_short(game.block)
    ]
    files = {
        game: GameFile.of_summary(folder / GAMES / game.name / TRANSCRIPT, begun[game.name])
        for game in games
        if begun[game.name].finished
    }
    reviewed = with_judgements([*files.values()], caches=caches)
    turns = {game: each.turns[0] for game, each in zip(files, reviewed, strict=True) if each.turns}
    positions = [plan.config.positions[game.block] for game in games]
    return [
        Attempt(game, position, reference, begun[game.name], turns.get(game))
        for game, position, reference in zip(games, positions, references(positions), strict=True)
    ]


def mean_loss(attempts: Sequence[Attempt]) -> Loss:
    at_best = [each.loss if each.summary.finished else 0 for each in attempts]
    unfinished = sum(not each.summary.finished for each in attempts)
    return loss_of([each.loss for each in attempts], at_best, unfinished)


def loss_of(losses: Sequence[float], at_best: Sequence[float] = (), unfinished: int = 0) -> Loss:
    low, _ = rates.mean_interval(at_best or losses, _USUAL_SPREAD)
    _, high = rates.mean_interval(losses, _USUAL_SPREAD)
    return Loss(
        positions=len(losses),
        unfinished=unfinished,
        loss=round(fmean(losses), 2),
        low=round(max(0, low), 2),
        high=round(min(100, high), 2),
    )
