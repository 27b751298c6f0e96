"""The scheduler's side of its workers: where each game is played, and the messages to and fro."""

import asyncio
import os
import pickle
import socket
from collections.abc import AsyncIterator, Callable, Sequence
from contextlib import ExitStack, aclosing, asynccontextmanager
from itertools import count
from typing import Any, Protocol

import cloudpickle

from llm_arena.records.header import Header
from llm_arena.runs.match.lineup import Connections
from llm_arena.runs.match.runner import Job, as_pause
from llm_arena.runs.scheduling.worker import (
    Ask,
    Done,
    Drop,
    FromWorker,
    Grant,
    Refuse,
    ScriptPool,
    Start,
    ToWorker,
    Worker,
    play_job,
)
from llm_arena.runs.spending.limiter import RequestLimiter
from llm_arena.support.collector import rare_collections, skip_collection_at_exit
from llm_arena.support.errors import ErrorCode, PausedError
from llm_arena.support.processes import follow_parent

# A game that mostly waits for replies takes little of a core, and a process takes much memory.
_WAITING_GAMES_A_CORE = 32
_LENGTH_BYTES = 8
_SECONDS_TO_STOP = 5


class WorkerPool(Protocol):
    """Somewhere to play games."""

    count: int  # of cores

    def expect(self, waiting_games: int) -> None:
        """Get ready for so many games with hosted models at once."""

    async def play(self, job: Job, limiter: RequestLimiter) -> None:
        """Play a game to its end. All its entries and requests go through the limiter."""


class Channel(Protocol):
    """The connection to one Worker. Both methods raise ConnectionError if the worker is lost."""

    async def send(self, messages: Sequence[ToWorker]) -> None: ...

    async def receive(self) -> list[FromWorker]: ...

    async def close(self) -> None: ...


class RemoteWorker:
    """Stands in for a Worker in another process."""

    def __init__(self, channel: Channel) -> None:
        self.load = 0.0  # in cores
        self._channel, self._numbers = channel, count()
        self._games: dict[int, tuple[RequestLimiter, asyncio.Future[None]]] = {}
        self._grants: dict[asyncio.Task[None], int] = {}  # for the games that have asked
        self._outbox: asyncio.Queue[ToWorker] = asyncio.Queue()
        self._talking = asyncio.create_task(self._talk())

    @property
    def is_lost(self) -> bool:
        return self._talking.done()

    async def play(self, job: Job, limiter: RequestLimiter) -> None:
        game, over = next(self._numbers), asyncio.get_running_loop().create_future()
        self._outbox.put_nowait((game, Start(cloudpickle.dumps(job))))
        job.transcript.entries.clear()  # they are not needed again, and many games may be held
        self._games[game] = limiter, over
        try:
            await over
        finally:
            del self._games[game]
            self._outbox.put_nowait((game, Drop()))
            for grant in [task for task, asker in self._grants.items() if asker == game]:
                grant.cancel()

    async def close(self) -> None:
        self._talking.cancel()
        await asyncio.wait([self._talking])
        await self._channel.close()

    async def _talk(self) -> None:
        try:
            async with asyncio.TaskGroup() as both:
                both.create_task(self._send())
                both.create_task(self._receive())
        except ExceptionGroup as errors:
            lost = f"A worker was lost ({errors.exceptions[0]})."
            for game in self._games:
                self._end(game, PausedError(ErrorCode.WORKER_LOST, lost))

    async def _send(self) -> None:
        while True:
            messages = [await self._outbox.get()]
            messages += (self._outbox.get_nowait() for _ in range(self._outbox.qsize()))
            await self._channel.send(messages)

    async def _receive(self) -> None:
        while True:
            for game, message in await self._channel.receive():
                limiter, over = self._games.get(game, (None, None))
                if limiter is None or over is None or over.done():
                    continue
                if isinstance(message, Done):
                    self._end(game, message.error)
                elif isinstance(message, Ask):
                    grant = asyncio.create_task(self._grant(game, limiter, message))
                    self._grants[grant] = game
                    grant.add_done_callback(self._grants.pop)
                else:
                    try:
                        limiter.write(message)
                    except Exception as error:
                        self._end(game, error)

    async def _grant(self, game: int, limiter: RequestLimiter, ask: Ask) -> None:
        try:
            request = await limiter.acquire(ask.seat, ask.claim)
        except Exception as error:
            self._outbox.put_nowait((game, Refuse(ask.number, as_pause(error))))
        else:
            self._outbox.put_nowait((game, Grant(ask.number, request)))

    def _end(self, game: int, error: Exception | None) -> None:
        if not (over := self._games[game][1]).done():
            over.set_exception(error) if error else over.set_result(None)


