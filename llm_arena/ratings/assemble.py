"""Putting a leaderboard together: which games belong on which board."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

import numpy as np

from llm_arena.collector import rare_collections
from llm_arena.ratings import cautions
from llm_arena.ratings.board import Leaderboard
from llm_arena.ratings.gather import Source
from llm_arena.ratings.methods import describe_methods
from llm_arena.ratings.rotations import (
    Rotation,
    competitors,
    complete_rotations,
    label_entrants,
    mode_of,
)
from llm_arena.ratings.standings import make_board
from llm_arena.stats.bradley_terry import connected_groups


@rare_collections()
def assemble(sources: Sequence[Source], *, pool: bool = False) -> Leaderboard:
    """Also labels the sources' games, and marks those that are left out."""
    games = [game for source in sources for game in source.games]
    entrants = label_entrants(games)
    alike = defaultdict(list)
    for rotation in complete_rotations(games):
        conditions = None if pool else (mode_of(rotation[0]), rotation[0].summary.fingerprint)
        alike[len(rotation), conditions].append(rotation)
    groups = [group for rotations in alike.values() for group in _connected(rotations)]
    made = sorted(
        ((make_board(group, entrants), group) for group in groups),
        key=lambda pair: (pair[0].sides, pair[0].anchor is None, -pair[0].games),
    )
    boards, unrated = [board for board, _ in made], [game for game in games if game.excluded]
    methods = describe_methods(sources, entrants, pooled=pool)
    warnings = list(cautions.about_whole(boards, games, entrants, methods["exclusions"]))
    for number, (board, group) in enumerate(made, 1):
        rated = [game for rotation in group for game in rotation]
        where = f"Board {number}: " if len(made) > 1 else ""
        warnings += [where + each for each in cautions.about_board(board, rated, unrated, entrants)]
    return Leaderboard(boards=boards, warnings=warnings, methods=methods)


def _connected(rotations: Sequence[Rotation]) -> Iterator[list[Rotation]]:
    numbers: dict[str, int] = {}
    met = np.array(
        [[numbers.setdefault(name, len(numbers)) for name in competitors(r[0])] for r in rotations]
    )
    labels = connected_groups(len(numbers), met[:, :-1].ravel(), met[:, 1:].ravel())
    groups = defaultdict(list)
    for rotation, label in zip(rotations, labels[met[:, 0]].tolist(), strict=True):
        groups[label].append(rotation)
    yield from groups.values()
