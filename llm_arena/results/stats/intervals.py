"""95% intervals: for Bradley-Terry ratings, for mean places, and for proportions.

`docs/ratings.md` gives the methods and their coverage.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from statistics import NormalDist, fmean
from typing import NamedTuple

import numpy as np
from scipy import sparse

from llm_arena.results.stats.bradley_terry import (
    ELO,
    FIRTH,
    Fixed,
    Flags,
    Floats,
    Games,
    Integers,
    connected_groups,
    covariance_of,
    expected_scores,
    fit,
    gap_variances,
    information,
)
from llm_arena.results.stats.rates import mean_interval

Z = NormalDist().inv_cdf(0.975)
# A few games cannot show how strongly they are correlated, so each estimate of that is shrunk
# towards a conservative prior, which has the weight of this many pseudo-observations.
_PRIOR_ROTATIONS = 3  # rotations whose games all go the same way
_PRIOR_CLUSTERS = 10  # a cluster is one entrant's games on one map
_PRIOR_CORRELATION = 0.2  # within such a cluster, between its results against different opponents
_BLOCKS_TO_TRUST = 20  # with this many, the variance by block weighs about as much as the pooled
_FEW_MAPS_POWER = 1.5  # how fast more maps lift the doubt that one map decides all its games
_LOOSE = 0.5  # a variance in log-odds: the games hold less information than eight even ones
_FAR = 30  # log-odds, which is more than the ladder spans
_MAX_LEVERAGE = 0.9
_MEETINGS_AT_ONCE = 4096  # bounds the memory that a large board takes


class Interval(NamedTuple):
    """An estimate with its 95% interval. An open end is one that the games do not limit."""

    estimate: float
    low: float
    high: float
    open_below: bool = False
    open_above: bool = False


class Clusters(NamedTuple):
    """Each game's two clusters, by number."""

    rotation: Integers  # the games of one meeting on one map, which are usually one rotation
    block: Integers  # all the games on one map

    def only(self, kept: Flags) -> "Clusters":
        return Clusters(*(np.unique(each[kept], return_inverse=True)[1] for each in self))


@dataclass(frozen=True)
class Ratings:
    """Each entrant's rating and each pair's difference, in points."""

    ratings: list[Interval]
    differences: list[list[Interval]]  # the row's entrant minus the column's

    def rank_range(self, entrant: int) -> tuple[int, int]:
        """The best and the worst rank that the differences allow."""
        row = self.differences[entrant]
        better = sum(each.high < 0 and not each.open_above for each in row)
        worse = sum(each.low > 0 and not each.open_below for each in row)
        return 1 + better, len(row) - worse


def rate(games: Games, clusters: Clusters, fixed: Fixed, mean_of: Sequence[int] = ()) -> Ratings:
    """Fit ratings and their intervals. Games must link every entrant to a fixed one.

    With `mean_of`, each rating is given as its lead over the mean of those entrants.
    """
    count, reachability = games.entrants, games.reachability(fixed)
    # A column for each entrant, and a last one for what ratings are measured from.
    figures = np.diag([*[1.0] * count, 0])
    figures[[*mean_of], count] = 1 / max(1, len(mean_of))
    origin = [*(mean_of or fixed)]
    limited = np.ones((count + 1, count + 1), bool)
    limited[:count, :count] = reachability
    limited[:count, count] = reachability[:, origin].all(1)
    limited[count, :count] = reachability[origin].all(0)
    # A game between two fixed entrants says nothing of anyone.
    useful = ~(np.isin(games.first, [*fixed]) & np.isin(games.second, [*fixed]))
    rows = _differences(games.only(useful), clusters.only(useful), fixed, figures, limited)
    return Ratings([row[count] for row in rows[:count]], [row[:count] for row in rows[:count]])


def seat_advantage(games: Games, clusters: Clusters) -> Interval:
    """What the first seat is worth between equals, from a fit that has a term for it."""
    groups = connected_groups(games.entrants, games.first, games.second)
    fixed = dict.fromkeys(np.unique(groups, return_index=True)[1].tolist(), 0.0)
    figures = np.zeros((games.entrants + 1, 2))
    figures[-1, 0] = 1
    limited = np.array([[True, games.score.max() > 0], [games.score.min() < 1, True]])
    return _differences(games, clusters, fixed, figures, limited, seat=True)[0][1]


