"""What a tournament would play and cost, and the rating gap that it could detect."""

import math
from collections import Counter
from dataclasses import asdict, dataclass
from itertools import combinations
from statistics import median_low
from typing import Any

import numpy as np

from llm_arena.players.bots.ladder import ratings
from llm_arena.records.plans.plan import Plan, Side, Stage, rotation, scheduled_games
from llm_arena.results.ratings.scale import (
    ANCHOR_BOT,
    ANCHOR_RATING,
    Anchors,
    anchors_of,
    is_default_game,
    is_rated_bot,
)
from llm_arena.results.stats.bradley_terry import Games
from llm_arena.results.stats.power import detectable_gap
from llm_arena.runs.kinds import run_of
from llm_arena.runs.scheduling.prepare import TournamentSetup, check_dry_run
from llm_arena.runs.spending import batch_sizing
from llm_arena.runs.spending.estimate import estimate, likely_cost, paid_games
from llm_arena.support.text import dollars

_PAIRS_TO_TRY = 10


@dataclass(kw_only=True)
class Share:
    """One entrant's part of a Forecast."""

    name: str
    games: int
    input_tokens: int
    output_tokens: int
    cost: float | None
    low_cost: float | None
    high_cost: float | None


@dataclass(kw_only=True)
class DryRun:
    """What `--dry-run` reports."""

    games: int
    seeds: int
    budget: float | None
    input_tokens: int
    output_tokens: int
    cost: float | None
    low_cost: float | None
    high_cost: float | None
    rated: bool  # only a tournament of two-sided games is
    detectable_gap: float | None  # rating points
    outlook: str | None  # what else the games should show, in words
    players: list[Share]
    warnings: list[str]

    def to_dict(self) -> dict[str, Any]:
        return asdict(self)


def forecast(setup: TournamentSetup) -> DryRun:
    check_dry_run(setup)
    plan, ranges = setup.plan, estimate(setup.plan)
    budget = plan.budget and round(plan.budget - setup.charged, 6)
    kind = run_of(plan)
    rated = (
        kind.finds_gaps
        and plan.config.sides == 2
        and len(_anchors(plan).ratings) < len(plan.entrants)
    )
    seats: Counter[int] = Counter()
    played: Counter[int] = Counter()
    games, seeds, warnings = 0, 0, []
    for stage in setup.stages:
        block = [game.seating for game in scheduled_games(plan, stage, range(1))]
        paid = paid_games(plan, block)
        cost, wanted = likely_cost(ranges, block), kind.likely_blocks(stage)
        seeds = wanted
        if budget is not None and cost:
            reserve = max(ranges[each].reserve for seating in block for each in seating)
            seeds = batch_sizing.blocks_paid_for(budget - reserve, cost, paid, wanted)
            warnings += _about_budget(plan, stage, budget, cost, reserve, seeds)
        new = seeds - stage.blocks if seeds > stage.blocks else 0
        games += new * len(block)
        for seating in block:
            seats += Counter({n: new * seating.count(n) for n in seating})
            played += Counter(dict.fromkeys(seating, new))
    shares = []
    for number, entrant in enumerate(plan.entrants):
        stands_in = plan.stages[0].picks is not None and number  # for opponents yet to be picked
        if (times := seats[number]) and entrant.traits.is_competitor and not stands_in:
            spend = ranges[number]
            low, likely, high = (
                None if each.cost is None else round(each.cost * times, 4)
                for each in (spend.low, spend.likely, spend.high)
            )
            shares.append(
                Share(
                    name=entrant.name,
                    games=played[number],
                    input_tokens=round(spend.likely.input_tokens * times),
                    output_tokens=round(spend.likely.output_tokens * times),
                    cost=likely,
                    low_cost=low,
                    high_cost=high,
                )
            )
    warnings += [
        f"{each.name} is an agent. It is estimated as its plain model, so expect it to cost more."
        for each in plan.entrants
        if each.agent
    ]
    warnings += [
        f"The price of {share.name} is unknown. Give it price_in= and price_out=."
        for share in shares
        if share.cost is None
    ]
    if rated and not _anchors(plan).ratings:
        bot = "a bot" if _is_default_game(plan) else f"bot:{ANCHOR_BOT}"
        warnings.append(
            f"Without {bot} at even odds, the ratings will compare with no other board's."
        )
    return DryRun(
        games=games,
        seeds=seeds,
        budget=budget,
        input_tokens=sum(share.input_tokens for share in shares),
        output_tokens=sum(share.output_tokens for share in shares),
        cost=_total([share.cost for share in shares]),
        low_cost=_total([share.low_cost for share in shares]),
        high_cost=_total([share.high_cost for share in shares]),
        rated=rated,
        detectable_gap=_gap(setup, seeds) if rated else None,
        players=shares,
        outlook=kind.outlook(seeds),
        warnings=warnings,
    )


def _about_budget(
    plan: Plan, stage: Stage, budget: float, cost: float, reserve: float, seeds: int
) -> list[str]:
    if cost + reserve > budget:
        return [
            f"The budget is unlikely to cover one seed, at {dollars(cost)}, and the "
            f"{dollars(reserve)} that one request could cost. Raise it, or lower max_tokens=."
        ]
    if seeds < plan.blocks_wanted(stage) and not plan.is_open_ended(stage):
        return [f"The budget is likely to cover {seeds} of {plan.blocks_wanted(stage)} seeds."]
    return []


def _total(costs: list[float | None]) -> float | None:
    return None if None in costs else round(math.fsum(filter(None, costs)), 4)


def _is_default_game(plan: Plan) -> bool:
    return is_default_game([plan.config.mode], [plan.config.fingerprint])


def _anchors(plan: Plan) -> Anchors:
    return anchors_of({e.name: e for e in plan.entrants}, default_game=_is_default_game(plan))


def _gap(setup: TournamentSetup, seeds: int) -> float | None:
    """The detectable gap between the two entrants that are hardest to tell apart."""
    plan, numbers = setup.plan, dict[Side, int]()
    rows = []
    for stage in plan.stages:
        for meeting in stage.meetings:
            a, b = (numbers.setdefault(side, len(numbers)) for side in meeting)
            rows += [(a, b), (b, a)] * (len(list(rotation(plan.config, meeting, 0))) // 2)
    first, second = np.array(rows).T
    leaders, anchors = [plan.entrants[side[0]] for side in numbers], _anchors(plan).ratings
    fixed = {n: anchors[each.name] for n, each in enumerate(leaders) if each.name in anchors}
    # A bot with odds is of unknown strength, as a model is. All such are put among the bots.
    known = {
        n: ratings()[each.model].rating for n, each in enumerate(leaders) if is_rated_bot(each)
    }
    middle = median_low(known.values() or [ANCHOR_RATING])
    guesses = np.array([known.get(n, middle) for n in range(len(leaders))], float)
    unknown = [n for n in range(len(leaders)) if n not in known]
    if len(unknown) < 2:  # then the question is how it compares with the nearest bot
        unknown = sorted(range(len(leaders)), key=lambda n: (n in known, abs(guesses[n] - middle)))[
            :2
        ]
    block = Games(len(leaders), first, second, np.zeros(len(rows)))
    guesses[unknown] = guesses[unknown].mean()
    pairs = list(combinations(unknown, 2))[-_PAIRS_TO_TRY:]
    maps = len({plan.config.map(number).csv or number for number in range(seeds)})
    gaps = [detectable_gap(block, seeds, guesses, fixed or {0: 0}, pair, maps) for pair in pairs]
    return None if None in gaps else max(filter(None, gaps))
