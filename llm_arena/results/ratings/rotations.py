"""Sorting games into rotations: one start and seed, played by the same sides from every seat."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import zip_longest

from llm_arena.records.header import Entrant
from llm_arena.records.identity.lineage import identify
from llm_arena.results.ratings.gather import PAUSED, Found

INCOMPLETE = "not played from every seat"
REPEAT = "a repeat of another game, move for move"
MIRROR = "an entrant against itself"
SCOUTED = "a person took back a move that had shown something"

Rotation = list[Found]
Lineup = tuple[str, ...]  # one side's entrants in the order of their seats, each once


def label_entrants(games: Sequence[Found]) -> dict[str, Entrant]:
    """Entrants are the same if name, server and identity are. A label adds what differs."""
    identities = identify([game.summary for game in games])
    namesakes: defaultdict[str, dict[tuple[str | None, str], Entrant]] = defaultdict(dict)
    for game in sorted(games, key=lambda game: game.summary.began):
        for player in game.summary.players:
            digest = identities[game.summary.fingerprint, player.fingerprint]
            namesakes[player.short_name][player.server, digest] = player
    labels: dict[tuple[str, str | None, str], str] = {}
    for name, known in namesakes.items():
        servers = Counter(server for server, _ in known)
        for (server, digest), player in known.items():
            label = player.name_and_server if len(servers) > 1 else name
            labels[name, server, digest] = label + f" #{digest[:8]}" * (servers[server] > 1)
    for game in games:
        game.labels = tuple(
            labels[p.short_name, p.server, identities[game.summary.fingerprint, p.fingerprint]]
            for p in game.summary.players
        )
    return {
        label: namesakes[name][server, digest] for (name, server, digest), label in labels.items()
    }


def lineups(game: Found) -> tuple[Lineup, ...]:
    return _lineups(game.labels, tuple(map(tuple, game.summary.sides)))


@lru_cache(maxsize=4096)  # each game is asked many times, and most share their seating
def _lineups(labels: tuple[str, ...], sides: tuple[tuple[int, ...], ...]) -> tuple[Lineup, ...]:
    return tuple(tuple(dict.fromkeys(labels[seat - 1] for seat in side)) for side in sides)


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


def is_finished(rotation: Rotation) -> bool:
    return all(game.summary.finished for game in rotation)


def counted(rotation: Rotation) -> list[Found]:
    """The games that enter a rating itself, a stalled one as a loss for whoever stalled it.

    A rotation that is merely interrupted has none: its finished games would be the short ones.
    """
    if is_finished(rotation) or any(game.summary.stalled_by for game in rotation):
        return [game for game in rotation if game.summary.finished or game.summary.stalled_by]
    return []


def find_rotations(games: Sequence[Found]) -> list[Rotation]:
    """The rotations that are finished or may yet be, in an order that follows from their contents.

    A game that repeats an earlier one is left out of its rotation. Marks the games that cannot be
    rated as excluded.
    """
    groups: defaultdict[object, defaultdict[object, list[Found]]]
    groups = defaultdict(lambda: defaultdict(list))
    for game in _candidates(games):
        sides = lineups(game)
        cycle = min(sides[shift:] + sides[:shift] for shift in range(len(sides)))
        groups[block_of(game), cycle][sides].append(game)
    rotations, seen = [], set[object]()
    for seatings in groups.values():
        for row in zip_longest(*seatings.values()):
            rotation = [game for game in row if game]
            whole = len(rotation) == len(rotation[0].summary.sides)
            # A run that has a game stuck may never get to the rest of its rotation.
            stuck = any(game.planned and not game.summary.finished for game in rotation)
            if whole or stuck:
                rotations.append([game for game in rotation if _is_new(game, seen)])
            else:
                exclude_incomplete(rotation)
    return [rotation for rotation in _without_scouting(rotations) if rotation]


def _without_scouting(rotations: Sequence[Rotation]) -> Iterator[Rotation]:
    """A game in which a person scouted is left out, unless that spares a rated person a loss."""
    clean = [each for each in rotations if not any(game.summary.scouted for game in each)]
    rated = {label for rotation in clean for game in rotation for label in game.labels}
    for rotation in rotations:
        scouters = {game.labels[seat - 1] for game in rotation for seat in game.summary.scouted}
        for game in rotation:
            summary = game.summary
            lost = (
                summary.result(number) == "loss"
                for number, side in enumerate(summary.sides)
                if set(side) & set(summary.scouted)
            )
            if summary.scouted and not (scouters <= rated and all(lost)):
                game.excluded = SCOUTED
        if scouters <= rated:
            yield [game for game in rotation if game.excluded != SCOUTED]
        else:
            exclude_incomplete(rotation)


def exclude_incomplete(rotation: Rotation) -> None:
    for game in rotation:
        game.excluded = game.excluded or INCOMPLETE


def _candidates(games: Sequence[Found]) -> Iterator[Found]:
    """Each game once, as far as any copy of it goes, and for each seating the finished first."""

    def order(game: Found) -> tuple[object, ...]:
        summary = game.summary
        progress = not summary.finished, 0 if summary.finished else -summary.turns
        return block_of(game), game.labels, progress, not game.planned, summary.began, summary.play

    seen: set[object] = set()
    for game in sorted(games, key=order):
        summary, seating = game.summary, (block_of(game), game.labels)
        if len(set(competitors(game))) < len(summary.sides):
            game.excluded = MIRROR
        elif game.excluded not in (None, PAUSED):
            continue
        elif (seating, summary.play if summary.finished else summary.began) in seen:
            game.excluded = REPEAT
        else:
            seen |= {(seating, summary.play), (seating, summary.began)}
            yield game


def _is_new(game: Found, seen: set[object]) -> bool:
    """Whether no other seed has brought the same game, as it may on a fixed map."""
    summary = game.summary
    identity = summary.fingerprint, summary.start, game.labels, summary.play, summary.finished
    if identity in seen:
        game.excluded = REPEAT
        return False
    seen.add(identity)
    return True
