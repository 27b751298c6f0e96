"""Rating one player by its games against opponents of known rating, and choosing the next ones.

The estimate is the Bradley-Terry posterior on a grid. That is the same however the opponents were
chosen and whenever play stopped, as long as both followed from earlier results.
"""

import math
from collections.abc import Hashable, Sequence
from typing import NamedTuple

import numpy as np
from scipy.ndimage import gaussian_filter1d
from scipy.special import expit, log_expit

from llm_arena.stats.bradley_terry import ELO, Floats
from llm_arena.stats.intervals import Interval, Z

_STEP = 2  # rating points
_TAIL = 400  # the prior is flat over the ladder, and falls off beyond it with this deviation
_PRIOR_GAMES = 40  # even ones, taken to be independent, beside those that show how games scatter
_OFF_THE_LADDER = 100  # rating points
_LITTLE_TO_GAIN = 0.5  # the games' error, as a share of the ladder's
MARGIN, OFF_LADDER, LADDER_ERROR = "margin", "off_ladder", "ladder_error"


class Level(NamedTuple):
    rating: float
    error: float  # its standard error


class Played(NamedTuple):
    """One game of the player's."""

    opponent: Level
    score: float
    unit: Hashable  # games with the same may go together, as those on one map do


class Estimate:
    """What some games say of a player's rating."""

    def __init__(self, ladder: Sequence[Level], games: Sequence[Played]) -> None:
        self._ladder, self._games = ladder, games
        low, high = min(ladder).rating, max(ladder).rating
        self._grid = np.arange(low - 4 * _TAIL, high + 4 * _TAIL, _STEP)
        prior = -(((self._grid - self._grid.clip(low, high)) / _TAIL) ** 2) / 2
        ratings, errors = np.array([game.opponent for game in games]).reshape(-1, 2).T
        scores = np.array([game.score for game in games])
        gaps = (self._grid[:, None] - ratings) / ELO
        likelihood = log_expit(gaps) @ scores + log_expit(-gaps) @ (1 - scores)
        expected = expit(gaps[np.argmax(prior + likelihood)])
        weights = expected * (1 - expected)
        posterior = prior + likelihood / _dispersion(games, scores - expected, weights.sum())
        self._density = np.exp(posterior - posterior.max())
        # Neighbouring levels were measured by way of each other, so their errors do not cancel.
        self.ladder_error = float(np.average(errors, weights=weights)) if games else 0.0
        low, high = self._quantiles(self._density, [0.025, 0.975])
        self.games_error = (high - low) / (2 * Z)

    @property
    def interval(self) -> Interval:
        """The median with its 95% interval, which allows for the levels' own error."""
        blurred = gaussian_filter1d(self._density, max(0.1, self.ladder_error / _STEP))
        middle, low, high = self._quantiles(blurred, [0.5, 0.025, 0.975])
        scores = {game.score for game in self._games}
        return Interval(middle, low, high, open_below=scores <= {0}, open_above=scores <= {1})

    def reason_to_stop(self, margin: float) -> str | None:
        """Why more games would be wasted, if they would."""
        _, low, high, *open_ends = self.interval
        if high - low <= 2 * margin and not any(open_ends):
            return MARGIN
        below, above = min(self._ladder).rating - high, low - max(self._ladder).rating
        if max(below, above) > _OFF_THE_LADDER:
            return OFF_LADDER
        return LADDER_ERROR if self.games_error < _LITTLE_TO_GAIN * self.ladder_error else None

    def round_size(self, margin: float) -> int:
        """How many pairs to play at once: few while the rating is unknown, and none too many."""
        wanted = pairs_for(margin, self.ladder_error) - pairs_for(Z * self.games_error, 0)
        return max(1, min(math.floor(wanted), len(self._games) // 4))

    def opponents(self, pairs: int) -> list[int]:
        """The places on the ladder of the next opponents, spread as the rating may be."""
        targets = self._quantiles(self._density, np.arange(1, pairs + 1) / (pairs + 1))
        return [nearest(self._ladder, target) for target in targets]

    def _quantiles(self, density: Floats, shares: Sequence[float] | Floats) -> list[float]:
        cumulative = (np.cumsum(density) - density / 2) / density.sum()
        return [round(each, 3) for each in np.interp(shares, cumulative, self._grid).tolist()]


def nearest(ladder: Sequence[Level], rating: float) -> int:
    return min(range(len(ladder)), key=lambda place: abs(ladder[place].rating - rating))


def pairs_for(margin: float, ladder_error: float) -> float:
    """How many pairs of even games give an interval of so many points either way."""
    variance = max((margin / Z) ** 2 - ladder_error**2, (_LITTLE_TO_GAIN * ladder_error) ** 2)
    return 2 * ELO**2 / variance


def _dispersion(games: Sequence[Played], residuals: Floats, variance: float) -> float:
    """How much more the units' scores scatter than independent wins and losses would."""
    totals = dict.fromkeys((game.unit for game in games), 0.0)
    for game, residual in zip(games, residuals.tolist(), strict=True):
        totals[game.unit] += residual
    # The fit takes up one unit's worth.
    scatter = math.fsum(each**2 for each in totals.values()) + variance / max(1, len(totals))
    return (scatter + _PRIOR_GAMES / 4) / (variance + _PRIOR_GAMES / 4)
