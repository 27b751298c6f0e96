"""`replay`."""

from pathlib import Path
from typing import Annotated

import typer

from llm_arena.cli import options
from llm_arena.support.errors import InputError
from llm_arena.support.text import plain
from llm_arena.ui.replay.loading import keep_secret, load_review
from llm_arena.ui.terminal.console import console, is_interactive
from llm_arena.ui.terminal.listing import list_moments
from llm_arena.ui.web.page import write_page


def replay(
    path: Annotated[
        Path,
        typer.Argument(
            metavar="RECORD", help="A match's folder, a transcript, or a replay, upstream's too."
        ),
    ],
    html: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Write one page that opens offline.")
    ] = None,
    reveal: options.Reveal = False,
) -> None:
    """Step through a recorded game, or write it as a web page."""
    review = load_review(path)
    if not reveal:
        keep_secret(review)
    if html:
        if html.suffix.lower() in (".json", ".jsonl"):
            raise InputError(f"A page in {html} could replace a record. End its name with .html.")
        write_page(review, html)
        print(f"Wrote {plain(html)}.")
    elif is_interactive() and console().is_terminal:
        from llm_arena.ui.screens.replay import ReplayApp

        ReplayApp(review).run()
    else:
        print("\n".join(list_moments(review)))
