"""Starting and resuming matches."""

import re
from collections.abc import AsyncIterator, Callable, Coroutine, Sequence
from contextlib import AbstractAsyncContextManager, asynccontextmanager
from dataclasses import dataclass
from functools import partial
from os import PathLike, fspath
from pathlib import Path
from typing import Any

from llm_arena.errors import InputError, PausedError
from llm_arena.match.orchestrator import Player
from llm_arena.players.budget import Budget
from llm_arena.records import folder as run_folder
from llm_arena.records.journal import TRANSCRIPT, Appender, Journal, Transcript
from llm_arena.runs.arguments import checked
from llm_arena.runs.blocking import run_blocking
from llm_arena.runs.consent import Confirm, check_destination, refuse
from llm_arena.runs.header import Header, read_header
from llm_arena.runs.lineup import check_timeout, live_players, recorded_players
from llm_arena.runs.match import Match, MatchResult, Watcher
from llm_arena.runs.setup import set_up
from tactics_engine.errors import quote


@dataclass(frozen=True)
class Sitting:
    """A match whose players are checked and ready. Nothing is written until it is played."""

    header: Header
    players: Sequence[Player]
    play: Callable[[Watcher | None], Coroutine[Any, Any, MatchResult]]
    over: bool = False  # already, in the record


@checked
def play_match(
    players: Sequence[str],
    *,
    map: str | PathLike[str] | None = None,
    seed: int | None = None,
    fog: bool | None = None,
    max_turns: int | None = None,
    rules: str | PathLike[str] | None = None,
    teams: str | None = None,
    budget: float | None = None,
    start_from: str | PathLike[str] | None = None,
    at: int | None = None,
    out: str | PathLike[str] | None = None,
) -> MatchResult:
    """Play one game and record it. The arguments and defaults are those of `llm-arena match`.

    Bad input raises InputError before anything is spent. A game that cannot go on comes back with
    the status "paused". Ctrl-C pauses it too, and then raises KeyboardInterrupt as usual.
    """
    for player in players:
        if not isinstance(player, str):
            raise InputError(
                f'A match takes players as text, such as "bot:greedy", not {quote(player)}. '
                "An OwnPlayer plays through run_tournament."
            )
    header = set_up(
        players, map=None if map is None else fspath(map), seed=seed, fog=fog, max_turns=max_turns,
        rules=None if rules is None else fspath(rules), teams=teams, budget=budget,
        start_from=None if start_from is None else Path(start_from), at=at,
    )  # fmt: skip
    return run_blocking(_unattended(begin(header, None if out is None else Path(out))))


@checked
def resume_match(
    folder: str | PathLike[str], *, budget: float | None = None, timeout: float | None = None
) -> MatchResult:
    """Continue a match from its transcript. `budget` replaces the cap on the match's whole cost."""
    return run_blocking(_unattended(reopen(Path(folder), budget=budget, timeout=timeout)))


async def _unattended(opened: AbstractAsyncContextManager[Sitting]) -> MatchResult:
    async with opened as sitting:
        if sitting.header.has_guests and not sitting.over:
            raise InputError("People and MCP agents play through the llm-arena command.")
        return await sitting.play(None)


@asynccontextmanager
async def begin(header: Header, out: Path | None) -> AsyncIterator[Sitting]:
    if out:
        run_folder.refuse_if_used(out)
    budget = Budget(header.budget)

    async def play(watch: Watcher | None) -> MatchResult:
        folder = out or run_folder.claim_fresh(_default_folder(header))
        with run_folder.create(folder) as file:
            match = _match(header, Journal(Appender(file)), budget, watch)
            try:
                match.journal.record("header", **header.model_dump())
            except PausedError as error:  # without a header there is nothing to resume
                (folder / TRANSCRIPT).unlink()
                raise InputError(f"{error} Make room in {folder}, or choose another.") from error
            return await match.play_or_pause(players, folder)

    async with live_players(header, budget) as players:
        yield Sitting(header, players, play)


@asynccontextmanager
async def reopen(
    folder: Path,
    *,
    budget: float | None = None,
    timeout: float | None = None,
    confirm: Confirm = refuse,
) -> AsyncIterator[Sitting]:
    """`confirm` is asked before a key goes to a host that the transcript alone vouches for."""
    check_timeout(timeout)
    folder = folder.parent if folder.name == TRANSCRIPT else folder
    run_folder.refuse_if_in_a_run(folder)
    with run_folder.reopen(folder) as (file, transcript):
        header = read_header(folder / TRANSCRIPT, transcript.header)
        journal = Journal(Appender(file), transcript.entries)
        if any(entry["type"] == "end" for entry in transcript.entries):
            ended, players = Match(header, journal), recorded_players(header)
            yield Sitting(header, players, lambda _: ended.play_or_pause(players, folder), True)
            return
        for entrant in header.players:
            check_destination(entrant, "The transcript", confirm)
        cap = Budget(_latest_budget(header, transcript) if budget is None else budget)
        journal.note_once_live("resume", budget=cap.dollars)
        async with live_players(header.with_timeout(timeout), cap) as players:
            yield Sitting(
                header,
                players,
                lambda watch: _match(header, journal, cap, watch).play_or_pause(players, folder),
            )


def _match(header: Header, journal: Journal, budget: Budget, watch: Watcher | None) -> Match:
    match = Match(header, journal)
    journal.listeners.append(budget.hear)
    if watch:
        journal.listeners.append(partial(watch, match))
    return match


def _default_folder(header: Header) -> Path:
    names = (re.sub(r"[^A-Za-z0-9.]+", "-", each.name)[:32].strip("-.") for each in header.players)
    return run_folder.dated("-vs-".join(names))


def _latest_budget(header: Header, transcript: Transcript) -> float | None:
    caps = [entry.get("budget") for entry in transcript.entries if entry["type"] == "resume"]
    return next((cap for cap in reversed(caps) if isinstance(cap, int | float)), header.budget)
