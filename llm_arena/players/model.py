"""A language model in a Seat. Each turn is a fresh conversation that is only appended to."""

import json
from typing import Any, Protocol

from pydantic import ValidationError

from llm_arena.conversation import Message, Reply, Request, ToolResult, ToolSpec, UserMessage
from llm_arena.errors import MismatchError
from llm_arena.match.seat import Seat
from llm_arena.match.turn import Turn
from llm_arena.prompting.prompter import RECENT_TURNS, PastTurn, Prompter
from llm_arena.records.journal import Note


class Respondent(Protocol):
    async def ask(self, request: Request, note: Note) -> Reply: ...


class ModelPlayer:
    def __init__(
        self, prompter: Prompter, line: Respondent | None, *, constrained: bool = False
    ) -> None:
        """Without a line, the player can only repeat what is on record."""
        self.conversation: list[Message] = []  # of the latest turn
        self.past: list[PastTurn] = []
        self._prompter = prompter
        self._line = line
        self._constrained = constrained
        self._system = ""
        self._tools: tuple[ToolSpec, ...] = ()
        self._tool_characters = 0
        self._served: str | None = None
        self._warned: set[str] = set()

    async def play_turn(self, seat: Seat) -> None:
        prompter = self._prompter
        if not self._system:
            self._tools = prompter.tools(seat.view)
            tools = [vars(tool) for tool in self._tools]
            self._tool_characters = len(json.dumps(tools))
            self._system = _say(seat, "system", prompter.system(seat.view), tools=tools)
        news = seat.news
        opening = prompter.turn(seat.view, news, seat.notes, seat.last_stopped_by, self.past)
        self.past = [*self.past[1 - RECENT_TURNS :], PastTurn(seat.view.position.turn, news)]
        messages = self.conversation = [UserMessage(_say(seat, "user", opening))]
        turn = Turn(seat)
        while seat.to_move:
            reply = await self._reply(seat, messages)
            handled = turn.handle(reply)
            messages.append(reply)
            news += (event for result in handled.results for event in result.events)
            texts = prompter.results(
                seat.view,
                handled.results,
                fault=handled.fault,
                surprised=handled.surprised,
                calls_left=turn.calls_left if seat.to_move else None,
            )
            for call, result, text in zip(reply.calls, handled.results, texts, strict=False):
                said = _say(seat, "tool", text, id=call.id)
                messages.append(ToolResult(call.id, said, is_error=result.status == "refused"))
            if handled.fault and not reply.calls and seat.to_move:
                nudge = prompter.nudge(seat.view, handled.fault)
                messages.append(UserMessage(_say(seat, "user", nudge)))

    async def _reply(self, seat: Seat, messages: list[Message]) -> Reply:
        menu = self._prompter.menu(seat.view) if self._constrained else None
        if menu:
            _say(seat, "question", menu.question, choices=len(menu.calls))
        request = Request(
            system=self._system, tools=self._tools, messages=tuple(messages), menu=menu
        )
        recorded = seat.recall("reply")
        if recorded is None:
            assert self._line is not None
            reply = await self._line.ask(request, seat.note)
            seat.record("reply", **reply.model_dump())
            self._warn_of(seat, request, reply)
        else:
            try:
                reply = Reply.model_validate(recorded)
            except ValidationError as error:
                raise MismatchError(
                    f"a reply of player {seat.number} is not well formed."
                ) from error
            seat.record("reply")
        self._served = reply.model or self._served
        return reply

    def _warn_of(self, seat: Seat, request: Request, reply: Reply) -> None:
        if self._served and reply.model and reply.model != self._served:
            change = f"the model served changed from {self._served} to {reply.model}"
            seat.note("warning", kind="model_changed", text=change)
        # Our prompts run to about three characters a token, so six means that half is missing.
        sent = len(request.system) + sum(len(message.text) for message in request.messages)
        if not request.menu:
            sent += self._tool_characters // 2
        if reply.usage and reply.usage.input_tokens * 6 < sent and "prompt_cut" not in self._warned:
            self._warned.add("prompt_cut")
            seat.note(
                "warning",
                kind="prompt_cut",
                text=f"the server counted {reply.usage.input_tokens} input tokens for {sent} "
                "characters, so it may be cutting the prompt or dropping the tools",
            )


def _say(seat: Seat, role: str, text: str, **fields: Any) -> str:
    return str(seat.record("message", role=role, text=text, **fields)["text"])
