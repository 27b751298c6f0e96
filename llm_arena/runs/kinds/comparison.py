"""`compare`: two players play pairs of games or single turns, until it is clear which is better."""

import math
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING

from llm_arena.game.puzzles.making import DEFAULT_PUZZLES, MOST_PUZZLES
from llm_arena.records.plans.plan import Plan, Stage
from llm_arena.results.ratings import wording
from llm_arena.results.ratings.gather import Source
from llm_arena.results.ratings.report import Report, ReportTable
from llm_arena.runs.kinds.base import Progress, Run, plan_against_last, summaries_of
from llm_arena.runs.kinds.positions import PositionRun, losses_in, position_plan
from llm_arena.runs.kinds.puzzles import PuzzleRun, puzzle_plan
from llm_arena.runs.match.preflight import sample_texts
from llm_arena.runs.planning.build_plan import game_config
from llm_arena.runs.planning.roster import told_apart
from llm_arena.runs.planning.tournament_file import Player, read_settings
from llm_arena.runs.positions.sets import FROZEN
from llm_arena.support.errors import InputError
from llm_arena.support.text import count, plain

if TYPE_CHECKING:
    from llm_arena.results.ratings.comparison import Comparison

DEFAULT_PAIRS = 200
SAME_PROMPTS = "The two packs gave the same prompts in every situation tried. Is the edit saved?"
# The least effects that matter, unless given.
_RATING_POINTS, _PERCENTAGE_POINTS, _POINTS_OF_LOSS = 100, 10, 2
_PAIRS_AT_ONCE = 8
_MOST_STUCK = 0.25  # of the pairs; with more, further ones could hardly decide it
_LIMITS = {"budget": "--budget DOLLARS", "max_pairs": "--max-pairs N"}


def comparison_plan(
    a: Player,
    b: Player,
    *,
    against: Player | None,
    puzzles: bool,
    positions: bool,
    conditions: Mapping[str, object],
    seed: int,
    pairs: int | None,
    min_effect: float | None,
    budget: float | None,
) -> Plan:
    """The plan of `compare`. `conditions` are keys of a tournament file: maps, fog, and so on."""
    conditions = {key: value for key, value in conditions.items() if value is not None}
    if puzzles and positions:
        raise InputError("Give either --puzzles or --positions.")
    if (puzzles or positions) and (against is not None or conditions):
        test = "--puzzles" if puzzles else "--positions"
        raise InputError(f"{test} has its own positions and no opponent. Drop those options.")
    if min_effect is not None and not 0 < min_effect < math.inf:
        raise InputError(f"--min-effect takes a number above 0, not {min_effect}.")
    if pairs is not None:
        _check_pairs(pairs, 1)
    entrants = told_apart([a, b] if against is None else [a, b, against])
    if positions:
        plan = position_plan(entrants, how_many=pairs or FROZEN, seed=seed, budget=budget)
        usual = _POINTS_OF_LOSS
    elif puzzles:
        plan = puzzle_plan(entrants, how_many=pairs or DEFAULT_PUZZLES, seed=seed, budget=budget)
        usual = _PERCENTAGE_POINTS
    else:
        file = read_settings({"players": [], "first_seed": seed, **conditions}, "The comparison")
        config, blocks = game_config(file, 2, Path()), pairs or DEFAULT_PAIRS
        plan = plan_against_last("", config, entrants, blocks, budget, has_opponent=bool(against))
        usual = _PERCENTAGE_POINTS if against else _RATING_POINTS
    # Reaching the budget is one of a comparison's ends, and no pause.
    changes = {"min_effect": min_effect or usual, "until_spent": True}
    return plan.model_copy(update={"kind": Comparing.kind, "name": Comparing.kind, **changes})


def _check_pairs(pairs: int, least: int) -> None:
    if not least <= pairs <= MOST_PUZZLES:
        raise InputError(f"--max-pairs takes {least} to {MOST_PUZZLES:,}, not {pairs}.")


def are_alike(plan: Plan) -> bool:
    """Whether two models with different packs are, as far as sample prompts show, told the same."""
    a, b, config = *plan.entrants[:2], plan.config
    if not a.templates or a.templates == b.templates or not b.templates:
        return False
    prompters = (each.prompter(config.limits, config.adjudication_for(0)) for each in (a, b))
    first, second = (
        sample_texts(prompter, config.opening(0), constrained=a.constrained and b.constrained)
        for prompter in prompters
    )
    return first == second


