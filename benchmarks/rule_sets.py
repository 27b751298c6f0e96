"""Whether a rule set with a turn of its own makes a sound game.

bots: each beats the one below it, and odds help. seats: the first seat's score between equals,
and the length of their games against classic ones. tricks: no single trick beats `tactician`.
"""

from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise
from math import sqrt
from pathlib import Path
from statistics import fmean, stdev

from benchmarks.fairness import mirror
from benchmarks.games import TRICKS, Played, arguments, bot_name, percent, play_all
from benchmarks.ladder import duels
from llm_arena.game.maps_and_rules import GENERATED

_LADDER = ("random", "greedy", "tactician", "tactician,odds=125", "tactician,odds=150")
_CLASSIC_GAMES = 30  # enough, since lengths vary far less than results


def seats(rules: str, bots: Sequence[str], games: int, journal: Path | None) -> None:
    for bot in bots:
        pairings = [replace(each, play_on_to=None) for each in mirror(bot, games, GENERATED)]
        played = play_all([replace(each, rules=rules) for each in pairings], journal)
        classic = play_all(pairings[:_CLASSIC_GAMES], journal)
        print(
            f"{bot}: the first seat scores {percent([game.score(1) for game in played])}, and "
            f"{percent([float(not game.winners) for game in played])} of games are drawn"
        )
        # A model makes a request for each turn at the least, and for each call at the most.
        for what in ("turns", "replies", "calls"):
            (here, margin), (usual, usual_margin) = _length(played, what), _length(classic, what)
            print(
                f"  a player's {what}: {here:.1f} ± {margin:.1f}, or {here / usual:.2f} times a "
                f"classic game's {usual:.1f} ± {usual_margin:.1f}",
                flush=True,
            )


def _length(games: Sequence[Played], what: str) -> tuple[float, float]:
    """The mean of a player's turns, replies or calls in a game, and its 95% margin."""

    def of_seats(game: Played) -> Sequence[int]:
        if what == "replies":
            return game.replies
        return [seat["end_turn"] if what == "turns" else sum(seat.values()) for seat in game.orders]

    counts = [fmean(of_seats(game)) for game in games]
    return fmean(counts), 1.96 * stdev(counts) / sqrt(len(counts))


def main() -> None:
    parser = arguments(__doc__, ["bots", "seats", "tricks"], games=100)
    parser.add_argument("--rules", choices=TRICKS, required=True)
    parser.add_argument("--bots", nargs="+", type=bot_name, help="in place of the usual players")
    given = parser.parse_args()
    if given.check == "seats":
        seats(given.rules, given.bots or ["greedy", "tactician"], given.games, given.journal)
        return
    rungs = [*pairwise(given.bots or _LADDER)]
    if given.check == "tricks":
        rungs = [(trick, "tactician") for trick in given.bots or TRICKS[given.rules]]
    duels(rungs, given.games, given.journal, [given.rules], ["half"])


if __name__ == "__main__":
    main()
