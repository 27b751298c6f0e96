"""Whether reviews are right: their chances against results, losses against ratings, and flaws."""

from collections import Counter
from collections.abc import Sequence
from functools import partial
from itertools import combinations, pairwise
from math import inf
from pathlib import Path
from random import Random
from statistics import fmean
from time import process_time
from typing import Any

import numpy as np
from jinja2 import Template
from scipy.stats import spearmanr

from benchmarks.calibration import OTHER_STYLES, mixed_pairings, other_games
from benchmarks.flaws import BY_CAUSE, FLAWS, SOUND
from benchmarks.games import Pairing, arguments, half_in_fog, play_for_review, run_all
from llm_arena.players.bots.ladder import LEVELS, ratings
from llm_arena.results.analysis import baseline, wording
from llm_arena.results.analysis.baseline import Totals
from llm_arena.results.analysis.games import GameFile
from llm_arena.results.analysis.habits import SeatHabits, count_habits
from llm_arena.results.analysis.judgements import Cause, Judgement
from llm_arena.results.analysis.judging import judge
from llm_arena.results.analysis.profiles import LOSS, Profile, profiles_of, weaknesses
from llm_arena.results.analysis.running import EFFORT, ReviewedGame
from llm_arena.results.analysis.segments import played_turns
from llm_arena.results.stats.rates import pooled, standard_error
from llm_arena.runs.planning.tournament_file import UNTUNED_SEED
from llm_arena.search import prepare_kernel

_BASELINE_SEED = 750_000

Forecasts = list[list[tuple[float, float]]]  # for each game: chances, each with what came of it


def review(
    pairing: Pairing, effort: int, but: str | None = None, until: float = inf
) -> dict[str, Any]:
    """With no effort, only its habits. It skips the turns of `but`, and those from `until`."""
    record, winners = play_for_review(pairing)
    began, played = process_time(), [*played_turns(record)] if effort else []
    played = [
        each for each in played if pairing.players[each.seat - 1] != but and each.turn < until
    ]
    turns = [judge(each, effort, record.adjudication).model_dump(mode="json") for each in played]
    habits = [each.model_dump() for each in count_habits(record)]
    return {"winners": winners, "turns": turns, "habits": habits, "seconds": process_time() - began}


def reviewed(pairing: Pairing, data: dict[str, Any]) -> ReviewedGame:
    file = GameFile(Path(), repr(pairing), pairing.players, board=("", ""))
    habits = [SeatHabits(**each) for each in data["habits"]]
    return ReviewedGame(file, habits, [Judgement(**each) for each in data["turns"]], None)


