"""Ratings whose intervals hold however the unfinished games come out."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import combinations

import numpy as np

from llm_arena.results.stats.bradley_terry import (
    Fixed,
    Flags,
    Floats,
    Games,
    covariance_of,
    information,
)
from llm_arena.results.stats.intervals import Clusters, Interval, Ratings, rate, seat_advantage

# Each pair of entrants can need two fits of its own. Above this many, only those with the
# reference get them, and the others' intervals are widened by way of the reference.
_MOST_TO_PAIR = 12
_NO_EFFECT = 1e-9


def rate_with_unfinished(
    games: Games,
    clusters: Clusters,
    fixed: Fixed,
    mean_of: Sequence[int] = (),
    *,
    unfinished: Flags,
    counted: Flags,
) -> Ratings:
    """Like `rate` on the `counted` games, with each interval widened to the extreme outcomes."""
    point = rate(games.only(counted), clusters.only(counted), fixed, mean_of)
    if not unfinished.any():
        return point
    outcomes = [
        rate(replace(games, score=score), clusters, fixed, mean_of)
        for score in _extremes(games, unfinished, fixed, mean_of)
    ]
    entrants = range(games.entrants)
    differences = [
        [_cover(point.differences[i][j], [o.differences[i][j] for o in outcomes]) for j in entrants]
        for i in entrants
    ]
    ratings = [_cover(point.ratings[i], [o.ratings[i] for o in outcomes]) for i in entrants]
    if games.entrants > _MOST_TO_PAIR:
        _widen_by_way_of(min(fixed), differences, point.differences)
    return Ratings(ratings, differences)


def seat_with_unfinished(
    games: Games, clusters: Clusters, *, unfinished: Flags, counted: Flags
) -> Interval:
    """Like `seat_advantage`, widened to the first side winning or losing every unfinished game."""
    scores = [np.where(unfinished, end, games.score) for end in (0, 1) if unfinished.any()]
    return _cover(
        seat_advantage(games.only(counted), clusters.only(counted)),
        [seat_advantage(replace(games, score=score), clusters) for score in scores],
    )


def _extremes(
    games: Games, unfinished: Flags, fixed: Fixed, mean_of: Sequence[int]
) -> Iterator[Floats]:
    """The games' scores under each outcome that is the best or the worst for some figure."""
    count = games.entrants
    each = np.eye(count + 1)
    pairs = combinations(range(count), 2) if count <= _MOST_TO_PAIR else ()
    contrasts = np.array([
        *each[:count],
        *(each[i] - each[j] for i, j in pairs),
        *(each[:count] - each[[*mean_of]].mean(0) if mean_of else ()),
    ])  # fmt: skip
    even = covariance_of(information(count, games.columns, np.full(len(unfinished), 0.25)), fixed)
    # How far a win for a game's first side raises the figure.
    effects = (games.only(unfinished).design() @ even @ contrasts.T).T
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
