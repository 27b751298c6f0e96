"""Deciding between two players from a series of paired results."""

import math
from collections.abc import Iterable
from typing import NamedTuple

from llm_arena.stats.sequence import ConfidenceSequence

INCONCLUSIVE = "inconclusive"


class Verdict(NamedTuple):
    word: str  # better, worse, equivalent or inconclusive
    pairs: int  # that it rests on
    mean: float
    low: float
    high: float


def decide(pairs: Iterable[float], margin: float) -> Verdict:
    """At the first pair that settles it. An even pair is a half, and within `margin` is even."""
    sequence, word, (low, high) = ConfidenceSequence(), INCONCLUSIVE, (0.0, 1.0)
    for value in pairs:
        sequence.add(value)
        low, high = sequence.interval
        # The ends are means that have been ruled out.
        if low >= 0.5 or high <= 0.5:
            word = "better" if low >= 0.5 else "worse"
        elif 0.5 - margin <= low and high <= 0.5 + margin:
            word = "equivalent"
        if word != INCONCLUSIVE:
            break
    return Verdict(word, sequence.count, sequence.mean, low, high)


def rating_gap(score: float) -> float | None:
    """In rating points. None for a perfect score."""
    return 400 * math.log10(score / (1 - score)) if 0 < score < 1 else None


def expected_score(gap: float) -> float:
    return 1 / (1 + 10 ** (-min(gap, 4000) / 400))
