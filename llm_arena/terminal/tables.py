"""Rows of words and figures, set out in columns."""

from collections.abc import Collection, Iterable, Sequence

from rich.console import Console
from rich.table import Table
from rich.text import Text

_PIPE_WIDTH = 240  # Rich would squeeze a table into 80 columns


def make_table(
    headings: Sequence[str], rows: Iterable[Sequence[str]], *, words: Collection[int]
) -> Table:
    """The columns in `words` are set to the left, and may wrap. The others are figures."""
    table = Table(box=None, pad_edge=False, header_style="grey50")
    for column, heading in enumerate(headings):
        wordy = column in words
        table.add_column(
            Text(heading), justify="left" if wordy else "right", no_wrap=not wordy, overflow="fold"
        )
    for row in rows:
        table.add_row(*map(Text, row))
    return table


def show_table(
    out: Console, headings: Sequence[str], rows: Iterable[Sequence[str]], *, words: Collection[int]
) -> None:
    if not out.is_terminal:
        out.width = _PIPE_WIDTH
    out.print()
    out.print(make_table(headings, rows, words=words), soft_wrap=False)
