"""Power analysis: the rating gap that a schedule can detect."""

from statistics import NormalDist

import numpy as np

from llm_arena.results.stats.bradley_terry import (
    ELO,
    Fixed,
    Floats,
    Games,
    covariance_of,
    expected_scores,
    information,
)
from llm_arena.results.stats.intervals import Z, expected_inflation

POWER = 0.8
_WIDEST = 800  # rating points; wider gaps give sweeps, which the approximation does not describe


def detectable_gap(
    block: Games,
    blocks: int,
    ratings: Floats,
    fixed: Fixed,
    pair: tuple[int, int],
    maps: int | None = None,
) -> float | None:
    """The least gap between the pair that this many blocks detect with 80% power, or None.

    `ratings` are guesses at everyone's, and the block's scores are not used. The games are taken to
    be independent, and none drawn. Each block has a map of its own, unless there are fewer `maps`.
    """
    if not blocks:
        return None
    z_power = NormalDist().inv_cdf(POWER)
    opponents = np.isin(block.first, pair).sum() / 2
    contrast = np.zeros(block.entrants + 1)
    contrast[list(pair)] = 1, -1
    for gap in range(5, _WIDEST + 1, 5):
        strengths = (np.append(ratings, 0) + contrast * gap / 2) / ELO
        expected = expected_scores(block.columns, strengths)
        known = information(block.entrants, block.columns, blocks * expected * (1 - expected))
        variance = float(contrast @ covariance_of(known, fixed) @ contrast)
        inflation = expected_inflation(variance, block.entrants, opponents, blocks, maps or blocks)
        if gap / ELO >= (Z * np.sqrt(inflation) + z_power) * np.sqrt(variance):
            return gap
    return None
