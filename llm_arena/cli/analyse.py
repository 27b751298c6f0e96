"""`analyse`, and the habits that other commands show."""

import json
import shlex
from collections.abc import Collection, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Annotated

import typer

from llm_arena.cli import options
from llm_arena.records.replay import PAGE
from llm_arena.results.analysis.caches import Judgements, cache_path
from llm_arena.results.analysis.games import GameFile, games_of
from llm_arena.results.analysis.profiles import profiles_of
from llm_arena.results.analysis.results import Analysis
from llm_arena.results.analysis.running import (
    EFFORT,
    ReviewedGame,
    review_paths,
    sample_of,
    with_habits,
)
from llm_arena.results.ratings.gather import Source
from llm_arena.support.errors import InputError, MismatchError
from llm_arena.support.processes import map_in_workers
from llm_arena.support.text import plain
from llm_arena.ui.replay.loading import load_review
from llm_arena.ui.terminal.analysis import (
    analysis_progress,
    linked_games,
    show_analysis,
    show_sampled,
)
from llm_arena.ui.terminal.console import console
from llm_arena.ui.terminal.leaderboard import show_warnings
from llm_arena.ui.web.page import write_page
from llm_arena.ui.web.site import is_site


def analyse(
    paths: Annotated[
        list[Path],
        typer.Argument(metavar="PATH", help="Matches, runs, replays, or folders that hold them."),
    ],
    habits_only: Annotated[
        bool, typer.Option("--habits-only", help="Count the habits, and search nothing.")
    ] = False,
    effort: Annotated[
        int, typer.Option(metavar="N", help="Positions in the search for a better turn.")
    ] = EFFORT,
    workers: Annotated[
        int | None, typer.Option(metavar="N", help="Processes that search. One a core.")
    ] = None,
    as_json: options.Json = False,
) -> None:
    """Review every turn, and say what each player does worse than the others."""
    alerts = console(stderr=True)
    with analysis_progress(alerts, "Reading the games") as progress:
        games, notes = review_paths(paths, habits_only, effort, workers, progress)
    players = profiles_of(games)
    with alerts.status("Writing the games' pages"):
        pages = _write_pages(games, [] if as_json else linked_games(players))
    if as_json:
        print(json.dumps(Analysis.of(games, notes).to_dict()))
    else:
        show_analysis(console(), games, players, pages)
    if any(is_site(path) for path in paths):
        notes.append("The entrants' pages show this once `leaderboard --html` is run again.")
    show_warnings(alerts, notes)


def report_habits(
    sources: Sequence[Source], folders: Sequence[Path], *, keep: bool, of: Collection[str] = ()
) -> None:
    """Show the habits of all players, or `of` some, after a run's results."""
    games, alerts = games_of(sources), console(stderr=True)
    try:
        with alerts.status("Counting habits"):
            players = profiles_of(with_habits(sample_of(games), keep=keep))
    except (InputError, MismatchError) as error:  # the results stand without them
        show_warnings(alerts, [f"No habits were counted. {error}"])
        return
    if players := [each for each in players if each.name in of or not of]:
        show_sampled(console(), players, len(games), plain(shlex.join(map(str, folders))))


def _write_pages(games: Sequence[ReviewedGame], linked: Sequence[GameFile]) -> dict[str, Path]:
    """Write the pages that are linked to, and renew those that an analysis has outdated."""
    outdated = (game.file for game in games if _has_older_page(game.file))
    files = list(dict.fromkeys([*linked, *outdated]))
    written = zip(files, map_in_workers(_write_page, files), strict=True)
    return {file.id: page for file, page in written if page}


def _has_older_page(game: GameFile) -> bool:
    with suppress(OSError):
        return game.beside(PAGE).stat().st_mtime <= cache_path(game, Judgements).stat().st_mtime
    return False


def _write_page(game: GameFile) -> Path | None:
    with suppress(InputError):  # a folder that cannot be written to
        write_page(load_review(game.path), game.beside(PAGE))
        return game.beside(PAGE)
    return None
