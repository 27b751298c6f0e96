"""Is A better than B? They are the plan's first two entrants, and each block is one pair."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import asdict, dataclass
from statistics import fmean
from typing import Any

from llm_arena.ratings.board import Standing
from llm_arena.records.summary import Summary
from llm_arena.schedule.plan import Plan, ScheduledGame, scheduled_games
from llm_arena.stats.verdicts import INCONCLUSIVE, decide, expected_score, rating_gap

_ONE_SIDED = 0.1  # a score this near to 0 or 1 leaves two players no room to differ
_ENOUGH_TO_SEE = 8  # pairs
_USAGE = ("games", "wins", "draws", "losses", "requests", "calls", "input_tokens", "output_tokens")


@dataclass(kw_only=True)
class Comparison:
    verdict: str  # of A: better, worse, equivalent or inconclusive
    stopped_by: str  # verdict, max_pairs, budget, or pause while a game is unfinished
    design: str  # head to head, against, or puzzles
    opponent: str | None
    pairs: int  # that the verdict rests on
    unit: str
    effect: float | None  # A less B; None where a perfect score puts it beyond any rating
    low: float | None
    high: float | None
    min_effect: float
    scores: list[float]
    players: list[Standing]
    warnings: list[str]

    def to_dict(self) -> dict[str, Any]:
        kept = ("name", *_USAGE, "cost", "seconds", "faults")
        players = [
            {"score": score, **{key: getattr(row, key) for key in kept}}
            for row, score in zip(self.players, self.scores, strict=True)
        ]
        fields = {key: value for key, value in asdict(self).items() if key != "scores"}
        return fields | {"players": players}


def compare(plan: Plan, finished: Mapping[str, Summary]) -> Comparison:
    """`finished` goes by the games' names. Pairs count in their order, up to an unfinished one."""
    assert plan.min_effect is not None
    head_to_head, blocks = not plan.opponents, list(_whole_blocks(plan, finished))
    scores = [[fmean(_scores(block, finished, side)) for side in (0, 1)] for block in blocks]
    margin = expected_score(plan.min_effect) - 0.5 if head_to_head else plan.min_effect / 200
    verdict = decide(((1 + a - b) / 2 for a, b in scores), margin)
    counted = [game for block in blocks[: verdict.pairs] for game in block]
    means = [round(fmean(side), 4) for side in zip(*scores[: verdict.pairs], strict=True)]

    def in_units(value: float) -> float | None:
        effect = rating_gap(value) if head_to_head else 200 * (value - 0.5)
        return None if effect is None else round(effect, 1) + 0.0

    is_puzzles = bool(plan.config.puzzles)
    cramped = verdict.pairs >= _ENOUGH_TO_SEE and (
        max(means) < _ONE_SIDED or min(means) > 1 - _ONE_SIDED
    )
    return Comparison(
        verdict=verdict.word,
        stopped_by="verdict" if verdict.word != INCONCLUSIVE else _limit(plan, len(blocks)),
        design="head to head" if head_to_head else "puzzles" if is_puzzles else "against",
        opponent=None if head_to_head or is_puzzles else plan.entrants[2].name,
        pairs=verdict.pairs,
        unit="rating points" if head_to_head else "percentage points",
        effect=in_units(verdict.mean),
        low=in_units(verdict.low),
        high=in_units(verdict.high),
        min_effect=plan.min_effect,
        scores=means or [0.0, 0.0],
        players=[_standing(plan, counted, finished, side) for side in (0, 1)],
        warnings=["Both score near the end of the scale, so this test can hardly tell them apart."]
        * bool(cramped),
    )


def is_settled(plan: Plan, finished: Mapping[str, Summary]) -> bool:
    return compare(plan, finished).verdict != INCONCLUSIVE


def _limit(plan: Plan, pairs: int) -> str:
    stage = plan.stages[0]
    if pairs < stage.blocks and stage.cut_at is None:
        return "pause"
    return "max_pairs" if pairs >= plan.blocks else "budget" if plan.budget else "pause"


def _whole_blocks(plan: Plan, finished: Mapping[str, Summary]) -> Iterator[list[ScheduledGame]]:
    blocks = defaultdict(list)
    for game in scheduled_games(plan, plan.stages[0]):
        blocks[game.block].append(game)
    for block in blocks.values():
        if any(game.name not in finished for game in block):
            return
        yield block


def _scores(
    games: list[ScheduledGame], finished: Mapping[str, Summary], entrant: int
) -> list[float]:
    played = (game for game in games if entrant in game.seating)
    return [2 - finished[game.name].places[game.seating.index(entrant)] for game in played]


def _standing(
    plan: Plan, games: list[ScheduledGame], finished: Mapping[str, Summary], entrant: int
) -> Standing:
    scores, played = _scores(games, finished, entrant), [g for g in games if entrant in g.seating]
    row = Standing(name=plan.entrants[entrant].name, games=len(scores))
    row.wins, row.draws, row.losses = (scores.count(score) for score in (1, 0.5, 0))
    row.add_usage([finished[game.name].tallies[game.seating.index(entrant)] for game in played])
    return row
