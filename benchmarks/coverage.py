"""How often the ratings' intervals hold the truth, in simulated tournaments.

python -m benchmarks.coverage [--runs N] [--seed N]
"""

import argparse
from dataclasses import dataclass
from itertools import combinations, pairwise, product

import numpy as np
from scipy.special import expit, ndtr

from llm_arena.results.stats.bradley_terry import ELO, Games
from llm_arena.results.stats.intervals import Clusters, rate


@dataclass(frozen=True)
class World:
    """Strengths are drawn anew for each tournament, evenly within `span` rating points."""

    name: str
    entrants: int
    span: float = 400
    seat: float = 40
    draws: float = 0.15  # between equals
    # Shares of a game's luck. The map suits an entrant against everyone, or suits a seat.
    suits_entrant: float = 0.2
    suits_seat: float = 0.2
    opponents: int = 0  # in a gauntlet, the first entrants; the count of games is the others'
    maps: int = 0  # fixed maps that the seeds take in turn; with none, each seed has its own
    bots: tuple[int, ...] = ()  # fixed ratings of the opponents; the others lie anywhere between
    chain: bool = False  # whether the entrants are evenly spaced, and meet only their neighbours

    def pairs(self) -> list[tuple[int, int]]:
        if self.chain:
            return list(pairwise(range(self.entrants)))
        if self.opponents:
            return list(product(range(self.opponents), range(self.opponents, self.entrants)))
        return list(combinations(range(self.entrants), 2))


WORLDS = [
    World("Two entrants", 2),
    World("Three entrants", 3),
    World("Six entrants", 6),
    World("Gauntlet, three against two", 5, opponents=2),
    World("Six, independent games", 6, suits_entrant=0, suits_seat=0),
    World("Six, 45% draws", 6, draws=0.45),
    World("Six, seat worth 150 points", 6, seat=150, suits_seat=0.5),
    World("Two, the map decides", 2, suits_entrant=0.9, suits_seat=0),
    World("Six, the map suits some", 6, suits_entrant=0.5),
    World("Six, 1,200 points apart", 6, span=1200),
    World("Six, 2,400 points apart", 6, span=2400),
    World("Two against four far-apart bots", 6, opponents=4, bots=(-957, 1000, 1220, 1820)),
    World("Fifteen in a chain", 15, span=2672, chain=True),
]
FEW_MAPS = [
    World("Two, one map", 2, maps=1),
    World("Two, five maps", 2, maps=5),
    World("Six, one map", 6, maps=1),
    World("Six, five maps", 6, maps=5),
    World("Six, one map that suits some", 6, suits_entrant=0.5, maps=1),
    World("Six, five maps that suit some", 6, suits_entrant=0.5, maps=5),
]


def simulate(
    world: World, strengths: np.ndarray, blocks: int, random: np.random.Generator
) -> tuple[Games, Clusters]:
    """The games and their clusters. Mean scores follow the model exactly."""
    pairs = np.array(world.pairs())
    seated = np.tile(np.stack([pairs, pairs[:, ::-1]], 1).reshape(-1, 2), (blocks, 1))
    first, second = seated.T
    rotation = np.arange(len(first), dtype=np.int64) // 2 % (len(pairs) * (world.maps or blocks))
    block = rotation // len(pairs)
    suited = random.normal(size=(blocks, world.entrants))
    luck = ndtr(
        np.sqrt(world.suits_entrant / 2) * (suited[block, first] - suited[block, second])
        + np.sqrt(world.suits_seat) * random.normal(size=blocks)[block]
        + np.sqrt(1 - world.suits_entrant - world.suits_seat) * random.normal(size=len(first))
    )
    # A gap in rating gives the mean score over both seats.
    mean = expit((strengths[first] - strengths[second]) / ELO)
    expected = mean + (expit(world.seat / ELO) - 0.5) * 4 * mean * (1 - mean)
    drawn = world.draws * 4 * expected * (1 - expected)
    score = ((luck < expected - drawn / 2) * 1.0 + (luck < expected + drawn / 2)) / 2
    return Games(world.entrants, first, second, score), Clusters(rotation, block)


def measure(world: World, games: int, runs: int, seed: int) -> tuple[float, float, float]:
    """Coverage of the ratings and of the differences, and the ratings' median width."""
    random = np.random.default_rng(seed)
    blocks = games // 2 // (2 if world.chain else world.opponents or world.entrants - 1)
    ratings, differences, widths = [], [], []
    for _ in range(runs):
        truth = random.uniform(0, world.span, world.entrants)
        truth = np.linspace(0, world.span, world.entrants) if world.chain else truth
        if bots := world.bots:
            truth = np.append(bots, random.uniform(bots[0], bots[-1], world.entrants - len(bots)))
        rated = rate(*simulate(world, truth, blocks, random), dict(enumerate(bots or [0])))
        for i, j in combinations(range(world.entrants), 2):
            if j < len(bots):
                continue
            # An open end is scored at its finite value, which is the harder test.
            interval = rated.differences[j][i]
            differences.append(interval.low <= truth[j] - truth[i] <= interval.high)
            if i == 0:
                ratings.append(differences[-1])
                widths.append(interval.high - interval.low)
    return float(np.mean(ratings)), float(np.mean(differences)), float(np.median(widths))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=4000)
    parser.add_argument("--seed", type=int, default=2026)
    options = parser.parse_args()
    print(f"{'':30}{'20 games: ratings, differences, width':>40}{'200 games':>24}")
    for world in WORLDS + FEW_MAPS:
        cells = (measure(world, games, options.runs, options.seed) for games in (20, 200))
        print(f"{world.name:46}", *(f"{a:7.1%} {b:7.1%} {w:7.0f}" for a, b, w in cells), flush=True)


if __name__ == "__main__":
    main()
