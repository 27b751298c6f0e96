"""A leaderboard as CSV, in which no name can be taken for a formula, a number or a date."""

import csv
import io
import re
from dataclasses import asdict, fields

from llm_arena.results.ratings.board import Leaderboard, Margin, Standing
from llm_arena.support.text import plain

_MONTHS = "jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec"
_READ_AS_A_VALUE = re.compile(
    rf"[^\w{{\[/]|\d|(true|false)\s*$|({_MONTHS})[a-z]*[\W\d]*\d\s*$", re.I
)


def as_text(value: str) -> str:
    """A spreadsheet leaves a cell alone if it starts with an apostrophe."""
    text = plain(value)
    return f"'{text}" if _READ_AS_A_VALUE.match(text) else text


def to_csv(leaderboard: Leaderboard) -> str:
    boards = leaderboard.boards
    kinds = sorted({kind for board in boards for row in board.players for kind in row.faults})
    columns = [each.name for each in fields(Standing) if each.name not in ("faults", "margin")]
    ends = [each.name for each in fields(Margin)]
    text = io.StringIO()
    text.write("\ufeff")  # Excel needs the mark to read UTF-8
    # With every text in quotes, a semicolon in a name cannot start a cell of its own.
    writer = csv.writer(text, quoting=csv.QUOTE_NONNUMERIC, lineterminator="\n")
    writer.writerow(
        [
            *columns,
            *(f"faults_{plain(kind)}" for kind in kinds),
            "board",
            "conditions",
            *(f"margin_{end}" for end in ends),
        ]
    )
    for number, board in enumerate(boards, 1):
        for row in board.players:
            values = asdict(row) | {"name": as_text(row.name)}
            faults = [row.faults.get(kind, 0) for kind in kinds]
            margin = [getattr(row.margin, end, None) for end in ends]
            writer.writerow(
                [*map(values.get, columns), *faults, number, as_text(board.title), *margin]
            )
    return text.getvalue()
