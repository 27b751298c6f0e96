"""A game as a row of a table. A game that a guest has yet to finish gives an empty one."""

import math
import os
import time
from collections import Counter
from collections.abc import Iterable, Sequence
from contextlib import suppress
from datetime import datetime
from pathlib import Path
from typing import Literal, NamedTuple

from llm_arena.game.entries import PauseEntry
from llm_arena.records.private import STUB
from llm_arena.records.summary import Summary, cached_summary, summarise
from llm_arena.records.transcript import TRANSCRIPT, has_begun, read_transcript
from llm_arena.results.analysis.caches import fullest, read_analyses
from llm_arena.results.analysis.games import GameFile
from llm_arena.results.ratings.wording import known_cost
from llm_arena.support.errors import ArenaError
from llm_arena.support.text import plain, spaced
from llm_arena.ui.viewer.folder import ServedFolder, to_address
from tactics_engine import EngineError

# What reading a record that someone has edited can raise.
DAMAGE = (ArenaError, EngineError, OSError, LookupError, TypeError, ValueError)
_STOPPED = "Stopped"  # with no pause on record, as when its process was killed
_SILENCE = 15 * 60  # seconds, after which a game has stopped whatever its lock says


class Cost(NamedTuple):
    known: float
    is_whole: bool

    @classmethod
    def total(cls, costs: Iterable["Cost"]) -> "Cost":
        parts = list(costs)
        return cls(math.fsum(each.known for each in parts), all(each.is_whole for each in parts))

    def __str__(self) -> str:
        return known_cost(self.known, is_whole=self.is_whole)


class SeatRow(NamedTuple):
    name: str
    result: str  # win, draw or loss; empty if there is none
    faults: dict[str, int]
    blunders: int | None  # None unless its turns have been judged
    cost: Cost


class GameRow(NamedTuple):
    address: str  # of its folder, within the one that is served
    name: str
    state: Literal["finished", "open", "paused", "withheld", "damaged"]
    outcome: str
    detail: str
    players: str = ""
    seats: tuple[SeatRow, ...] = ()
    map: str = ""
    seed: int | None = None
    turns: int | None = None
    began: float = 0
    played: float = 0  # when it last was

    @property
    def is_playing(self) -> bool:
        return self.state == "open" and time.time() - self.played < _SILENCE

    @property
    def can_be_opened(self) -> bool:
        return bool(self.seats)

    @property
    def result(self) -> str:
        return self.outcome if self.state != "open" or self.is_playing else _STOPPED


def faults_of(seats: Iterable[SeatRow]) -> int:
    return sum(sum(seat.faults.values()) for seat in seats)


def blunders_of(seats: Iterable[SeatRow]) -> int | None:
    judged = [seat.blunders for seat in seats if seat.blunders is not None]
    return sum(judged) if judged else None


def cost_of(seats: Iterable[SeatRow]) -> Cost:
    return Cost.total(seat.cost for seat in seats)


def read_row(served: ServedFolder, path: str) -> tuple[GameRow | None, Summary | None]:
    """A game's row unless it has not begun, and its summary if that may be shown."""
    folder = served.root / path
    name = folder.name if served.run_of(folder) else path or folder.name
    address, name = to_address(path), plain(name)
    why = "A person or an agent has yet to finish it."
    withheld = GameRow(address, name, "withheld", "Kept back", why)
    if served.find(path) is None:  # it may have become a link since it was found
        return None, None
    try:
        served.refuse_outside_links(folder)
        if os.path.lexists(folder / STUB):
            return withheld, None
        if not has_begun(folder):
            return None, None
        summary, is_paused = _summary(folder)
        if not summary.finished and any(each.traits.is_guest for each in summary.players):
            return withheld, None
        row = _row(address, name, folder, summary, is_paused)
        if row.state == "open" and served.is_abandoned(folder):
            row = row._replace(state="paused", outcome=_STOPPED)
        return row, summary
    except DAMAGE as error:
        return GameRow(address, name, "damaged", "Cannot be read", problem(error, folder)), None