def tenths(games: Forecasts) -> list[tuple[float, float, float]]:
    """In each tenth: the mean chance, the mean score and its 95% margin, with games as units."""
    rows = []
    for tenth in range(10):
        inside = [[each for each in game if min(9, each[0] // 10) == tenth] for game in games]
        chances, scores = (
            [(sum(p[n] for p in each), len(each)) for each in inside] for n in (0, 1)
        )
        rows.append((pooled(chances), pooled(scores), 1.96 * (standard_error(scores) or 0)))
    return rows


def _forecasts(games: Sequence[dict[str, Any]], *columns: str, first_seat: bool) -> Forecasts:
    """As the first seat's chances, or else as the mover's."""

    def pair(game: dict[str, Any], turn: dict[str, Any], column: str) -> tuple[float, float]:
        score = 100 * (turn["seat"] in game["winners"]) if game["winners"] else 50
        flips = first_seat and turn["seat"] == 2
        return (100 - turn[column], 100 - score) if flips else (turn[column], score)

    # The last turn is left out, since its result is no forecast.
    return [[pair(g, t, column) for t in g["turns"][:-1] for column in columns] for g in games]


def show_calibration(games: Sequence[dict[str, Any]], plot: Path | None) -> None:
    series = {
        "true board": tenths(_forecasts(games, "true_chance", first_seat=True)),
        "by what it knew": tenths(_forecasts(games, "before", "after", first_seat=True)),
    }
    apart = {
        f"mover's {each}": tenths(_forecasts(games, each, first_seat=False))
        for each in ("before", "after")
    }
    print("Score less chance in each tenth, with its 95% margin:")
    for name, rows in (series | apart).items():
        print(f"{name:<16}", *(f"{score - p:+5.1f}±{margin:<3.0f}" for p, score, margin in rows))
    if plot:
        source = Path(__file__).with_name("calibration.svg.jinja").read_text(encoding="utf-8")
        plot.write_text(Template(source).render(series=series) + "\n", encoding="utf-8")


def show_order(players: Sequence[Profile]) -> None:
    rated = {each.name: ratings()[each.name].rating for each in players}
    losses = {each.name: each.rate(LOSS) for each in players}
    for each in sorted(players, key=lambda each: rated[each.name]):
        low, high = each.loss_interval
        span = f"({low:.1f} to {high:.1f})"
        print(f"{each.name:<12}{rated[each.name]:>6}{losses[each.name]:>6.1f} {span}")
    for title, group in (("levels", LEVELS), ("other styles", OTHER_STYLES), ("all", rated)):
        if names := [name for name in group if name in rated]:
            agreement = spearmanr([rated[n] for n in names], [-losses[n] for n in names]).statistic
            print(f"Rank correlation, {title}: {agreement:.3f}")


def show_style_bias(players: Sequence[Profile]) -> None:
    """The levels play in the judge's own style, and the other bots do not."""
    losses = {each.name: each.rate(LOSS) for each in players}
    levels = {ratings()[name].rating: losses[name] for name in LEVELS if name in losses}
    curve = np.polynomial.Polynomial.fit([*levels], [*levels.values()], 3)
    for name in (name for name in OTHER_STYLES if name in losses):
        like = curve(ratings()[name].rating)
        print(f"{name} loses {losses[name]:.1f}, and a level of its rating {like:.1f}.")


def remarks(flawed: str, games: int, effort: int, journal: Path | None) -> list[str]:
    """What is said of a player and of `tactician`, after each has played `greedy` so often."""
    pairings = [p for name in (flawed, "tactician") for p in half_in_fog(name, "greedy", games)]
    results = run_all(partial(review, effort=effort), pairings, journal)
    players = {each.name: each for each in profiles_of([*map(reviewed, pairings, results)])}
    return wording.contrast(players[flawed], players["tactician"])


def show_false_alarms(games: int) -> None:
    """How often a habit is held against a bot, beside other games of its own."""
    alarms, trials = Counter[bool](), 50
    for first, second in (("tactician", "greedy"), ("level-8", "level-9")):
        pairings = half_in_fog(first, second, 2 * trials * games)
        done = [*map(reviewed, pairings, run_all(partial(review, effort=0), pairings, None))]
        groups = [profiles_of(done[at : at + games]) for at in range(0, len(done), games)]
        for ours, theirs in zip(groups[::2], groups[1::2], strict=True):
            alarms.update(bool(weaknesses(a, b.samples)) for a, b in zip(ours, theirs, strict=True))
    print(f"A habit is held against an equal in {alarms[True]} of {alarms.total()} trials.")


def show_causes(games: int, journal: Path | None) -> None:
    """What each planted flaw adds to each cause, beside the sound bot on the same seeds."""
    sound: dict[Cause, float] = {}
    for name in (SOUND, *BY_CAUSE):
        pairings = half_in_fog(name, "level-18", games)
        results = run_all(
            partial(review, effort=EFFORT, but="level-18", until=15), pairings, journal
        )
        players = {each.name: each for each in profiles_of([*map(reviewed, pairings, results)])}
        causes = players[name].causes
        added = {cause: points - sound.get(cause, 0) for cause, points in causes.items()}
        verdict = ""
        if sound:
            verdict = (
                "found" if max(added, key=added.__getitem__) == BY_CAUSE[name][1] else "NOT FOUND"
            )
        print(f"{name:<20}", *(f"{c} {n:+5.1f}" for c, n in added.items()), verdict, flush=True)
        sound = sound or causes


def show_agreement(games: int, journal: Path | None) -> None:
    """Whether the chances that the players see agree, in short games and on other maps."""
    # The pairings go from the weakest bots up, so the first few would not do.
    fogged = [each for each in other_games(UNTUNED_SEED, max(200, 2 * games)) if each.fog]
    pairings = Random(0).sample(fogged, games)
    results = run_all(partial(review, effort=EFFORT), pairings, journal)
    for title, is_short in (("Short games", True), ("Games of 30 turns", False)):
        own = [
            r["turns"]
            for p, r in zip(pairings, results, strict=True)
            if ((p.max_turns or 30) < 30) == is_short
        ]
        sums = [a["after"] + b["before"] for turns in own for a, b in pairwise(turns)]
        print(f"{title}, {len(own)}: both sides' chances add up to {fmean(sums):.0f},")
        print(f"  and to over 140 in {fmean(each > 140 for each in sums):.1%} of positions.")
        for seat in (1, 2):
            early = [[t for t in turns if t["seat"] == seat and t["turn"] < 6] for turns in own]
            gaps = [(sum(t["after"] - t["true_chance"] for t in each), len(each)) for each in early]
            margin = 1.96 * (standard_error(gaps) or 0)
            print(
                f"  Seat {seat}'s early chance less the truth: {pooled(gaps):+.1f} ± {margin:.1f}"
            )


def write_baseline(games: int, journal: Path | None) -> None:
    """The strong player's table, from the champion's games against itself."""
    pairings = [Pairing(("champion",) * 2, _BASELINE_SEED + n, n % 4 > 0) for n in range(games)]
    results = run_all(partial(review, effort=0), pairings, journal)
    (player,) = profiles_of([*map(reviewed, pairings, results)])
    table = Totals.of(player).model_dump_json(indent=2)
    Path(baseline.__file__).with_name(baseline.STRONG_PLAYER).write_text(table + "\n")


def main() -> None:
    parser = arguments(
        __doc__, ["ladder", "styles", "flaws", "causes", "other", "baseline"], games=0
    )
    parser.add_argument("--plot", type=Path, help="an SVG file for the calibration")
    given = parser.parse_args()
    prepare_kernel()
    checks = {
        "causes": (show_causes, 8),
        "other": (show_agreement, 30),
        "baseline": (write_baseline, 16),
    }
    if given.check in checks:
        check, usual = checks[given.check]
        check(given.games or usual, given.journal)
        return
    if given.check == "flaws":
        for name, (_, word) in FLAWS.items():
            said = remarks(name, given.games or 12, EFFORT, given.journal)
            found = any(word in each and not each.startswith("tactician") for each in said)
            print(f"{name}: {'found' if found else 'NOT FOUND'}", *said, sep="\n  ", flush=True)
        show_false_alarms(given.games or 12)
        return
    if given.check == "styles":
        meetings = combinations(OTHER_STYLES, 2)
        pairings = [each for two in meetings for each in half_in_fog(*two, given.games or 40)]
    else:
        pairings = mixed_pairings(UNTUNED_SEED, given.games or 620)
    games = run_all(partial(review, effort=EFFORT), pairings, given.journal)
    show_order(players := profiles_of([*map(reviewed, pairings, games)]))
    if given.check == "ladder":
        show_style_bias(players)
        show_calibration(games, given.plot)
    if long := [game["seconds"] for game in games if len(game["turns"]) == 60]:
        print(f"A game of 30 turns takes {fmean(long):.0f} s, and at most {max(long):.0f}.")


if __name__ == "__main__":
    main()
