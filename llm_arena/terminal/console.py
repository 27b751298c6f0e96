"""Consoles on which text from users, files and models is shown and never obeyed."""

import os
import sys

from rich.console import Console


def console(*, stderr: bool = False) -> Console:
    return Console(stderr=stderr, markup=False, emoji=False, highlight=False, soft_wrap=True)


def has_keyboard() -> bool:
    return sys.stdin is not None and sys.stdin.isatty()


def is_interactive() -> bool:
    """Whether a full screen can be shown. Textual draws on standard error."""
    return has_keyboard() and sys.stderr.isatty() and os.environ.get("TERM") != "dumb"