def _differences(
    games: Games,
    clusters: Clusters,
    fixed: Fixed,
    figures: Floats,
    limited: Flags,
    *,
    seat: bool = False,
) -> list[list[Interval]]:
    """Each column of `figures`, a linear combination of the parameters, minus each other one.

    `limited` says whether the games set a lower limit to that difference.
    """

    def gaps(parameters: Floats) -> Floats:
        return np.subtract.outer(parameters @ figures, parameters @ figures)

    likeliest = fit(games, fixed, seat=seat)
    low = high = estimate = gaps(likeliest)
    if len(games.score):
        errors = _Errors(games, clusters, fixed, seat=seat)
        centre, skew = gaps(errors.centre), errors.skew(figures)
        half_width = Z * np.sqrt(variance := errors.variance(figures))
        # Towards an even score, a lopsided record says more than its standard error does. This is
        # the width of a score interval on that side, as Wilson's is.
        scale = np.maximum(np.abs(skew), 1e-6)
        inward = 2 * np.arcsinh(scale * half_width / 2) / scale
        low = np.minimum(estimate, centre - np.where(skew > 0, inward, half_width))
        high = np.maximum(estimate, centre + np.where(skew < 0, inward, half_width))
        if not seat:
            inflation = variance[:, -1] / np.maximum(errors.model_variance(figures)[:, -1], 1e-12)
            ratings = (figures - figures[:, -1:]).T
            for bound in _score_bounds(games, fixed, likeliest, ratings, inflation):
                low, high = np.minimum(low, gaps(bound)), np.maximum(high, gaps(bound))
    tables = (estimate * ELO, low * ELO, high * ELO, ~limited, ~limited.T)
    return [
        [Interval(*cell) for cell in zip(*row, strict=True)]
        for row in zip(*(each.tolist() for each in tables), strict=True)
    ]


def _score_bounds(
    games: Games, fixed: Fixed, likeliest: Floats, contrasts: Floats, inflation: Floats
) -> Iterator[Floats]:
    """The parameters at each end of a score interval, for each contrast that the games leave loose.

    A player that sweeps a weak opponent and is swept by a strong one may be anywhere between them.
    The likelihood is flat there, which no standard error describes.
    """
    columns, played, points = games.meetings
    expected = expected_scores(columns, likeliest)
    known = information(games.entrants, columns, played * expected * (1 - expected))
    directions = contrasts @ covariance_of(known, fixed)
    variances = (directions * contrasts).sum(1)

    def excess(distance: float, direction: Floats, allowed: float) -> float:
        first, second, _ = direction[columns].T
        there = expected_scores(columns, likeliest + distance * direction)
        score = (points - played * there) @ (first - second)
        return float(score**2 - allowed * (played * there * (1 - there)) @ (first - second) ** 2)

    for number in np.flatnonzero(variances > _LOOSE):
        from scipy.optimize import brentq  # slow to import, and large boards seldom need it

        line = directions[number] / variances[number], Z**2 * inflation[number]
        for far in (-_FAR, _FAR):
            if excess(0, *line) < 0 < excess(far, *line):  # or else that end is open
                yield likeliest + line[0] * brentq(excess, 0, far, args=line)


class _Errors:
    """The covariance of Firth's fit: the model's own, and sandwich estimates by each cluster."""

    def __init__(self, games: Games, clusters: Clusters, fixed: Fixed, *, seat: bool) -> None:
        rotation, block = clusters
        count, columns, design = games.entrants, games.columns, games.design()
        self._games, self.centre = games, fit(games, fixed, power=FIRTH, seat=seat)
        expected = expected_scores(columns, self.centre)
        weights, residual = expected * (1 - expected), games.score - expected
        observed = information(count, columns, weights)
        inverse = covariance_of(observed, fixed, seat=seat)
        self._model, self._from_games = inverse, inverse @ observed @ inverse

        # The fit follows each rotation a little, so residuals are scaled up by its leverage.
        leverage = np.bincount(rotation, gap_variances(columns, inverse) * weights)
        together = information(count, columns, weights * np.bincount(rotation)[rotation])
        self._worst = inverse @ together @ inverse  # if each rotation's games all go one way
        present = np.append(games.first, games.second)
        cells = len(np.unique(np.tile(block, 2) * count + present))
        self._few_maps = _few_maps_factor(2 * len(leverage) / cells, cells / len(set(present)))

        def sandwich(unit: Integers, weights: Floats) -> Floats:
            gradients = sparse.csr_array((weights, (unit, np.arange(len(unit))))) @ design
            return np.asarray(inverse @ (gradients.T @ gradients).toarray() @ inverse)

        adjusted = residual / np.sqrt(1 - np.minimum(leverage, _MAX_LEVERAGE))[rotation]
        self._by_rotation, blocks = sandwich(rotation, adjusted), int(block.max()) + 1
        by_block = sandwich(block, residual) * blocks / max(1, blocks - 1)
        block_weight = (blocks - 1) / (blocks - 1 + _BLOCKS_TO_TRUST)
        effect = _design_effect(games, clusters, residual, adjusted, count - len(fixed) + 1)
        self._by_block = block_weight * by_block + (1 - block_weight) * effect * self._by_rotation

    def model_variance(self, figures: Floats) -> Floats:
        return _spread(figures, self._model)

    def variance(self, figures: Floats) -> Floats:
        """Of each column minus each other one."""
        parts = self._model, self._from_games, self._worst, self._by_rotation, self._by_block
        model, from_games, worst, by_rotation, by_block = (_spread(figures, p) for p in parts)
        scatter = np.maximum(by_rotation, by_block)
        # An even game has an information of 1/4, so there are `4 / (model * size)` rotations.
        size = np.divide(worst, from_games, out=np.ones_like(worst), where=from_games > 1e-12)
        prior_weight = _PRIOR_ROTATIONS * model * size / (_PRIOR_ROTATIONS * model * size + 4)
        blended = prior_weight * worst * self._few_maps + (1 - prior_weight) * scatter
        return np.asarray(np.maximum(blended + model - from_games, 0))

    def skew(self, figures: Floats) -> Floats:
        """How lopsided the games behind each difference are: up to 1 for a sweep, or down to -1.

        It is the rate at which their information falls as the difference grows. Along a chain of
        entrants it is small, since each link takes only a part of any change.
        """
        columns, played, _ = self._games.meetings
        expected = expected_scores(columns, self.centre)
        cumulants = played * expected * (1 - expected) * (2 * expected - 1)
        moves, mixed = self._model @ figures, np.zeros((figures.shape[1],) * 2)
        for start in range(0, len(played), _MEETINGS_AT_ONCE):
            part = slice(start, start + _MEETINGS_AT_ONCE)
            first, second, seat = columns[part].T
            leads = moves[first] - moves[second] + moves[seat]
            mixed += (cumulants[part, None] * leads**2).T @ leads
        third = np.subtract.outer(mixed.diagonal(), mixed.diagonal()) - 3 * (mixed - mixed.T)
        model = self.model_variance(figures)
        return np.divide(third, model**2, out=np.zeros_like(third), where=model > 1e-12).clip(-1, 1)


