"""95% intervals: for Bradley-Terry ratings, for mean places, and for proportions.

`docs/ratings.md` gives the methods and their coverage.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import NormalDist, fmean
from typing import NamedTuple

import numpy as np
from scipy import sparse
from scipy.special import expit, stdtrit

from llm_arena.stats.bradley_terry import (
    ELO,
    Flags,
    Floats,
    Games,
    Integers,
    fit,
    information,
    prior_precision,
)

Z = NormalDist().inv_cdf(0.975)
# A few games cannot show how strongly they are correlated, so each estimate of that is shrunk
# towards a conservative prior, which has the weight of this many pseudo-observations.
_PRIOR_ROTATIONS = 3  # rotations whose games all go the same way
_PRIOR_CLUSTERS = 10  # a cluster is one entrant's games on one map
_PRIOR_CORRELATION = 0.2  # within such a cluster, between its results against different opponents
_BLOCKS_TO_TRUST = 20  # with this many, the variance by block weighs about as much as the pooled
_FEW_MAPS_POWER = 1.5  # how fast more maps lift the doubt that one map decides all its games
_MAX_LEVERAGE = 0.9
_TOLERANCE = 1e-6  # so that rounding does not decide which side of 0 an even record is on


class Interval(NamedTuple):
    """An estimate with its 95% interval. An open end is one that only the prior keeps finite."""

    estimate: float
    low: float
    high: float
    open_below: bool = False
    open_above: bool = False


@dataclass(frozen=True)
class Ratings:
    """Each entrant's rating, each pair's difference, and the first seat's advantage, in points."""

    ratings: list[Interval]  # relative to the anchor, or without one to the mean
    differences: list[list[Interval]]  # the row's entrant minus the column's
    seat: Interval

    def rank_range(self, entrant: int) -> tuple[int, int]:
        """The best and the worst rank that the differences allow."""
        row = self.differences[entrant]
        better = sum(each.high < 0 and not each.open_above for each in row)
        worse = sum(each.low > 0 and not each.open_below for each in row)
        return 1 + better, len(row) - worse


def rate(games: Games, rotation: Integers, block: Integers, anchor: int | None) -> Ratings:
    """Fit ratings and their intervals, for entrants that are all connected by games.

    `rotation` and `block` give each game's clusters, numbered from 0: the games of one meeting on
    one map, which are usually one rotation, and all the games on one map.
    """
    count, reachability = games.entrants, games.reachability()
    covariance = _RobustCovariance(games, rotation, block)
    each = np.eye(count + 1)[:count]
    differences = [
        covariance.intervals(each[i] - each, ~reachability[i], ~reachability[:, i])
        for i in range(count)
    ]
    if anchor is None:
        ratings = covariance.intervals(
            each - each.mean(0), (~reachability).sum(1) > 0, (~reachability).sum(0) > 0
        )
    else:
        ratings = [row[anchor] for row in differences]
    seat = np.eye(count + 1)[count:]
    swept = [np.array([(games.score == score).all()]) for score in (0, 1)]
    return Ratings(ratings, differences, *covariance.intervals(seat, *swept))


