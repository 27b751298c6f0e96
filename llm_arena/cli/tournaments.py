"""`tournament`, and hosting one for `resume`."""

import asyncio
import json
import shlex
import signal
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Annotated

import typer

from llm_arena.cli import completion, options
from llm_arena.cli.analyse import judge_sample, report_entrant, report_habits
from llm_arena.results.analysis.profiles import Profile
from llm_arena.results.analysis.sample import difference_figures
from llm_arena.results.ratings.gather import gather
from llm_arena.runs.scheduling.prepare import TournamentSetup, prepare
from llm_arena.runs.scheduling.run import TournamentResult, run
from llm_arena.runs.scheduling.scheduler import Scheduler
from llm_arena.support.errors import ErrorCode, InputError, PausedError
from llm_arena.support.text import count, dollars, plain
from llm_arena.ui.terminal.analysis import show_difference
from llm_arena.ui.terminal.console import console
from llm_arena.ui.terminal.leaderboard import show_leaderboard, show_warnings
from llm_arena.ui.terminal.report import show_report
from llm_arena.ui.terminal.tournament import show_forecast, show_progress
from llm_arena.ui.web.report import write_report
from llm_arena.ui.web.site import entrant_page, is_site

_MOST_REASONS = 5


def tournament(
    source: Annotated[
        Path,
        typer.Argument(
            metavar="FILE.toml",
            help="A tournament file. With --add, a run's folder or a published copy of it.",
        ),
    ],
    out: options.Out = None,
    dry_run: options.DryRun = False,
    add: Annotated[
        list[str] | None,
        typer.Option(
            metavar="PLAYER",
            autocompletion=completion.players,
            help="Enter a player, and play only its games. Repeatable.",
        ),
    ] = None,
    bots_only: Annotated[
        bool, typer.Option("--bots-only", help="Added players meet only the bots.")
    ] = False,
    budget: Annotated[
        float | None,
        typer.Option(
            metavar="DOLLARS", help="In place of the file's. With --add, for the new games."
        ),
    ] = None,
    rules: options.Rules = None,
    concurrency: options.Concurrency = None,
    workers: options.Workers = None,
    cluster: options.Cluster = None,
    yes: options.Yes = False,
    as_json: options.Json = False,
) -> None:
    """Play each seed from every seat, and rate the players."""
    setup = prepare(
        source,
        out=out,
        add=add or (),
        bots_only=bots_only,
        budget=budget,
        rules=rules,
        confirm=options.asking(yes),
    )
    setup.set_pace(concurrency, workers)
    start_run(setup, dry_run=dry_run, cluster=cluster, yes=yes, as_json=as_json)


def start_run(
    setup: TournamentSetup,
    *,
    dry_run: bool,
    as_json: bool,
    cluster: str | None = None,
    yes: bool = False,
) -> None:
    if not dry_run:
        host_tournament(setup, cluster=cluster, yes=yes, as_json=as_json)
        return
    from llm_arena.runs.scheduling.dry_run import forecast

    foreseen = forecast(setup)
    if as_json:
        print(json.dumps(foreseen.to_dict()))
    else:
        show_forecast(console(), foreseen)
    show_warnings(console(stderr=True), foreseen.warnings)


def host_tournament(
    setup: TournamentSetup, *, cluster: str | None, yes: bool, as_json: bool
) -> None:
    alerts = console(stderr=True)

    async def play_with_progress() -> TournamentResult:
        displays: list[asyncio.Task[None]] = []

        def start(scheduler: Scheduler) -> None:
            alerts.print(f"Records go to {plain(scheduler.folder)}.")
            _stop_on_signals(scheduler)
            displays.append(asyncio.create_task(show_progress(alerts, scheduler.tracker)))

        try:
            return await run(setup, confirm=options.asking(yes), cluster=cluster, on_start=start)
        finally:
            for display in displays:
                await asyncio.sleep(0)  # it tells what is left to tell only once it has begun
                display.cancel()
                await asyncio.wait([display])

    result = asyncio.run(play_with_progress())
    _report(result, setup.own, as_json)
    if is_site(result.dir) and not (result.report and result.report.page == "site"):
        show_warnings(alerts, ["The pages and the CSV in that folder are now out of date."])
    if result.status == "paused":
        raise typer.Exit(PausedError.exit_status)


