"""How many games `rate` takes, and how often its interval holds the truth."""

import math
import tempfile
from argparse import ArgumentParser
from functools import partial
from itertools import pairwise
from pathlib import Path
from random import Random
from statistics import NormalDist, fmean, median, quantiles
from typing import NamedTuple

from llm_arena import rate
from llm_arena.players.bots.ladder import LEVELS, ratings
from llm_arena.results.stats.placement import (
    Pair,
    estimate,
    opponents_after,
    pairs_to_begin,
    round_of,
)
from llm_arena.results.stats.verdicts import expected_score
from llm_arena.runs.kinds.rating import DEFAULT_MARGIN
from llm_arena.support.processes import map_in_workers

LADDER = [ratings()[name].rating for name in LEVELS]
BOTS = ("level-4", "tactician", "level-19")
_UNSEEN_SEED = 3_000_000  # the levels were not measured on those from here up
_PARTS = 5  # of the ladder


class World(NamedTuple):
    """How the two games of a pair go together."""

    draws: float  # between equals
    correlation: float  # of their luck. It is negative if maps favour a seat more than a player.


WORLDS = {
    "As between the levels": World(0.04, -0.45),
    "Independent games": World(0.04, 0),
    "Maps that suit the player": World(0.15, 0.3),
}


def simulate(world: World, low: float, high: float, seed: int) -> tuple[int, int, bool]:
    """Rate a player between two ratings. Gives games, batches, and whether it is covered."""
    random, pairs, batches = Random(seed), list[Pair](), 0
    strength = random.uniform(low, high)
    while more := pairs_to_begin(LADDER, pairs, DEFAULT_MARGIN):
        start, batches = round_of(len(pairs)).start, batches + 1
        for place in opponents_after(LADDER, pairs[:start])[len(pairs) - start :][:more]:
            mean, luck = expected_score(strength - LADDER[place]), random.gauss()
            other = random.gauss(world.correlation * luck, math.sqrt(1 - world.correlation**2))
            drawn = world.draws * 4 * mean * (1 - mean)
            first, second = (
                ((each < mean - drawn / 2) + (each < mean + drawn / 2)) / 2
                for each in map(NormalDist().cdf, (luck, other))
            )
            pairs.append(Pair(place, (first, second)))
    rating = estimate(LADDER, pairs)
    return 2 * len(pairs), batches, rating.low <= strength <= rating.high


def show_simulations(runs: int, seed: int) -> None:
    ends = [LADDER[0] + (LADDER[-1] - LADDER[0]) * n / _PARTS for n in range(_PARTS + 1)]
    for title, world in WORLDS.items():
        parts = []
        for number, (low, high) in enumerate(pairwise(ends)):
            seeds = range(seed + number * runs, seed + (number + 1) * runs)
            parts.append([*map_in_workers(partial(simulate, world, low, high), seeds, least=200)])
        games, batches, covered = zip(*(run for part in parts for run in part), strict=True)
        by_part = ", ".join(f"{median(run[0] for run in part):.0f}" for part in parts)
        print(
            f"{title}: a median of {median(games):.0f} games ({by_part} by fifths of the ladder) "
            f"in {median(batches):.0f} batches, nine in ten within {quantiles(games, n=10)[-1]:.0f}"
            f", coverage {fmean(covered):.1%} of {len(games)}",
            flush=True,
        )


def show_bots() -> None:
    for name in BOTS:
        with tempfile.TemporaryDirectory() as folder:
            found = rate(f"bot:{name}", seed=_UNSEEN_SEED, out=Path(folder)).to_dict()
        print(
            f"{name:<10} known {ratings()[name].rating:>5}, rated {found['rating']:>6.0f} "
            f"({found['low']:.0f} to {found['high']:.0f}) in {found['games']} games",
            flush=True,
        )


def main() -> None:
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("check", choices=["simulated", "bots"])
    parser.add_argument("--runs", type=int, default=200, help="for each fifth of the ladder")
    parser.add_argument("--seed", type=int, default=_UNSEEN_SEED)
    given = parser.parse_args()
    if given.check == "bots":
        show_bots()
    else:
        show_simulations(given.runs, given.seed)


if __name__ == "__main__":
    main()
