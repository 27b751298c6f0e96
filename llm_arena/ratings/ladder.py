"""Ratings by the ladder: the board that all runs of `rate` share, and the course of one run."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from functools import cache
from itertools import combinations, count
from statistics import fmean

from llm_arena.players.bots.ladder import LEVELS, ratings
from llm_arena.ratings.board import ANCHOR_BOT, Board, Difference, Seats, Standing
from llm_arena.ratings.gather import Found
from llm_arena.ratings.rotations import Rotation, block_of, counted
from llm_arena.ratings.standings import records
from llm_arena.records.summary import Summary
from llm_arena.runs.lineup import resolve
from llm_arena.schedule.experiments import rating_config
from llm_arena.schedule.plan import Plan, scheduled_games
from llm_arena.stats.intervals import Interval, Z
from llm_arena.stats.ladder import Estimate, Level, Played, nearest, pairs_for

NAMES = [f"bot:{name}" for name in LEVELS]
_PAIRS_TO_FIND = 2  # that say little, before the opponents are about even


@cache
def ladder() -> list[Level]:
    """The levels' shipped ratings, from the weakest up."""
    measured = (ratings()[name] for name in LEVELS)
    return [Level(each.rating, (each.high - each.low) / (2 * Z)) for each in measured]


def pairs_to_rate(margin: float) -> int:
    """How many pairs a margin is likely to take."""
    return _PAIRS_TO_FIND + math.ceil(pairs_for(margin, _usual_error()))


def margin_after(pairs: int) -> float:
    """The margin that so many pairs are likely to reach."""
    return next(
        margin for margin in count(5, 5) if pairs_to_rate(margin) <= max(pairs, _PAIRS_TO_FIND + 1)
    )


def _usual_error() -> float:
    return fmean(level.error for level in ladder())


@cache
def _places() -> dict[tuple[str, str, int], int]:
    levels = map(resolve, NAMES)
    return {(each.name, each.fingerprint, each.odds): n for n, each in enumerate(levels)}


@cache
def _conditions() -> str:
    return rating_config(0).fingerprint


def _level_in(summary: Summary) -> tuple[int, int] | None:
    """The index of the seat that one of today's levels has, and its place on the ladder."""
    keys = ((each.name, each.fingerprint, each.odds) for each in summary.players)
    found = [(seat, _places()[key]) for seat, key in enumerate(keys) if key in _places()]
    return found[0] if len(found) == 1 and len(summary.players) == 2 else None


def is_on_ladder(rotation: Rotation) -> bool:
    return all(
        game.on_ladder and game.summary.fingerprint == _conditions() and _level_in(game.summary)
        for game in rotation
    )


def rated_player(game: Found) -> str:
    return game.labels[1 - _level(game.summary)[0]]


def _level(summary: Summary) -> tuple[int, int]:
    found = _level_in(summary)
    assert found is not None
    return found


def _estimate(games: Iterable[Summary], if_unfinished: float | None = None) -> Estimate:
    def played(summary: Summary) -> Played:
        seat, place = _level(summary)
        known = summary.finished or if_unfinished is None
        score = summary.places[seat] - 1 if known else if_unfinished
        return Played(ladder()[place], score or 0, summary.terrain)

    return Estimate(ladder(), [*map(played, games)])


def estimate_so_far(plan: Plan, games: Mapping[str, Summary], blocks: int) -> Estimate | None:
    """From a run's first blocks. None unless they are all finished, and against today's levels."""
    played = [games.get(game.name) for game in scheduled_games(plan, plan.stages[0], range(blocks))]
    usable = [each for each in played if each and each.finished and _level_in(each)]
    return _estimate(usable) if len(usable) == len(played) else None


