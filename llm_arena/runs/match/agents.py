"""Playing an Agent: the user's code asks for replies, and chooses which of them are played.

To resume, the code is run again from the game's first turn. It gets the recorded replies for
nothing, and the journal checks that it plays as it did.
"""

import asyncio
import heapq
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from copy import deepcopy
from dataclasses import replace
from random import Random
from typing import Any, NamedTuple

from llm_arena.game.entries import Entry, PromptEntry, ReplyEntry
from llm_arena.game.journal import Journal
from llm_arena.game.messages import Message, Reply, Request, ToolSpec
from llm_arena.game.seat import Seat
from llm_arena.game_loop import Conversation, GameLoop
from llm_arena.players.bots import bot_stream
from llm_arena.players.kinds.base import Code
from llm_arena.players.scripts import Script
from llm_arena.providers.adapters import chat_format
from llm_arena.providers.adapters.wire import Body
from llm_arena.providers.client import ModelClient
from llm_arena.providers.reasoning import unsigned
from llm_arena.records.header import Header
from llm_arena.runs.match.agent_messages import (
    as_messages,
    assistant,
    read_assistant,
    read_request,
    with_fresh_ids,
)
from llm_arena.support.errors import ErrorCode, InputError, MismatchError, PausedError
from llm_arena.support.text import fingerprint
from tactics_engine import View

MOST_REQUESTS = 1000  # in a turn, so that a loop which never plays cannot spend without end
_PASSES_TO_SETTLE = 20  # of the event loop, in which nested tasks react to one recorded reply
_NOT_REPEATED = "An agent can be resumed only if the same replies lead it to do the same."


class Requests:
    """An agent's requests in one game. Each is bought once, however often the game is resumed."""

    client: ModelClient  # from when it is seated

    def __init__(self, seat: int, journal: Journal, recorded: Iterable[Entry]) -> None:
        self._seat, self._journal = seat, journal
        self._counts: Counter[str] = Counter()  # of requests alike
        self._asked: set[str] = set()  # the digests on record
        self._parts: set[str] = set()  # and those of their messages and tools
        self._paid: dict[str, tuple[int, Reply]] = {}  # by digest, with the order of arrival
        self._due: list[tuple[int, asyncio.Event]] = []
        self._releasing: asyncio.Task[None] | None = None
        for order, entry in enumerate(recorded):
            if isinstance(entry, PromptEntry) and entry.seat == seat:
                self._asked.add(entry.digest)
                self._parts.update(entry.parts)
            elif isinstance(entry, ReplyEntry) and entry.digest and entry.seat == seat:
                self._paid[entry.digest] = order, entry.reply

    def __getstate__(self) -> dict[str, Any]:
        """A copy of an Env gets a client and an event loop of its own."""
        return vars(self) | {"client": None, "_releasing": None}

    def describe(self, request: Request) -> PromptEntry:
        """The record of a request. Its digest tells it from an earlier one that was just alike."""
        messages = as_messages(request)
        tools = [vars(spec) for spec in request.tools]
        parts = {fingerprint(part): part for part in (*messages, *tools)}
        keys = [[fingerprint(part) for part in group] for group in (messages, tools)]
        self._counts[alike := fingerprint(keys)] += 1
        digest = fingerprint([alike, self._counts[alike]])
        return PromptEntry(self._seat, digest, keys[0], keys[1], parts)

    async def reply_to(self, request: Request, prompt: PromptEntry) -> Reply:
        if prompt.digest in self._paid:
            return await self._recorded(*self._paid.pop(prompt.digest))
        if prompt.digest not in self._asked:
            if self._journal.peek():
                raise self._journal.mismatch("a request is made that is not on record")
            new = {key: part for key, part in prompt.parts.items() if key not in self._parts}
            self._journal.write(replace(prompt, parts=new))
            self._parts.update(new)
        return await self.client.ask(request, prompt.digest)

    async def _recorded(self, order: int, reply: Reply) -> Reply:
        """Give back replies in the order in which they came, since the code may depend on that."""
        heapq.heappush(self._due, (order, arrived := asyncio.Event()))
        if not self._releasing or self._releasing.done():
            self._releasing = asyncio.create_task(self._release())
        await arrived.wait()
        return reply

    async def _release(self) -> None:
        while self._due:
            for _ in range(_PASSES_TO_SETTLE):
                await asyncio.sleep(0)
            heapq.heappop(self._due)[1].set()


class _Generated(NamedTuple):
    message: Body  # as the agent's code was given it
    reply: Reply
    prompt: PromptEntry


