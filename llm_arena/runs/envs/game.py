"""One game of an `Env`, and what its caller is shown of it."""

import json
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from functools import partial
from typing import Any

from pydantic import BaseModel

from llm_arena.game.entries import Entry, ReplyEntry, RequestEntry, ResultEntry
from llm_arena.game.messages import Reply, Request, ToolResult
from llm_arena.providers.adapters import chat_format
from llm_arena.providers.adapters.wire import parse_reply
from llm_arena.providers.client import ModelClient
from llm_arena.records.header import Header
from llm_arena.runs.envs.episodes import rewards_of
from llm_arena.runs.envs.forks import abandon
from llm_arena.runs.envs.resources import Resources
from llm_arena.runs.match.agents import AgentPlayer
from llm_arena.runs.match.lineup import (
    new_script,
    own_code,
)
from llm_arena.runs.spending.limiter import RequestLimiter
from llm_arena.support.errors import ErrorCode, InputError, PausedError
from tactics_engine import View
from tactics_engine.errors import quote

Message = dict[str, Any]


@dataclass(frozen=True, kw_only=True)
class Observation:
    """What one of the caller's seats is to answer. Once `done`, it is the last that was asked."""

    seat: int
    turn: int  # from 0
    # The number of the game's next action, as `at` takes it. None if it would count secret orders.
    action: int | None
    messages: list[Message]  # the system prompt, and this turn so far
    tools: list[Message]
    results: list[Message]  # of this seat's latest calls; `messages` lacks those that ended a turn
    refusals: dict[str, str]  # the codes of those that were refused, by their `tool_call_id`
    view: View  # what the seat knows, as data
    done: bool
    # For every seat: 1, 0 or -1, and 0 until done. In a position, the mover's is minus its loss.
    rewards: dict[int, float]
    reason: str | None  # how the game ended


