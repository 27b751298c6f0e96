"""The rating of every bot, and whether each level beats the one below it by enough.

The games take hours, so their results are kept in `levels.csv`, and only missing ones are played.
"""

import csv
from argparse import ArgumentParser
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

import choix
import numpy as np

from benchmarks.games import half_in_fog, pair_scores, percent, play_all
from llm_arena.players.bots import BOTS
from llm_arena.players.bots.champion import Skill
from llm_arena.players.bots.ladder import LEVELS, Level, Rating
from llm_arena.results.ratings.scale import ANCHOR_BOT, ANCHOR_RATING
from llm_arena.results.stats.bradley_terry import ELO

Meeting = tuple[str, str]  # the scores are the first bot's

# The levels nearest to each of the other bots. Games between distant ones would say little.
NEIGHBOURS = {
    "random": (1, 2),
    "greedy": (11, 12, 13, 14),
    "tactician": (14, 15),
    "master": (18, 19),
}
CHAMPION = next(name for name, level in LEVELS.items() if level == Level(Skill()))
RESULTS = Path(__file__).with_name("levels.csv")
_SLOW_SHARE = 4  # a meeting with a slow bot has that many times fewer games
_BATCH = 100  # games between writings of the results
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


def schedule(games: int, linking: int) -> dict[Meeting, int]:
    """How many games each meeting has. Errors add up along the ladder from `greedy`, so most go to
    its meetings and to levels two apart, which measure a distance in two fifths of the games."""
    names = list(LEVELS)
    counts = dict.fromkeys(zip(names[1:], names, strict=False), games)
    for bot, numbers in NEIGHBOURS.items():
        counts |= {(f"level-{n}", bot): linking if bot == ANCHOR_BOT else games for n in numbers}
    counts["tactician", "greedy"] = games
    counts |= dict.fromkeys(zip(names[2:], names, strict=False), linking)
    return {
        meeting: count // _SLOW_SHARE if any(BOTS[name].slow for name in meeting) else count
        for meeting, count in counts.items()
    }


def read_results(path: Path = RESULTS) -> dict[Meeting, list[float]]:
    """The first bot's score on each map. The file has a digit a map: half points, in two games."""
    _, *rows = csv.reader(path.read_text(encoding="utf-8").splitlines())
    return {(first, second): [int(digit) / 4 for digit in maps] for first, second, maps in rows}


def _write(path: Path, rows: Iterable[Iterable[object]]) -> None:
    partial = path.with_suffix(".partial")
    with partial.open("w", encoding="utf-8", newline="") as file:
        csv.writer(file, lineterminator="\n").writerows(rows)
    partial.replace(path)


def _play_missing(counts: Mapping[Meeting, int], path: Path) -> dict[Meeting, list[float]]:
    scores = read_results(path) if path.exists() else {}
    for meeting, count in counts.items():
        while missing := half_in_fog(*meeting, count)[2 * len(scores.get(meeting, ())) :]:
            scores.setdefault(meeting, []).extend(pair_scores(play_all(missing[:_BATCH], None)))
            rows = [(*m, "".join(f"{4 * s:.0f}" for s in each)) for m, each in scores.items()]
            _write(path, [("first", "second", "maps"), *rows])
        if each := scores.get(meeting):
            print(f"{' v '.join(meeting):<24}{2 * len(each):>6}  {percent(each)}", flush=True)
    return scores


def table(ratings: Mapping[str, Rating]) -> str:
    """The manual's table."""
    rows = [("Bot", "Rating", "95% interval"), ("---",) * 3]
    for name, (rating, low, high) in ratings.items():
        span = "the anchor" if name == ANCHOR_BOT else f"{low} to {high}"
        title = f"`{name}`, `champion`" if name == CHAMPION else f"`{name}`"
        if name != "champion":
            rows.append((title, str(rating), span))
    return "\n".join(f"| {' | '.join(row)} |" for row in rows)


def main() -> None:
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("--games", type=int, default=400, help="between neighbours")
    parser.add_argument("--linking", type=int, default=400, help="between levels two apart")
    parser.add_argument("--results", type=Path, default=RESULTS, help="a new file plays afresh")
    parser.add_argument("--csv", type=Path, help="where to write the ratings")
    given = parser.parse_args()
    scores = _play_missing(schedule(given.games, given.linking), given.results)
    ratings = rate(scores)
    ratings["champion"] = ratings[CHAMPION]
    print(table(ratings))
    if given.csv:
        _write(given.csv, [("bot", *Rating._fields), *((n, *r) for n, r in ratings.items())])


if __name__ == "__main__":
    main()
