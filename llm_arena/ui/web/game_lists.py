"""How the site's page of games is divided, so that a head-to-head cell opens just its games."""

from collections import defaultdict
from collections.abc import Iterable
from itertools import combinations
from typing import NamedTuple

from llm_arena.results.ratings.gather import Found
from llm_arena.results.ratings.rotations import competitors
from llm_arena.support.text import fingerprint
from llm_arena.ui.replay.story import headline


class GameRow(NamedTuple):
    game: Found
    link: str | None  # to its folder
    result: str
    anchor: str | None  # a game that is listed several times has it on its first row


Meetings = dict[tuple[str, ...], list[GameRow]]


def meeting_anchor(board: int | None, sides: Iterable[str]) -> str:
    return f"meeting-{fingerprint([board, sorted(sides)])}"


def list_games(games: Iterable[tuple[Found, str | None]]) -> dict[int | None, Meetings]:
    """Games with their links, by board and then by who met. Those that none counts come last.

    A board counts a free-for-all for each pair of its players, so it is listed under each.
    """
    boards: defaultdict[int | None, Meetings] = defaultdict(dict)
    anchored = set()
    for game, link in sorted(games, key=lambda each: each[0].board is None):
        sides, key = tuple(sorted(competitors(game))), game.summary.id
        for met in combinations(sides, 2) if game.board else [sides]:
            row = GameRow(game, link, _result(game), None if key in anchored else key)
            boards[game.board].setdefault(met, []).append(row)
            anchored.add(key)
    order = sorted(boards, key=lambda board: (board is None, board))
    return {board: dict(sorted(boards[board].items())) for board in order}


def _result(game: Found) -> str:
    summary = game.summary
    if game.pending and summary.stalled_by:
        staller = game.labels[summary.stalled_by - 1]
        return f"Stalled in turn {summary.turns}, and a loss for {staller} until it is settled."
    if not summary.finished:
        return f"Paused in turn {summary.turns}."
    return headline(game.labels, summary.winners, summary.reason, summary.turns)
