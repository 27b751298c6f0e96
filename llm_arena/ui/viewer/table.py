"""Filtering, sorting and paging a table of games, as a page's address asks."""

import math
from collections.abc import Callable, Sequence
from typing import Annotated, Any, Literal, NamedTuple
from urllib.parse import urlencode

from pydantic import BaseModel, Field

from llm_arena.support.text import capital, spaced
from llm_arena.ui.viewer.rows import GameRow, SeatRow, blunders_of, cost_of, faults_of

PAGE_ROWS = 50

Seats = Sequence[SeatRow]
_Dollars = Annotated[float, Field(ge=0, allow_inf_nan=False)]
_Column = Literal["", "game", "players", "result", "began", "turns", "faults", "blunders", "cost"]
_RESULTS = ("win", "draw", "loss", "")

# A row whose key is None goes last, whichever way the table is sorted.
_KEYS: dict[str, Callable[[GameRow, Seats], Any]] = {
    "game": lambda row, seats: (row.name.partition("-")[0].zfill(8), row.name),
    "players": lambda row, seats: row.players.casefold() or None,
    "result": lambda row, seats: (
        _RESULTS.index(seats[0].result) if 0 < len(seats) < len(row.seats) else 0,
        row.result.casefold(),
    ),
    "began": lambda row, seats: row.began or None,
    "turns": lambda row, seats: row.turns,
    "faults": lambda row, seats: faults_of(seats) if seats else None,
    "blunders": lambda row, seats: blunders_of(seats),
    "cost": lambda row, seats: cost.known if seats and any(cost := cost_of(seats)) else None,
}


class Query(BaseModel):
    """With a `player`, the result, faults, blunders and cost are that player's."""

    player: str = ""
    result: Literal["", "win", "draw", "loss", "playing", "unfinished", "damaged"] = ""
    fault: str = ""  # any, none, or a kind
    blunder: Literal["", "any", "none", "unjudged"] = ""
    min_cost: _Dollars | None = None
    max_cost: _Dollars | None = None
    sort: _Column = ""
    descending: bool = False
    page: int = Field(default=1, ge=1)

    def link(self, **changes: Any) -> str:
        """This query as the end of an address, with some of it changed."""
        fields = self.model_copy(update=changes).model_dump(exclude_defaults=True)
        return f"?{urlencode(fields)}" if fields else ""

    def seats(self, row: GameRow) -> Seats:
        return (
            [seat for seat in row.seats if seat.name == self.player] if self.player else row.seats
        )

    def keeps(self, row: GameRow, seats: Seats) -> bool:
        if not seats:  # nothing is known of it, or the player is not in it
            asked = self.player or self.fault or self.blunder
            if asked or (self.min_cost, self.max_cost) != (None, None):
                return False
        return (
            self._has_result(row, seats)
            and self._has_fault(seats)
            and self._has_blunder(seats)
            and (self.min_cost is None or cost_of(seats).known >= self.min_cost)
            and (self.max_cost is None or _costs_at_most(seats, self.max_cost))
        )

    def _has_result(self, row: GameRow, seats: Seats) -> bool:
        match self.result:
            case "":
                return True
            case "playing":
                return row.is_playing
            case "unfinished":
                return row.state not in ("finished", "damaged")
            case "damaged":
                return row.state == "damaged"
        return any(seat.result == self.result for seat in seats)

    def _has_fault(self, seats: Seats) -> bool:
        if self.fault in ("any", "none"):
            return bool(faults_of(seats)) == (self.fault == "any")
        return not self.fault or any(seat.faults.get(self.fault) for seat in seats)

    def _has_blunder(self, seats: Seats) -> bool:
        if not self.blunder:
            return True
        blunders = blunders_of(seats)
        return self.blunder == ("unjudged" if blunders is None else "any" if blunders else "none")


def _costs_at_most(seats: Seats, most: float) -> bool:
    cost = cost_of(seats)
    return cost.is_whole and cost.known <= most


class Table(NamedTuple):
    rows: list[tuple[GameRow, Seats]]  # of this page, each with the seats that its figures cover
    matching: int
    total: int
    page: int
    pages: int
    players: list[tuple[str, str]]  # to choose from, each as a value and in words
    faults: list[tuple[str, str]]
    is_analysed: bool  # whether any game is


def in_order(rows: Sequence[GameRow], query: Query) -> list[tuple[GameRow, Seats]]:
    kept = [(row, seats) for row in rows if query.keeps(row, seats := query.seats(row))]
    kept.sort(key=lambda each: _KEYS["game"](*each))
    keyed = [(_KEYS[query.sort or "game"](*each), each) for each in kept]
    known = [pair for pair in keyed if pair[0] is not None]
    known.sort(key=lambda pair: pair[0], reverse=query.descending)
    return [each for _, each in known] + [each for key, each in keyed if key is None]


def make_table(rows: Sequence[GameRow], query: Query) -> Table:
    kept = in_order(rows, query)
    pages = max(1, math.ceil(len(kept) / PAGE_ROWS))
    page = min(query.page, pages)
    seats = [seat for row in rows for seat in row.seats]
    players = {query.player, *(seat.name for seat in seats)}
    kinds = {query.fault, *(kind for seat in seats for kind in seat.faults)}
    return Table(
        rows=kept[(page - 1) * PAGE_ROWS : page * PAGE_ROWS],
        matching=len(kept),
        total=len(rows),
        page=page,
        pages=pages,
        players=[(name, name) for name in sorted(players - {""}, key=str.casefold)],
        faults=[(kind, capital(spaced(kind))) for kind in sorted(kinds - {"", "any", "none"})],
        is_analysed=blunders_of(seats) is not None,
    )
