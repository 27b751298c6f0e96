"""A confidence sequence: 95% intervals for a mean that all hold at once, so one may stop at any.

For each candidate mean, a gambler bets on every observation against that mean being true. If it is,
the bets are fair, and by Ville's inequality the wealth ever reaches 20 with a chance of at most 5%.
The interval is the means against which it has not. The wealth is spread over fixed stakes on both
sides, so nothing needs tuning to the variance.
"""

import numpy as np

ERROR = 0.05
_MEANS = np.linspace(0, 1, 1001)[1:-1, None]
_SHARES = np.linspace(0.05, 0.95, 10)  # of the most that could be staked without ruin
_STAKES = np.hstack([_SHARES / _MEANS, -_SHARES / (1 - _MEANS)])
_STEP = 0.001


class ConfidenceSequence:
    """For observations from 0 to 1, in an order that does not depend on their values."""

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
        """Out to the nearest candidate on each side that is ruled out."""
        plausible = np.append(_MEANS[self._wealth.mean(1) < 1 / ERROR], self.mean)
        low, high = float(plausible.min()) - _STEP, float(plausible.max()) + _STEP
        return max(0, round(low, 6)), min(1, round(high, 6))
