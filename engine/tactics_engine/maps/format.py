"""Reading and writing maps as CSV, however a spreadsheet or an editor saved them.

A cell is `type[_player[_team]]`, as in the original Reinforce Tactics. This engine adds the
variants' terrain, and a height after a caret.
"""

import csv
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from tactics_engine.board import FEATURES, HQ, MAX_HEIGHT, STRUCTURES, TERRAIN, Board, usual_height
from tactics_engine.errors import MapError, quote

MAX_SIDE = 128
MAX_PLAYERS = 4
_CELL = re.compile(r"([a-z])(?:_([0-9]{1,3})(?:_([0-9]{1,3}))?)?(?:\^([0-9]{1,3}))?")
_DELIMITERS = ",;\t|"
TITLE_LINES = 100


class Sheet(NamedTuple):
    """A map's cells as text, with their place in the file for error messages."""

    rows: list[list[str]]
    lines: list[int]  # where each row is in the file, from 1
    first_column: int = 1


class _Cell(NamedTuple):
    terrain: str
    seat: int
    team: int | None
    height: int


@dataclass(frozen=True)
class GameMap:
    """A board, with the structures that each player starts with and any teams."""

    board: Board
    holdings: tuple[int, ...]  # each seat's structures; index 0 is unused
    teams: Mapping[int, int]  # only the seats that the map gives a team

    @property
    def players(self) -> int:
        return len(self.holdings) - 1

    def cells(self) -> list[list[str]]:
        """The map as rows of cells in the CSV notation."""
        cells = [list(row) for row in self.board.rows()]
        for seat, held in enumerate(self.holdings):
            for x, y in self.board.grid.points_in(held):
                team = f"_{self.teams[seat]}" if cells[y][x] == HQ and seat in self.teams else ""
                cells[y][x] += f"_{seat}{team}"
        for (x, y), tile in self.board.grid.tiles.items() if self.board.levels else ():
            if (height := self.board.height(tile)) != usual_height(cells[y][x]):
                cells[y][x] += f"^{height}"
        return cells

    def to_csv(self) -> str:
        return "".join(",".join(row) + "\n" for row in self.cells())


def parse_map(text: str) -> GameMap:
    """Read a map from CSV text. Raises MapError, naming the place and the cure."""
    return _read(read_sheet(text, _is_cell, MAX_SIDE))


def map_from_cells(rows: Sequence[Sequence[str]]) -> GameMap:
    """Read a map from rows of cells in the CSV notation. Raises MapError."""
    return _read(Sheet([list(row) for row in rows], list(range(1, len(rows) + 1))))


def _read(sheet: Sheet) -> GameMap:
    _check_shape(sheet)
    rows = sheet.rows
    cells = {(x, y): _cell(sheet, x, y) for y, row in enumerate(rows) for x in range(len(row))}
    table = [[cells[x, y] for x in range(len(row))] for y, row in enumerate(rows)]
    uneven = any(cell.height != usual_height(cell.terrain) for cell in cells.values())
    board = Board.from_rows(
        [[cell.terrain for cell in row] for row in table],
        [[cell.height for cell in row] for row in table] if uneven else (),
    )
    holdings = [0] * (max(cell.seat for cell in cells.values()) + 1)
    teams: dict[int, int] = {}
    for (x, y), (_, seat, team, _) in cells.items():
        if seat:
            holdings[seat] |= 1 << board.grid.tiles[x, y]
        if team is not None and teams.setdefault(seat, team) != team:
            raise MapError(
                f"{_place(sheet, x, y)} puts player {seat} on team {team}, but an earlier cell "
                f"puts it on team {teams[seat]}. Give each player one team."
            )
    for seat in range(1, max(3, len(holdings))):
        if seat >= len(holdings) or not holdings[seat] & board.masks[HQ]:
            raise MapError(f"Player {seat} has no HQ. Add a cell h_{seat}.")
    sides_of(len(holdings) - 1, teams)
    return GameMap(board, tuple(holdings), teams)


def sides_of(players: int, teams: Mapping[int, int]) -> tuple[tuple[int, ...], ...]:
    """For each seat, the seats on its side. A seat without a team is a side of its own."""
    for seat, team in teams.items():
        if not 1 <= seat <= players:
            raise MapError(f"The teams name player {seat}, but the map has {players} players.")
        if team < 1:
            raise MapError(f"Player {seat} is on team {team}. Teams are numbered from 1.")
    seats = range(1, players + 1)
    sides = [
        tuple(other for other in seats if teams.get(other, -other) == teams.get(seat, -seat))
        for seat in seats
    ]
    if len(sides[0]) == players:
        raise MapError("Every player is on the same team. A game needs at least two sides.")
    return ((), *sides)


