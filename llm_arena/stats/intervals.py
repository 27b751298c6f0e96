"""95% intervals for Bradley-Terry ratings. `docs/ratings.md` gives the method and its coverage."""

from dataclasses import dataclass
from statistics import NormalDist
from typing import NamedTuple

import numpy as np
from scipy import sparse
from scipy.special import expit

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
# A few games cannot show how much they hang together, so each measure of that starts from a
# cautious guess, which has the weight of so many observations.
_IMAGINED_ROTATIONS = 3  # whose games all go the same way
_IMAGINED_FORMS = 10  # one entrant's form on one map, correlated across its opponents by this:
_FORM_CORRELATION = 0.2
_BLOCKS_TO_TRUST = 20  # with so many, a difference's own scatter over them counts for half
_MOST_LEVERAGE = 0.9
_LEVEL = 1e-6  # so that rounding does not decide which side of 0 an even record is on


class Interval(NamedTuple):
    """In rating points. An open end is one that only the prior keeps finite."""

    estimate: float
    low: float
    high: float
    open_below: bool = False
    open_above: bool = False


@dataclass(frozen=True)
class Ratings:
    ratings: list[Interval]  # less the anchor's, or without an anchor less the mean
    differences: list[list[Interval]]  # the row's entrant less the column's
    seat: Interval

    def rank_range(self, entrant: int) -> tuple[int, int]:
        """The best and the worst rank that the differences allow."""
        row = self.differences[entrant]
        better = sum(each.high < 0 and not each.open_above for each in row)
        worse = sum(each.low > 0 and not each.open_below for each in row)
        return 1 + better, len(row) - worse


def rate(games: Games, rotation: Integers, block: Integers, anchor: int | None) -> Ratings:
    """For connected entrants. Rotations, and blocks of those on one seed, are numbered from 0."""
    count, chains = games.entrants, games.chains()
    spread = _Spread(games, rotation, block)
    each = np.eye(count + 1)[:count]
    differences = [
        spread.intervals(each[i] - each, ~chains[i], ~chains[:, i]) for i in range(count)
    ]
    if anchor is None:
        ratings = spread.intervals(each - each.mean(0), (~chains).sum(1) > 0, (~chains).sum(0) > 0)
    else:
        ratings = [row[anchor] for row in differences]
    seat = np.eye(count + 1)[count:]
    swept = [np.array([(games.score == score).all()]) for score in (0, 1)]
    return Ratings(ratings, differences, *spread.intervals(seat, *swept))


class _Spread:
    """How far the estimate may be out: by the model, and by the scatter of rotations and blocks."""

    def __init__(self, games: Games, rotation: Integers, block: Integers) -> None:
        self._estimate, design = fit(games), games.design()
        expected = expit(design @ self._estimate)
        observed = information(design, expected)
        inverse = np.linalg.inv(observed + np.diag(prior_precision(games.entrants)))
        self._model, self._from_games = inverse, inverse @ observed @ inverse

        # The fit follows each rotation a little, which hides that share of its scatter.
        first, second = games.first, games.second
        gap = inverse[first, first] + inverse[second, second] - 2 * inverse[first, second]
        leverage = np.bincount(rotation, gap * expected * (1 - expected))
        residual = games.score - expected
        blocks = int(block.max()) + 1
        self._games_in_rotation = int(np.bincount(rotation).max())

        def sandwich(unit: Integers, weights: Floats) -> Floats:
            slopes = sparse.csr_array((weights, (unit, np.arange(len(unit))))) @ design
            return np.asarray(inverse @ (slopes.T @ slopes).toarray() @ inverse)

        restored = residual / np.sqrt(1 - np.minimum(leverage, _MOST_LEVERAGE))[rotation]
        self._by_rotation = sandwich(rotation, restored)
        by_block = sandwich(block, residual) * blocks / max(1, blocks - 1)
        trust = (blocks - 1) / (blocks - 1 + _BLOCKS_TO_TRUST)
        pooled = _inflation(games, rotation, block, residual, restored) * self._by_rotation
        self._by_block = trust * by_block + (1 - trust) * pooled

    def intervals(self, contrasts: Floats, open_below: Flags, open_above: Flags) -> list[Interval]:
        estimate, reach = contrasts @ self._estimate, Z * np.sqrt(self._variance(contrasts))
        # Towards 0 a lopsided record says far more than its standard error does. This width makes
        # the bound Wilson's, exactly so for two entrants without a prior.
        inward = 2 * np.arcsinh(reach / 2)
        low = estimate - np.where((estimate > _LEVEL) & ~open_below, inward, reach)
        high = estimate + np.where((estimate < -_LEVEL) & ~open_above, inward, reach)
        columns = (estimate * ELO, low * ELO, high * ELO, open_below, open_above)
        return [Interval(*row) for row in zip(*(each.tolist() for each in columns), strict=True)]

    def _variance(self, contrasts: Floats) -> Floats:
        model, from_games, by_rotation, by_block = (
            np.maximum(((contrasts @ covariance) * contrasts).sum(1), 0)
            for covariance in (self._model, self._from_games, self._by_rotation, self._by_block)
        )
        scatter = np.maximum(by_rotation, by_block)
        # An even rotation of two games has an information of a half, so `2 / model` are on hand.
        doubt = _IMAGINED_ROTATIONS * model / (_IMAGINED_ROTATIONS * model + 2)
        worst = self._games_in_rotation * from_games
        return np.asarray(doubt * worst + (1 - doubt) * scatter + model - from_games)


def _inflation(
    games: Games, rotation: Integers, block: Integers, residual: Floats, restored: Floats
) -> float:
    """How much more an entrant's score scatters by block than its rotations would make it.

    It meets all its opponents on the same maps, and a map may suit it.
    """
    entrant = np.concatenate([games.first, games.second])

    def squares(unit: Integers, values: Floats) -> tuple[float, int]:
        _, cell = np.unique(np.tile(unit, 2) * games.entrants + entrant, return_inverse=True)
        totals = np.bincount(cell, np.concatenate([values, -values]))
        return float(totals @ totals), len(totals)

    (by_block, forms), (by_rotation, rotations) = (
        squares(block, residual),
        squares(rotation, restored),
    )
    guess = 1 + _FORM_CORRELATION * (rotations / forms - 1)
    free = forms - games.entrants  # the fit takes up one for each entrant
    seen = by_block * forms / by_rotation if by_rotation > 1e-9 else free * guess
    return (seen + _IMAGINED_FORMS * guess) / (free + _IMAGINED_FORMS) if free else guess


def expected_caution(variance: float, entrants: int, opponents: float, blocks: int) -> float:
    """By how much the cautious guesses enlarge a variance, if the games are in fact independent."""
    guessed = _IMAGINED_FORMS / (_IMAGINED_FORMS + entrants * max(0, blocks - 1))
    doubt = _IMAGINED_ROTATIONS * variance / (_IMAGINED_ROTATIONS * variance + 2)
    return 2 * doubt + (1 - doubt) * (1 + guessed * _FORM_CORRELATION * (opponents - 1))
