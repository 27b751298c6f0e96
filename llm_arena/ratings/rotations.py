"""Sorting games into rotations: one start and seed, played by the same sides from every seat."""

from collections import defaultdict
from collections.abc import Sequence

from llm_arena.ratings.gather import Found
from llm_arena.records.header import Entrant

INCOMPLETE = "not played from every seat"
REPEAT = "a repeat of another record"
MIRROR = "an entrant against itself"

Rotation = list[Found]
Lineup = tuple[str, ...]  # one side's entrants in the order of their seats, each once


def label_entrants(games: Sequence[Found]) -> dict[str, Entrant]:
    """Entrants are the same if name and fingerprint are. A shared name gets the fingerprint too."""
    versions: defaultdict[str, dict[str, Entrant]] = defaultdict(dict)
    for game in sorted(games, key=lambda game: game.summary.began):
        for player in game.summary.players:
            versions[player.name][player.fingerprint] = player

    def label(player: Entrant) -> str:
        shared = len(versions[player.name]) > 1
        return f"{player.name} #{player.fingerprint[:8]}" if shared else player.name

    for game in games:
        game.labels = tuple(map(label, game.summary.players))
    return {label(each): each for known in versions.values() for each in known.values()}


def lineups(game: Found) -> tuple[Lineup, ...]:
    return tuple(
        tuple(dict.fromkeys(game.labels[seat - 1] for seat in side)) for side in game.summary.sides
    )


def competitors(game: Found) -> list[str]:
    """What is rated on each side: an entrant, or a team of different ones."""
    return [" + ".join(sorted(lineup)) for lineup in lineups(game)]


def mode_of(game: Found) -> str:
    sides = game.summary.sides
    if len(sides) > 2 and len(sides) == len(game.labels):
        return f"free-for-all of {len(sides)}"
    return "v".join(str(size) for size in sorted(map(len, sides), reverse=True))


def block_of(game: Found) -> tuple[str, int, str]:
    return game.summary.fingerprint, game.summary.seed, game.summary.start


def complete_rotations(games: Sequence[Found]) -> list[Rotation]:
    """In an order that follows from their contents. Marks the other games as excluded."""
    seen = set()
    groups: defaultdict[object, defaultdict[object, list[Found]]]
    groups = defaultdict(lambda: defaultdict(list))
    for game in sorted(
        games, key=lambda g: (block_of(g), g.labels, g.summary.began, g.summary.play)
    ):
        sides, identity = lineups(game), (block_of(game), game.labels, game.summary.play)
        if len(set(competitors(game))) < len(sides):
            game.excluded = MIRROR
        elif not game.excluded and identity in seen:
            game.excluded = REPEAT
        elif not game.excluded:
            seen.add(identity)
            cycle = min(sides[shift:] + sides[:shift] for shift in range(len(sides)))
            groups[block_of(game), cycle][sides].append(game)
    rotations = []
    for seatings in groups.values():
        played = list(seatings.values())
        whole = min(map(len, played)) if len(played) == len(played[0][0].summary.sides) else 0
        rotations += [[repeats[number] for repeats in played] for number in range(whole)]
        for spare in (game for repeats in played for game in repeats[whole:]):
            spare.excluded = INCOMPLETE
    return rotations