def _check_shape(sheet: Sheet) -> None:
    rows = sheet.rows
    if not rows or not rows[0]:
        raise MapError("The map is empty. Write one row of comma-separated cells on each line.")
    width = len(rows[0])
    if max(width, len(rows)) > MAX_SIDE:
        raise MapError(f"The map is {width}x{len(rows)}; the limit is {MAX_SIDE} tiles a side.")
    for y, row in enumerate(rows):
        if len(row) != width:
            raise MapError(
                f"Row {sheet.lines[y]} has {len(row)} cells and row {sheet.lines[0]} has {width}. "
                "Make all rows one length; w is water and p plain ground."
            )


def _is_cell(text: str) -> bool:
    match = _CELL.fullmatch(text.lower())
    return match is not None and match[1] in TERRAIN


def _cell(sheet: Sheet, x: int, y: int) -> _Cell:
    if not (text := sheet.rows[y][x].strip()):
        raise MapError(f"{_place(sheet, x, y)} is empty. Fill it: w is water and p plain ground.")
    match = _CELL.fullmatch(text.lower())
    if not match or match[1] not in TERRAIN:
        raise MapError(
            f"{_place(sheet, x, y)} holds {quote(text)}. A cell is one of "
            f"{' '.join(TERRAIN[len(FEATURES) :])}, or in a variant {' '.join(FEATURES)}. A "
            "structure may add an owner and a team, as in b_1 or h_3_1, and any cell a height, as "
            "in p^2."
        )
    terrain, seat, team, height = match.groups()
    if height and int(height) > MAX_HEIGHT:
        raise MapError(
            f"{_place(sheet, x, y)} holds {quote(text)}, but heights are 0 to {MAX_HEIGHT}."
        )
    if seat and terrain not in STRUCTURES:
        raise MapError(
            f"{_place(sheet, x, y)} holds {quote(text)}, but only h, b and t can have an owner."
        )
    if seat and not 1 <= int(seat) <= MAX_PLAYERS:
        raise MapError(
            f"{_place(sheet, x, y)} holds {quote(text)}, but players are numbered 1 to "
            f"{MAX_PLAYERS}. For a neutral structure, leave the number out."
        )
    level = int(height) if height else usual_height(terrain)
    return _Cell(terrain, int(seat or 0), int(team) if team else None, level)


def _place(sheet: Sheet, x: int, y: int) -> str:
    return f"Row {sheet.lines[y]}, column {x + sheet.first_column}"


def read_sheet(text: str, is_cell: Callable[[str], bool], most_rows: int) -> Sheet:
    """Split CSV text into cells, leaving out any title and the empty rows and columns around."""
    lines = text.removeprefix("\ufeff").splitlines()
    # A title may hold any of them, but the map's rows hold only one.
    last = next((line for line in reversed(lines) if line.strip(_DELIMITERS + ' "')), "")
    delimiter = max(_DELIMITERS, key=last.strip().count)
    rows = {}
    for number, line in enumerate(lines, 1):
        if line and (cells := _cells(line, number, delimiter)):
            rows[number] = cells
        if len(rows) > most_rows + TITLE_LINES:
            raise MapError(f"The map has too many rows; the limit is {most_rows} tiles a side.")
    width = next((len(_filled(row)) for row in rows.values() if any(map(is_cell, row))), None)
    for number, row in list(rows.items()):
        if width is None or not _is_title(_filled(row), width, is_cell):
            break
        del rows[number]
    margin = min((row.index(_filled(row)[0]) for row in rows.values()), default=0)
    return Sheet([row[margin:] for row in rows.values()], list(rows), margin + 1)


def _cells(line: str, number: int, delimiter: str) -> list[str]:
    try:
        (cells,) = csv.reader([line], delimiter=delimiter, skipinitialspace=True)
    except csv.Error as error:
        raise MapError(f"Row {number} cannot be read: {error}. Save the map as CSV.") from error
    cells = [cell.strip().strip("\"'").strip() for cell in cells]
    while cells and not cells[-1]:
        cells.pop()
    return cells


def _filled(row: list[str]) -> list[str]:
    return [cell for cell in row if cell]


def _is_title(cells: list[str], width: int, is_cell: Callable[[str], bool]) -> bool:
    """Whether a row above the map is a title, rather than a badly written row of the map."""
    words = re.findall(r"[\w^]+", " ".join(cells))
    prose = len(cells) != width or any(" " in cell for cell in cells)
    return prose and not any(map(is_cell, cells)) and 2 * sum(map(is_cell, words)) <= len(words)
