"""`verify`."""

from pathlib import Path
from typing import Annotated

import typer

from llm_arena.runs.verification import find_records, verify_record
from llm_arena.support.errors import ArenaError, InputError, MachineError
from llm_arena.support.text import count, plain
from llm_arena.ui.terminal.console import console
from llm_arena.ui.terminal.leaderboard import show_warnings
from llm_arena.ui.web.site import is_site


def verify(
    paths: Annotated[
        list[Path],
        typer.Argument(metavar="PATH", help="Records, matches, tournaments or published sites."),
    ],
    bots: Annotated[
        bool, typer.Option("--bots", help="Let bots think again, and check any analysis.")
    ] = False,
) -> None:
    """Play records again, and name the first difference in each."""
    out = console()
    records = [record for path in paths for record in find_records(path)]
    if not records:
        raise InputError(f"No replay or transcript is in {', '.join(map(str, paths))}.")
    statuses = []
    for record in records:
        try:
            verified = verify_record(record, bots=bots)
        except ArenaError as error:
            statuses.append(error.exit_status)
            if isinstance(error, InputError | MachineError):
                console(stderr=True).print(f"Error: {plain(error)}", style="red")
            else:
                out.print(f"FAILED {plain(error)}", style="red")
        else:
            unfinished = "" if verified.finished else ", unfinished"
            checked = "all actions" if verified.secret else count(verified.actions, "action")
            if verified.rated:
                checked = f"{count(verified.games, 'game')}, {checked} and the ratings"
            elif verified.games != 1:
                checked = f"{count(verified.games, 'attempt')}, {checked} and the scores"
            out.print(f"ok {plain(record)}: {checked}{unfinished}")
            if games := verified.prompts_unchecked:
                whose = "Its" if verified.games == 1 else f"In {count(games, 'game')}, the"
                out.print(
                    f"  {whose} prompts and refusals were not checked, since they follow "
                    "another protocol. Rules, dice, cost and results were."
                )
            for change in verified.changes:
                out.print(f"  {plain(change)}", style="yellow")
            show_warnings(console(stderr=True), verified.warnings)
            if is_site(record):
                out.print("Its pages and CSV are not checked: use `llm-arena leaderboard`.")
    if len(records) > 1:
        out.print(f"{len(records) - len(statuses)} of {len(records)} records verified.")
    raise typer.Exit(min(statuses, default=0))