class AgentTurn:
    """What an agent's `play_turn` is given. Messages and tools are as in Chat Completions."""

    def __init__(self, conversation: Conversation, requests: Requests, random: Random) -> None:
        self.random = random  # seeded for the game and the seat
        self._conversation, self._requests = conversation, requests
        self._tasks: list[asyncio.Task[Body]] = []
        self._answers: defaultdict[str, list[_Generated]] = defaultdict(list)  # by message's digest
        self._failure: Exception | None = None  # the harness's, which the code cannot catch away
        self._is_closed = False

    @property
    def messages(self) -> list[Body]:
        """What a plain model would be sent now: the system prompt, and this turn so far."""
        return as_messages(self._conversation.request)

    @property
    def tools(self) -> list[Body]:
        return deepcopy(chat_format.tools_to_send(self._conversation.tools))

    @property
    def view(self) -> View:
        """What the seat knows, as data."""
        return self._conversation.seat.view.copy()

    @property
    def done(self) -> bool:
        return self._is_closed or bool(self._failure) or not self._conversation.is_open

    async def generate(
        self,
        messages: Iterable[Mapping[str, Any]],
        tools: Iterable[Mapping[str, Any]] | None = None,
    ) -> Body:
        """Ask the model, and give its message. Nothing is played."""
        if self._is_closed:
            raise InputError("generate was called on a turn whose play_turn has returned")
        request = read_request(messages, tools or (), self._conversation.tools)
        with self._noting_failures():
            if len(self._tasks) >= MOST_REQUESTS:
                problem = f"it made {MOST_REQUESTS:,} requests in one turn"
                raise PausedError(
                    ErrorCode.PLAYER_ERROR, f"{self._requests.client.name}: {problem}."
                )
            request = replace(request, system=self._system(request.system, request.tools))
            prompt = self._requests.describe(request)
            self._tasks.append(task := asyncio.create_task(self._ask(request, prompt)))
        # One that the code gives up is paid for all the same, so it is left to be recorded.
        return await asyncio.shield(task)

    def step(self, message: Mapping[str, Any]) -> list[Body]:
        """Play an assistant message's calls, and give their results. Once `done`, none run."""
        given = read_assistant(message)
        with self._noting_failures():
            if self.done:
                return []
            alike = self._answers[fingerprint(assistant(given))]
            same = [each for each in alike if each.message is message] or alike
            reply = same[0].reply if same else given
            results = self._conversation.step(with_fresh_ids(reply, self._conversation.request))
        return [chat_format.tool_result(each.call_id, each.text) for each in results]

    def _system(self, system: str, tools: tuple[ToolSpec, ...]) -> str:
        return self._conversation.prompter.with_tools(self._conversation.seat.view, system, tools)

    async def _ask(self, request: Request, prompt: PromptEntry) -> Body:
        places = enumerate(request.messages, 1 if request.system else 0)
        history = (self._as_given(each, place, prompt) for place, each in places)
        with self._noting_failures():
            reply = await self._requests.reply_to(replace(request, messages=tuple(history)), prompt)
        if not reply.raw:  # a fault, whose text is the provider's error and not the model's
            reply = reply.model_copy(update={"text": ""})
        message = assistant(reply)
        self._answers[fingerprint(message)].append(_Generated(message, reply, prompt))
        return message

    def _as_given(self, message: Message, place: int, prompt: PromptEntry) -> Message:
        """A message of the model's own as it came, so that its reasoning goes back with it."""
        if not isinstance(message, Reply) or not (alike := self._answers[prompt.messages[place]]):
            return message
        _, reply, answered = alike[-1]
        if (answered.messages, answered.tools) == (prompt.messages[:place], prompt.tools):
            return reply
        # Its counts and signatures are for another history. Some providers demand those on calls.
        return (reply if reply.calls else unsigned(reply)).model_copy(update={"usage": None})

    @contextmanager
    def _noting_failures(self) -> Iterator[None]:
        if self._failure:
            raise self._failure
        try:
            yield
        except Exception as error:
            self._failure = self._failure or error
            raise

    async def _close(self, *, wait: bool) -> None:
        """Let the requests on their way be recorded, or give them up. Raises any failure."""
        self._is_closed = True
        for task in () if wait else self._tasks:
            task.cancel()
        await asyncio.gather(*self._tasks, return_exceptions=True)
        if self._failure and wait:
            raise self._failure


class AgentPlayer:
    """An Agent's code in one seat of one game."""

    def __init__(
        self, header: Header, seat: int, code: Code, loop: GameLoop, recorded: Iterable[Entry] = ()
    ) -> None:
        self._name, self._code, self._agent = header.players[seat - 1].name, code, None
        self._conversation, self._random = loop.conversations[seat], bot_stream(header.seed, seat)
        self._requests = Requests(seat, loop.journal, recorded)

    def connect(self, client: ModelClient) -> None:
        self._requests.client = client

    async def play_turn(self, seat: Seat) -> None:
        turn, is_cancelled = AgentTurn(self._conversation, self._requests, self._random), False
        try:
            try:
                await self._run(turn)
            except asyncio.CancelledError:
                is_cancelled = True
                raise
            finally:
                await turn._close(wait=not is_cancelled)
        except MismatchError as error:
            raise MismatchError(
                f"{error} {self._name} has gone another way. {_NOT_REPEATED}"
            ) from error
        if seat.to_move:
            problem = "play_turn returned before the turn was over. Go on until turn.done."
            raise PausedError(ErrorCode.PLAYER_ERROR, f"{self._name}: {problem}")
        await asyncio.sleep(0)  # or code that never asks would shut out Ctrl-C and other games

    async def _run(self, turn: AgentTurn) -> None:
        with Script.errors_as_pauses(self._name):
            agent: Any = self._code() if self._agent is None else self._agent
            self._agent = agent
            await agent.play_turn(turn)
