"""Is A better than B? They are the plan's first two entrants, and each block is one pair."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import asdict, dataclass
from itertools import compress
from statistics import fmean
from typing import Any, NamedTuple

from llm_arena.records.plans.plan import Plan, ScheduledGame, scheduled_games
from llm_arena.records.summary import Summary
from llm_arena.results.ratings.board import Margin, Standing
from llm_arena.results.ratings.cautions import corrected
from llm_arena.results.ratings.margins import mean_margin
from llm_arena.results.stats.verdicts import (
    INCONCLUSIVE,
    ConfidenceSequence,
    NormalisedSequence,
    decide,
    expected_score,
    rating_gap,
)
from llm_arena.support.text import count, listed

_ONE_SIDED = 0.1  # a score this near to 0 or 1 leaves two players no room to differ
_ENOUGH_TO_SEE = 8  # pairs
_MAP_ALLOWANCE = 0.25  # of the score: what one map may be worth to a player, about 190 points
_REPEATS_TO_STOP = 7  # pairs in a row
VERDICT, ONE_MAP, REPEATS = "verdict", "one_map", "repeats"
_USAGE = ("games", "wins", "draws", "losses", "requests", "calls", "input_tokens", "output_tokens")


@dataclass(kw_only=True)
class Comparison:
    verdict: str  # of A: better, worse, equivalent or inconclusive
    stopped_by: str  # verdict, one_map, repeats, max_pairs, budget or pause
    design: str  # head to head, against, puzzles or positions
    opponent: str | None
    pairs: int  # that the verdict rests on
    unfinished: int  # further pairs among those, both of whose outcomes the interval covers
    repeats: int  # pairs that were left out
    unit: str
    effect: float | None  # A less B; None where a perfect score puts it beyond any rating
    low: float | None
    high: float | None
    min_effect: float
    margin: Margin | None  # A's less B's, in whole games
    scores: list[float]
    players: list[Standing]
    warnings: list[str]

    @property
    def is_decided(self) -> bool:
        """Whether more pairs would be wasted."""
        return self.stopped_by in (VERDICT, ONE_MAP, REPEATS)

    def to_dict(self) -> dict[str, Any]:
        kept = ("name", *_USAGE, "unfinished", "stalled", "cost", "seconds", "faults")
        players = [
            {"score": score, **{key: getattr(row, key) for key in kept}}
            for row, score in zip(self.players, self.scores, strict=True)
        ]
        fields = {key: value for key, value in asdict(self).items() if key != "scores"}
        return fields | {"players": players}


class _Pair(NamedTuple):
    """One block's games, with None for any that is not known to have begun."""

    games: list[ScheduledGame]
    summaries: list[Summary | None]
    losses: Mapping[str, float]  # on a position, which then stand in for results

    @property
    def is_finished(self) -> bool:
        return all(each and each.finished for each in self.summaries)

    @property
    def is_counted(self) -> bool:
        """Whether it enters the estimate: a stalled game does, as a loss for the staller."""
        return self.is_finished or any(each and each.stalled_by for each in self.summaries)

    def score(self, entrant: int, if_unfinished: float | None = None) -> float:
        def of_game(game: ScheduledGame, summary: Summary | None) -> float:
            if summary and (summary.finished or (summary.stalled_by and if_unfinished is None)):
                if game.name in self.losses:
                    return 1 - self.losses[game.name] / 100
                return 2 - summary.places[game.seating.index(entrant)]
            return 0.5 if if_unfinished is None else if_unfinished

        played = zip(self.games, self.summaries, strict=True)
        return fmean(of_game(*each) for each in played if entrant in each[0].seating)

    def margins(self, head_to_head: bool) -> Iterator[tuple[str, float]]:
        """Its map, with A's margin there, less B's if they met a third. Nothing if unfinished."""
        games = [
            (g.seating, s.margin, s.terrain)
            for g, s in zip(self.games, self.summaries, strict=True)
            if s and s.margin is not None
        ]
        if len(games) == len(self.games):
            a, b = (
                fmean(
                    -lead if seating.index(n) else lead
                    for seating, lead, _ in games
                    if n in seating
                )
                for n in (0, 1)
            )
            yield games[0][2], a if head_to_head else a - b


