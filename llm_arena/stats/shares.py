"""The interval of a plain share."""

from scipy.stats import binomtest


def wilson(successes: int, trials: int) -> tuple[float, float]:
    """Wilson's 95% score interval."""
    interval = binomtest(successes, trials).proportion_ci(method="wilson")
    return float(interval.low), float(interval.high)