class EnvGame:
    """Plays the other seats until the caller has something to answer."""

    def __init__(self, header: Header, given: Sequence[object]) -> None:
        """`given` holds the code of any players that are the user's own."""
        players = dict(enumerate(header.players, 1))
        own = own_code(header, given)
        self._scripts = {
            n: new_script(header, n, own) for n in players if players[n].traits.is_script
        }
        self._yours = [n for n, each in players.items() if each.traits.is_outside]
        self._asked = self._yours[0]
        self._results: dict[int, list[ToolResult]] = {seat: [] for seat in self._yours}
        self._pause = PausedError(ErrorCode.INTERRUPTED, "The Env left the game.")
        self._refusals: dict[int, dict[str, str]] = {seat: {} for seat in self._yours}
        self._rewards: dict[int, float] | None = None
        self._asked_at: float | None = None  # when the caller was first shown what it is to answer
        self._header, self._entries = header, list[Entry]()
        self._loop = header.new_loop(self._write)
        self._agents = {
            n: AgentPlayer(header, n, own[n], self._loop) for n in own if players[n].agent
        }
        self._resources, self.needs_opening = ExitStack(), True

    def __getstate__(self) -> dict[str, Any]:
        """A copy has no records, so it keeps only the replies that its clients must know of."""
        local = ("_recorder", "_limiter", "_clients", "_portal")
        state = {name: value for name, value in vars(self).items() if name not in local}
        replies = [
            e for e in self._entries if isinstance(e, ReplyEntry) and e.seat not in self._yours
        ]
        return state | {
            "_entries": replies,
            "_resources": ExitStack(),
            "needs_opening": self._rewards is None,
        }

    def unchanging(self) -> list[Any]:
        """What a copy can share."""
        game, talks = self._loop.game, self._loop.conversations.values()
        prompts = [part for each in talks for part in (each.prompter, each.tools, each.request)]
        constants = [self._header, game.lead_in, game.state.rules, game.state.board]
        return [*constants, *prompts, *self._entries]

    def _write(self, entry: Entry) -> None:
        self._limiter.write(entry)

    def open(self, shared: Resources) -> None:
        """Take this process's own records and clients, and bring them up to the game so far."""
        header, entries = self._header, self._entries
        with ExitStack() as resources:
            self._recorder = recorder = shared.new_recorder(header, resources)
            for entry in entries:
                recorder.write(entry)
            recorder.listeners.append(entries.append)
            requests = sum(isinstance(entry, RequestEntry) for entry in entries)
            self._limiter = limiter = RequestLimiter(recorder, shared.budget, last_request=requests)
            self._clients: dict[int, ModelClient] = {}
            for n, player in enumerate(header.players, 1):
                if player.is_model:
                    self._portal = shared.portal
                    client = shared.connections.client(
                        player, n, header.seed, limiter, limiter.write
                    )
                    self._clients[n] = resources.enter_context(
                        self._portal.wrap_async_context_manager(client)
                    )
            for entry in entries:
                if isinstance(entry, ReplyEntry) and entry.seat in self._clients:
                    self._clients[entry.seat].note(entry.reply)
            self._resources, self.needs_opening = resources.pop_all(), False
        shared.open_game.callback(self.close)

    def leave_to_parent(self) -> None:
        abandon(self._resources.pop_all())
        self.needs_opening = self._rewards is None

    def step(self, message: Mapping[str, Any] | BaseModel) -> Observation:
        loop = self._loop
        if loop.outcome:
            raise InputError("The game is over. Call reset() for another.")
        if not (loop.seat and loop.seat.number in self._yours):
            raise InputError("Another player's turn is paused. Call observe() to go on with it.")
        reply, written = _read_message(loop.request, message), len(self._entries)
        if self._asked_at is not None:
            seconds = max(0, time.monotonic() - self._asked_at)  # a copy may have another clock
            reply, self._asked_at = reply.model_copy(update={"seconds": round(seconds, 3)}), None
        self._write(ReplyEntry(self._asked, reply))
        results = self._results[self._asked] = loop.step(reply)
        codes = [each.code for each in self._entries[written:] if isinstance(each, ResultEntry)]
        self._refusals[self._asked] = {
            result.call_id: code
            for result, code in zip(results, codes, strict=True)
            if result.is_error and code
        }
        return self.observe()

    def observe(self) -> Observation:
        loop = self._loop
        with self._noting_pauses():
            while (seat := loop.advance()) and seat.number not in self._yours:
                if script := self._scripts.get(seat.number):
                    script.take_turn(seat)
                else:
                    self._ask(self._clients[seat.number])
            if seat:
                self._asked = seat.number
                self._asked_at = self._asked_at or time.monotonic()
            elif self._rewards is None:
                self._finish()
        request, view = loop.conversations[self._asked].request, loop.game.view(self._asked)
        return Observation(
            seat=self._asked,
            turn=view.position.turn,
            action=None if seat and view.rules.has_secrets else len(loop.game.steps),
            # Copies, since callers append to them and chat templates rewrite them.
            messages=json.loads(json.dumps(chat_format.messages(request)))
            if request.system
            else [],
            tools=json.loads(json.dumps(chat_format.tools_to_send(request.tools))),
            results=[
                chat_format.tool_result(r.call_id, r.text) for r in self._results[self._asked]
            ],
            refusals=dict(self._refusals[self._asked]),
            view=view.copy(),
            done=seat is None,
            rewards=dict(self._rewards or dict.fromkeys(loop.seats, 0)),
            reason=loop.outcome.reason if loop.outcome else None,
        )

    def close(self) -> None:
        with self._resources:
            if self._rewards is None:
                self._recorder.pause(self._pause)

    def _ask(self, client: ModelClient) -> None:
        async def ask() -> None:
            try:
                if agent := self._agents.get(client.seat):
                    agent.connect(client)
                    await agent.play_turn(self._loop.seats[client.seat])
                else:
                    self._loop.step(await client.ask(self._loop.request))
            finally:
                self._limiter.close()

        asking = self._portal.start_task_soon(ask)
        try:
            asking.result()
        finally:
            asking.cancel()  # after Ctrl-C

    def _finish(self) -> None:
        self._recorder.finish()
        self._rewards = rewards_of(self._header, self._loop)
        self._resources.close()

    @contextmanager
    def _noting_pauses(self) -> Iterator[None]:
        try:
            yield
        except PausedError as pause:
            self._pause = pause
            raise


def _read_message(request: Request, message: Mapping[str, Any] | BaseModel) -> Reply:
    body = message.model_dump(mode="json") if isinstance(message, BaseModel) else message
    reply = None
    if isinstance(body, Mapping):
        is_message = body.get("role", "assistant") == "assistant" and (
            body.keys() & {"role", "content", "tool_calls"}
        )
        try:
            text = json.dumps({"choices": [{"message": dict(body)}]} if is_message else dict(body))
        except (TypeError, ValueError, RecursionError) as error:
            raise InputError(f"step takes a message that JSON can hold: {error}.") from error
        reply = parse_reply(text, partial(chat_format.read, request))
    if reply is None:
        raise InputError(
            "step takes an assistant message in the Chat Completions format, such as "
            f'{{"role": "assistant", "tool_calls": [...]}}, not {quote(message)}.'
        )
    return reply
