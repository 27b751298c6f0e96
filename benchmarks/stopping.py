"""How often `compare` is wrong, and how soon it is right, in simulation.

python -m benchmarks.stopping [--runs N] [--seed N]
"""

import argparse
from collections.abc import Callable
from functools import partial

import numpy as np

from benchmarks.coverage import World, simulate
from llm_arena.results.stats.bradley_terry import Floats
from llm_arena.results.stats.verdicts import Verdict, decide, expected_score

Draw = Callable[[float, int, np.random.Generator], Floats]  # from a rating gap and a count of pairs

_USUAL = World("", 2)
_NOISIEST = World("", 2, seat=0, draws=0, suits_entrant=1, suits_seat=0)


def head_to_head(world: World, gap: float, pairs: int, random: np.random.Generator) -> Floats:
    games, *_ = simulate(world, np.array([gap, 0]), pairs, random)
    return np.asarray((games.score[::2] + 1 - games.score[1::2]) / 2)


def against(gap: float, pairs: int, random: np.random.Generator) -> Floats:
    """The opponent is midway between them, and their luck on a seed is independent."""
    a, b = (head_to_head(_USUAL, side * gap / 2, pairs, random) for side in (1, -1))
    return np.asarray((1 + a - b) / 2)


def on_puzzles(gap: float, pairs: int, random: np.random.Generator) -> Floats:
    """Puzzles differ in difficulty, with a standard deviation of 200 rating points."""
    ease = random.normal(0, 200, pairs)
    a, b = (random.random(pairs) < 1 / (1 + 10 ** (-(ease + s * gap / 2) / 400)) for s in (1, -1))
    return np.asarray((1.0 + a - b) / 2)


# With the margin of each design's default --min-effect.
DESIGNS: dict[str, tuple[Draw, float]] = {
    "Head to head": (partial(head_to_head, _USUAL), expected_score(100) - 0.5),
    "Head to head, the map decides both games": (
        partial(head_to_head, _NOISIEST),
        expected_score(100) - 0.5,
    ),
    "Against one opponent": (against, 0.05),
    "On puzzles": (on_puzzles, 0.05),
}


def verdicts(
    draw: Draw, margin: float, gap: float, pairs: int, runs: int, seed: int
) -> list[Verdict]:
    random = np.random.default_rng(seed)
    return [decide(draw(gap, pairs, random).tolist(), margin) for _ in range(runs)]


def share(results: list[Verdict], *words: str) -> float:
    return sum(each.word in words for each in results) / len(results)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=1000)
    parser.add_argument("--seed", type=int, default=2026)
    options = parser.parse_args()
    for name, (draw, margin) in DESIGNS.items():
        run = partial(verdicts, draw, runs=options.runs, seed=options.seed)
        # Without a margin nothing else can stop it, which gives chance the most room.
        endless, equal, apart = run(0, 0, 1000), run(margin, 0, 200), run(margin, 150, 100)
        print(
            f"{name}\n  equal, called different within 1,000 pairs: "
            f"{share(endless, 'better', 'worse'):.1%}\n  equal, called equivalent within 200: "
            f"{share(equal, 'equivalent'):.1%}\n  150 points apart, called better within 100: "
            f"{share(apart, 'better'):.1%}, median {np.median([v.pairs for v in apart]):.0f} pairs",
            flush=True,
        )


if __name__ == "__main__":
    main()
