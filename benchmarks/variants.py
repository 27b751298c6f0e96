"""The ladder of bots under each rule set, on generated maps, half of the games under fog."""

from dataclasses import replace
from statistics import fmean

from benchmarks.games import arguments, half_in_fog, pair_scores, percent, play_all, seconds_a_turn
from tactics_engine.overrides import RULE_SETS

_BELOW = {"greedy": "random", "tactician": "greedy", "hasty": "tactician", "master": "tactician"}


def main() -> None:
    parser = arguments(__doc__, list(_BELOW), games=100)
    parser.add_argument("--rules", nargs="+", default=RULE_SETS, metavar="NAME|FILE")
    args = parser.parse_args()
    upper, lower = args.check, _BELOW[args.check]
    print(
        f"{upper} against {lower}\n{'':<12}{'score':<16}{'first seat':<12}{'at limit':<10}s a turn"
    )
    for rules in args.rules:
        pairings = [replace(each, rules=rules) for each in half_in_fog(upper, lower, args.games)]
        games = play_all(pairings, args.journal)
        print(
            f"{rules:<12}{percent(pair_scores(games)):<16}"
            f"{fmean(game.score(1) for game in games):<12.0%}"
            f"{fmean(game.at_limit for game in games):<10.0%}"
            f"{seconds_a_turn(games):.2f}",
            flush=True,
        )


if __name__ == "__main__":
    main()
