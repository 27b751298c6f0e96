"""Whether each bot beats the one below it: in duels, in crowds, elsewhere, or against tricks."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise, product
from pathlib import Path
from statistics import fmean

from benchmarks.games import (
    Pairing,
    arguments,
    bot_name,
    half_in_fog,
    pair_scores,
    paired,
    percent,
    play_all,
    seconds_a_turn,
)
from benchmarks.shirkers import RUSHES, SHIRKERS
from llm_arena.game.maps_and_rules import load_map, load_rules, start_warnings
from llm_arena.runs.planning.tournament_file import UNTUNED_SEED
from tactics_engine import new_state
from tactics_engine.overrides import RULE_SETS
from tactics_engine.ruleset import CLASSIC

Rung = tuple[str, str]  # the lower bot and the upper


def duels(
    rungs: Sequence[Rung],
    games: int,
    journal: Path | None,
    rule_sets: Sequence[str],
    fogs: Sequence[str],
) -> None:
    """On generated maps, from both seats. The score is the upper bot's."""
    print(
        f"{'':<44}{'score':<14}{'fog':<14}{'no fog':<14}{'drawn':>6}{'at limit':>10}"
        f"{'first seat':>12}  s a turn: upper, lower, upper's longest"
    )
    used: defaultdict[str, Counter[str]] = defaultdict(Counter)
    for (lower, upper), rules, fog in product(rungs, rule_sets, fogs):
        seeds = (
            half_in_fog(upper, lower, games)
            if fog == "half"
            else paired(upper, lower, games, fog == "yes")
        )
        played = play_all([replace(each, rules=rules) for each in seeds], journal)
        for index, game in enumerate(played):
            used[upper].update(game.orders[index % 2])
        scores = pair_scores(played)
        by_fog = (
            [score for score, pair in zip(scores, seeds[::2], strict=True) if pair.fog == under_fog]
            for under_fog in (True, False)
        )
        cells = "".join(f"{percent(each) if each else '':<14}" for each in (scores, *by_fog))
        longest = max(game.longest[index % 2] for index, game in enumerate(played))
        print(
            f"{f'{upper} v {lower}, {rules}':<44}{cells}"
            f"{fmean(not game.winners for game in played):>6.1%}"
            f"{fmean(game.at_limit for game in played):>10.1%}"
            f"{fmean(game.score(1) for game in played):>12.1%}  "
            f"{seconds_a_turn(played):.3f}, {seconds_a_turn(played, second=True):.3f}, "
            f"{longest:.2f}",
            flush=True,
        )
    tools = dict.fromkeys(tool for rules in rule_sets for tool in load_rules(rules).own_tools)
    for name, orders in used.items():
        kinds = [*CLASSIC.units, *CLASSIC.abilities, *filter(orders.get, tools)]
        print(f"{name} used", ", ".join(f"{kind} {orders[kind]:,}" for kind in kinds))


def crowds(rungs: Sequence[Rung], games: int, journal: Path | None) -> None:
    """Every rotation of the seats, with fog on every other seed."""
    for lower, upper in rungs:
        lineups = {
            "2v2": ((upper, lower, upper, lower), "2v2"),
            "one against two": ((upper, lower, lower), None),
            "one against three": ((upper, lower, lower, lower), None),
        }
        for label, (players, teams) in lineups.items():
            seats = 2 if teams else len(players)
            pairings = [
                Pairing(players[turn:] + players[:turn], UNTUNED_SEED + n, n % 2 == 0, teams=teams)
                for n in range(games // seats)
                for turn in range(seats)
            ]
            print(f"{f'{upper} v {lower}':<24}{label:<20}{_wins(upper, pairings, journal)}")


def elsewhere(rungs: Sequence[Rung], games: int, journal: Path | None, folder: Path) -> None:
    """On a folder's playable two-player maps, from both seats and without fog."""
    starts = {str(path): new_state(load_map(str(path))) for path in sorted(folder.glob("*.csv"))}
    paths = [
        path
        for path, start in starts.items()
        if len(start.seats) == 2 and not start_warnings(start)
    ]
    for lower, upper in rungs:
        each = max(2, games // max(1, len(paths)))
        pairings = [game for path in paths for game in paired(upper, lower, each, False, path)]
        print(f"{f'{upper} v {lower}':<24}{len(paths)} maps  {_wins(upper, pairings, journal)}")


def _wins(bot: str, pairings: Sequence[Pairing], journal: Path | None) -> str:
    played = play_all(pairings, journal)
    won = sum(
        pairing.players.index(bot) + 1 in game.winners
        for pairing, game in zip(pairings, played, strict=True)
    )
    return f"won {won} of {len(played)}, drew {sum(not game.winners for game in played)}"


def main() -> None:
    parser = arguments(__doc__, ["duels", "tricks", "crowds", "elsewhere"], games=200)
    parser.add_argument(
        "--bots",
        nargs="+",
        type=bot_name,
        default=["random", "greedy", "tactician", "master"],
        help="weakest first; champion*4 is the champion with four times its effort",
    )
    parser.add_argument(
        "--rules",
        nargs="+",
        default=["classic"],
        metavar="NAME|FILE|all",
        help="for duels and tricks",
    )
    parser.add_argument(
        "--fog", nargs="+", default=["half"], choices=["half", "yes", "no"], help="likewise"
    )
    parser.add_argument("--maps", type=Path, help="the folder for `elsewhere`")
    given = parser.parse_args()
    tricks = [*product(SHIRKERS | RUSHES, given.bots)]
    rungs = tricks if given.check == "tricks" else [*pairwise(given.bots)]
    if not rungs:
        parser.error(f"`{given.check}` needs at least two --bots")
    if given.check in ("duels", "tricks"):
        rule_sets = RULE_SETS if given.rules == ["all"] else given.rules
        duels(rungs, given.games, given.journal, rule_sets, given.fog)
    elif given.check == "crowds":
        crowds(rungs, given.games, given.journal)
    elif given.maps and any(given.maps.glob("*.csv")):
        elsewhere(rungs, given.games, given.journal, given.maps)
    else:
        parser.error("`elsewhere` needs --maps, a folder of .csv maps")


if __name__ == "__main__":
    main()
