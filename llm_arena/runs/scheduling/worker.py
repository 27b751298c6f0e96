"""The worker's side of a tournament: playing games, in the scheduler's process or in another.

A worker keeps no records and holds no money. One in another process sends back each entry, and
asks before each request. The same messages go to a local process and to a Ray actor.
"""

import asyncio
from collections.abc import Awaitable, Callable, Sequence
from concurrent.futures import BrokenExecutor, Executor
from contextlib import ExitStack
from functools import partial
from itertools import count
from operator import methodcaller
from typing import Any, NamedTuple

import cloudpickle

from llm_arena.game.entries import Entry
from llm_arena.game.journal import RecordedGame, Write
from llm_arena.game.seat import Seat
from llm_arena.players.scripts import PastAction, Rehearsal, Script, ScriptPlayer
from llm_arena.providers.client import Claim, Limiter
from llm_arena.runs.match.lineup import Connections
from llm_arena.runs.match.runner import Job, ScriptRunner, as_pause, play_game
from llm_arena.support.errors import ArenaError, ErrorCode, MismatchError, PausedError
from llm_arena.support.processes import process_pool

_SHARED_TRIES = 2  # for a script whose process dies


class Start(NamedTuple):
    job: bytes  # pickled by value, since it may hold a notebook's classes


class Ask(NamedTuple):
    """A worker wants to send a request."""

    number: int
    seat: int
    claim: Claim


class Grant(NamedTuple):
    number: int  # of the Ask
    request: int


class Refuse(NamedTuple):
    """A request may not be sent. The game stops once its others have been answered."""

    number: int  # of the Ask
    error: PausedError


class Drop(NamedTuple):
    """The game is to stop, if it has not."""


class Done(NamedTuple):
    error: ArenaError | None


# Each message goes with the number of its game.
ToWorker = tuple[int, Start | Grant | Refuse | Drop]
FromWorker = tuple[int, Entry | Ask | Done]


class ScriptCall(NamedTuple):
    """A call of one of a Script's methods, to be made in another process."""

    name: str
    script: bytes
    method: Callable[[Script], object]


# What the method gave and the Script afterwards, or why it failed.
ScriptResult = tuple[Any, bytes] | ArenaError
CallScript = Callable[[ScriptCall], Awaitable[ScriptResult]]


def call_script(call: ScriptCall) -> ScriptResult:
    try:
        with Script.errors_as_pauses(call.name):
            script = cloudpickle.loads(call.script)
        value = call.method(script)
        with Script.errors_as_pauses(call.name):
            return value, cloudpickle.dumps(script)
    except ArenaError as error:  # an executor would wrap it in a traceback
        return error


class ScriptPool:
    """Makes ScriptCalls in processes that are started when first needed."""

    def __init__(self, processes: int, pools: ExitStack) -> None:
        self._processes, self._pools = processes, pools
        self._pool: Executor | None = None
        self._alone = asyncio.Lock()

    async def __call__(self, call: ScriptCall) -> ScriptResult:
        for _ in range(_SHARED_TRIES):
            pool = self._pool or self._pools.enter_context(process_pool(self._processes))
            self._pool = pool
            try:
                return await _call_in(pool, call)
            except BrokenExecutor:  # one dead process takes the whole pool with it
                self._pool = None if self._pool is pool else self._pool
        # Only a process of its own can show whether this script is what brought the pool down.
        async with self._alone:
            try:
                with process_pool(1) as pool:
                    return await _call_in(pool, call)
            except BrokenExecutor as error:
                if "SIGKILL" in str(error) or "SIGTERM" in str(error):  # loky names the signal
                    problem = "A worker process was killed, as happens when memory runs out."
                    return PausedError(ErrorCode.WORKER_LOST, problem)
                return PausedError(ErrorCode.PLAYER_ERROR, f"{call.name}: its process crashed.")