class Comparing(Run):
    kind = "comparison"
    is_adaptive = True

    def __init__(self, plan: Plan) -> None:
        super().__init__(plan)
        self._positions = PositionRun(plan) if plan.config.positions else None
        self._test = PuzzleRun(plan) if plan.config.puzzles else self._positions

    def set_max_pairs(self, pairs: int) -> None:
        _check_pairs(pairs, max(1, self.plan.stages[0].blocks))
        if isinstance(self._test, PuzzleRun):
            self._test.lengthen(pairs)
        self.plan.blocks = pairs

    def next_blocks(self, stage: Stage, progress: Progress) -> float:
        """A few at a time, since any may decide it."""
        from llm_arena.results.ratings.comparison import compare  # NumPy is needed only now

        begun, finished = stage.blocks, progress.finished
        if progress.suspended or progress.stuck > _MOST_STUCK * begun:
            return 0
        losses = self._positions.losses(progress.folder, finished) if self._positions else {}
        if compare(self.plan, finished, losses).is_decided:
            return 0
        batch = max(_PAIRS_AT_ONCE, begun // 4)
        return (
            min(batch, self._positions.next_blocks(stage, progress)) if self._positions else batch
        )

    def check(self, source: Source) -> None:
        if self._test:
            self._test.check(source)

    def method(self) -> str:
        return self._test.method() if self._test else super().method()

    def report(self, source: Source, *, caches: bool = True) -> Report:
        from llm_arena.results.ratings.comparison import compare

        begun = summaries_of(source)
        scores = self._test and self._test.report(source, caches=caches)
        losses = losses_in(scores) if scores and self._positions else {}
        comparison = compare(self.plan, begun, losses)
        report = scores or _report_of_games(comparison)
        report.figures = comparison.to_dict() | (
            {comparison.design: report.figures} if scores else {}
        )
        report.conclusion = [_verdict(comparison), _evidence(comparison)]
        report.warnings, report.limit = comparison.warnings, _LIMITS.get(comparison.stopped_by)
        return report


def _report_of_games(comparison: "Comparison") -> Report:
    players = comparison.players
    rows = [
        [plain(row.name), f"{score:.0%}", wording.record(row)]
        for row, score in zip(players, comparison.scores, strict=True)
        if comparison.pairs
    ]
    return Report(
        figures={},
        title="Comparison",
        tables=[ReportTable(["", "Score", "W-D-L"], rows), wording.usage_table(players)],
        habits_of=[row.name for row in players],
        review="difference",
    )


def _verdict(comparison: "Comparison") -> str:
    a, b = (plain(row.name) for row in comparison.players)
    if comparison.stopped_by == "repeats":
        return f"Inconclusive: {a} and {b} play the same games over and over."
    if comparison.stopped_by == "one_map":
        return f"Inconclusive: {a} and {b} differ by less than one map could account for."
    return {
        "better": f"{a} is better than {b}.",
        "worse": f"{a} is worse than {b}.",
        "equivalent": f"{a} and {b} are within {comparison.min_effect:g} {comparison.unit}.",
        "inconclusive": f"Inconclusive: so far {a} and {b} cannot be told apart.",
    }[comparison.verdict]


def _evidence(comparison: "Comparison") -> str:
    if not comparison.pairs:
        return "No pair is finished."
    where = {
        "head to head": f"{count(comparison.pairs, 'seed')} head to head",
        "against": f"{count(comparison.pairs, 'seed')} against {plain(comparison.opponent)}",
        "puzzles": count(comparison.pairs, "puzzle"),
        "positions": count(comparison.pairs, "position"),
    }[comparison.design]
    low, high, effect = comparison.low, comparison.high, comparison.effect
    name = plain(comparison.players[0].name)
    if comparison.design == "positions":
        sign, word = (1, "less") if (effect or 0) >= 0 else (-1, "more")
        least, most = sorted(sign * (end or 0) for end in (low, high))
        return (
            f"Over {where}, {name} gives away {abs(effect or 0):.1f} points {word} a turn "
            f"(95%: {least:.1f} to {most:.1f})."
        )
    if low is None:
        span = "no bound" if high is None else f"below {high:+.0f}"
    else:
        span = f"above {low:+.0f}" if high is None else f"{low:+.0f} to {high:+.0f}"
    gap = "a sweep" if effect is None else f"{effect:+.0f} {comparison.unit}"
    evidence = f"After {where}, the difference is {gap} (95%: {span})."
    if comparison.margin:
        evidence += (
            f" In margin, which is the mean lead in score over a game, {name} differs by "
            f"{wording.margin(comparison.margin)}."
        )
    return evidence
