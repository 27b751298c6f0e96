"""The terminal's consoles, and tables that fit them."""

import os
import sys
from collections.abc import Collection, Iterable, Sequence

from rich.console import Console
from rich.table import Table
from rich.text import Text


def console(*, stderr: bool = False) -> Console:
    return Console(stderr=stderr, markup=False, emoji=False, highlight=False, soft_wrap=True)


def has_keyboard() -> bool:
    return sys.stdin is not None and sys.stdin.isatty()


def is_interactive() -> bool:
    """Whether a full screen can be shown. Textual draws on standard error."""
    return has_keyboard() and sys.stderr.isatty() and os.environ.get("TERM") != "dumb"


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
