"""The methods card: who played, when, under what settings and prices, and what was left out."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from typing import Any

from llm_arena.ratings.board import ANCHOR_BOT, ANCHOR_RATING
from llm_arena.ratings.gather import Source
from llm_arena.ratings.summary import Summary
from llm_arena.runs.entrant import Entrant
from llm_arena.runs.tally import Tally
from llm_arena.stats.bradley_terry import SEAT_PRIOR, STRENGTH_PRIOR

METHOD = (
    f"Bradley-Terry on the Elo scale, with a draw as half a win, a term for the first seat, and "
    f"bot:{ANCHOR_BOT} at {ANCHOR_RATING}. Priors are normal, with a standard deviation of "
    f"{STRENGTH_PRIOR} points for a strength and {SEAT_PRIOR} for the seat. Only complete seat "
    "rotations count, and the 95% intervals take each as one unit."
)


def describe_methods(
    sources: Sequence[Source], entrants: Mapping[str, Entrant], *, pooled: bool
) -> dict[str, Any]:
    games = [game for source in sources for game in source.games]
    summaries = [game.summary for game in games]
    seats = defaultdict(list)
    for game in games:
        for seat, label in enumerate(game.labels):
            seats[label].append((game.summary, seat))
    exclusions = Counter(game.excluded for game in games if game.excluded)
    exclusions["missing or not begun"] = sum(source.not_begun for source in sources)
    plans = [source.plan for source in sources if source.plan]
    maps = Counter(summary.map for summary in summaries)
    return {
        "method": METHOD,
        "pooled": pooled,
        "tournaments": [plan.name for plan in plans],
        "suites": sorted({plan.suite for plan in plans if plan.suite}),
        "releases": sorted({summary.release for summary in summaries}),
        **_dates(summaries),
        "conditions": dict(sorted({(each.fingerprint, each.conditions) for each in summaries})),
        "maps": dict(sorted(maps.items())),
        "games": len(games),
        "endings": dict(sorted(Counter(g.summary.reason for g in games if not g.excluded).items())),
        "exclusions": dict(sorted((+exclusions).items())),
        "entrants": [_entrant(label, entrants[label], seats[label]) for label in sorted(entrants)],
    }


def _dates(summaries: Sequence[Summary]) -> dict[str, str | None]:
    return {
        "first_date": min((summary.began[:10] for summary in summaries), default=None),
        "last_date": max((summary.ended[:10] for summary in summaries), default=None),
    }


def _entrant(label: str, entrant: Entrant, seats: Sequence[tuple[Summary, int]]) -> dict[str, Any]:
    tallies: list[Tally] = [summary.tallies[seat] for summary, seat in seats]
    failures: Counter[str] = Counter()
    for tally in tallies:
        failures.update(tally.failures)
    prices = dict.fromkeys(summary.players[seat].price for summary, seat in seats)
    settings = entrant.settings.affecting_play() if entrant.settings else {}
    return {
        "name": label,
        "player": f"{entrant.kind}:{entrant.model}",
        "fingerprint": entrant.fingerprint,
        "version": entrant.bot_version,
        "pack": entrant.pack,
        "settings": {key: value for key, value in settings.items() if value not in (None, {})},
        "served": sorted({model for tally in tallies for model in tally.served}),
        **_dates([summary for summary, _ in seats]),
        "prices": [price.model_dump(mode="json") for price in prices if price],
        "failed_requests": dict(sorted(failures.items())),
    }
