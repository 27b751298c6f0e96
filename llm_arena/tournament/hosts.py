"""Where a game is played. A host keeps no records and holds no money: it asks the driver."""

import asyncio
from collections import defaultdict
from collections.abc import AsyncIterator, Mapping
from concurrent.futures import BrokenExecutor, Executor
from contextlib import AsyncExitStack, ExitStack, aclosing, asynccontextmanager
from typing import NamedTuple, Protocol

from llm_arena.errors import PausedError
from llm_arena.match.orchestrator import Player
from llm_arena.players.bots import bot_stream
from llm_arena.players.budget import Gate
from llm_arena.players.line import Line
from llm_arena.providers.base import Provider
from llm_arena.providers.registry import HOSTED
from llm_arena.records.journal import Entry, Journal, Write
from llm_arena.runs.entrant import Entrant
from llm_arena.runs.header import Header
from llm_arena.runs.lineup import model_player, open_line
from llm_arena.runs.match import Match
from llm_arena.tournament.thinking import DistantPlayer, Maker, Task, Think, Thought, take_turn
from llm_arena.workers import process_pool

_TRIES = 3
_GAMES_A_CLIENT = 16  # with each request, a client looks through all its connections


class Job(NamedTuple):
    header: Header
    recorded: list[Entry]  # the transcript so far, after the header
    scripts: Mapping[int, Maker]  # for each seat without a model


class HostLostError(PausedError):
    """The process that had the game is gone. Another can take it up from the transcript."""


class Host(Protocol):
    workers: int  # how many scripts can think at once

    async def play(self, job: Job, write: Write, gate: Gate) -> str:
        """Play the game to its end, and give the text of its replay."""


class Connections:
    """Clients that outlast a game, since making one costs more than a game's requests do."""

    def __init__(self) -> None:
        self._made: list[Provider] = []
        self._room: defaultdict[str, list[Provider]] = defaultdict(list)  # by entrant

    @asynccontextmanager
    async def line(self, entrant: Entrant, gate: Gate, seed: int) -> AsyncIterator[Line]:
        if entrant.kind not in HOSTED:  # a local model keeps a cache and a seed for its game
            async with aclosing(open_line(entrant, gate, seed)) as line:
                yield line
            return
        room = self._room[entrant.name]
        if not room:
            self._made.append(open_line(entrant, gate, seed).provider)
            room += [self._made[-1]] * _GAMES_A_CLIENT
        provider = room.pop()
        try:
            yield open_line(entrant, gate, seed, provider)
        finally:
            room.append(provider)

    async def aclose(self) -> None:
        for provider in self._made:
            await provider.close()


async def play_job(
    job: Job, write: Write, gate: Gate, think: Think, connections: Connections
) -> str:
    header = job.header
    match = Match(header, Journal(write, job.recorded))
    job.recorded.clear()  # the journal lets go of each entry as it passes it
    async with AsyncExitStack() as lines:
        players: list[Player] = []
        for seat, entrant in enumerate(header.players, 1):
            if make := job.scripts.get(seat):
                random = bot_stream(header.seed, seat)
                players.append(DistantPlayer(entrant.name, make, random, match.table, think))
                continue
            line = await lines.enter_async_context(connections.line(entrant, gate, header.seed))
            players.append(model_player(header, entrant, line))
        await match.play(players)
    return match.replay_text()


class _ThisProcess:
    def __init__(self, workers: int, pools: ExitStack, connections: Connections) -> None:
        self.workers, self._pools, self._connections = workers, pools, connections
        self._pool: Executor | None = None

    async def play(self, job: Job, write: Write, gate: Gate) -> str:
        return await play_job(job, write, gate, self._think, self._connections)

    async def _think(self, task: Task) -> Thought:
        for _ in range(_TRIES):
            pool = self._pool = self._pool or self._pools.enter_context(process_pool(self.workers))
            try:
                # Shielded, since the pool stumbles over work that is cancelled while it waits.
                turn = asyncio.wrap_future(pool.submit(take_turn, task))
                turn.add_done_callback(asyncio.Future.exception)
                return await asyncio.shield(turn)
            except BrokenExecutor:  # one dead worker takes the whole pool with it
                self._pool = None if self._pool is pool else self._pool
        raise PausedError(f"{task.name}: its worker process died {_TRIES} times.")


@asynccontextmanager
async def this_process(workers: int) -> AsyncIterator[Host]:
    async with aclosing(Connections()) as connections:
        with ExitStack() as pools:
            yield _ThisProcess(workers, pools, connections)
