"""The commands, and how errors become messages and exit statuses."""

import logging
import sys
import warnings
from typing import Annotated, Any

import typer

from llm_arena.cli import (
    analyse,
    doctor,
    experiments,
    export,
    leaderboard,
    maps,
    matches,
    prompts,
    replay,
    tournaments,
    verify,
    view,
)
from llm_arena.providers.keys import scrub
from llm_arena.records.header import release
from llm_arena.support.collector import rare_collections, skip_collection_at_exit
from llm_arena.support.errors import ArenaError, InputWarning, machine_error
from llm_arena.support.text import plain
from llm_arena.ui.terminal.console import console
from tactics_engine import EngineError

app = typer.Typer(no_args_is_help=True, rich_markup_mode=None)
app.command("rate")(experiments.rate)
app.command("match")(matches.match)
app.command("play")(matches.play)
app.command("tournament")(tournaments.tournament)
app.command("leaderboard")(leaderboard.leaderboard)
app.command("analyse")(analyse.analyse)
app.command("positions")(experiments.positions)
app.command("puzzles")(experiments.puzzles)
app.command("compare")(experiments.compare)
app.command("export")(export.export)
app.command("resume")(matches.resume)
app.command("replay")(replay.replay)
app.command("view")(view.view)
app.command("mcp")(matches.mcp)
app.command("verify")(verify.verify)
app.command("doctor")(doctor.doctor)
app.add_typer(maps.app, name="maps")
app.add_typer(prompts.app, name="prompts")


def _show_version(asked: bool) -> None:
    if asked:
        print(f"llm-arena {release()}")
        raise typer.Exit


@app.callback()
def _options(
    debug: Annotated[bool, typer.Option("--debug", help="Show tracebacks.")] = False,
    version: Annotated[
        bool,
        typer.Option("--version", callback=_show_version, is_eager=True, help="Show the release."),
    ] = False,
) -> None:
    """Language models play Reinforce Tactics, a fog-of-war tactics game, through tool calls."""


def _word_warnings() -> None:
    usual = warnings.showwarning

    def show(message: Warning | str, category: type[Warning], *place: Any, **more: Any) -> None:
        if category is InputWarning:
            console(stderr=True).print(f"Warning: {plain(message)}", style="yellow")
        else:
            usual(message, category, *place, **more)

    warnings.showwarning = show


def main() -> None:
    # --debug is taken out here, so that it works before or after any command.
    arguments = [word for word in sys.argv[1:] if word != "--debug"]
    debug = len(arguments) < len(sys.argv) - 1
    if debug:
        logging.basicConfig()
        logging.getLogger("llm_arena").setLevel(logging.DEBUG)
    for stream in (sys.stdout, sys.stderr):
        if hasattr(stream, "reconfigure"):
            stream.reconfigure(errors="backslashreplace")
    _word_warnings()
    skip_collection_at_exit()
    try:
        with rare_collections():
            typer.main.get_command(app)(arguments, prog_name="llm-arena")
    except Exception as error:
        if debug:
            raise
        error = machine_error(error) or error
        expected = isinstance(error, ArenaError | EngineError | OSError)
        message = str(error) if expected else f"A bug in llm-arena: {error!r}. --debug shows where."
        if isinstance(error, OSError) and error.strerror:
            message = f"Cannot use {error.filename or 'a file'}: {error.strerror}."
        console(stderr=True).print(f"Error: {plain(scrub(message))}", style="red")
        sys.exit(getattr(error, "exit_status", 2))