def _stop_on_signals(scheduler: Scheduler) -> None:
    loop = asyncio.get_running_loop()
    with suppress(NotImplementedError, RuntimeError):  # on Windows, or off the main thread
        loop.add_signal_handler(signal.SIGINT, lambda: scheduler.stop(at_once=scheduler.stopping))
        loop.add_signal_handler(signal.SIGTERM, lambda: scheduler.stop(at_once=True))


def _report(result: TournamentResult, own: Sequence[object], as_json: bool) -> None:
    out, alerts, report = console(), console(stderr=True), result.report
    players, is_finished = _judged_players(result, as_json), result.status == "finished"
    try:
        with alerts.status("Writing the pages"):
            page = report and write_report(report, result.dir)
    except InputError as error:  # the result stands without it
        page = None
        show_warnings(alerts, [f"No page was written. {error}"])
    is_rating = bool(report and report.review == "entrant" and players)
    if page and is_rating:
        page = result.dir / entrant_page(players[0].name)
    if as_json:
        figures = result.to_dict() | ({"page": str(page)} if page else {})
        if report and report.review == "difference":
            figures |= difference_figures(players)
        print(json.dumps(figures))
    elif report:
        show_report(out, report, result.dir)
    else:
        show_leaderboard(out, result.leaderboard)
    if not as_json and len(players) == 2 and all(each.judged for each in players):
        show_difference(out, *players)
    if not as_json and is_finished and not is_rating and (not report or report.habits_of):
        of = report.habits_of if report else ()
        report_habits(gather([result.dir]), [result.dir], keep=True, of=of)
    show_warnings(alerts, (report or result.leaderboard).warnings)
    if page and not as_json:
        out.print(f"\nThe page: {plain(page)}")
    if result.status == "paused":
        _say_how_to_resume(result, own)
    elif not as_json:
        _say_what_next(result, own)
        if is_rating:
            report_entrant(players[0], result.leaderboard, result.dir)


def _judged_players(result: TournamentResult, as_json: bool) -> list[Profile]:
    """The players whose review ends a finished run, once a sample of their turns is judged."""
    report = result.report
    if result.status != "finished" or not report or not report.review:
        return []
    if as_json and report.review == "entrant":  # nothing that is printed needs the search
        return []
    # A rating's last opponents are the nearest to the player, so those games are the most open.
    return judge_sample(gather([result.dir]), report.habits_of, last=report.review == "entrant")


def _say_how_to_resume(result: TournamentResult, own: Sequence[object]) -> None:
    alerts = console(stderr=True)
    alerts.print(f"Paused, with {count(result.unfinished, 'game')} to go.", style="yellow")
    for reason in result.reasons[:_MOST_REASONS]:
        alerts.print(f"  {plain(reason)}", style="yellow")
    command = options.resume_command(result.dir, own, needs_money=ErrorCode.BUDGET in result.codes)
    alerts.print(f"Continue with: {command}")


def _say_what_next(result: TournamentResult, own: Sequence[object]) -> None:
    out, folder, report = console(), plain(shlex.quote(str(result.dir))), result.report
    resume = options.resume_command(result.dir, own, needs_money=False)
    cost = f", which cost {dollars(result.cost)}" if result.cost else ""
    noun = "attempt" if report and report.page == "report" else "game"
    out.print(f"Finished: {count(result.games, noun)}{cost}.")
    if report and report.limit:
        out.print(f"It stopped at its limit. Go on with: {resume} {report.limit}")
    if report:
        return
    if result.unfinished:
        older = count(result.unfinished, "game")
        out.print(f"The run has {older} still to play: {resume}")
    site = folder if is_site(result.dir) else "site"
    out.print(f"Publish with: llm-arena leaderboard {folder} --html {site}")
