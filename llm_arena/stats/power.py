"""Power analysis: the rating gap that a schedule can detect."""

from statistics import NormalDist

import numpy as np
from scipy.special import expit

from llm_arena.stats.bradley_terry import ELO, Floats, Games, information, prior_precision
from llm_arena.stats.intervals import Z, expected_inflation

POWER = 0.8
_WIDEST = 800  # rating points; wider gaps give sweeps, which the approximation does not describe


def detectable_gap(
    block: Games, blocks: int, ratings: Floats, pair: tuple[int, int], maps: int | None = None
) -> float | None:
    """The least gap between the pair that this many blocks detect with 80% power, or None.

    `ratings` are guesses at everyone's, and the block's scores are not used. The games are taken to
    be independent, and none drawn. Each block has a map of its own, unless there are fewer `maps`.
    """
    if not blocks:
        return None
    design, z_power = block.design(), NormalDist().inv_cdf(POWER)
    opponents = np.isin(block.first, pair).sum() / 2
    prior = np.diag(prior_precision(block.entrants))
    contrast = np.zeros(block.entrants + 1)
    contrast[list(pair)] = 1, -1
    for gap in range(5, _WIDEST + 1, 5):
        strengths = (np.append(ratings, 0) + contrast * gap / 2) / ELO
        known = blocks * information(design, expit(design @ strengths)) + prior
        variance = float(contrast @ np.linalg.solve(known, contrast))
        inflation = expected_inflation(variance, block.entrants, opponents, blocks, maps or blocks)
        if gap / ELO >= (Z * np.sqrt(inflation) + z_power) * np.sqrt(variance):
            return gap
    return None
