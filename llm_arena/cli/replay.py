"""`replay`."""

import shlex
from pathlib import Path
from typing import Annotated

import typer

from llm_arena.cli import options
from llm_arena.records.folder import GAMES, PLAN
from llm_arena.support.errors import InputError
from llm_arena.support.text import count, plain
from llm_arena.ui.replay.loading import keep_secret, load_review
from llm_arena.ui.terminal.console import console, is_interactive, show_table
from llm_arena.ui.terminal.listing import list_moments
from llm_arena.ui.web.page import write_page


def replay(
    path: Annotated[
        Path,
        typer.Argument(
            metavar="RECORD",
            help="A match's folder, a transcript, or a replay, upstream's too. Or a run's folder.",
        ),
    ],
    html: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Write one page that opens offline.")
    ] = None,
    reveal: options.Reveal = False,
) -> None:
    """Step through a recorded game, or write it as a web page. For a run, list its games."""
    if (path / PLAN).is_file():
        _list_run(path, html)
        return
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


def _list_run(run: Path, html: Path | None) -> None:
    from llm_arena.ui.viewer.folder import ServedFolder
    from llm_arena.ui.viewer.rows import cost_of, faults_of, read_row
    from llm_arena.ui.viewer.table import Query, in_order

    if html:
        raise InputError(
            f"{run} is a run. Name one of its games, or write pages for them all with "
            "`llm-arena leaderboard --html`."
        )
    served, out = ServedFolder(run), console()
    read = (read_row(served, path)[0] for path in served.games_of(served.root))
    rows = in_order([row for row in read if row], Query())
    if not rows:
        out.print(f"No game of {plain(run)} has begun.")
        return
    lines = [
        [row.name, f"{row.result} ({row.detail})" if row.detail else row.result]
        + ([str(row.turns), f"{faults_of(seats):,}", str(cost_of(seats))] if seats else [""] * 3)
        for row, seats in rows
    ]
    show_table(out, ["Game", "Result", "Turns", "Faults", "Cost"], lines, words={0, 1})
    first = shlex.quote(plain(run / GAMES / rows[0][0].name))
    out.print(f"\n{count(len(rows), 'game')}. Open one as in: llm-arena replay {first}")
    out.print(f"Sort and filter them in a browser: llm-arena view {shlex.quote(plain(run))}")
