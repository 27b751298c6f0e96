"""The rating of every bot, and whether each level beats the one below it by enough."""

import csv
from collections.abc import Mapping, Sequence
from itertools import pairwise
from pathlib import Path

import choix
import numpy as np

from benchmarks.games import (
    Played,
    arguments,
    half_in_fog,
    pair_scores,
    percent,
    play_all,
    seconds_a_turn,
)
from llm_arena.players.bots import BOTS
from llm_arena.players.bots.champion import Skill
from llm_arena.players.bots.ladder import LEVELS, Level, Rating
from llm_arena.ratings.board import ANCHOR_BOT, ANCHOR_RATING
from llm_arena.stats.bradley_terry import ELO

Meeting = tuple[str, str]  # the scores are the first bot's

# The levels nearest to each of the other bots. Games between distant ones would say little.
NEIGHBOURS = {
    "random": (1, 2),
    "greedy": (11, 12, 13, 14),
    "tactician": (14, 15),
    "master": (18, 19),
}
CHAMPION = next(name for name, level in LEVELS.items() if level == Level(Skill()))
_SLOW_SHARE = 4  # a meeting with a slow bot has that many times fewer games
_RESAMPLES = 2000
_SLIGHT = 0.02  # of a win for each side, which keeps a sweep's gap finite


def fit(scores: Mapping[Meeting, Sequence[float]]) -> dict[str, float]:
    """Bradley-Terry ratings by maximum likelihood. A prior would shrink so long a ladder."""
    names = sorted({name for meeting in scores for name in meeting})
    wins = np.zeros((len(names), len(names)))
    for meeting, each in scores.items():
        first, second = map(names.index, meeting)
        wins[first, second] += sum(each) + _SLIGHT
        wins[second, first] += len(each) - sum(each) + _SLIGHT
    strengths = choix.ilsr_pairwise_dense(wins, max_iter=1000, tol=1e-4)
    points = ANCHOR_RATING + ELO * (strengths - strengths[names.index(ANCHOR_BOT)])
    return dict(zip(names, points.tolist(), strict=True))


def rate(scores: Mapping[Meeting, Sequence[float]]) -> dict[str, Rating]:
    """Ratings with 95% intervals, by resampling maps. Every meeting begins on the same maps."""
    random, maps = np.random.default_rng(0), max(map(len, scores.values()))
    fits = []
    for _ in range(_RESAMPLES):
        drawn = random.integers(maps, size=maps)
        fits.append(fit({m: np.take(s, drawn[drawn < len(s)]).tolist() for m, s in scores.items()}))
    return {
        name: Rating(
            round(rating), *map(round, np.percentile([f[name] for f in fits], (2.5, 97.5)))
        )
        for name, rating in sorted(fit(scores).items(), key=lambda pair: pair[1])
    }


def _play(meeting: Meeting, games: int, journal: Path | None) -> list[Played]:
    count = max(2, games // _SLOW_SHARE) if any(BOTS[name].slow for name in meeting) else games
    played = play_all(half_in_fog(*meeting, count), journal)
    print(
        f"{' v '.join(meeting):<24}{len(played):>6}  {percent(pair_scores(played)):<14}"
        f"{seconds_a_turn(played):>8.3f}"
        f"{max(game.longest[index % 2] for index, game in enumerate(played)):>9.2f}",
        flush=True,
    )
    return played


def main() -> None:
    parser = arguments(__doc__, games=400)
    parser.add_argument("--csv", type=Path, help="where to write the ratings")
    given = parser.parse_args()
    meetings = [(upper, lower) for lower, upper in pairwise(LEVELS)]
    meetings += [(f"level-{n}", bot) for bot, numbers in NEIGHBOURS.items() for n in numbers]
    meetings.append(("tactician", "greedy"))
    print(f"{'':<24}{'games':>6}  {'score':<14}{'s a turn':>8}{'longest':>9}")
    ratings = rate({m: pair_scores(_play(m, given.games, given.journal)) for m in meetings})
    ratings["champion"] = ratings[CHAMPION]
    for name, (rating, low, high) in ratings.items():
        print(f"{name:<12}{rating:>6} ({low} to {high})")
    if given.csv:
        with given.csv.open("w", encoding="utf-8", newline="") as file:
            rows = [(name, *rating) for name, rating in ratings.items()]
            csv.writer(file, lineterminator="\n").writerows([("bot", *Rating._fields), *rows])


if __name__ == "__main__":
    main()