async def _call_in(pool: Executor, call: ScriptCall) -> ScriptResult:
    # Shielded, since the pool stumbles over work that is cancelled while it waits.
    result = asyncio.wrap_future(pool.submit(call_script, call))
    result.add_done_callback(asyncio.Future.exception)
    return await asyncio.shield(result)


class _RemoteScript:
    """Plays a slow Script in another process, where it holds up no game and can be stopped.

    A whole turn goes at once, since a trip for each action could cost more than the thinking.
    """

    def __init__(self, script: Script, game: RecordedGame, call: CallScript) -> None:
        self._name, self._game, self._call_script = script.name, game, call
        self._pickled: bytes = cloudpickle.dumps(script)

    async def catch_up(self, game: Rehearsal, past: Sequence[PastAction]) -> None:
        await self._call(methodcaller("catch_up", game, past))

    async def play_turn(self, seat: Seat) -> None:
        for action in await self._call(
            methodcaller("plan_turn", self._game.fork(), self._game.dice)
        ):
            seat.act(action)

    async def _call(self, method: Callable[[Script], object]) -> Any:
        result = await self._call_script(ScriptCall(self._name, self._pickled, method))
        if isinstance(result, ArenaError):
            raise result
        value, self._pickled = result
        return value


async def play_job(
    job: Job, write: Write, limiter: Limiter, connections: Connections, call: CallScript
) -> None:
    """Play a tournament's game in this process, but for the thinking of its slow scripts."""
    loop = job.transcript.header.new_loop(write)

    def script_runner(script: Script) -> ScriptRunner:
        return _RemoteScript(script, loop.game, call) if script.slow else ScriptPlayer(script)

    await play_game(loop, job, limiter, connections, script_runner=script_runner)


class Worker:
    """Plays many games on one event loop, as the scheduler's messages say."""

    def __init__(self, call: CallScript) -> None:
        self._call, self._connections = call, Connections()
        self._games: dict[int, asyncio.Task[None]] = {}
        self._outbox: list[FromWorker] = []
        self._has_mail = asyncio.Event()
        self._asks: dict[int, asyncio.Future[int]] = {}
        self._numbers = count()

    async def handle(self, messages: Sequence[ToWorker]) -> None:
        for game, message in messages:
            match message:
                case Start():
                    self._games[game] = asyncio.create_task(self._play(game, message.job))
                case Grant() if (asked := self._asks.get(message.number)) and not asked.done():
                    asked.set_result(message.request)
                case Refuse() if (asked := self._asks.get(message.number)) and not asked.done():
                    asked.set_exception(message.error)
                case Drop() if game in self._games:
                    self._games.pop(game).cancel()

    async def poll(self) -> list[FromWorker]:
        """Wait for messages to the scheduler."""
        await self._has_mail.wait()
        self._has_mail.clear()
        messages, self._outbox = self._outbox, []
        return messages

    def send(self, game: int, message: Entry | Ask | Done) -> None:
        self._outbox.append((game, message))
        self._has_mail.set()

    async def ask(self, game: int, seat: int, claim: Claim) -> int:
        """Wait for the scheduler to grant a request. Raises PausedError if it refuses."""
        number = next(self._numbers)
        self._asks[number] = asyncio.get_running_loop().create_future()
        self.send(game, Ask(number, seat, claim))
        try:
            return await self._asks[number]
        finally:
            del self._asks[number]

    async def _play(self, game: int, pickled: bytes) -> None:
        try:
            job, limiter = cloudpickle.loads(pickled), _RemoteLimiter(self, game)
            await play_job(job, partial(self.send, game), limiter, self._connections, self._call)
        except Exception as error:
            self.send(game, Done(error if isinstance(error, MismatchError) else as_pause(error)))
        else:
            self.send(game, Done(None))


class _RemoteLimiter(NamedTuple):
    worker: Worker
    game: int

    async def acquire(self, seat: int, claim: Claim) -> int:
        return await self.worker.ask(self.game, seat, claim)
