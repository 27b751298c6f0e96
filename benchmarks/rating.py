"""How many games `rate` takes, and how often its interval holds the truth."""

import math
import tempfile
from functools import partial
from itertools import pairwise
from pathlib import Path
from random import Random
from statistics import NormalDist, fmean, median, quantiles
from typing import NamedTuple

from benchmarks.games import arguments
from llm_arena import rate
from llm_arena.players.bots.ladder import ratings
from llm_arena.processes import map_in_workers
from llm_arena.ratings.board import ANCHOR_RATING
from llm_arena.ratings.ladder import ladder
from llm_arena.schedule.experiments import DEFAULT_MARGIN
from llm_arena.stats.ladder import Estimate, Played
from llm_arena.stats.verdicts import expected_score

BOTS = ("random", "level-3", "level-8", "greedy", "tactician", "level-17", "level-20", "master")
_UNSEEN_SEED = 3_000_000  # the levels were not measured on those from here up
_STRETCHES = 5


class World(NamedTuple):
    """How the two games of a pair go together."""

    draws: float  # between equals
    correlation: float  # of their luck. It is negative if maps favour a seat more than a player.


WORLDS = {
    "As between the levels": World(0.04, -0.45),
    "Independent games": World(0.04, 0),
    "Maps that suit the player": World(0.15, 0.3),
}


def true_ratings(random: Random) -> list[float]:
    """What the levels may really be rated. Their errors build up from the anchor outwards."""
    truth = {}
    for side in (-1, 1):
        error, variance = 0.0, 0.0
        for level in (
            each for each in ladder()[::side] if (each.rating - ANCHOR_RATING) * side >= 0
        ):
            error += random.gauss(0, math.sqrt(max(0, level.error**2 - variance)))
            truth[level], variance = level.rating + error, max(variance, level.error**2)
    return [truth[level] for level in ladder()]


def simulate(world: World, low: float, high: float, seed: int) -> tuple[int, bool]:
    """Rate a player between two ratings. Gives the games played, and whether it is covered."""
    random, games = Random(seed), list[Played]()
    strength, levels = random.uniform(low, high), true_ratings(random)
    while not (estimate := Estimate(ladder(), games)).reason_to_stop(DEFAULT_MARGIN):
        for place in estimate.opponents(estimate.round_size(DEFAULT_MARGIN)):
            mean, first, unit = expected_score(strength - levels[place]), random.gauss(), len(games)
            second = random.gauss(world.correlation * first, math.sqrt(1 - world.correlation**2))
            drawn = world.draws * 4 * mean * (1 - mean)
            for luck in map(NormalDist().cdf, (first, second)):
                score = ((luck < mean - drawn / 2) + (luck < mean + drawn / 2)) / 2
                games.append(Played(ladder()[place], score, unit))
    return len(games), estimate.interval.low <= strength <= estimate.interval.high


def show_simulations(runs: int) -> None:
    bottom, top = ladder()[0].rating, ladder()[-1].rating
    ends = [bottom + (top - bottom) * n / _STRETCHES for n in range(_STRETCHES + 1)]
    for title, world in WORLDS.items():
        print(title)
        for number, (low, high) in enumerate(pairwise(ends)):
            seeds = range(number * runs, (number + 1) * runs)
            games, covered = zip(
                *map_in_workers(partial(simulate, world, low, high), seeds), strict=True
            )
            print(
                f"  {low:.0f} to {high:.0f}: median {median(games):.0f} games, nine in ten within "
                f"{quantiles(games, n=10)[-1]:.0f}, {fmean(n <= 60 for n in games):.0%} within 60, "
                f"coverage {fmean(covered):.1%}",
                flush=True,
            )


def show_bots(runs: int) -> None:
    for name in BOTS:
        for number in range(runs):
            with tempfile.TemporaryDirectory() as folder:
                result = rate(f"bot:{name}", seed=_UNSEEN_SEED + 1000 * number, out=Path(folder))
            row = result.leaderboard.players[0]
            print(
                f"{name:<10} known {ratings()[name].rating:>5}, rated {row.rating:>6.0f} "
                f"({row.low:.0f} to {row.high:.0f}) in {result.games} games",
                flush=True,
            )


def main() -> None:
    parser = arguments(__doc__, ["simulated", "bots"], games=0)
    parser.add_argument("--runs", type=int, help="for each figure")
    given = parser.parse_args()
    if given.check == "bots":
        show_bots(given.runs or 3)
    else:
        show_simulations(given.runs or 1000)


if __name__ == "__main__":
    main()
