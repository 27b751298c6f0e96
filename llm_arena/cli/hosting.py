"""Running a match with the front end that its players need, and reporting how it came out."""

import asyncio
import json
import signal
import sys
from collections.abc import Sequence
from contextlib import AbstractAsyncContextManager, AsyncExitStack, closing, nullcontext, suppress
from pathlib import Path
from typing import Any, NamedTuple

import typer
from rich.console import Console
from rich.text import Text

from llm_arena.cli.analyse import analyse
from llm_arena.cli.options import resume_command
from llm_arena.records.folder import claim_fresh
from llm_arena.records.header import Header
from llm_arena.records.replay import PAGE
from llm_arena.results.analysis.games import find_games
from llm_arena.results.analysis.running import ReviewedGame, with_habits
from llm_arena.runs.match.session import MatchResult, MatchSession, begin
from llm_arena.search import unmodelled
from llm_arena.support.errors import ArenaError, ErrorCode, InputError, MismatchError, PausedError
from llm_arena.support.extras import require_extra
from llm_arena.support.text import plain
from llm_arena.ui.replay.loading import load_review
from llm_arena.ui.terminal.console import console, has_keyboard, is_interactive
from llm_arena.ui.terminal.lines import choose, play_by_lines
from llm_arena.ui.terminal.offers import offers_after
from llm_arena.ui.terminal.progress import Narrator
from llm_arena.ui.terminal.summary import show_result
from llm_arena.ui.web.back_links import find_back_link
from llm_arena.ui.web.page import write_page


class _Hosted(NamedTuple):
    """How a front end left a match."""

    result: MatchResult | None
    next_game: Header | None = None  # chosen on the full screen
    to_offer: Header | None = None  # a game of `play` in line mode, after which none was offered


def host_new(header: Header, out: Path | None, players: Sequence[str], *, as_json: bool) -> None:
    """Begin a match, and see it through."""
    host(begin(header, out, players), players, as_json=as_json, loading=_models(header), out=out)


def host(
    opened: AbstractAsyncContextManager[MatchSession],
    players: Sequence[str],
    *,
    as_json: bool,
    loading: str = "",
    out: Path | None = None,
) -> None:
    """Play a match behind its front end, and any that a person then asks for, beside `out`.

    Each is reported. A pause exits with its own status.
    """
    while True:
        result, header, to_offer = asyncio.run(_host_one(opened, players, as_json, loading))
        if result and result.status == "paused":
            raise typer.Exit(PausedError.exit_status)
        if result and to_offer:
            header = _offer_by_lines(to_offer, result.dir)
        if header is None:
            return
        folder = claim_fresh(out) if out and out.name not in ("", "..") else None
        opened, loading = begin(header, folder, players), _models(header)


def _models(header: Header) -> str:
    return " and ".join(plain(e.model) for e in header.players if e.settings and e.model)


async def _host_one(
    opened: AbstractAsyncContextManager[MatchSession],
    players: Sequence[str],
    as_json: bool,
    loading: str,
) -> _Hosted:
    alerts = console(stderr=True)
    async with AsyncExitStack() as stack:
        with alerts.status(Text(f"Loading {loading}")) if loading else nullcontext():
            session = await stack.enter_async_context(opened)
        served = [each.traits.uses_stdio for each in session.header.players]
        # A finished game is served too, since `resume` may still be in a client's settings.
        if any(served) and not (session.over and (as_json or has_keyboard())):
            return _Hosted(await _serve(session, served.index(True) + 1, players))
        hosted = await _play(session, as_json)
    assert hosted.result
    _report(hosted.result, session.header, players, None if as_json else console())
    return hosted


async def _play(session: MatchSession, as_json: bool) -> _Hosted:
    _pause_on_signals()
    if session.over or not session.people:
        with closing(Narrator(console(), console(stderr=True), quiet=as_json)) as progress:
            return _Hosted(await session.play(progress))
    offering = session.header.full_screen and not as_json
    if session.header.full_screen:
        if is_interactive():
            from llm_arena.ui.screens.game import play_full_screen

            return _Hosted(*await play_full_screen(session, offering=offering))
        console(stderr=True).print("This is not a terminal, so the game is in line mode.")
    result = await play_by_lines(session, sys.stderr if as_json else sys.stdout)
    return _Hosted(result, to_offer=session.header if offering else None)


def _offer_by_lines(header: Header, folder: Path) -> Header | None:
    """Ask what to do after a game. A pipe is only told, since its lines were meant for the game."""
    out, (advice, games) = console(), offers_after(header, folder)
    if advice:
        out.print(advice)
    if not has_keyboard():
        seats = enumerate(games["r"].header.players, 1)
        seat = next(number for number, each in seats if each.traits.is_person)
        out.print(f"For a rematch, play again with --seat {seat} --seed {header.seed}.")
        return None
    review = {} if unmodelled(header.opening()) else {"m": "Review your mistakes"}
    answers = {**review, **{key: offer.label for key, offer in games.items()}, "q": "Quit"}
    while (key := choose(answers)) == "m":
        try:
            analyse([folder])
        except ArenaError as error:
            console(stderr=True).print(f"There is no review. {plain(error)}", style="yellow")
    return games[key].header if key in games else None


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
        write_page(load_review(folder), folder / PAGE, back=find_back_link(folder))
    except InputError as error:  # the result stands without it
        alerts.print(f"Warning: no page was written. {plain(error)}", style="yellow")
        return None
    return folder / PAGE
