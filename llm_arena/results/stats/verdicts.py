"""A sequential test between two players, which stops as soon as their paired results decide."""

import math
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

INCONCLUSIVE = "inconclusive"
ERROR = 0.05
_MEANS = np.linspace(0, 1, 1001)[1:-1, None]
_SHARES = np.linspace(0.05, 0.95, 10)  # of the most that could be staked without ruin
_STAKES = np.hstack([_SHARES / _MEANS, -_SHARES / (1 - _MEANS)])
_STEP = 0.001
_FINE_STEP = 0.0002
_FINE_MEANS = np.arange(_FINE_STEP, 1, _FINE_STEP)
_MIXTURE = 0.02  # the interval is narrowest once the squares add up to about ten times this


class ConfidenceSequence:
    """95% intervals for a mean that all hold at once, so that one may stop at any of them.

    Observations are from 0 to 1, in an order that does not depend on their values.

    It is a betting confidence sequence. For each candidate mean, a gambler bets on every
    observation against that mean being true. If it is true the bets are fair, and by Ville's
    inequality the wealth ever reaches 20 with a chance of at most 5%. The interval is the means
    against which it has not. The wealth is spread over fixed stakes on both sides, so nothing needs
    tuning to the variance.
    """

    def __init__(self) -> None:
        self.count, self._total = 0, 0.0
        self._wealth = np.ones_like(_STAKES)

    def add(self, value: float) -> None:
        self.count += 1
        self._total += value
        # Capping a gambler's wealth keeps it finite, and can only widen the interval.
        self._wealth = np.minimum(self._wealth * (1 + _STAKES * (value - _MEANS)), 1e300)

    @property
    def mean(self) -> float:
        return self._total / self.count if self.count else 0.5

    @property
    def interval(self) -> tuple[float, float]:
        """The current interval. Its ends are the nearest candidate means that are ruled out."""
        plausible = np.append(_MEANS[self._wealth.mean(1) < 1 / ERROR], self.mean)
        low, high = float(plausible.min()) - _STEP, float(plausible.max()) + _STEP
        return max(0, round(low, 6)), min(1, round(high, 6))


class NormalisedSequence:
    """Like a ConfidenceSequence, for differences that are small beside their range.

    Bets that cannot be ruinous would be too small there. This is the self-normalised normal
    mixture, whose stakes are bounded by the squares so far. It is exact for differences that are
    symmetric about their mean, as between equal players, and otherwise holds as they grow many.
    """

    def __init__(self) -> None:
        self.count, self._total, self._squares = 0, 0.0, 0.0

    def add(self, value: float) -> None:
        self.count += 1
        self._total += value
        self._squares += value**2

    @property
    def interval(self) -> tuple[float, float]:
        excess = self._total - self.count * _FINE_MEANS
        spread = self._squares - _FINE_MEANS * (self._total + excess) + _MIXTURE
        plausible = _FINE_MEANS[excess**2 < spread * np.log(spread / _MIXTURE / ERROR**2)]
        plausible = np.append(plausible, self._total / self.count)
        low, high = float(plausible.min()) - _FINE_STEP, float(plausible.max()) + _FINE_STEP
        return max(0, round(low, 6)), min(1, round(high, 6))


NewSequence = Callable[[], ConfidenceSequence | NormalisedSequence]


class Verdict(NamedTuple):
    """The test's result, with the interval for the mean score when it stopped."""

    word: str  # better, worse, equivalent or inconclusive
    pairs: int  # that it rests on
    low: float
    high: float
    hopeless: bool = False  # whether more pairs cannot overcome the allowance


def decide(
    pairs: Sequence[float],
    margin: float,
    *,
    at_best: Sequence[float] | None = None,
    allowance: float = 0,
    sequence: NewSequence = ConfidenceSequence,
) -> Verdict:
    """Test one player's scores in pairs of games, stopping at the first pair that settles it.

    An even pair scores 0.5. The players are equivalent if the mean is within `margin` of that.
    Where games are unfinished, `pairs` takes them as lost and `at_best` as won. Both ends of the
    interval are moved out by `allowance`.
    """
    lower = sequence()
    upper = lower if at_best is None or at_best == pairs else sequence()
    verdict = Verdict(INCONCLUSIVE, 0, 0.0, 1.0)
    for worst, best in zip(pairs, at_best or pairs, strict=True):
        lower.add(worst)
        # The ends are means that have been ruled out.
        low, high = lower.interval
        if upper is not lower:
            upper.add(best)
            high = upper.interval[1]
        hopeless = 0.5 - allowance < low and high < 0.5 + allowance
        low, high, word = max(0, low - allowance), min(1, high + allowance), INCONCLUSIVE
        if low >= 0.5 or high <= 0.5:
            word = "better" if low >= 0.5 else "worse"
        elif 0.5 - margin <= low and high <= 0.5 + margin:
            word = "equivalent"
        verdict = Verdict(word, lower.count, low, high, hopeless)
        if word != INCONCLUSIVE or hopeless:
            break
    return verdict


def rating_gap(score: float) -> float | None:
    """The gap in rating points that a mean score implies, or None for a score of 0 or 1."""
    return 400 * math.log10(score / (1 - score)) if 0 < score < 1 else None


def expected_score(gap: float) -> float:
    """The mean score of a player who is this many rating points ahead."""
    return 1 / (1 + 10 ** (-min(gap, 4000) / 400))
