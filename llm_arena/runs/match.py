"""One match on disk, from its header to its replay."""

import asyncio
import logging
import math
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from llm_arena.errors import InputError, MismatchError, PausedError
from llm_arena.match.orchestrator import Player, play_game
from llm_arena.match.outcome import Outcome
from llm_arena.match.table import Table
from llm_arena.prompting.packs import PackError
from llm_arena.providers.keys import scrub
from llm_arena.records.journal import Entry, Journal
from llm_arena.records.replay import REPLAY, format_replay
from llm_arena.records.writing import write_whole
from llm_arena.runs.header import Header
from llm_arena.runs.tally import Ledger, Tally
from tactics_engine import SeededDice

NO_RESUMING = "The records hold a copy of the pack, so correct it and start again."
_LOG = logging.getLogger(__name__)


@dataclass(frozen=True, kw_only=True)
class MatchResult:
    status: str  # finished or paused
    winners: tuple[int, ...]  # seats, from 1; empty for a draw or a pause
    reason: str  # how the game ended, or why it is paused
    turns: int
    dir: Path
    names: tuple[str, ...]
    players: tuple[Tally, ...]
    by_turn: tuple[dict[int, Tally], ...]
    scores: tuple[float, ...] | None  # for each seat, if the game was adjudicated
    seed: int

    @property
    def cost(self) -> float | None:
        costs = [player.cost for player in self.players if player.cost is not None]
        return round(math.fsum(costs), 10) if len(costs) == len(self.players) else None

    def to_dict(self) -> dict[str, Any]:
        players = [
            {
                "name": name,
                **total.to_dict(),
                "by_turn": [
                    {"turn": n, **each.to_dict()} for n, each in turns.items() if each.requests
                ],
            }
            for name, total, turns in zip(self.names, self.players, self.by_turn, strict=True)
        ]
        return {
            "status": self.status,
            "winners": list(self.winners),
            "reason": self.reason,
            "turns": self.turns,
            "dir": str(self.dir),
            "seed": self.seed,
            "scores": self.scores and list(self.scores),
            "cost": self.cost,
            "players": players,
        }


class Match:
    def __init__(self, header: Header, journal: Journal) -> None:
        self.header = header
        self.journal = journal
        self.table = Table(header.opening(), SeededDice(header.seed), journal)
        self.ledger = Ledger()
        self.outcome: Outcome | None = None
        journal.listeners.append(self.ledger.hear)

    async def play(self, players: Sequence[Player]) -> None:
        header = self.header
        self.outcome = await play_game(self.table, players, header.limits, header.adjudication)

    async def play_or_pause(self, players: Sequence[Player], folder: Path) -> MatchResult:
        """Whatever stops the game early, it is not a result, and the match can be resumed."""
        try:
            await self.play(players)
        except MismatchError as error:
            raise MismatchError(f"{folder} cannot be resumed: its transcript, {error}") from error
        except (Exception, asyncio.CancelledError) as error:
            return self._pause(folder, cause_of_pause(error))
        try:
            self._write_replay(folder)
        except OSError as error:
            return self.result(folder, paused_by=f"Cannot write the replay: {error.strerror}.")
        return self.result(folder)

    def _pause(self, folder: Path, cause: str) -> MatchResult:
        if not self.journal.replaying:
            with suppress(PausedError, OSError):  # the disk may be the cause
                self.journal.note("pause", cause=cause)
                self._write_replay(folder)
        return self.result(folder, paused_by=cause)

    def replay_facts(self) -> dict[str, Any]:
        header = self.header
        return {
            **header.model_dump(
                include={"game", "fingerprint", "map", "seed", "adjudication", "limits"}
            ),
            "players": [
                player.model_dump(include={"name", "kind", "model", "fingerprint", "constrained"})
                for player in header.players
            ],
            "result": self.outcome and self.outcome.to_dict(),
            "start": header.start,
        }

    def replay_text(self) -> str:
        return format_replay(self.replay_facts(), self.table.actions())

    def _write_replay(self, folder: Path) -> None:
        write_whole(folder / REPLAY, self.replay_text())

    def result(self, folder: Path, paused_by: str | None = None) -> MatchResult:
        state = self.table.game.state
        outcome = None if paused_by else self.outcome
        return MatchResult(
            status="finished" if outcome else "paused",
            winners=outcome.winners if outcome else (),
            reason=outcome.reason if outcome else paused_by or "",
            turns=outcome.turns if outcome else state.turn + 1,
            dir=folder,
            names=tuple(player.name for player in self.header.players),
            players=tuple(self.ledger.players[seat] for seat in state.seats),
            by_turn=tuple(dict(self.ledger.turns[seat]) for seat in state.seats),
            scores=tuple(outcome.to_dict()["scores"]) if outcome and outcome.scores else None,
            seed=self.header.seed,
        )


def cause_of_pause(error: BaseException) -> str:
    if isinstance(error, PackError):
        return f"{error} {NO_RESUMING}"
    if isinstance(error, PausedError | InputError):
        return str(error)
    if isinstance(error, asyncio.CancelledError):  # how asyncio delivers Ctrl-C
        return str(error) or "Interrupted."
    _LOG.debug("The match stopped on an unexpected error.", exc_info=error)
    return scrub(f"A bug in llm-arena: {error!r}. --debug shows where.")


async def pause(playing: asyncio.Task[MatchResult], cause: str) -> MatchResult:
    """Stop a match that runs as a task. One that is already over keeps its result."""
    await asyncio.sleep(0)  # a task that is cancelled before its first step would never pause
    playing.cancel(cause)
    return await playing


Watcher = Callable[[Match, Entry], None]
