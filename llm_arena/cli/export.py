"""`export`."""

from pathlib import Path
from typing import Annotated, Literal

import typer

from llm_arena.cli import completion
from llm_arena.prompting.packs import DEFAULT_PACK
from llm_arena.results.export import exporting
from llm_arena.results.export.rows import Refusals
from llm_arena.support.text import count, plain
from llm_arena.ui.terminal.analysis import analysis_progress
from llm_arena.ui.terminal.console import console


def export(
    folders: Annotated[
        list[Path],
        typer.Argument(metavar="DIR", help="Runs, matches, or folders that hold them."),
    ],
    out: Annotated[Path, typer.Option(metavar="DIR", help="For the files.")] = Path("export"),
    form: Annotated[
        Literal["csv", "jsonl", "parquet"], typer.Option("--format", help="Of the tables.")
    ] = "csv",
    player: Annotated[
        list[str] | None, typer.Option(metavar="NAME", help="Only this player's seats. Repeatable.")
    ] = None,
    winners: Annotated[bool, typer.Option("--winners", help="Only the seats that won.")] = False,
    refusals: Annotated[
        Refusals, typer.Option(help="Only what has no refused call or other fault, or has some.")
    ] = "any",
    max_loss: Annotated[
        float | None,
        typer.Option(
            metavar="POINTS",
            help="Only the turns that had a chance of winning and gave away no more of it. "
            "Games that have no analysis get one.",
        ),
    ] = None,
    prompt: Annotated[
        str,
        typer.Option(
            metavar="NAME|DIR",
            autocompletion=completion.packs,
            help="The pack for bots' and people's turns.",
        ),
    ] = DEFAULT_PACK,
) -> None:
    """Write tables of games, turns, calls and events, and training chats."""
    selection = exporting.select(player or (), winners, refusals, max_loss, prompt)
    with analysis_progress(console(stderr=True), "Exporting") as progress:
        written = exporting.export(folders, out, form, selection, progress)
    for path, rows in written.items():
        print(f"Wrote {plain(path)}: {count(rows, 'row')}.")
