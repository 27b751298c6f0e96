"""Running a match with the front end that its players need, and reporting how it came out."""

import asyncio
import json
import signal
import sys
from collections.abc import Sequence
from contextlib import AbstractAsyncContextManager, AsyncExitStack, closing, nullcontext, suppress
from pathlib import Path
from typing import Any

import typer
from rich.console import Console
from rich.text import Text

from llm_arena.cli.options import resume_command
from llm_arena.records.header import Header
from llm_arena.records.replay import PAGE
from llm_arena.results.analysis.games import find_games
from llm_arena.results.analysis.running import ReviewedGame, with_habits
from llm_arena.runs.match.session import MatchResult, MatchSession, begin
from llm_arena.support.errors import ErrorCode, InputError, MismatchError, PausedError
from llm_arena.support.extras import require_extra
from llm_arena.support.text import plain
from llm_arena.ui.replay.loading import load_review
from llm_arena.ui.terminal.console import console, has_keyboard, is_interactive
from llm_arena.ui.terminal.lines import play_by_lines
from llm_arena.ui.terminal.progress import Narrator
from llm_arena.ui.terminal.summary import show_result
from llm_arena.ui.web.page import write_page


def host_new(header: Header, out: Path | None, players: Sequence[str], *, as_json: bool) -> None:
    """Begin a match, and see it through."""
    models = [plain(each.model) for each in header.players if each.settings and each.model]
    host(begin(header, out, players), players, as_json=as_json, loading=" and ".join(models))


def host(
    opened: AbstractAsyncContextManager[MatchSession],
    players: Sequence[str],
    *,
    as_json: bool,
    loading: str = "",
) -> None:
    """Play a match behind its front end, and report it. A pause exits with its own status."""

    async def play_and_report() -> MatchResult | None:
        alerts = console(stderr=True)
        async with AsyncExitStack() as stack:
            with alerts.status(Text(f"Loading {loading}")) if loading else nullcontext():
                session = await stack.enter_async_context(opened)
            served = [each.traits.uses_stdio for each in session.header.players]
            # A finished game is served too, since `resume` may still be in a client's settings.
            if any(served) and not (session.over and (as_json or has_keyboard())):
                return await _serve(session, served.index(True) + 1, players)
            result = await _play(session, as_json)
        _report(result, session.header, players, None if as_json else console())
        return result

    result = asyncio.run(play_and_report())
    if result and result.status == "paused":
        raise typer.Exit(PausedError.exit_status)


async def _play(session: MatchSession, as_json: bool) -> MatchResult:
    _pause_on_signals()
    if session.over or not session.people:
        with closing(Narrator(console(), console(stderr=True), quiet=as_json)) as progress:
            return await session.play(progress)
    if session.header.full_screen:
        if is_interactive():
            from llm_arena.ui.screens.game import play_full_screen

            return await play_full_screen(session)
        console(stderr=True).print("This is not a terminal, so the game is in line mode.")
    return await play_by_lines(session, sys.stderr if as_json else sys.stdout)


async def _serve(session: MatchSession, seat: int, players: Sequence[str]) -> MatchResult | None:
    require_extra("mcp", "The MCP server")
    if has_keyboard():
        raise InputError(
            "This command is an MCP server, which an agent's client starts. Put it in the "
            "client's settings, or play yourself with `llm-arena play`."
        )
    from llm_arena.integrations.mcp import serve

    # Standard output belongs to the protocol.
    return await serve(
        session, seat, lambda result: _report(result, session.header, players, console(stderr=True))
    )


def _pause_on_signals() -> None:
    task = asyncio.current_task()
    assert task is not None
    with suppress(NotImplementedError, RuntimeError):  # on Windows, or off the main thread
        asyncio.get_running_loop().add_signal_handler(signal.SIGTERM, task.cancel)


def _report(
    result: MatchResult, header: Header, players: Sequence[str], out: Console | None
) -> None:
    """Show how a match came out. Without a console, print it as JSON."""
    alerts, paused = console(stderr=True), result.status == "paused"
    # The page, the seed and the counts would tell a player what fog hides.
    secret = paused and header.has_guests
    page = None if secret else _write_page(result.dir, alerts)
    if out is None:
        facts = result.to_dict() | {"page": page and str(page)}
        print(json.dumps(_without_secrets(facts, header) if secret else facts))
    elif not secret:
        show_result(out, result, page, _habits(result.dir))
    if paused:
        alerts.print(f"Paused. {plain(result.reason)}", style="yellow")
        command = resume_command(result.dir, players, needs_money=result.code == ErrorCode.BUDGET)
        alerts.print(f"Continue with: {command}")


def _without_secrets(facts: dict[str, Any], header: Header) -> dict[str, Any]:
    """A paused game's JSON without the seed, or any counts but those of its only guest."""
    guests = [seat for seat, each in enumerate(header.players) if each.traits.is_guest]
    players = [
        player if guests == [seat] else dict.fromkeys(player) | {"name": player["name"]}
        for seat, player in enumerate(facts["players"])
    ]
    return facts | {"seed": None, "players": players}


def _habits(folder: Path) -> ReviewedGame | None:
    with suppress(InputError, MismatchError):  # the result stands without them
        return with_habits(find_games([folder])[0], keep=False)[0]
    return None


def _write_page(folder: Path, alerts: Console) -> Path | None:
    try:
        write_page(load_review(folder), folder / PAGE)
    except InputError as error:  # the result stands without it
        alerts.print(f"Warning: no page was written. {plain(error)}", style="yellow")
        return None
    return folder / PAGE