def problem(error: Exception, folder: Path) -> str:
    """Why a record in the folder cannot be read."""
    if isinstance(error, OSError):
        return f"{error.strerror}."
    if isinstance(error, ArenaError | EngineError):
        return plain(str(error).replace(f"{folder}{os.sep}", ""))
    return "It is damaged. `llm-arena verify` shows where."


def _summary(folder: Path) -> tuple[Summary, bool]:
    """With whether its last entry is a pause."""
    if (summary := cached_summary(folder)) and summary.finished:
        return summary, False
    transcript = read_transcript(folder / TRANSCRIPT)
    is_paused = any(isinstance(entry, PauseEntry) for entry in transcript.entries[-1:])
    return summarise(folder / TRANSCRIPT, transcript.header, transcript.entries), is_paused


def _row(address: str, name: str, folder: Path, summary: Summary, is_paused: bool) -> GameRow:
    seats = _seats(folder, summary)
    sides = [", ".join(seats[seat - 1].name for seat in side) for side in summary.sides]
    if len(sides) < len(seats):
        sides = [f"Team {number} ({names})" for number, names in enumerate(sides, 1)]
    row = GameRow(
        address, name, "open", "Playing", "", " vs ".join(sides), seats, plain(summary.map),
        summary.seed, summary.turns, _seconds(summary.began), _seconds(summary.ended),
    )  # fmt: skip
    if is_paused and not summary.finished:
        return row._replace(state="paused", outcome="Paused", detail=plain(summary.reason))
    if not summary.finished:  # a move has no time on record
        return row._replace(played=(folder / TRANSCRIPT).stat().st_mtime)
    winners = " and ".join(name for n, name in enumerate(sides) if summary.result(n) == "win")
    outcome, detail = (
        f"{winners} won" if winners else "Draw",
        plain(spaced(summary.reason).replace("hq ", "HQ ")),
    )
    if summary.goal:
        outcome, detail = "Solved" if 1 in summary.winners else "Not solved", ""
    elif summary.one_turn and not winners:
        outcome, detail = "Turn played", ""
    return row._replace(state="finished", outcome=outcome, detail=detail)


def _seconds(time_on_record: str) -> float:
    with suppress(ValueError):
        return datetime.fromisoformat(time_on_record).timestamp()
    return 0


def _seats(folder: Path, summary: Summary) -> tuple[SeatRow, ...]:
    judged = fullest(read_analyses(GameFile.of_summary(folder / TRANSCRIPT, summary)))
    blunders = [turn.seat for turn in judged.turns if turn.label == "blunder"] if judged else []
    has_result = summary.finished and (summary.winners or not summary.one_turn)
    results = {
        seat: summary.result(number) if has_result else ""
        for number, side in enumerate(summary.sides)
        for seat in side
    }
    return tuple(
        SeatRow(
            plain(player.name),
            results[seat],
            {plain(kind): number for kind, number in tally.faults.items()},
            blunders.count(seat) if judged and seat in judged.seats else None,
            Cost(tally.known_cost, tally.cost is not None),
        )
        for seat, (player, tally) in enumerate(
            zip(summary.players, summary.tallies, strict=True), 1
        )
    )


class Totals(NamedTuple):
    """Of some games. A withheld game adds only to its own count."""

    games: int
    finished: int
    playing: int
    paused: int
    withheld: int
    damaged: int
    cost: Cost
    played: float

    @classmethod
    def of(cls, rows: Sequence[GameRow]) -> "Totals":
        states, playing = Counter(row.state for row in rows), sum(row.is_playing for row in rows)
        return cls(
            games=len(rows),
            finished=states["finished"],
            playing=playing,
            paused=states["paused"] + states["open"] - playing,
            withheld=states["withheld"],
            damaged=states["damaged"],
            cost=cost_of(seat for row in rows for seat in row.seats),
            played=max((row.played for row in rows), default=0),
        )