def _spread(figures: Floats, covariance: Floats) -> Floats:
    """The variance of each column minus each other one."""
    between = figures.T @ covariance @ figures
    return np.asarray(np.maximum(np.add.outer(*[between.diagonal()] * 2) - 2 * between, 0))


def _few_maps_factor(opponents: float, maps: float) -> float:
    """How much larger the prior's variance is, since a map may decide several meetings at once.

    The games on one map cannot show that, so there all of an entrant's count as one.
    """
    return float(1 + (opponents - 1) / maps**_FEW_MAPS_POWER)


def _design_effect(
    games: Games, clusters: Clusters, residual: Floats, adjusted: Floats, fitted: int
) -> float:
    """The factor by which an entrant's score varies more by block than its rotations explain.

    It meets all its opponents on the same maps, and a map may suit it.
    """
    entrant = np.concatenate([games.first, games.second])

    def squares(unit: Integers, values: Floats) -> tuple[float, int]:
        _, cell = np.unique(np.tile(unit, 2) * games.entrants + entrant, return_inverse=True)
        totals = np.bincount(cell, np.concatenate([values, -values]))
        return float(totals @ totals), len(totals)

    by_block, cells = squares(clusters.block, residual)
    by_rotation, rotations = squares(clusters.rotation, adjusted)
    guess = 1 + _PRIOR_CORRELATION * (rotations / cells - 1)
    freedom = cells - fitted
    if freedom <= 0:
        return guess
    seen = by_block * cells / by_rotation if by_rotation > 1e-9 else freedom * guess
    return (seen + _PRIOR_CLUSTERS * guess) / (freedom + _PRIOR_CLUSTERS)


def expected_inflation(
    variance: float, entrants: int, opponents: float, blocks: int, maps: int
) -> float:
    """The factor by which the priors enlarge a variance, if the games are in fact independent."""
    size = 2 * blocks / maps  # the games of one meeting on one map
    prior_share = _PRIOR_CLUSTERS / (_PRIOR_CLUSTERS + entrants * (maps - 1))
    prior_weight = _PRIOR_ROTATIONS * variance * size / (_PRIOR_ROTATIONS * variance * size + 4)
    design_effect = 1 + prior_share * _PRIOR_CORRELATION * (opponents - 1)
    worst = size * _few_maps_factor(opponents, maps)
    return prior_weight * worst + (1 - prior_weight) * design_effect


def mean_place(by_map: Sequence[float], seats: int) -> Interval:
    """An entrant's mean place in free-for-alls, with a t interval, from its mean on each map.

    One pseudo-observation is added, as far from the mean as a place can be, so that a few equal
    results claim no certainty.
    """
    mean = fmean(by_map)
    low, high = mean_interval(by_map, spread=max(mean - 1, seats - mean))
    return Interval(mean, max(1, low), min(seats, high))


def wilson(successes: int, trials: int) -> tuple[float, float]:
    """Wilson's 95% score interval for a proportion."""
    from scipy.stats import binomtest  # slow to import, and ratings do not need it

    interval = binomtest(successes, trials).proportion_ci(method="wilson")
    return float(interval.low), float(interval.high)
