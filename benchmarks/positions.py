"""Making the frozen positions, and how many turns they save in telling two players apart."""

import csv
from collections.abc import Sequence
from importlib.resources import files
from pathlib import Path
from random import Random
from statistics import fmean, median

from benchmarks.games import Pairing, arguments, half_in_fog, play_all, run_all
from benchmarks.levels import read_results
from llm_arena.players.bots.ladder import ratings
from llm_arena.results.stats.verdicts import (
    ConfidenceSequence,
    NewSequence,
    NormalisedSequence,
    decide,
)
from llm_arena.runs.planning.tournament_file import UNTUNED_SEED
from llm_arena.runs.positions.sets import (
    FROZEN,
    REFERENCE_BOTS,
    frozen_positions,
    make_positions,
    refer,
)
from llm_arena.runs.positions.trials import judge_bot
from llm_arena.search import prepare_kernel
from llm_arena.support.processes import map_in_workers

# Neighbours on the ladder, the better first. No level took part in choosing the positions.
MEETINGS = [(f"level-{n + 1}", f"level-{n}") for n in (4, 9, 14, 15, 18, 19)]
_TWICE = "level-9"  # which also plays each position by other luck
_POWER = 0.8
_TRIALS = 100
_MOST = 3000  # pairs in a simulated comparison
_FOLDER = Path(str(files("llm_arena.runs.positions")))


def make() -> None:
    """Add the positions that the frozen set lacks."""
    for position in make_positions(UNTUNED_SEED, range(len(frozen_positions()), FROZEN)):
        with (_FOLDER / "positions.jsonl").open("a", encoding="utf-8", newline="") as file:
            print(position.model_dump_json(), file=file)


def write_references() -> None:
    """The table has to be made again whenever turns come to be judged otherwise."""
    positions = frozen_positions()
    rows = [
        [position.digest, found.chance, *found.losses.values()]
        for position, found in zip(positions, map_in_workers(refer, positions), strict=True)
    ]
    with (_FOLDER / "references.csv").open("w", encoding="utf-8", newline="") as file:
        csv.writer(file, lineterminator="\n").writerows(
            [["position", "chance", *REFERENCE_BOTS], *rows]
        )


def _loss(pairing: Pairing) -> float:
    """The pairing's seed is the position's number. A second player stands for other luck."""
    (position,) = frozen_positions(pairing.seed, pairing.seed + 1)
    return judge_bot(position, pairing.players[0], luck=len(pairing.players) - 1).loss


def losses(players: tuple[str, ...], journal: Path | None) -> list[float]:
    return run_all(_loss, [Pairing(players, n, fog=True) for n in range(FROZEN)], journal)


def pairs_needed(scores: Sequence[float], sequence: NewSequence) -> float:
    """After how many pairs, drawn from these, four comparisons in five have found A better."""
    random, stops = Random(0), []
    for _ in range(_TRIALS):
        verdict = decide(random.choices(scores, k=_MOST), 0, sequence=sequence)
        stops.append(verdict.pairs if verdict.word == "better" else float("inf"))
    return sorted(stops)[int(_POWER * _TRIALS)]


def measure(journal: Path | None) -> None:
    names = dict.fromkeys(name for meeting in MEETINGS for name in meeting)
    lost, shares = {name: losses((name,), journal) for name in names}, []
    print(f"{'':<22}{'gap':>5}{'losses':>14}{'turns in games':>16}{'positions':>11}")
    for better, worse in MEETINGS:
        length = fmean(game.turns for game in play_all(half_in_fog(better, worse, 8), journal))
        games = 2 * length * pairs_needed(read_results()[better, worse], ConfidenceSequence)
        scores = [(1 + (b - a) / 100) / 2 for a, b in zip(lost[better], lost[worse], strict=True)]
        shares.append((positions := pairs_needed(scores, NormalisedSequence)) / games)
        print(
            f"{better + ' v ' + worse:<22}{ratings()[better].rating - ratings()[worse].rating:>5}"
            f"{fmean(lost[better]):>7.1f}{fmean(lost[worse]):>7.1f}{games:>16.0f}{positions:>11}"
        )
    print(f"Positions take a median of {median(shares):.1%} of the turns.")
    # Which of a bot's two tries at a position is A's is drawn by lot.
    random, tries = Random(0), [*zip(lost[_TWICE], losses((_TWICE,) * 2, journal), strict=True)]
    words = [
        decide(scores, 0, sequence=NormalisedSequence).word
        for _ in range(10 * _TRIALS)
        if (scores := [(1 + random.choice((a - b, b - a)) / 100) / 2 for a, b in tries])
    ]
    print(f"Equals are called different in {fmean(w in ('better', 'worse') for w in words):.1%}.")


def main() -> None:
    given = arguments(__doc__, ["make", "refer", "measure"], games=0).parse_args()
    prepare_kernel()
    if given.check == "measure":
        measure(given.journal)
    else:
        {"make": make, "refer": write_references}[given.check]()


if __name__ == "__main__":
    main()
