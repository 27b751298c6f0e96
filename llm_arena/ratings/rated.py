"""What one run of `rate` came to, and whether its opponents were chosen by its results."""

from dataclasses import asdict, dataclass
from typing import Any

from llm_arena.ratings.assemble import assemble
from llm_arena.ratings.board import Difference, Standing
from llm_arena.ratings.gather import Source
from llm_arena.ratings.ladder import estimate_so_far
from llm_arena.records.summary import Summary
from llm_arena.schedule.plan import Plan

_FIGURES = ("name", "rating", "low", "high", "open_below", "open_above", "level")
_USAGE = ("wins", "draws", "losses", "requests", "input_tokens", "output_tokens", "faults")


@dataclass(kw_only=True)
class Rated:
    player: Standing  # without a rating until it has finished a pair
    levels: list[Difference]
    turns: int
    margin: float  # that was asked for
    stopped_by: str  # margin, budget, off_ladder, ladder_error or pause
    warnings: list[str]

    def to_dict(self) -> dict[str, Any]:
        player = asdict(self.player)
        levels = [
            {"name": each.other, "wins": each.wins, "draws": each.draws, "losses": each.losses}
            for each in self.levels
        ]
        own = {key: getattr(self, key) for key in ("turns", "margin", "stopped_by", "warnings")}
        return {key: player[key] for key in (*_FIGURES, *_USAGE)} | own | {"opponents": levels}


def rated(source: Source) -> Rated:
    plan, leaderboard = source.plan, assemble([source])
    assert plan is not None and plan.rating is not None
    board = next((each for each in leaderboard.boards if each.levels), None)
    estimate = estimate_so_far(plan, _by_name(source), plan.stages[0].blocks)
    if estimate is None:
        stop = "pause"
    elif not (stop := estimate.reason_to_stop(plan.rating.margin) or ""):
        stop = "budget" if plan.budget else "pause"
    return Rated(
        player=board.players[0] if board else Standing(name=plan.entrants[0].name),
        levels=board.levels if board else [],
        turns=sum(game.summary.turns for game in source.games),
        margin=plan.rating.margin,
        stopped_by=stop,
        warnings=leaderboard.warnings,
    )


def first_unchosen_block(plan: Plan, source: Source) -> int | None:
    """The first block of a round whose opponents are not those that the results before it give."""
    begun, games = 0, _by_name(source)
    for round_ in plan.rating.rounds if plan.rating else ():
        estimate = estimate_so_far(plan, games, begun)
        if estimate is None or estimate.opponents(len(round_)) != round_:
            return begun
        begun += len(round_)
    return None


def _by_name(source: Source) -> dict[str, Summary]:
    return {game.folder.name: game.summary for game in source.games}
