"""A map's text as a table of cells, however a spreadsheet or an editor saved it."""

import csv
import re
from collections.abc import Callable
from typing import NamedTuple

from tactics_engine.errors import MapError

_DELIMITERS = ",;\t|"
_TITLE_LINES = 100


class Sheet(NamedTuple):
    rows: list[list[str]]
    lines: list[int]  # where each row is in the file, from 1
    first_column: int = 1


def read_sheet(text: str, is_cell: Callable[[str], bool], most_rows: int) -> Sheet:
    """Leaves out a title above the map, and the empty rows and columns around it."""
    lines = text.removeprefix("\ufeff").splitlines()
    # A title may hold any of them, but the map's rows hold only one.
    last = next((line for line in reversed(lines) if line.strip(_DELIMITERS + ' "')), "")
    delimiter = max(_DELIMITERS, key=last.strip().count)
    rows = {}
    for number, line in enumerate(lines, 1):
        if line and (cells := _cells(line, number, delimiter)):
            rows[number] = cells
        if len(rows) > most_rows + _TITLE_LINES:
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
    """Not if it could be a row of the map that was badly written."""
    words = re.findall(r"[\w^]+", " ".join(cells))
    prose = len(cells) != width or any(" " in cell for cell in cells)
    return prose and not any(map(is_cell, cells)) and 2 * sum(map(is_cell, words)) <= len(words)