class RemotePool:
    """Spreads games over at most `count` workers, starting one when the others have enough."""

    def __init__(self, count: int, connect: Callable[[], Channel]) -> None:
        self.count, self._connect = count, connect
        self._workers: list[RemoteWorker] = []

    def expect(self, waiting_games: int) -> None:
        while len(self._live) < min(self.count, waiting_games / _WAITING_GAMES_A_CORE):
            self._workers.append(RemoteWorker(self._connect()))

    async def play(self, job: Job, limiter: RequestLimiter) -> None:
        if len(self._live) < self.count and all(each.load >= 1 for each in self._live):
            self._workers.append(RemoteWorker(self._connect()))
        worker, load = min(self._live, key=lambda each: each.load), _load(job.transcript.header)
        worker.load += load
        try:
            await worker.play(job, limiter)
        finally:
            worker.load -= load

    async def aclose(self) -> None:
        await asyncio.gather(*(worker.close() for worker in self._workers))

    @property
    def _live(self) -> list[RemoteWorker]:
        return [each for each in self._workers if not each.is_lost]


def _load(header: Header) -> float:
    """How much of a core a game takes."""
    waits = any(each.is_model for each in header.players)
    thinks = any(each.traits.is_slow(each, header.adjudication.goal) for each in header.players)
    return 1 / _WAITING_GAMES_A_CORE if waits and not thinks else 1


class _LocalPool:
    """This machine's cores. A game is played in this process where another would gain nothing."""

    def __init__(self, processes: RemotePool, connections: Connections, pools: ExitStack) -> None:
        self.count = processes.count
        self._processes, self._connections = processes, connections
        self._call = ScriptPool(self.count, pools)
        self._is_busy = False  # whether the games with models are too many for this process

    def expect(self, waiting_games: int) -> None:
        self._is_busy = self.count > 1 and waiting_games > _WAITING_GAMES_A_CORE
        if self._is_busy:
            self._processes.expect(waiting_games)

    async def play(self, job: Job, limiter: RequestLimiter) -> None:
        models = [each.traits for each in job.transcript.header.players if each.is_model]
        # A local model's weights are loaded once, and it uses all the cores by itself.
        if (
            self.count == 1
            or any(each.is_in_process for each in models)
            or (models and not self._is_busy)
        ):
            await play_job(job, limiter.write, limiter, self._connections, self._call)
        else:
            await self._processes.play(job, limiter)


@asynccontextmanager
async def local_workers(count: int) -> AsyncIterator[WorkerPool]:
    async with (
        aclosing(RemotePool(count, _ProcessChannel)) as processes,
        aclosing(Connections()) as connections,
    ):
        with ExitStack() as pools:
            yield _LocalPool(processes, connections, pools)


class _Pipe:
    """Pickled messages over a socket that only a process and its child hold."""

    def __init__(self, end: socket.socket) -> None:
        end.setblocking(False)
        self._socket, self._loop = end, asyncio.get_running_loop()

    async def send(self, messages: Sequence[object]) -> None:
        data = pickle.dumps(messages, pickle.HIGHEST_PROTOCOL)
        await self._loop.sock_sendall(self._socket, len(data).to_bytes(_LENGTH_BYTES) + data)

    async def receive(self) -> Any:
        return pickle.loads(await self._read(int.from_bytes(await self._read(_LENGTH_BYTES))))

    async def _read(self, size: int) -> bytearray:
        await asyncio.sleep(0)  # a socket that is never empty would shut out all else
        data = bytearray()
        while len(data) < size:
            if not (part := await self._loop.sock_recv(self._socket, size - len(data))):
                raise ConnectionError("its process ended")
            data += part
        return data


class _ProcessChannel(_Pipe):
    """Starts a Worker in a new process on this machine."""

    def __init__(self) -> None:
        from loky.backend import get_context

        ours, theirs = socket.socketpair()
        super().__init__(ours)
        with theirs:
            self._process = get_context().Process(target=_work, args=(theirs, os.getpid()))
            self._process.start()

    async def close(self) -> None:
        self._socket.close()  # which tells it to stop
        await asyncio.to_thread(self._process.join, _SECONDS_TO_STOP)
        self._process.terminate()


def _work(end: socket.socket, parent: int) -> None:
    async def serve() -> None:
        pipe, worker = _Pipe(end), Worker(ScriptPool(1, pools))

        async def report() -> None:
            while True:
                await pipe.send(await worker.poll())

        async with asyncio.TaskGroup() as tasks:
            tasks.create_task(report())
            while True:
                await worker.handle(await pipe.receive())

    follow_parent(parent)
    skip_collection_at_exit()
    try:
        with ExitStack() as pools, rare_collections():
            asyncio.run(serve())
    except* ConnectionError:
        pass  # the scheduler is gone
