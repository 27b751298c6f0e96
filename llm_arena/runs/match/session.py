"""A single match in this process: starting or resuming it, and its result."""

import asyncio
import math
import re
from collections.abc import AsyncIterator, Callable, Sequence
from contextlib import (
    AbstractContextManager,
    aclosing,
    asynccontextmanager,
    nullcontext,
)
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

from llm_arena.game.entries import Entry, ResumeEntry
from llm_arena.players.person import Person
from llm_arena.prompting.folders import load_pack
from llm_arena.prompting.packs import DEFAULT_PACK
from llm_arena.prompting.prompter import Prompter
from llm_arena.records import folder as folders
from llm_arena.records.forfeit import forfeit_game
from llm_arena.records.header import Header
from llm_arena.records.recorder import Recorder
from llm_arena.records.tally import Ledger, Tally
from llm_arena.records.transcript import TRANSCRIPT, Transcript
from llm_arena.runs.match.amendments import NO_AMENDMENTS, Amendments
from llm_arena.runs.match.lineup import Connections, own_code
from llm_arena.runs.match.preflight import (
    Confirm,
    check_destination,
    check_players,
    check_timeout,
    refuse,
)
from llm_arena.runs.match.runner import Job, Player, play_game, record_outcome
from llm_arena.runs.spending.budget import Budget, check_budget
from llm_arena.runs.spending.limiter import RequestLimiter
from llm_arena.support.errors import InputError, PausedError


@dataclass(frozen=True, kw_only=True)
class MatchResult:
    """How a match came out, or why it is paused, and what each player did and spent."""

    status: str  # finished or paused
    winners: tuple[int, ...]  # seats, from 1; empty for a draw or a pause
    reason: str  # how the game ended, or why it is paused
    code: str | None  # of a pause
    turns: int
    dir: Path
    names: tuple[str, ...]
    players: tuple[Tally, ...]
    by_turn: tuple[dict[int, Tally], ...]
    scores: tuple[float, ...] | None  # for each seat, if the game was adjudicated
    seed: int

    @classmethod
    def of(cls, recorder: Recorder, pause: PausedError | None) -> "MatchResult":
        header, summariser = recorder.header, recorder.summariser
        end, seats = None if pause else summariser.end, range(1, len(header.players) + 1)
        return cls(
            status="finished" if end else "paused",
            winners=tuple(end.winners) if end else (),
            reason=end.reason if end else str(pause),
            code=str(pause.code) if pause else None,
            turns=end.turns if end else summariser.turn + 1,
            dir=recorder.folder,
            names=tuple(player.name for player in header.players),
            players=tuple(summariser.ledger.players[seat] for seat in seats),
            by_turn=tuple(dict(summariser.ledger.turns[seat]) for seat in seats),
            scores=tuple(end.scores) if end and end.scores else None,
            seed=header.seed,
        )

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
            "code": self.code,
            "turns": self.turns,
            "dir": str(self.dir),
            "seed": self.seed,
            "scores": self.scores and list(self.scores),
            "cost": self.cost,
            "players": players,
        }


Watcher = Callable[["MatchSession", Entry], None]  # is given each new entry, once it is written


