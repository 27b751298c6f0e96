"""How many more blocks a budget pays for.

Blocks are begun in batches, and a batch is sized only once the last one has stopped. So the number
played follows from what the games cost, and not from how many ran at once or which ended first.
"""

import math
from collections.abc import Sequence
from statistics import fmean, stdev

_UNMEASURED = 10  # times the estimate, until some paid game has finished
_UNLIKE = 2  # times what the other players' games suggest
_GAME_SPREAD = 0.5  # the least that one game's cost is taken to vary, as a share of its mean
_MARGIN = 2  # standard deviations
_GROWTH = 4


def first_batch(dollars: float, estimate: float) -> float:
    """The blocks to begin with: at least one, to learn what a block costs."""
    return max(dollars > 0, dollars // (_UNMEASURED * estimate)) if estimate else math.inf


def correction(spent: float, estimated: float) -> float:
    """By how much to multiply the estimate for players whose games have yet to finish."""
    return _UNLIKE * spent / estimated if estimated else _UNMEASURED


def next_batch(spare: float, block_costs: Sequence[float], paid_games: int) -> float:
    """The most blocks, each with so many paid games, that `spare` dollars very likely cover."""
    done, mean = len(block_costs), fmean(block_costs)
    if not mean:
        return math.inf
    spread = max(stdev(block_costs) if done > 1 else 0, mean * _GAME_SPREAD / math.sqrt(paid_games))

    def needed(blocks: int) -> float:
        # The second term under the root is for the error in the mean itself.
        return blocks * mean + _MARGIN * spread * math.sqrt(blocks + blocks**2 / done)

    return next((n for n in range(_GROWTH * done, 0, -1) if needed(n) <= spare), 0)


def blocks_paid_for(dollars: float, block_cost: float, paid_games: int, most: int) -> int:
    """What the batches come to if every block costs the same."""
    blocks = int(min(most, first_batch(dollars, block_cost)))
    while blocks and (
        more := min(
            most - blocks,
            next_batch(dollars - blocks * block_cost, [block_cost] * blocks, paid_games),
        )
    ):
        blocks += int(more)
    return blocks
