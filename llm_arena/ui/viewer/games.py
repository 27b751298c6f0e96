"""Opening one game for the viewer, and what a page that follows it is sent."""

from dataclasses import replace
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

from llm_arena.records.transcript import TRANSCRIPT
from llm_arena.support.errors import InputError
from llm_arena.support.text import plain
from llm_arena.ui.replay.loading import load_review
from llm_arena.ui.replay.moments import Exchange, Review
from llm_arena.ui.viewer.folder import ServedFolder
from llm_arena.ui.viewer.index import game_stamp
from llm_arena.ui.viewer.rows import DAMAGE, GameRow, problem, read_row


class WithheldError(InputError):
    """The game is one that a person or an agent has yet to finish."""

    def __init__(self) -> None:
        super().__init__(
            "A person or an agent has yet to finish this game, and it would show what they may "
            "not know. It can be opened once it is over."
        )


class OpenGame(NamedTuple):
    stamp: str
    row: GameRow
    review: Review

    @property
    def last_position(self) -> Review:
        """Only its start and its last action, for a page that shows just the board."""
        actions = [each for each in self.review.moments if each.step]
        moments = [self.review.moments[0], *(replace(each, exchange=None) for each in actions[-1:])]
        return replace(self.review, moments=moments, judgements=[])


class LatestReply(NamedTuple):
    seat: int
    name: str
    turn: int
    thinking: str
    said: str
    calls: str


def open_game(served: ServedFolder, folder: Path) -> OpenGame:
    """The one way to a game's moves. Raises WithheldError, or InputError if it cannot be read."""
    return _open(served, folder, f"{game_stamp(folder)}+{served.is_abandoned(folder):d}")


@lru_cache(maxsize=8)
def _open(served: ServedFolder, folder: Path, stamp: str) -> OpenGame:
    row, _ = read_row(served, served.relative(folder))
    if row is None:
        raise InputError("This game has not begun.")
    if row.state == "withheld":
        raise WithheldError
    if row.state == "damaged":
        raise InputError(row.detail)
    try:
        review = load_review(folder / TRANSCRIPT)
    except DAMAGE as error:
        raise InputError(problem(error, folder)) from error
    if review.has_guests and review.outcome is None:  # another game has just taken its place
        raise WithheldError
    return OpenGame(stamp, row, review)


def latest_replies(review: Review) -> list[LatestReply]:
    """Each model's last reply, the newest first. A bot's turn often follows one at once."""
    latest: dict[int, tuple[int, Exchange]] = {}
    for moment in reversed(review.moments):
        if moment.exchange:
            latest.setdefault(moment.seat, (moment.turn + 1, moment.exchange))
    return [
        LatestReply(
            seat,
            review.names[seat - 1],
            turn,
            thinking=plain(exchange.reply.thinking, keep="\n\t"),
            said=plain(exchange.reply.text, keep="\n\t"),
            calls="; ".join(each.label for each in review.moments if each.exchange is exchange),
        )
        for seat, (turn, exchange) in latest.items()
    ]
