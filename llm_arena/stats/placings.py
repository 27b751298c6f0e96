"""Mean places in free-for-alls."""

import math
from collections.abc import Sequence
from statistics import fmean

from scipy.special import stdtrit

from llm_arena.stats.intervals import Interval


def mean_place(by_seed: Sequence[float], seats: int) -> Interval:
    """From an entrant's mean place on each of its seeds, with a 95% t interval.

    One more seed is imagined, as far from the mean as a place can be, so that a few alike
    claim no certainty.
    """
    count, mean = len(by_seed), fmean(by_seed)
    furthest = max(mean - 1, seats - mean)
    squares = math.fsum((place - mean) ** 2 for place in by_seed) + furthest**2
    reach = float(stdtrit(count, 0.975)) * math.sqrt(squares) / count
    return Interval(mean, max(1, mean - reach), min(seats, mean + reach))
