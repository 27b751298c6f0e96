"""Rating one player against opponents of known rating: whom it plays next, and when to stop.

Pairs of games are played in rounds, and a round's opponents follow from the earlier rounds alone.
So a run plays the same games however often it is stopped and resumed.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.special import log_expit

from llm_arena.results.stats.bradley_terry import ELO, Games
from llm_arena.results.stats.intervals import Clusters, Interval, Z, rate

MARGIN, OFF_LADDER = "margin", "off_ladder"

_STEP = 5  # rating points
_TAIL = 400  # the prior is flat over the ladder, and falls off beyond it with this deviation
_GROWTH = 0.6  # a round has that share of the pairs before it
_BEYOND = 300  # rating points past an end of the ladder, where games say too little
_SEARCH_PAIRS = 4  # that are spent before the opponents are about even


class Pair(NamedTuple):
    """One map, played from both seats."""

    opponent: int  # its place on the ladder
    scores: tuple[float, float]  # the player's


def round_of(pair: int) -> range:
    """The numbers of the pairs in the same round as this one."""
    pairs = range(1)
    while pair not in pairs:
        pairs = range(pairs.stop, pairs.stop + math.ceil(_GROWTH * pairs.stop))
    return pairs


def opponents_after(ladder: Sequence[float], pairs: Sequence[Pair]) -> list[int]:
    """The opponents of the round that follows, spread as the rating may be, the likeliest first."""
    grid = np.arange(ladder[0] - 2 * _TAIL, ladder[-1] + 2 * _TAIL, _STEP)
    posterior = -(((grid - grid.clip(ladder[0], ladder[-1])) / _TAIL) ** 2) / 2
    for opponent, scores in pairs:
        gap = (grid - ladder[opponent]) / ELO
        posterior += sum(scores) * log_expit(gap) + (2 - sum(scores)) * log_expit(-gap)
    mass = np.cumsum(np.exp(posterior - posterior.max()))
    size = len(round_of(len(pairs)))
    places = sorted(range(1, size + 1), key=lambda place: abs(2 * place - size - 1))
    targets = np.interp(np.array(places) / (size + 1), mass / mass[-1], grid)
    # Rounded, so that another machine's arithmetic picks the same.
    return [int(np.abs(np.array(ladder) - round(target, 2)).argmin()) for target in targets]


def estimate(ladder: Sequence[float], pairs: Sequence[Pair]) -> Interval:
    """The rating, as a leaderboard gives it."""
    player, opponents = len(ladder), np.repeat([pair.opponent for pair in pairs], 2)
    scores = np.array([pair.scores for pair in pairs], float).ravel()
    games = Games(player + 1, np.full(len(scores), player), opponents, scores)
    maps = np.arange(len(scores)) // 2
    return rate(games, Clusters(maps, maps), dict(enumerate(ladder))).ratings[player]


def reason_to_stop(ladder: Sequence[float], rating: Interval, margin: float) -> str | None:
    """Why more games would be wasted, if they would."""
    if rating.high - rating.low <= 2 * margin and not (rating.open_below or rating.open_above):
        return MARGIN
    below = rating.estimate < ladder[0] - _BEYOND and rating.high < ladder[0]
    above = rating.estimate > ladder[-1] + _BEYOND and rating.low > ladder[-1]
    return OFF_LADDER if below or above else None


def pairs_to_begin(ladder: Sequence[float], pairs: Sequence[Pair], margin: float) -> int:
    """How many more pairs to play at once: the rest of the round, unless fewer should do."""
    if not pairs:
        return len(round_of(0))
    rating = estimate(ladder, pairs)
    if reason_to_stop(ladder, rating, margin):
        return 0
    lacking = len(pairs) * (((rating.high - rating.low) / 2 / margin) ** 2 - 1)
    # The interval usually narrows faster than this foresees, as the opponents grow more even.
    return min(max(1, math.ceil(lacking / 2)), round_of(len(pairs)).stop - len(pairs))


def likely_pairs(margin: float) -> int:
    """How many pairs a margin should take, if its games are independent."""
    return _SEARCH_PAIRS + math.ceil(2 * (Z * ELO / margin) ** 2)


def likely_margin(pairs: int) -> float | None:
    """The margin that so many pairs should reach. None if they are likely to give only a bound."""
    return Z * ELO * math.sqrt(2 / (pairs - _SEARCH_PAIRS)) if pairs > _SEARCH_PAIRS + 1 else None
