"""The one runner, for a match and for each game of a tournament.

`record_outcome` runs where the records and the money are. `play_game` runs there too, or in a
worker, which sends back each entry and asks before each request.
"""

import asyncio
import logging
from collections.abc import Awaitable, Callable, Mapping, Sequence
from contextlib import AsyncExitStack, suppress
from functools import lru_cache
from typing import NamedTuple, Protocol

from llm_arena.game.entries import ReplyEntry
from llm_arena.game.journal import RecordedGame
from llm_arena.game.seat import Seat
from llm_arena.game_loop import GameLoop
from llm_arena.players.bots.rule_sets import Maker
from llm_arena.players.scripts import PastAction, Rehearsal, Script, ScriptPlayer
from llm_arena.providers.client import Limiter, ModelClient
from llm_arena.providers.keys import scrub
from llm_arena.records.playback import resume_game
from llm_arena.records.recorder import Recorder
from llm_arena.records.transcript import Transcript
from llm_arena.runs.match.agents import AgentPlayer
from llm_arena.runs.match.lineup import Connections, new_script
from llm_arena.runs.spending.limiter import RequestLimiter
from llm_arena.support.errors import (
    ArenaError,
    ErrorCode,
    MismatchError,
    PausedError,
    machine_error,
)

_LOG = logging.getLogger(__name__)
_LOOP_PASSES_TO_SEND = 20  # about as many as the SDKs take over one request


class Player(Protocol):
    """Anything but a model in a seat."""

    async def play_turn(self, seat: Seat) -> None:
        """Give orders until `seat.to_move` is false."""


class ScriptRunner(Player, Protocol):
    """Plays a Script, in this process or another, and can bring it up to a resumed game."""

    async def catch_up(self, game: Rehearsal, past: Sequence[PastAction]) -> None: ...


class Job(NamedTuple):
    """All that is needed to play a game, or the rest of one."""

    transcript: Transcript  # so far
    own: Mapping[int, Maker]  # the user's code, by seat


async def record_outcome(
    recorder: Recorder, limiter: RequestLimiter, playing: Awaitable[None]
) -> PausedError | None:
    """Wait for a game to be played, and close its records. Gives what paused it, if anything.

    Whatever stops a game early is no result, and leaves it to be resumed.
    """
    try:
        await playing
        with suppress(asyncio.CancelledError):  # the game is over, so nothing is left to stop
            await recorder.flushed()
        recorder.finish()
    except MismatchError as error:
        problem = f"{recorder.folder} cannot be resumed: its transcript, {error}"
        raise MismatchError(problem) from error
    except (Exception, asyncio.CancelledError) as error:
        recorder.pause(pause := as_pause(error))
        return pause
    finally:
        limiter.close()
    return None


async def play_game(
    loop: GameLoop,
    job: Job,
    limiter: Limiter,
    connections: Connections,
    *,
    guests: Mapping[int, Player] = {},
    script_runner: Callable[[Script], ScriptRunner] = ScriptPlayer,
) -> None:
    """Take a new `loop` to where the transcript stops, seat the players, and play to the end."""
    transcript, header = job.transcript, job.transcript.header
    seats = {} if transcript.finished else dict(enumerate(header.players, 1))
    async with AsyncExitStack() as clients:
        players: dict[int, Player | ModelClient] = dict(guests)
        agents: dict[int, AgentPlayer] = {}
        for seat, entrant in seats.items():
            if entrant.traits.is_script or seat in guests:
                continue
            opened = connections.client(entrant, seat, header.seed, limiter, loop.journal.write)
            players[seat] = client = await clients.enter_async_context(opened)
            for reply in [each.reply for each in transcript.of(ReplyEntry) if each.seat == seat]:
                client.note(reply)
            if entrant.agent:
                agents[seat] = AgentPlayer(header, seat, job.own[seat], loop, transcript.entries)
                agents[seat].connect(client)
                players[seat] = agents[seat]
        for mover in resume_game(loop, transcript, agents):
            await agents[mover.number].play_turn(mover)
        transcript.entries.clear()  # they are not needed again, and many games may be held
        for seat, entrant in seats.items():
            if entrant.traits.is_script and not loop.outcome:
                players[seat] = script = script_runner(new_script(header, seat, job.own))
                if loop.game.steps:
                    await script.catch_up(loop.game.rewound(), past_actions(loop.game))
        await play(loop, players)


async def play(loop: GameLoop, players: Mapping[int, Player | ModelClient]) -> None:
    """The loop that runs a game: ask whoever is to move, and step."""
    while seat := loop.advance():
        player = players[seat.number]
        if isinstance(player, ModelClient):
            loop.step(await player.ask(loop.request))
            await _stagger()
        else:
            await player.play_turn(seat)


async def _stagger() -> None:
    """Let the games of one event loop go on one at a time, each getting its next request out.

    Otherwise games whose replies came together would share the core, send together, and leave it
    idle while they all wait.
    """
    async with _stagger_lock(asyncio.get_running_loop()):
        for _ in range(_LOOP_PASSES_TO_SEND):
            await asyncio.sleep(0)


@lru_cache(maxsize=1)
def _stagger_lock(loop: asyncio.AbstractEventLoop) -> asyncio.Lock:
    return asyncio.Lock()


def past_actions(game: RecordedGame) -> list[PastAction]:
    steps = enumerate(game.steps)
    return [PastAction(step.action, step.rolls, n in game.forced_by) for n, step in steps]


def as_pause(error: BaseException) -> PausedError:
    """Any error that stopped a game, with a code and a message for the user."""
    error = machine_error(error) or error
    if isinstance(error, ArenaError):
        if error.code != ErrorCode.BAD_PACK:
            return PausedError(error.code, str(error))
        cure = "Correct the pack and resume, with --pack DIR if it has moved."
        return PausedError(error.code, f"{str(error).rstrip('.')}. {cure}")
    if isinstance(error, asyncio.CancelledError | KeyboardInterrupt):
        return PausedError(ErrorCode.INTERRUPTED, str(error) or "Interrupted.")
    _LOG.debug("The game stopped on an unexpected error.", exc_info=error)
    problem = scrub(f"A bug in llm-arena: {error!r}. --debug shows where.")
    return PausedError(ErrorCode.BUG, problem)
