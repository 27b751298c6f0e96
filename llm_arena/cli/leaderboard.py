"""`leaderboard`."""

from pathlib import Path
from typing import Annotated

import typer

from llm_arena.cli import options
from llm_arena.cli.analyse import report_habits
from llm_arena.results.ratings.gather import gather
from llm_arena.results.ratings.spreadsheet import to_csv
from llm_arena.support.errors import InputError
from llm_arena.support.files import write_output
from llm_arena.support.text import plain
from llm_arena.ui.terminal.console import console
from llm_arena.ui.terminal.leaderboard import show_leaderboard, show_warnings
from llm_arena.ui.web.site import INDEX, write_site


def leaderboard(
    folders: Annotated[
        list[Path],
        typer.Argument(metavar="DIR", help="Tournaments, matches, or folders that hold them."),
    ],
    as_json: options.Json = False,
    csv: Annotated[Path | None, typer.Option(metavar="FILE", help="Write the table.")] = None,
    html: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Write a static site, with the records.")
    ] = None,
    pool: Annotated[
        bool, typer.Option("--pool", help="Rate games with different fingerprints together.")
    ] = False,
) -> None:
    """Rate the players of recorded games."""
    from llm_arena.results.ratings.assemble import assemble  # NumPy and SciPy are needed only now

    if csv and csv.suffix.lower() in (".json", ".jsonl", ".toml"):
        raise InputError(f"A table in {csv} could replace a record. End its name with .csv.")
    alerts, sources = console(stderr=True), gather(folders, but=html, caches=not html)
    rated = assemble(sources, pool=pool)
    if csv:
        write_output(csv, to_csv(rated))
    if html:
        with alerts.status("Writing the games' pages"):
            write_site(rated, sources, html)
    if as_json:
        print(rated.to_json(), end="")
    else:
        show_leaderboard(console(), rated)
        report_habits(sources, folders, keep=False)
    show_warnings(alerts, rated.warnings)
    for path in filter(None, (csv, html and html / INDEX)):
        alerts.print(f"Wrote {plain(path)}.")
