"""Whether each bot beats the one below it."""

from collections import Counter
from collections.abc import Sequence
from itertools import pairwise
from pathlib import Path
from statistics import fmean

from benchmarks.games import (
    PLAYERS,
    Pairing,
    arguments,
    pair_scores,
    paired,
    percent,
    play_all,
    seconds_a_turn,
)
from llm_arena.runs.maps_and_rules import load_map, start_warnings
from llm_arena.schedule.settings import UNTUNED_SEED
from tactics_engine import new_state
from tactics_engine.ruleset import CLASSIC

Rung = tuple[str, str]  # the lower bot and the upper


def duels(rungs: Sequence[Rung], games: int, journal: Path | None) -> None:
    print(f"{'':<24}{'fog':<5}{'score':<14}{'drawn':>6}{'at limit':>10}{'s a turn':>10}")
    used: dict[str, Counter[str]] = {}
    for lower, upper in rungs:
        for fog in (True, False):
            played = play_all(paired(upper, lower, games, fog), journal)
            orders = used.setdefault(upper, Counter())
            for index, game in enumerate(played):
                orders.update(game.orders[index % 2])
            print(
                f"{f'{upper} v {lower}':<24}{'yes' if fog else 'no':<5}"
                f"{percent(pair_scores(played)):<14}"
                f"{fmean(not game.winners for game in played):>6.1%}"
                f"{fmean(game.at_limit for game in played):>10.1%}"
                f"{seconds_a_turn(played):>10.3f}",
                flush=True,
            )
    kinds = [*CLASSIC.units, *CLASSIC.abilities]
    for name, orders in used.items():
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
    parser = arguments(__doc__, ["duels", "crowds", "elsewhere"], games=200)
    parser.add_argument(
        "--bots",
        nargs="+",
        choices=PLAYERS,
        default=["random", "greedy", "tactician", "master"],
        help="weakest first",
    )
    parser.add_argument("--maps", type=Path, help="the folder for `elsewhere`")
    given = parser.parse_args()
    rungs = list(pairwise(given.bots))
    if given.check != "elsewhere":
        (duels if given.check == "duels" else crowds)(rungs, given.games, given.journal)
    elif given.maps and any(given.maps.glob("*.csv")):
        elsewhere(rungs, given.games, given.journal, given.maps)
    else:
        parser.error("`elsewhere` needs --maps, a folder of .csv maps")


if __name__ == "__main__":
    main()