def make_ladder_board(rotations: Sequence[Rotation]) -> Board:
    """The players, each rated by its own games against levels."""
    by_player = defaultdict(list)
    for rotation in rotations:
        by_player[rated_player(rotation[0])].append(rotation)
    rated = [game for rotation in rotations for game in counted(rotation)]
    games = [game for game in rated if game.summary.finished]
    unfinished = [game for rotation in rotations for game in rotation if game.pending]
    everyone = sorted({label for rotation in rotations for label in rotation[0].labels})
    rows = [row for row in records(everyone, games, unfinished) if row.name in by_player]
    errors = {row.name: _add_rating(row, by_player[row.name]) for row in rows}
    rows.sort(key=lambda row: -(row.rating or 0))
    board = Board(
        title=f"against the levels, {games[0].summary.conditions}",
        mode="1v1",
        fingerprints=[_conditions()],
        sides=2,
        anchor=f"bot:{ANCHOR_BOT}",
        games=len(games),
        unfinished=len(unfinished),
        rotations=sum(bool(counted(rotation)) for rotation in rotations),
        seeds=len(set(map(block_of, rated))),
        maps=len({game.summary.terrain for game in rated}),
        seats=_seats(games),
        players=rows,
        differences=[_difference(a, b, errors) for a, b in combinations(rows, 2)],
        levels=[each for row in rows for each in _records_against_levels(row.name, games)],
    )
    _add_ranks(board)
    return board


def _add_rating(row: Standing, rotations: Sequence[Rotation]) -> float:
    """Gives the part of its error that is the ladder's, signed by its side of the anchor."""
    point = _estimate(game.summary for rotation in rotations for game in counted(rotation))
    games = [game.summary for rotation in rotations for game in rotation]
    outcomes: list[Interval] = [point.interval]
    if not all(each.finished for each in games):
        outcomes += [_estimate(games, end).interval for end in (0, 1)]
    middles, lows, highs, open_below, open_above = zip(*outcomes, strict=True)
    row.rating, row.low, row.high = (round(n, 1) for n in (middles[0], min(lows), max(highs)))
    row.open_below, row.open_above = any(open_below), any(open_above)
    row.level = NAMES[nearest(ladder(), middles[0])]
    return math.copysign(point.ladder_error, middles[0] - ratings()[ANCHOR_BOT].rating)


def _difference(a: Standing, b: Standing, errors: Mapping[str, float]) -> Difference:
    """The levels' error builds up from the anchor, so two on one side of it share the lesser's."""
    ours, theirs = errors[a.name], errors[b.name]
    shared = 2 * (Z * min(abs(ours), abs(theirs))) ** 2 if ours * theirs > 0 else 0
    (rating, low, high), (other, other_low, other_high) = (
        [value or 0 for value in (row.rating, row.low, row.high)] for row in (a, b)
    )

    def reach(own: float, others: float) -> float:
        return math.sqrt(max(0, own**2 + others**2 - shared))

    return Difference(
        name=a.name, other=b.name, wins=0, draws=0, losses=0,
        difference=round(rating - other, 1),
        low=round(rating - other - reach(rating - low, other_high - other), 1),
        high=round(rating - other + reach(high - rating, other - other_low), 1),
        open_below=a.open_below or b.open_above, open_above=a.open_above or b.open_below,
    )  # fmt: skip


def _add_ranks(board: Board) -> None:
    clear = [each for each in board.differences if (each.low or 0) > 0 and not each.open_below]
    ahead, behind = Counter(each.name for each in clear), Counter(each.other for each in clear)
    for row in board.players:
        row.best_rank, row.worst_rank = 1 + behind[row.name], len(board.players) - ahead[row.name]


def _seats(games: Sequence[Found]) -> Seats:
    first = round(fmean(game.summary.places[0] for game in games), 4)
    return Seats(mean_places=[first, round(3 - first, 4)], first_seat_score=round(2 - first, 4))


def _records_against_levels(name: str, games: Iterable[Found]) -> list[Difference]:
    results: defaultdict[int, Counter[str]] = defaultdict(Counter)
    for game in (game for game in games if rated_player(game) == name):
        seat, place = _level(game.summary)
        results[place][game.summary.result(1 - seat)] += 1
    return [
        Difference(name=name, other=NAMES[place], wins=n["win"], draws=n["draw"], losses=n["loss"])
        for place, n in sorted(results.items(), reverse=True)
    ]
