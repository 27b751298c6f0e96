"""An MCP agent in a seat.

It plays as a model that sends one call a reply, so it gets the same prompts, limits and records.
"""

import asyncio
import time
from contextlib import suppress
from typing import NamedTuple

from llm_arena.game.entries import LookEntry, ReplyEntry
from llm_arena.game.messages import Reply, ToolCall, ToolResult, ToolSpec
from llm_arena.game.seat import Seat
from llm_arena.game_loop import Conversation
from llm_arena.prompting.prompter import RECENT_TURNS
from llm_arena.support.errors import ArenaError

READERS = ("look", "rules")  # tools for what the harness would tell a model unasked
PATIENCE = 45.0  # seconds; clients commonly give up on a call after 60
_NO_FIELDS = {"type": "object", "properties": {}, "required": [], "additionalProperties": False}


class Answer(NamedTuple):
    text: str
    is_error: bool = False


class McpSeat:
    """Steps the game with each of an agent's calls, and makes it wait through the others' turns."""

    def __init__(self, conversation: Conversation) -> None:
        self._conversation, self._seat = conversation, conversation.seat
        self._prompter, self._opening = conversation.prompter, conversation.seat.view
        self._rules = self._prompter.system(self._opening)
        # Clients cut instructions at about 2,000 characters, so these only point to the rules.
        self.instructions = f"rules: {self._say('rules')}\n{self._say('instructions')}"
        readers = [ToolSpec(name, self._say(name), _NO_FIELDS) for name in READERS]
        self.tools = (*readers, *self._prompter.tools(self._opening))
        self._one_at_a_time = asyncio.Lock()
        self._wanted = asyncio.Event()  # the game waits for a call, or has stopped
        self._turn_over: asyncio.Future[None] | None = None
        self._asked_at = 0.0
        self._turns_ended = 0
        self._unread = False  # whether the agent has yet to see how its next turn begins
        self._closing: str | None = None

    async def play_turn(self, seat: Seat) -> None:
        self._turn_over = asyncio.get_running_loop().create_future()
        self._asked_at = time.monotonic()
        self._wanted.set()
        await self._turn_over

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
            return await self._play(call, client, deadline)

    def close(self, *, finished: bool, winners: tuple[int, ...], reason: str) -> None:
        """The game is over or paused. Every call from now on is told so."""
        self._closing = self._say("over" if finished else "paused", winners=winners, reason=reason)
        self._wanted.set()

    async def _play(self, call: ToolCall, client: str | None, deadline: float) -> Answer:
        conversation, seat, turn_over = self._conversation, self._seat, self._turn_over
        assert turn_over is not None
        numbered = call.model_copy(
            update={"id": f"call{len(conversation.request.messages) // 2 + 1}"}
        )
        seconds = round(time.monotonic() - self._asked_at, 3)
        reply = Reply(calls=(numbered,), model=client, seconds=seconds)
        try:
            seat.record(ReplyEntry(seat.number, reply))
            results = conversation.step(reply)
        except ArenaError as error:  # the runner pauses the game
            self._wanted.clear()
            turn_over.set_exception(error)
            await self._await_turn(deadline)
            return Answer(self._why_not(), is_error=True)
        result = results[0] if results else ToolResult("", "", is_error=True)
        self._asked_at = time.monotonic()
        if seat.to_move:
            return Answer(result.text, result.is_error)
        ending = self._say("stopped" if seat.stopped_by else "ended")
        self._turns_ended, self._unread = self._turns_ended + 1, True
        self._wanted.clear()
        turn_over.set_result(None)
        await asyncio.sleep(0)  # for the runner to pass the turn on, which may end the game
        if seat.view.position.result:
            await self._await_turn(deadline)  # for the verdict
        following = self._why_not() if self._closing or self._is_out else ending
        return Answer(f"{result.text}\n\n{following}".strip(), result.is_error)

    async def _look(self, deadline: float) -> str:
        if not await self._await_turn(deadline):
            return self._why_not()
        seat, (opening, *since) = self._seat, self._conversation.request.messages
        self._unread = False
        if not since:
            return opening.text
        past = seat.past_turns(RECENT_TURNS)
        text = self._prompter.turn(seat.view, seat.news, seat.notes, past=past)
        return seat.record(LookEntry(seat.number, text)).text

    async def _await_turn(self, deadline: float) -> bool:
        with suppress(TimeoutError):
            await asyncio.wait_for(self._wanted.wait(), deadline - time.monotonic())
        return self._wanted.is_set() and not self._closing

    @property
    def _is_out(self) -> bool:
        return self._seat.number in self._seat.view.position.eliminated

    def _why_not(self) -> str:
        return self._closing or self._say("out" if self._is_out else "waiting")

    def _say(self, part: str, **variables: object) -> str:
        return self._prompter.agent(self._opening, part, **variables)
