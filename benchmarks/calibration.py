"""Fit the constants that turn the search's log-odds into a chance of winning, on training seeds."""

from collections.abc import Collection
from dataclasses import replace
from math import log
from random import Random
from statistics import fmean
from typing import Any

from scipy.optimize import minimize

from benchmarks.games import Pairing, arguments, play_for_review, run_all
from llm_arena.players.bots.ladder import ratings
from llm_arena.results.analysis.judging import FOR_A_REPLY, known_view
from llm_arena.results.analysis.running import EFFORT
from llm_arena.results.analysis.segments import played_turns
from llm_arena.search import prepare_kernel
from llm_arena.search.calibration import Calibration, game_type
from llm_arena.search.evaluating import evaluate_position, evaluate_turns

OTHER_STYLES = ("random", "greedy", "tactician", "master")
SLOW = ("master", *(f"level-{number}" for number in range(22, 27)))
_BUNDLED = ("greenwood", "isles", "long-march", "highlands", "twin-lakes", "ford", "courtyard")
_OTHER_GAMES = (
    *[("small", 12)] * 3, ("small", 8), ("small", 30), ("generated", 12), ("generated", 20),
    (None, 12), (None, 30), (None, 30),
)  # fmt: skip
_FIRST_SEED = 700_000
_ABLE = 700  # a rating. Weaker bots often fail to buy, so less is hidden than is guessed.
_NEAR = 500  # rating points
_SHARE = 0.4  # of the turns, which say much the same within a game


def mixed_pairings(first_seed: int, games: int, without: Collection[str] = ()) -> list[Pairing]:
    """Games between different players of about one strength, every other under fog."""
    rated = {n: each.rating for n, each in ratings().items() if n not in ("champion", *without)}
    names, pairings = [*rated, *OTHER_STYLES[1:3]], []
    for number in range(games):
        random, first = Random(first_seed + number), names[number // 2 % len(names)]
        near = [each for each in names if each != first and abs(rated[each] - rated[first]) < _NEAR]
        players = random.sample([first, random.choice(near)], 2)
        pairings.append(Pairing(tuple(players), first_seed + number, fog=number % 2 == 0))
    return pairings


def other_games(first_seed: int, games: int) -> list[Pairing]:
    """Short games, and small and bundled maps. Three in four are under fog."""
    pairings = []
    for pairing in mixed_pairings(first_seed, games, without=SLOW):
        random = Random(f"game {pairing.seed}")
        name, turns = random.choice(_OTHER_GAMES)
        name = name or random.choice(_BUNDLED)
        pairings.append(replace(pairing, map=name, max_turns=turns, fog=random.random() < 0.75))
    return pairings


def _observe(pairing: Pairing) -> list[dict[str, Any]]:
    record, winners = play_for_review(pairing)
    random, effort, rows = Random(pairing.seed), EFFORT // FOR_A_REPLY, []
    for seat, _, segments, _, _, after, *_ in played_turns(record):
        if after.result or random.random() > _SHARE:
            continue
        last, score = segments[-1], float(seat in winners) if winners else 0.5
        row = {"seat": seat, "turn": after.turn, "score": score, "type": game_type(after)}
        row["opponent"] = ratings()[pairing.players[2 - seat]].rating
        found = {"SEEN": evaluate_position(after, seat, effort, record.adjudication)}
        if pairing.fog:
            (found["GUESSED"],) = evaluate_turns(
                known_view(last), [last.actions], effort, last.history, record.adjudication
            )
        rows.append(row | {name: each.log_odds for name, each in found.items()})
    return rows


def fit(rows: list[dict[str, Any]], name: str, *, optimism: bool = False) -> Calibration:
    """By maximum likelihood."""
    rows = [row for row in rows if row.get(name)]

    def surprise(constants: Any) -> float:
        calibration, total = Calibration(*constants), 0.0
        for row in rows:
            chance = 0.005 + 0.99 * _chance(calibration, row, name)  # a forced win can be missed
            total -= row["score"] * log(chance) + (1 - row["score"]) * log(1 - chance)
        return total / len(rows)

    start, bounds = [0.5, 1, 0] + [0, 0] * optimism, [(0.01, 2), (0, 3), *[(-3, 3)] * 3]
    return Calibration(*minimize(surprise, start, bounds=bounds[: len(start)]).x.round(2).tolist())


def _chance(calibration: Calibration, row: dict[str, Any], name: str) -> float:
    return fmean(calibration.chance(each, row["seat"], row["turn"]) for each in row[name])


def fit_to_truth(rows: list[dict[str, Any]]) -> tuple[Calibration, Calibration]:
    """SEEN from the results, and GUESSED from SEEN, so that the two agree on average."""
    seen = fit(rows, "SEEN")
    truths = [
        row | {"score": _chance(seen, row, "SEEN")} for row in rows if row["opponent"] >= _ABLE
    ]
    return seen, fit(truths, "GUESSED", optimism=True)


def main() -> None:
    given = arguments(__doc__, games=1000).parse_args()
    prepare_kernel()
    games = run_all(_observe, mixed_pairings(_FIRST_SEED, given.games), given.journal)
    rows = [row for each in games for row in each]
    print("usual", fit(rows, "SEEN"), fit(rows, "GUESSED"))
    games = run_all(_observe, other_games(_FIRST_SEED + 20_000, given.games), given.journal)
    for name in ("short", "large"):
        print(name, *fit_to_truth([row for each in games for row in each if row["type"] == name]))


if __name__ == "__main__":
    main()
