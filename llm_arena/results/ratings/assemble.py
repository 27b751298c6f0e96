"""Putting a leaderboard together: which games belong on which board, and the methods card."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from llm_arena.records.header import Entrant
from llm_arena.records.summary import Summary
from llm_arena.records.tally import Tally
from llm_arena.results.ratings import cautions
from llm_arena.results.ratings.board import Leaderboard, RatingBoard, board_prefix
from llm_arena.results.ratings.gather import Source, games_digest
from llm_arena.results.ratings.method import DESCRIPTION, method_digest
from llm_arena.results.ratings.rotations import (
    Rotation,
    competitors,
    counted,
    exclude_incomplete,
    find_rotations,
    is_finished,
    label_entrants,
    mode_of,
)
from llm_arena.results.ratings.scale import Anchors, anchors_of, is_default_game
from llm_arena.results.ratings.standings import make_board
from llm_arena.results.stats.bradley_terry import connected_groups
from llm_arena.support.collector import rare_collections


@rare_collections()
def assemble(sources: Sequence[Source], *, pool: bool = False) -> Leaderboard:
    """Rate the sources' games. This also labels them, and marks those that are left out."""
    games = [game for source in sources for game in source.games]
    withheld = [game for source in sources for game in source.withheld]
    entrants = label_entrants(games + withheld)
    alike = defaultdict(list)
    for rotation in find_rotations(games + withheld):
        conditions = None if pool else (mode_of(rotation[0]), rotation[0].summary.board)
        alike[len(rotation[0].summary.sides), conditions].append(rotation)
    groups = [group for rotations in alike.values() for group in _connected(rotations, entrants)]
    made = sorted(
        ((make_board(group, _anchors(group, entrants)), group) for group in groups),
        key=lambda pair: _order(pair[0]),
    )
    boards = [board for board, _ in made]
    entrants = {label: entrants[label] for game in games for label in game.labels}
    methods = _describe_methods(sources, entrants, pooled=pool)
    warnings = list(cautions.about_whole(boards, games, entrants, methods["exclusions"]))
    for number, (board, group) in enumerate(made, 1):
        rated = [game for rotation in group for game in counted(rotation)]
        for game in rated:
            game.board = number if game.summary.finished else None
        where = board_prefix(number) if len(made) > 1 else ""
        warnings += [where + each for each in cautions.about_board(board, rated)]
    return Leaderboard(
        method=method_digest(),
        inputs=games_digest(sources),
        boards=boards,
        warnings=warnings,
        methods=methods,
    )


def _order(board: RatingBoard) -> tuple[int, bool, bool, int]:
    return board.sides, not board.scale, not (board.scale or board.anchor), -board.games


def _anchors(rotations: Sequence[Rotation], entrants: Mapping[str, Entrant]) -> Anchors:
    games = [rotation[0] for rotation in rotations]
    names = {name for game in games if len(game.summary.sides) == 2 for name in competitors(game)}
    default = is_default_game(map(mode_of, games), (game.summary.board for game in games))
    return anchors_of({n: entrants[n] for n in names & entrants.keys()}, default_game=default)


def _connected(
    rotations: Sequence[Rotation], entrants: Mapping[str, Entrant]
) -> Iterator[list[Rotation]]:
    """The groups of entrants that finished rotations link, each with its unfinished ones too.

    The bots' table links those bots to each other.
    """
    numbers: dict[str, int] = {}
    met = np.array(
        [[numbers.setdefault(name, len(numbers)) for name in competitors(r[0])] for r in rotations]
    )
    links = met[[is_finished(rotation) for rotation in rotations]]
    bots = np.array([numbers[name] for name in _anchors(rotations, entrants).ratings], int)
    ends = np.append(links[:, :-1], bots[:-1]), np.append(links[:, 1:], bots[1:])
    labels = connected_groups(len(numbers), *ends)
    groups, begun = defaultdict(list), set(labels[links].ravel().tolist())
    for rotation, (label, *others) in zip(rotations, labels[met].tolist(), strict=True):
        on_a_board = set(others) == {label} and label in begun
        if on_a_board:
            groups[label].append(rotation)
        if not (on_a_board and counted(rotation)):
            exclude_incomplete(rotation)
        for game in rotation:
            game.pending = on_a_board and not game.summary.finished
    yield from groups.values()


def _describe_methods(
    sources: Sequence[Source], entrants: Mapping[str, Entrant], *, pooled: bool
) -> dict[str, Any]:
    """The methods card: who played, when, with what settings and prices, and what was left out."""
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
        "method": DESCRIPTION,
        "pooled": pooled,
        "tournaments": sorted(plan.name for plan in plans),
        "suites": sorted({plan.suite for plan in plans if plan.suite}),
        "releases": sorted({summary.release for summary in summaries}),
        **_dates(summaries),
        "conditions": dict(sorted({(each.board, each.conditions) for each in summaries})),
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
    prices = sorted({s.players[seat].price for s, seat in seats}, key=repr)
    settings = entrant.settings.affecting_play() if entrant.settings else {}
    settings |= {} if entrant.odds == 100 else {"odds": entrant.odds}
    settings |= {"agent": entrant.agent.label} if entrant.agent else {}
    return {
        "name": label,
        "player": f"{entrant.kind}:{entrant.model}",
        "server": entrant.server,
        "fingerprint": entrant.fingerprint,
        "version": entrant.bot_version,
        "pack": entrant.pack,
        "settings": {key: value for key, value in settings.items() if value not in (None, {})},
        "served": sorted({model for tally in tallies for model in tally.served}),
        **_dates([summary for summary, _ in seats]),
        "prices": [price.model_dump(mode="json") for price in prices if price],
        "failed_requests": dict(sorted(failures.items())),
    }
