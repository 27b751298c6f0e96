"""Rates that are pooled over games, with each game as one unit of evidence."""

from collections.abc import Sequence
from math import fsum, sqrt

Sample = Sequence[tuple[float, float]]  # each game's total, and what that is to be divided by


def pooled(games: Sample) -> float:
    exposure = fsum(size for _, size in games)
    return fsum(total for total, _ in games) / exposure if exposure else 0.0


def standard_error(games: Sample) -> float | None:
    """Of the pooled rate, by linearising the ratio. None for fewer than two games."""
    games = [game for game in games if game[1]]
    if len(games) < 2:
        return None
    rate, exposure = pooled(games), fsum(size for _, size in games)
    squares = fsum((total - rate * size) ** 2 for total, size in games)
    return sqrt(squares * len(games) / (len(games) - 1)) / exposure


def interval(games: Sample, most: float) -> tuple[float, float]:
    """The pooled rate's 95% interval. One game does not narrow it from 0 to `most`."""
    from scipy.special import stdtrit

    if (error := standard_error(games)) is None:
        return 0, most
    margin = float(stdtrit(sum(bool(size) for _, size in games) - 1, 0.975)) * error
    return max(0, pooled(games) - margin), min(most, pooled(games) + margin)


def paired_difference(games: Sample, others: Sample) -> tuple[float, float | None]:
    """One pooled rate less another from the same units, and its 95% margin if there are several."""
    from scipy.special import stdtrit

    def residuals(sample: Sample) -> list[float]:
        rate, exposure = pooled(sample), fsum(size for _, size in sample)
        return [(total - rate * size) / exposure for total, size in sample]

    difference, units = pooled(games) - pooled(others), len(games)
    if units < 2:
        return difference, None
    squares = fsum((a - b) ** 2 for a, b in zip(residuals(games), residuals(others), strict=True))
    return difference, float(stdtrit(units - 1, 0.975)) * sqrt(squares * units / (units - 1))


def paired_interval(differences: Sequence[float], games: int) -> tuple[float, float]:
    """The 95% interval for a mean difference in percentage points, from one for each map.

    The error allows for two more of the `games` to have differed wholly, so that maps which all
    happen to agree do not make the interval a point.
    """
    from scipy.special import stdtrit

    sample = [(each, 1.0) for each in differences]
    if (error := standard_error(sample)) is None:
        return -100, 100
    margin = float(stdtrit(len(sample) - 1, 0.975)) * sqrt(error**2 + 2 * (100 / games) ** 2)
    return max(-100, pooled(sample) - margin), min(100, pooled(sample) + margin)


def excess(games: Sample, others: Sample, unit: float = 1) -> float:
    """By how many standard errors one rate exceeds another.

    The error is at least that of independent events of size `unit`, which matters in few games.
    """
    if not (rate := pooled([*games, *others])):
        return 0
    sizes = [fsum(size for _, size in each) for each in (games, others)]
    if not all(sizes):
        return 0
    variance = sum(
        max((standard_error(each) or 0) ** 2, unit * rate / size)
        for each, size in zip((games, others), sizes, strict=True)
    )
    return (pooled(games) - pooled(others)) / sqrt(variance)


def mean_interval(values: Sequence[float], spread: float) -> tuple[float, float]:
    """A mean's 95% t interval, which a few equal values cannot narrow to nothing.

    It takes one further value to lie `spread` from the mean.
    """
    from scipy.special import stdtrit

    mean = fsum(values) / len(values)
    squares = fsum((value - mean) ** 2 for value in values) + spread**2
    half_width = float(stdtrit(len(values), 0.975)) * sqrt(squares) / len(values)
    return mean - half_width, mean + half_width