class MatchSession:
    """A match whose players are checked and ready. Nothing is written until it is played."""

    ledger: Ledger  # from when it is played

    def __init__(
        self,
        job: Job,
        budget: float | None,
        connections: Connections,
        open_recorder: Callable[[], AbstractContextManager[Recorder]],
    ) -> None:
        self.header = header = job.transcript.header
        self.resumed, self.over = bool(job.transcript.entries), job.transcript.finished
        self.loop = header.new_loop(lambda entry: self._limiter.write(entry))
        symmetry = self.loop.game.start.board.symmetry()
        self.people = [
            Person(
                each.name,
                Prompter(load_pack(DEFAULT_PACK), None, header.adjudication, symmetry=symmetry),
                seat,
            )
            for each, seat in zip(header.players, self.loop.seats.values(), strict=True)
            if each.traits.is_person
        ]
        # Those that play from outside, by seat. The MCP server adds itself.
        self.guests: dict[int, Player] = {each.seat.number: each for each in self.people}
        self._job, self._budget = job, Budget(budget)
        self._connections, self._open_recorder = connections, open_recorder

    async def play(self, watch: Watcher | None = None) -> MatchResult:
        """Play to the end, or until the match is paused. Cancelling it pauses it."""
        with self._open_recorder() as recorder:
            self.ledger = ledger = recorder.summariser.ledger
            self._budget.add(0, ledger.charged, ledger.paid)
            self._budget.free_players.restore(
                (each.name, ledger.players[seat].known_cost)
                for seat, each in enumerate(self.header.players, 1)
            )
            self._limiter = RequestLimiter(recorder, self._budget, last_request=ledger.last_request)
            if watch:
                recorder.listeners.append(partial(watch, self))
            playing = play_game(
                self.loop, self._job, self._limiter, self._connections, guests=self.guests
            )
            return MatchResult.of(recorder, await record_outcome(recorder, self._limiter, playing))


@asynccontextmanager
async def begin(
    header: Header, out: Path | None, players: Sequence[object] = ()
) -> AsyncIterator[MatchSession]:
    """A new match. Any OwnPlayer of the header must be among `players`."""
    if out:
        folders.refuse_if_used(out)

    def create() -> AbstractContextManager[Recorder]:
        return Recorder.create(out or folders.claim_fresh(_default_folder(header)), header)

    job = Job(Transcript(header, []), own_code(header, players))
    async with aclosing(Connections()) as connections:
        check_players(header, connections)
        yield MatchSession(job, header.budget, connections, create)


@asynccontextmanager
async def reopen(
    folder: Path,
    *,
    players: Sequence[object] = (),
    budget: float | None = None,
    timeout: float | None = None,
    amendments: Amendments = NO_AMENDMENTS,
    forfeit: bool = False,
    confirm: Confirm = refuse,
) -> AsyncIterator[MatchSession]:
    """A match from its transcript.

    `confirm` is asked before a key goes to a host that the transcript alone vouches for.
    """
    check_timeout(timeout)
    folder = folder.parent if folder.name == TRANSCRIPT else folder
    folders.refuse_if_in_a_run(folder)
    if forfeit:
        forfeit_game(folder)
    async with aclosing(Connections()) as connections:
        with Recorder.reopen(folder) as (recorder, transcript):
            header = transcript.latest_header.with_timeout(timeout)
            budget, own = transcript.budget if budget is None else budget, {}
            games = [recorder.summariser.summary()]
            entrants = amendments.apply(header.players, games, folder, budget)
            header = header.model_copy(update={"players": tuple(entrants)})
            if not transcript.finished:
                if any(
                    each.traits.is_outside and not each.traits.is_guest for each in header.players
                ):
                    raise InputError(
                        f"{folder} was played through an Env. Play on from where it stops with "
                        "Env(start_from=...), or `llm-arena match --from`."
                    )
                for entrant in header.players:
                    check_destination(entrant, "The transcript", confirm)
                check_budget(header.players, budget)
                check_players(header, connections)
                own = own_code(header, players)
                recorder.resume(transcript, budget, header.players)
                header = header.resumed(transcript.of(ResumeEntry)[-1])
            transcript.header = header
            yield MatchSession(
                Job(transcript, own), budget, connections, lambda: nullcontext(recorder)
            )


async def pause(playing: asyncio.Task[MatchResult], cause: str) -> MatchResult:
    """Stop a match that runs as a task. One that is already over keeps its result."""
    await asyncio.sleep(0)  # a task that is cancelled before its first step would never pause
    playing.cancel(cause)
    return await playing


def _default_folder(header: Header) -> Path:
    names = (re.sub(r"[^A-Za-z0-9.]+", "-", each.name)[:32].strip("-.") for each in header.players)
    return folders.dated("-vs-".join(names))