class _RobustCovariance:
    """The fit's covariance: the model's own, with sandwich estimates by rotation and by block."""

    def __init__(self, games: Games, rotation: Integers, block: Integers) -> None:
        self._estimate, design = fit(games), games.design()
        expected = expit(design @ self._estimate)
        observed = information(design, expected)
        inverse = np.linalg.inv(observed + np.diag(prior_precision(games.entrants)))
        self._model, self._from_games = inverse, inverse @ observed @ inverse

        # The fit follows each rotation a little, so residuals are scaled up by its leverage.
        first, second = games.first, games.second
        gap = inverse[first, first] + inverse[second, second] - 2 * inverse[first, second]
        leverage = np.bincount(rotation, gap * expected * (1 - expected))
        residual = games.score - expected
        blocks = int(block.max()) + 1
        together = information(design, expected, np.bincount(rotation)[rotation])
        self._worst = inverse @ together @ inverse  # if each rotation's games all go one way
        clusters = len(np.unique(np.tile(block, 2) * games.entrants + np.append(first, second)))
        self._few_maps = _few_maps_factor(2 * len(leverage) / clusters, clusters / games.entrants)

        def sandwich(unit: Integers, weights: Floats) -> Floats:
            gradients = sparse.csr_array((weights, (unit, np.arange(len(unit))))) @ design
            return np.asarray(inverse @ (gradients.T @ gradients).toarray() @ inverse)

        adjusted = residual / np.sqrt(1 - np.minimum(leverage, _MAX_LEVERAGE))[rotation]
        self._by_rotation = sandwich(rotation, adjusted)
        by_block = sandwich(block, residual) * blocks / max(1, blocks - 1)
        block_weight = (blocks - 1) / (blocks - 1 + _BLOCKS_TO_TRUST)
        pooled = _design_effect(games, rotation, block, residual, adjusted) * self._by_rotation
        self._by_block = block_weight * by_block + (1 - block_weight) * pooled

    def intervals(self, contrasts: Floats, open_below: Flags, open_above: Flags) -> list[Interval]:
        """An interval for each row of `contrasts`, a linear combination of the parameters."""
        estimate, half_width = contrasts @ self._estimate, Z * np.sqrt(self._variance(contrasts))
        # Towards 0 a lopsided record says far more than its standard error does. This width makes
        # the bound Wilson's, exactly so for two entrants without a prior.
        inward = 2 * np.arcsinh(half_width / 2)
        low = estimate - np.where((estimate > _TOLERANCE) & ~open_below, inward, half_width)
        high = estimate + np.where((estimate < -_TOLERANCE) & ~open_above, inward, half_width)
        columns = (estimate * ELO, low * ELO, high * ELO, open_below, open_above)
        return [Interval(*row) for row in zip(*(each.tolist() for each in columns), strict=True)]

    def _variance(self, contrasts: Floats) -> Floats:
        parts = self._model, self._from_games, self._worst, self._by_rotation, self._by_block
        model, from_games, worst, by_rotation, by_block = (
            np.maximum(((contrasts @ covariance) * contrasts).sum(1), 0) for covariance in parts
        )
        scatter = np.maximum(by_rotation, by_block)
        # An even game has an information of 1/4, so there are `4 / (model * size)` rotations.
        size = np.divide(worst, from_games, out=np.ones_like(worst), where=from_games > 0)
        prior_weight = _PRIOR_ROTATIONS * model * size / (_PRIOR_ROTATIONS * model * size + 4)
        blended = prior_weight * worst * self._few_maps + (1 - prior_weight) * scatter
        return np.asarray(blended + model - from_games)


def _few_maps_factor(opponents: float, maps: float) -> float:
    """How much larger the prior's variance is, since a map may decide several meetings at once.

    The games on one map cannot show that, so there all of an entrant's count as one.
    """
    return float(1 + (opponents - 1) / maps**_FEW_MAPS_POWER)


def _design_effect(
    games: Games, rotation: Integers, block: Integers, residual: Floats, adjusted: Floats
) -> float:
    """The factor by which an entrant's score varies more by block than its rotations explain.

    It meets all its opponents on the same maps, and a map may suit it.
    """
    entrant = np.concatenate([games.first, games.second])

    def squares(unit: Integers, values: Floats) -> tuple[float, int]:
        _, cell = np.unique(np.tile(unit, 2) * games.entrants + entrant, return_inverse=True)
        totals = np.bincount(cell, np.concatenate([values, -values]))
        return float(totals @ totals), len(totals)

    (by_block, clusters), (by_rotation, rotations) = (
        squares(block, residual),
        squares(rotation, adjusted),
    )
    guess = 1 + _PRIOR_CORRELATION * (rotations / clusters - 1)
    freedom = clusters - games.entrants  # the fit takes up one for each entrant
    seen = by_block * clusters / by_rotation if by_rotation > 1e-9 else freedom * guess
    return (seen + _PRIOR_CLUSTERS * guess) / (freedom + _PRIOR_CLUSTERS) if freedom else guess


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
    count, mean = len(by_map), fmean(by_map)
    furthest = max(mean - 1, seats - mean)
    squares = math.fsum((place - mean) ** 2 for place in by_map) + furthest**2
    half_width = float(stdtrit(count, 0.975)) * math.sqrt(squares) / count
    return Interval(mean, max(1, mean - half_width), min(seats, mean + half_width))


def wilson(successes: int, trials: int) -> tuple[float, float]:
    """Wilson's 95% score interval for a proportion."""
    from scipy.stats import binomtest  # slow to import, and ratings do not need it

    interval = binomtest(successes, trials).proportion_ci(method="wilson")
    return float(interval.low), float(interval.high)