def compare(
    plan: Plan, summaries: Mapping[str, Summary], losses: Mapping[str, float]
) -> Comparison:
    """Both mappings go by the games' names. Pairs count in their order, and a repeat does not."""
    assert plan.min_effect is not None
    head_to_head, begun = not plan.opponents, _pairs(plan, summaries, losses)
    is_new = list(_novelty(begun))
    pairs = list(compress(begun, is_new))
    margin = expected_score(plan.min_effect) - 0.5 if head_to_head else plan.min_effect / 200
    one_map = plan.config.maps[0].name if plan.config.maps[0].csv else None
    at_worst, at_best = (
        [(1 + pair.score(0, end) - pair.score(1, 1 - end)) / 2 for pair in pairs] for end in (0, 1)
    )
    # A map suits a player as much against a third, but that moves this score half as far.
    allowance = _MAP_ALLOWANCE / (1 if head_to_head else 2) if one_map else 0
    sequence = NormalisedSequence if plan.config.positions else ConfidenceSequence
    verdict = decide(at_worst, margin, at_best=at_best, allowance=allowance, sequence=sequence)
    pairs = pairs[: verdict.pairs]
    counted = [pair for pair in pairs if pair.is_counted]
    means = [fmean(pair.score(side) for pair in counted) if counted else 0.0 for side in (0, 1)]

    def in_units(value: float) -> float | None:
        effect = rating_gap(value) if head_to_head else 200 * (value - 0.5)
        return None if effect is None else round(effect, 1) + 0.0

    if verdict.word != INCONCLUSIVE or verdict.hopeless:
        stopped_by = ONE_MAP if verdict.hopeless else VERDICT
    elif len(begun) > _REPEATS_TO_STOP and not any(is_new[-_REPEATS_TO_STOP:]):
        stopped_by = REPEATS
    else:
        stopped_by = _limit(plan, sum(pair.is_finished for pair in begun))
    test = "puzzles" if plan.config.puzzles else "positions" if plan.config.positions else None
    comparison = Comparison(
        verdict=verdict.word,
        stopped_by=stopped_by,
        design="head to head" if head_to_head else test or "against",
        opponent=None if head_to_head or test else plan.entrants[2].name,
        pairs=sum(pair.is_finished for pair in pairs),
        unfinished=sum(not pair.is_finished for pair in pairs),
        repeats=is_new.count(False),
        unit="rating points" if head_to_head else "percentage points",
        effect=in_units((1 + means[0] - means[1]) / 2),
        low=in_units(verdict.low),
        high=in_units(verdict.high),
        min_effect=plan.min_effect,
        margin=mean_margin(
            (each for pair in pairs for each in pair.margins(head_to_head)),
            most=100 if head_to_head else 200,
        ),
        scores=[round(mean, 4) for mean in means],
        players=[_standing(plan, counted, side) for side in (0, 1)],
        warnings=[],
    )
    comparison.warnings += _warnings(comparison, one_map)
    if mended := sorted({s.players[n - 1].name for s in summaries.values() for n in s.corrected}):
        comparison.warnings.append(corrected(mended))
    return comparison


def _limit(plan: Plan, pairs: int) -> str:
    stage = plan.stages[0]
    if pairs < stage.blocks and stage.cut_at is None:
        return "pause"
    return "max_pairs" if pairs >= plan.blocks else "budget" if plan.budget else "pause"


def _pairs(
    plan: Plan, summaries: Mapping[str, Summary], losses: Mapping[str, float]
) -> list[_Pair]:
    """The blocks up to the last that counts. An unfinished one before it is allowed for."""
    blocks = defaultdict(list)
    for game in scheduled_games(plan, plan.stages[0]):
        blocks[game.block].append(game)
    pairs = [
        _Pair(games, [summaries.get(g.name) for g in games], losses) for games in blocks.values()
    ]
    while pairs and not pairs[-1].is_counted:
        pairs.pop()
    return pairs


def _novelty(pairs: Iterable[_Pair]) -> Iterator[bool]:
    """For each pair, whether it is unfinished or has a game that no earlier pair had."""
    seen: set[object] = set()
    for pair in pairs:
        played = zip(pair.games, pair.summaries, strict=True)
        games = {(game.seating, each.start, each.play) for game, each in played if each}
        yield not pair.is_finished or not games <= seen
        seen |= games if pair.is_finished else set()


def _warnings(comparison: Comparison, one_map: str | None) -> Iterator[str]:
    if comparison.repeats:
        yield f"Left out: {count(comparison.repeats, 'pair')} that repeat others move for move."
    if one_map:
        yield (
            f"All the games are on {one_map}, which may suit either player. The interval allows "
            "for that, so only a large gap can show. Without --map, each pair has a map of its own."
        )
    if comparison.unfinished:
        stallers = [f"{r.name} stalled {r.stalled}" for r in comparison.players if r.stalled]
        whose = f" Of their games, {listed(stallers)}, which `resume --forfeit` settles."
        pairs = count(comparison.unfinished, "unfinished pair")
        yield f"The interval covers both outcomes of {pairs}." + whose * bool(stallers)
    scores = comparison.scores
    cramped = max(scores) < _ONE_SIDED or min(scores) > 1 - _ONE_SIDED
    if cramped and comparison.pairs >= _ENOUGH_TO_SEE and comparison.design != "positions":
        yield "Both score near the end of the scale, so this test can hardly tell them apart."


def _standing(plan: Plan, pairs: Iterable[_Pair], entrant: int) -> Standing:
    row, tallies = Standing(name=plan.entrants[entrant].name), []
    for game, summary in (each for p in pairs for each in zip(p.games, p.summaries, strict=True)):
        if entrant not in game.seating:
            continue
        seat = game.seating.index(entrant)
        if summary and summary.finished:
            result = None if summary.one_turn else summary.result(seat)
            row.games += 1
            row.wins += result == "win"
            row.draws += result == "draw"
            row.losses += result == "loss"
            tallies.append(summary.tallies[seat])
        else:
            row.unfinished += 1
            row.stalled += bool(summary and summary.stalled_by == seat + 1)
    row.add_usage(tallies)
    return row
