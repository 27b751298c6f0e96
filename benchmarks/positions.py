"""Making the frozen positions, and how many turns they save in telling two players apart."""

import csv
from collections.abc import Iterator, Sequence
from importlib.resources import files
from pathlib import Path
from random import Random
from statistics import fmean, median

from benchmarks.games import Pairing, arguments, half_in_fog, play_all, run_all
from benchmarks.levels import Meeting, read_results
from llm_arena.analysis.judging import judge
from llm_arena.analysis.running import EFFORT
from llm_arena.match.outcome import Adjudication
from llm_arena.players.bots import BOTS, bot_stream
from llm_arena.players.bots.ladder import LEVELS, ratings
from llm_arena.positions.making import make_positions
from llm_arena.positions.trials import trial_of
from llm_arena.schedule.positions import frozen_positions
from llm_arena.schedule.settings import UNTUNED_SEED
from llm_arena.search import prepare_kernel
from llm_arena.stats.verdicts import ConfidenceSequence, NewSequence, NormalisedSequence, decide

FROZEN = 240
# Odds change nothing within one turn.
MEASURED = [name for name, bot in BOTS.items() if bot.odds == 100 and name != "champion"]
_GAP = (100, 250)
_POWER = 0.8
_TRIALS = 200
_MOST = 3000  # pairs in a simulated comparison

Losses = dict[str, list[list[float]]]  # on each position: as in a run, and by other luck


def make() -> None:
    path = Path(str(files("llm_arena.schedule").joinpath("positions.jsonl")))
    path.touch()
    for position in make_positions(UNTUNED_SEED, range(len(frozen_positions()), FROZEN)):
        with path.open("a", encoding="utf-8", newline="") as file:
            print(position.model_dump_json(), file=file)


def _losses_on(pairing: Pairing) -> list[list[float]]:
    (position,) = (each for each in frozen_positions() if each.seed == pairing.seed)
    trial, seeds = trial_of(position), (position.seed, position.seed + 1)
    turns = (
        [trial.attempt(BOTS[name].strategy(bot_stream(seed, position.seat))) for seed in seeds]
        for name in pairing.players
    )
    return [[judge(turn, EFFORT, Adjudication()).loss for turn in each] for each in turns]


def measure(journal: Path | None) -> Losses:
    prepare_kernel()
    pairings = [Pairing(tuple(MEASURED), each.seed, fog=True) for each in frozen_positions()]
    results = run_all(_losses_on, pairings, journal)
    return {name: [each[n] for each in results] for n, name in enumerate(MEASURED)}


def write_levels(losses: Losses) -> None:
    rows = [[name, *(each[0] for each in losses[name])] for name in LEVELS if name in losses]
    path = Path(str(files("llm_arena.positions").joinpath("levels.csv")))
    with path.open("w", encoding="utf-8", newline="") as file:
        csv.writer(file, lineterminator="\n").writerows(rows)


def pairs_needed(scores: Sequence[float], sequence: NewSequence) -> float:
    """After how many pairs, drawn from these, four comparisons in five have found A better."""
    random, stops = Random(0), []
    for _ in range(_TRIALS):
        verdict = decide(random.choices(scores, k=_MOST), 0, sequence=sequence)
        stops.append(verdict.pairs if verdict.word == "better" else float("inf"))
    return sorted(stops)[int(_POWER * _TRIALS)]


def _scores(losses: Losses, meeting: Meeting, luck: int) -> list[float]:
    first, second = (losses[name] for name in meeting)
    return [(1 + (b[luck] - a[0]) / 100) / 2 for a, b in zip(first, second, strict=True)]


def _meetings(losses: Losses) -> Iterator[tuple[Meeting, int, list[float]]]:
    """Those of the ladder's that are near enough, the better bot first, with its games' scores."""
    for (a, b), scores in read_results().items():
        gap = ratings()[a].rating - ratings()[b].rating
        if _GAP[0] <= abs(gap) <= _GAP[1] and a in losses and b in losses:
            yield ((a, b), gap, scores) if gap > 0 else ((b, a), -gap, [1 - s for s in scores])


def show_savings(losses: Losses, journal: Path | None) -> None:
    print(f"{'Turns of each':<24}{'gap':>5}{'games':>7}{'positions':>11}{'by other luck':>15}")
    shares, in_order = [], []
    for meeting, gap, scores in _meetings(losses):
        length = fmean(game.turns for game in play_all(half_in_fog(*meeting, 10), journal))
        games = 2 * length * pairs_needed(scores, ConfidenceSequence)
        by_luck = [_scores(losses, meeting, luck) for luck in (0, 1)]
        positions = [pairs_needed(each, NormalisedSequence) for each in by_luck]
        shares.append([each / games for each in positions])
        in_order.append([fmean(each) > 0.5 for each in by_luck])
        print(f"{' v '.join(meeting):<24}{gap:>5}{games:>7.0f}{positions[0]:>11}{positions[1]:>15}")
    for luck, title in enumerate(("As in a run", "By other luck")):
        print(
            f"{title}: a median of {median(each[luck] for each in shares):.1%} of the turns, and "
            f"{sum(each[luck] for each in in_order)} of {len(in_order)} pairs in order."
        )


def show_false_alarms(losses: Losses) -> None:
    """Each bot meets itself. Which of its two tries at a position is A's is drawn by lot."""
    random, words = Random(0), []
    for tries in losses.values():
        for _ in range(_TRIALS):
            scores = [(1 + random.choice((a - b, b - a)) / 100) / 2 for a, b in tries]
            words.append(decide(scores, 0, sequence=NormalisedSequence).word)
    print(f"Equals are called different in {fmean(w in ('better', 'worse') for w in words):.1%}.")


def main() -> None:
    given = arguments(__doc__, ["make", "measure"], games=0).parse_args()
    if given.check == "make":
        make()
        return
    write_levels(losses := measure(given.journal))
    for name in sorted(losses, key=lambda name: ratings()[name].rating):
        print(f"{name:<12}{ratings()[name].rating:>6}{fmean(map(fmean, losses[name])):>7.1f}")
    show_savings(losses, given.journal)
    show_false_alarms(losses)


if __name__ == "__main__":
    main()
