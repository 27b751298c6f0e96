"""Whether the play alone decides a game: not the seat, the turn limit, or a way of stalling."""

from collections.abc import Sequence
from pathlib import Path

from benchmarks.games import (
    PLAYERS,
    Pairing,
    arguments,
    pair_scores,
    paired,
    percent,
    play_all,
)
from benchmarks.shirkers import SHIRKERS
from llm_arena.game.maps_and_rules import GENERATED, SMALL
from llm_arena.runs.planning.tournament_file import UNTUNED_SEED
from tactics_engine.maps.catalog import bundled_map, map_names

PLAY_ON_TO = 90  # turns


def mirror(bot: str, games: int, map: str) -> list[Pairing]:
    """A bot against itself, with fog on every other seed. Generated maps serve two checks."""
    later = PLAY_ON_TO if map == GENERATED else None
    return [
        Pairing((bot, bot), UNTUNED_SEED + game, game % 2 == 0, map, play_on_to=later)
        for game in range(games)
    ]


def seats(bots: Sequence[str], maps: Sequence[str], games: int, journal: Path | None) -> None:
    print(f"{'First seat scores':<26}{'all':<14}{'fog':<14}no fog")
    for map in maps:
        for bot in bots:
            scores = [game.score(1) for game in play_all(mirror(bot, games, map), journal)]
            cells = (f"{percent(each):<14}" for each in (scores, scores[::2], scores[1::2]))
            print(f"{map:<14}{bot:<12}{''.join(cells)}", flush=True)


def adjudication(bots: Sequence[str], games: int, journal: Path | None) -> None:
    print(f"{'':<12}{'at limit':>9}{'named':>7}{f'end by {PLAY_ON_TO}':>11}{'as named':>10}")
    for bot in bots:
        stopped = [g for g in play_all(mirror(bot, games, GENERATED), journal) if g.at_limit]
        named = [game for game in stopped if game.winners]
        ended = [game for game in named if game.later_winners]
        right = [float(list(game.winners) == list(game.later_winners)) for game in ended]
        print(
            f"{bot:<12}{len(stopped):>9}{len(named):>7}{len(ended):>11}{sum(right):>10.0f}  "
            f"{percent(right) if right else ''}",
            flush=True,
        )


def stalling(games: int, journal: Path | None) -> None:
    print(f"{'Against greedy, a player that':<32}{'scores in fog':<16}{'no fog':<16}games lost")
    for name in SHIRKERS:
        runs = [play_all(paired(name, "greedy", games, fog), journal) for fog in (True, False)]
        lost = sum(not game.score(1 + n % 2) for run in runs for n, game in enumerate(run))
        cells = (f"{percent(pair_scores(run)):<16}" for run in runs)
        print(f"{name:<32}{''.join(cells)}{lost} of {sum(map(len, runs))}", flush=True)


def main() -> None:
    bundled = [name for name in map_names() if bundled_map(name).players == 2]
    parser = arguments(__doc__, ["seats", "adjudication", "stalling"], games=400)
    parser.add_argument(
        "--bots", nargs="+", choices=PLAYERS, default=["greedy", "tactician", "hasty"]
    )
    parser.add_argument(
        "--maps", nargs="+", default=[GENERATED, SMALL, *bundled], help="for `seats`"
    )
    given = parser.parse_args()
    if given.check == "seats":
        seats(given.bots, given.maps, given.games, given.journal)
    elif given.check == "adjudication":
        adjudication(given.bots, given.games, given.journal)
    else:
        stalling(given.games, given.journal)


if __name__ == "__main__":
    main()
