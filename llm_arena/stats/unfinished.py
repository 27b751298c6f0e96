"""Ratings whose intervals hold however the unfinished games come out."""

from collections.abc import Iterator, Sequence
from itertools import combinations

import numpy as np

from llm_arena.stats.bradley_terry import (
    Flags,
    Floats,
    Games,
    Integers,
    information,
    prior_precision,
)
from llm_arena.stats.intervals import Interval, Ratings, rate

# Each pair of entrants can need two fits of its own. Above this many, only those with the
# reference get them, and the others' intervals are widened by way of the reference.
_MOST_TO_PAIR = 12
_NO_EFFECT = 1e-9


def rate_with_unfinished(
    games: Games,
    rotation: Integers,
    block: Integers,
    anchor: int | None,
    *,
    unfinished: Flags,
    counted: Flags,
) -> Ratings:
    """Like `rate` on the `counted` games, with each interval widened to the extreme outcomes."""

    def rate_only(kept: Flags, score: Floats) -> Ratings:
        some = Games(games.entrants, games.first[kept], games.second[kept], score[kept])
        units = (np.unique(each[kept], return_inverse=True)[1] for each in (rotation, block))
        return rate(some, next(units), next(units), anchor)

    point = rate_only(counted, games.score)
    if not unfinished.any():
        return point
    reference, everything = anchor or 0, np.ones_like(counted)
    outcomes = [rate_only(everything, score) for score in _extremes(games, unfinished, reference)]
    entrants = range(games.entrants)
    differences = [
        [_cover(point.differences[i][j], [o.differences[i][j] for o in outcomes]) for j in entrants]
        for i in entrants
    ]
    ratings = [_cover(point.ratings[i], [o.ratings[i] for o in outcomes]) for i in entrants]
    if games.entrants > _MOST_TO_PAIR:
        _widen_by_way_of(reference, differences, point.differences)
    return Ratings(ratings, differences, _cover(point.seat, [o.seat for o in outcomes]))


def _extremes(games: Games, unfinished: Flags, reference: int) -> Iterator[Floats]:
    """The games' scores under each outcome that is the best or the worst for some figure."""
    count, design = games.entrants, games.design()
    each = np.eye(count + 1)
    pairs = combinations(range(count), 2)
    contrasts = np.array([
        *(each[i] - each[j] for i, j in pairs if count <= _MOST_TO_PAIR or reference in (i, j)),
        *(each[:count] - each[:count].mean(0)),
        each[count],
    ])  # fmt: skip
    even = information(design, np.full(len(unfinished), 0.5)) + np.diag(prior_precision(count))
    # How far a win for a game's first side raises the figure.
    effects = (design[np.flatnonzero(unfinished)] @ np.linalg.solve(even, contrasts.T)).T
    # A game between two others has none, and goes both ways: rounding must not choose for it.
    helps = np.vstack([effects > _NO_EFFECT, effects > -_NO_EFFECT])
    for wins in np.unique(np.vstack([helps, ~helps]), axis=0):
        score = games.score.copy()
        score[unfinished] = wins
        yield score


def _cover(point: Interval, outcomes: Sequence[Interval]) -> Interval:
    _, low, high, open_below, open_above = zip(point, *outcomes, strict=True)
    return Interval(point.estimate, min(low), max(high), any(open_below), any(open_above))


def _widen_by_way_of(
    reference: int, covered: list[list[Interval]], point: Sequence[Sequence[Interval]]
) -> None:
    """A difference can move by no more than its two entrants can against the reference."""
    down = [
        was[reference].low - now[reference].low for was, now in zip(point, covered, strict=True)
    ]
    up = [
        now[reference].high - was[reference].high for was, now in zip(point, covered, strict=True)
    ]
    for i, row in enumerate(covered):
        for j, interval in enumerate(row):
            if i != j:
                low, high = point[i][j].low - down[i] - up[j], point[i][j].high + up[i] + down[j]
                row[j] = interval._replace(
                    low=min(interval.low, low), high=max(interval.high, high)
                )
