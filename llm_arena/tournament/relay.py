"""Games on Ray. The driver polls a game's worker for entries and questions, and answers them."""

import asyncio
import json
import os
from collections.abc import Callable
from functools import partial
from itertools import count
from typing import Any, NamedTuple

import ray
from ray.exceptions import RayError

from llm_arena.errors import ArenaError, InputError, MismatchError, PausedError
from llm_arena.players.budget import Gate
from llm_arena.records.journal import Entry, Note, Write, aside
from llm_arena.runs.header import release
from llm_arena.runs.match import cause_of_pause
from llm_arena.tournament.hosts import Connections, Host, HostLostError, Job, play_job
from llm_arena.tournament.thinking import Task, Thought, take_turn

# A worker mostly waits. Its sliver keeps it off a head without CPUs, and leaves room to think.
_WORKER_CPUS, _THINKER_CPUS = 0.001, 0.95


class _Request(NamedTuple):
    seat: int
    worst_case: float | None
    input_tokens: int


class _News(NamedTuple):
    lines: list[str]
    request: _Request | None  # one that waits for the driver's leave
    replay: str | None
    error: ArenaError | None


class _RelayedGame:
    """The worker's side of one game. It is that game's Gate."""

    def __init__(self, job: Job, connections: Connections) -> None:
        self._lines: list[str] = []
        self._request: _Request | None = None
        self._stirred, self._allowed = asyncio.Event(), asyncio.Event()
        self.task = asyncio.create_task(play_job(job, self._write, self, _think, connections))
        self.task.add_done_callback(lambda task: self._stirred.set())

    async def news(self, allowed: bool) -> _News:
        if allowed:
            self._allowed.set()
        await self._stirred.wait()
        self._stirred.clear()
        lines, request, self._lines, self._request = self._lines, self._request, [], None
        if not self.task.done():
            return _News(lines, request, None, None)
        if (error := self.task.exception()) is None:
            return _News(lines, None, self.task.result(), None)
        passed_on = (
            error if isinstance(error, MismatchError) else PausedError(cause_of_pause(error))
        )
        return _News(lines, None, None, passed_on)

    async def admit(self, worst_case: float | None, input_tokens: int, note: Note) -> None:
        """The driver puts the request on record itself, before it gives leave."""
        note("request")
        self._request = _Request(json.loads(self._lines.pop())["seat"], worst_case, input_tokens)
        await self._allowed.wait()
        self._allowed.clear()

    def _write(self, entry: Entry) -> None:
        self._lines.append(json.dumps(entry))
        self._stirred.set()


class GameWorker:
    """A Ray actor that plays many games on its event loop."""

    def __init__(self, home: str | None) -> None:
        if home:
            os.environ["HOME"] = home
        self._games: dict[int, _RelayedGame] = {}
        self._connections = Connections()

    async def release(self) -> str:
        return release()

    async def start(self, ticket: int, job: Job) -> None:
        self._games[ticket] = _RelayedGame(job, self._connections)

    async def news(self, ticket: int, allowed: bool) -> _News:
        return await self._games[ticket].news(allowed)

    async def drop(self, ticket: int) -> None:
        if game := self._games.pop(ticket, None):
            game.task.cancel()


def _think_or_fail(task: Task) -> Thought | PausedError:
    try:
        return take_turn(task)
    except PausedError as error:  # Ray would wrap it in a traceback
        return error


_thinking = ray.remote(num_cpus=_THINKER_CPUS)(_think_or_fail)


async def _think(task: Task) -> Thought:
    thought: Thought | PausedError = await _thinking.remote(task)
    if isinstance(thought, PausedError):
        raise thought
    return thought


class _Cluster:
    def __init__(self, hire: Callable[[], Any], workers: int) -> None:
        self.workers, self.actors = workers, [hire() for _ in range(workers)]
        self._hire, self._loads, self._tickets = hire, [0] * workers, count()

    async def play(self, job: Job, write: Write, gate: Gate) -> str:
        place, ticket = self._loads.index(min(self._loads)), next(self._tickets)
        actor = self.actors[place]
        self._loads[place] += 1
        try:
            await actor.start.remote(ticket, job)
            return await _relay(actor, ticket, write, gate)
        except RayError as error:
            if self.actors[place] is actor:
                self.actors[place] = self._hire()
            raise HostLostError(f"A Ray worker was lost ({type(error).__name__}).") from error
        finally:
            self._loads[place] -= 1
            actor.drop.remote(ticket)


async def _relay(actor: Any, ticket: int, write: Write, gate: Gate) -> str:
    def note(seat: int, kind: str, /, **fields: Any) -> None:
        write(aside(kind, seat=seat, **fields))

    allowed = False
    while True:
        news: _News = await actor.news.remote(ticket, allowed)
        for line in news.lines:
            write(json.loads(line))
        if news.error:
            raise news.error
        if news.replay:
            return news.replay
        if request := news.request:
            await gate.admit(request.worst_case, request.input_tokens, partial(note, request.seat))
        allowed = request is not None


async def hire_workers(workers: int | None, home: str | None) -> Host:
    """One for each core of the cluster, unless `workers` says otherwise."""
    actor = ray.remote(num_cpus=_WORKER_CPUS, scheduling_strategy="SPREAD")(GameWorker)
    cores = int(ray.cluster_resources().get("CPU", 0))
    if not cores:
        raise InputError("The Ray cluster has no CPUs. Start a worker node.")
    cluster = _Cluster(lambda: actor.remote(home), workers or cores)
    try:
        releases = {await each.release.remote() for each in cluster.actors}
    except RayError:
        releases = set()
    if releases != {release()}:
        raise InputError(f"Install llm-arena {release()} on every machine of the cluster.")
    return cluster
