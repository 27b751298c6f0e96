"""An outside agent in a Seat.

It plays as a model that sends one call a reply, so it gets the same prompts, limits and records.
The difference is who waits: the harness asks a model, but an agent asks the harness.
"""

import asyncio
import time
from contextlib import suppress
from typing import NamedTuple

from llm_arena.conversation import Reply, Request, ToolCall, ToolResult, ToolSpec
from llm_arena.match.seat import Seat
from llm_arena.players.model import ModelPlayer
from llm_arena.prompting.prompter import Prompter
from llm_arena.records.journal import Note
from tactics_engine import View

READERS = ("look", "rules")  # tools for what the harness would tell a model unasked
PATIENCE = 45.0  # seconds; clients commonly give up on a call after 60
_NO_FIELDS = {"type": "object", "properties": {}, "required": [], "additionalProperties": False}


class Answer(NamedTuple):
    text: str
    is_error: bool = False


class Agent:
    def __init__(self, prompter: Prompter, opening: View) -> None:
        self._prompter, self._opening = prompter, opening
        self._model = ModelPlayer(prompter, self)
        self._seat: Seat | None = None
        self._rules = prompter.system(opening)
        self.instructions = f"{self._say('instructions')}\n\n{self._rules}"
        readers = [ToolSpec(name, self._say(name), _NO_FIELDS) for name in READERS]
        self.tools = (*readers, *prompter.tools(opening))
        self._one_at_a_time = asyncio.Lock()
        self._wanted = asyncio.Event()  # the game waits for a call, or has stopped
        self._reply: asyncio.Future[Reply] | None = None
        self._answer: asyncio.Future[Answer] | None = None
        self._asked_at = 0.0
        self._turns_ended = 0
        self._unread = False  # whether the agent has yet to see how its next turn begins
        self._closing: str | None = None

    async def call(self, call: ToolCall, client: str | None) -> Answer:
        if call.name == "rules":
            return Answer(self._rules)
        sent_in, deadline = self._turns_ended, time.monotonic() + PATIENCE
        async with self._one_at_a_time:
            if call.name == "look":
                return Answer(await self._look(deadline))
            # Clients send or queue several calls at once, and a bot's turn takes no time. Only a
            # look opens the next turn, so that what was planned for one cannot spill into it.
            if self._unread or sent_in != self._turns_ended:
                return Answer(self._closing or self._say("unread"), is_error=True)
            if not await self._await_turn(deadline):
                return Answer(self._why_not(), is_error=True)
            answer = await self._play(call, client)
            if sent_in == self._turns_ended:
                return answer
            following = await self._after_turn(deadline)
            return answer._replace(text=f"{answer.text}\n\n{following}".strip())

    def close(self, *, finished: bool, winners: tuple[int, ...], reason: str) -> None:
        """The game is over or paused. Every call from now on is told so."""
        self._closing = self._say("over" if finished else "paused", winners=winners, reason=reason)
        self._wanted.set()
        if self._answer and not self._answer.done():
            self._answer.set_result(Answer(self._closing, is_error=True))

    def sit(self, seat: Seat) -> None:
        self._seat = seat

    async def play_turn(self, seat: Seat) -> None:
        await self._model.play_turn(seat)
        if self._answer:
            self._turns_ended += 1
            self._unread = True
            self._give_result()

    async def ask(self, request: Request, note: Note) -> Reply:
        self._give_result()
        self._reply, self._asked_at = asyncio.get_running_loop().create_future(), time.monotonic()
        self._wanted.set()
        return await self._reply

    def _give_result(self) -> None:
        answer, self._answer, last = self._answer, None, self._model.conversation[-1]
        if answer and not answer.done():  # the client may have cancelled its call
            result = last if isinstance(last, ToolResult) else ToolResult("", "", is_error=True)
            answer.set_result(Answer(result.text, result.is_error))

    async def _await_turn(self, deadline: float) -> bool:
        with suppress(TimeoutError):
            await asyncio.wait_for(self._wanted.wait(), deadline - time.monotonic())
        return self._wanted.is_set() and not self._closing

    @property
    def _is_out(self) -> bool:
        return self._seat is not None and self._seat.number in self._seat.view.position.eliminated

    def _why_not(self) -> str:
        return self._closing or self._say("out" if self._is_out else "waiting")

    async def _after_turn(self, deadline: float) -> str:
        assert self._seat is not None
        if self._seat.view.position.result:
            await self._await_turn(deadline)  # for the verdict
        if self._closing or self._is_out:
            return self._why_not()
        return self._say("stopped" if self._seat.stopped_by else "ended")

    async def _play(self, call: ToolCall, client: str | None) -> Answer:
        assert self._reply is not None
        self._wanted.clear()
        self._answer = asyncio.get_running_loop().create_future()
        numbered = call.model_copy(update={"id": f"call{len(self._model.conversation) // 2 + 1}"})
        seconds = round(time.monotonic() - self._asked_at, 3)
        self._reply.set_result(Reply(calls=(numbered,), model=client, seconds=seconds))
        return await self._answer

    async def _look(self, deadline: float) -> str:
        if not await self._await_turn(deadline):
            return self._why_not()
        seat, (opening, *since) = self._seat, self._model.conversation
        assert seat is not None
        self._unread = False
        if not since:
            return opening.text
        text = self._prompter.turn(seat.view, seat.news, seat.notes, past=self._model.past[:-1])
        seat.note("look", text=text)
        return text

    def _say(self, part: str, **variables: object) -> str:
        return self._prompter.agent(self._opening, part, **variables)
