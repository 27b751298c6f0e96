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
from llm_arena.results.analysis.games import GameFile, games_of, leaderboard_of
from llm_arena.results.analysis.profiles import Profile, profiles_of
from llm_arena.results.analysis.report import entrant_report
from llm_arena.results.analysis.results import Analysis
from llm_arena.results.analysis.running import (
    EFFORT,
    ReviewedGame,
    review_paths,
    sample_of,
    with_habits,
)
from llm_arena.results.analysis.sample import sampled_profiles
from llm_arena.results.ratings.board import Leaderboard
from llm_arena.results.ratings.gather import Source
from llm_arena.support.errors import ArenaError, InputError, MismatchError
from llm_arena.support.processes import map_in_workers
from llm_arena.support.text import plain
from llm_arena.ui.replay.loading import load_review
from llm_arena.ui.terminal.analysis import (
    analysis_progress,
    linked_games,
    show_difference,
    show_entrant,
    show_game,
    show_habits,
    show_sampled,
)
from llm_arena.ui.terminal.console import console
from llm_arena.ui.terminal.leaderboard import show_warnings
from llm_arena.ui.web.back_links import find_back_link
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
    bots: Annotated[bool, typer.Option("--bots", help="Report on the fixed bots too.")] = False,
    as_json: options.Json = False,
) -> None:
    """Review every turn, and report why each player loses."""
    alerts = console(stderr=True)
    with analysis_progress(alerts, "Reading the games") as progress:
        games, notes = review_paths(paths, habits_only, effort, workers, progress)
    players, leaderboard, out = profiles_of(games), leaderboard_of(paths), console()
    shown = [each for each in players if not as_json and (bots or not each.is_fixed_bot)]
    reports = {each.name: entrant_report(each, leaderboard) for each in shown}
    lone = [game for game in games if len(games) == 1 and game.turns and not as_json]
    with alerts.status("Writing the games' pages"):
        pages = _write_pages(games, [*linked_games(reports.values()), *(g.file for g in lone)])
    if as_json:
        print(json.dumps(Analysis.of(games, notes, leaderboard).to_dict()))
    else:
        for game in lone:
            show_game(out, game, pages, explained=reports.keys() or game.file.players)
        show_habits(out, players, reports)
        if len(players) == 2 and len(games) > 1 and all(each.judged for each in players):
            show_difference(out, *players)
        if len(shown) < len(players):
            out.print("\nAdd --bots for a report on each fixed bot.", style="grey50")
        for name, report in reports.items():
            show_entrant(out, name, report, pages)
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


def judge_sample(
    sources: Sequence[Source], names: Sequence[str], *, last: bool = False
) -> list[Profile]:
    """The players' profiles, once a few seeds are judged, or none if that cannot be done."""
    alerts = console(stderr=True)
    try:
        with analysis_progress(alerts, "Reading the games") as progress:
            return sampled_profiles(sources, names, last=last, progress=progress)
    except ArenaError as error:  # the results stand without them
        show_warnings(alerts, [f"No turns were judged. {error}"])
        return []


def report_entrant(player: Profile, leaderboard: Leaderboard, folder: Path) -> None:
    """Show the report on a rated player, whose games' pages have been written."""
    out, games = console(), [game.file for game, _ in player.appearances]
    pages = {game.id: game.beside(PAGE) for game in games if game.beside(PAGE).is_file()}
    if player.judged_games < len(games):
        out.print(
            f"\nIts turns were judged in {player.judged_games:,} of its {len(games):,} games. For "
            f"all of them: llm-arena analyse {plain(shlex.quote(str(folder)))}",
            style="grey50",
        )
    show_entrant(out, player.name, entrant_report(player, leaderboard), pages)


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
        back = find_back_link(game.path.parent, game.id)
        write_page(load_review(game.path), game.beside(PAGE), back=back)
        return game.beside(PAGE)
    return None
