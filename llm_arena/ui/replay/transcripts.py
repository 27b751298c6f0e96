"""Reading a transcript into moments, each with the request and reply that led to it."""

import json
from collections import deque
from typing import Any

from llm_arena.game.ending import Referee
from llm_arena.game.entries import (
    ActionEntry,
    CallEntry,
    Entry,
    FaultEntry,
    MessageEntry,
    PlayEntry,
    PromptEntry,
    ReplyEntry,
    ResultEntry,
    TurnEntry,
)
from llm_arena.game.messages import Reply, ToolCall
from llm_arena.game.turns.tools import parse
from llm_arena.providers.base import dig
from llm_arena.records.header import Entrant, Header
from llm_arena.records.replay import play_recorded
from llm_arena.records.tally import Ledger, Tally
from llm_arena.records.transcript import Transcript
from llm_arena.support.text import plain
from llm_arena.ui.replay.moments import Exchange, Moment, Review, Said, Spent, Talk
from llm_arena.ui.replay.seating import entrant_spec
from tactics_engine import Game


def review_transcript(transcript: Transcript) -> Review:
    header, builder = transcript.header, _MomentBuilder(transcript.header)
    for entry in transcript.entries:
        builder.add(entry)
    forced_by = {e.index: e.forced_by for e in transcript.of(ActionEntry) if e.forced_by}
    referee = Referee(
        builder.game.start, header.adjudication, one_turn=header.one_turn, settle=header.settle
    )
    return Review(
        names=header.shown_names,
        details=[
            plain(_details(player, builder.ledger.players[seat]))
            for seat, player in enumerate(header.players, 1)
        ],
        seating=[entrant_spec(each) for each in header.players],
        map=plain(header.map),
        seed=header.seed,
        adjudication=header.adjudication,
        outcome=referee.outcome(builder.game, forced_by),
        has_guests=header.has_guests,
        moments=builder.moments,
    )


def _details(player: Entrant, tally: Tally) -> str:
    source = player.traits.describe(player)
    if not player.settings:
        return source
    if agent := player.agent:
        source = f"Python agent {agent.label}, version {agent.version}, on {source}"
    served = [name for name in tally.served if name != player.model]
    words = [source, f"served by {', '.join(served)}" if served else ""]
    words += ["limited to legal calls" if player.constrained else "", f"{player.pack} prompts"]
    return ", ".join(filter(None, words))


def _said(message: dict[str, Any]) -> Said:
    calls = message.get("tool_calls")
    functions = [dig(call, "function") for call in calls] if isinstance(calls, list) else []
    written = [f"{dig(each, 'name')} {dig(each, 'arguments')}" for each in functions]
    text = "\n".join(filter(None, [str(message.get("content") or ""), *written]))
    return Said(plain(str(message.get("role"))), text)


class _MomentBuilder:
    """Plays a transcript's actions, and sorts its entries into moments."""

    def __init__(self, header: Header) -> None:
        self.game, self.ledger = Game(header.opening()), Ledger()
        start = self.game.start
        self._notes_characters = header.limits.notes_characters
        self._state, self._spent = start, (Spent(),) * len(start.seats)
        self._preambles: dict[int, list[Said]] = {}
        self._talk = Talk([])
        self._question: str | None = None
        self._exchange: Exchange | None = None
        self._awaiting_text: deque[Moment] = deque()  # results are worded after the whole reply
        self._open: Moment | None = None  # the call that is being run
        self._turn, self._ply = start.turn, 0
        # An agent's prompts and their parts by digest, and its exchanges by request.
        self._prompts: dict[str, PromptEntry] = {}
        self._parts: dict[str, dict[str, Any]] = {}
        self._asked: dict[int | None, Exchange] = {}
        self.moments: list[Moment] = []
        self._moment("start")

    def add(self, entry: Entry) -> None:
        self.ledger.add(entry)
        match entry:
            case TurnEntry():
                self._talk = Talk(list(self._preambles.get(self._state.mover, ())))
                self._exchange, self._turn, self._ply = None, entry.turn, self.game.ply
                self._awaiting_text.clear()
            case MessageEntry():
                self._message(entry)
            case PromptEntry():
                self._parts |= entry.parts
                self._prompts[entry.digest] = entry
            case ReplyEntry(digest=str(digest)):
                self._agents_reply(entry.seat, entry.reply, self._prompts.get(digest))
            case PlayEntry():
                self._reply(entry.reply)
                # What was sent for it, if it is the model's, is not the game's conversation.
                self._exchange = self._asked.get(entry.reply.request, self._exchange)
            case FaultEntry():
                fault = self._moment("fault", entry.kind)
                if not (self._exchange and self._exchange.reply.calls):
                    self._awaiting_text.append(fault)
            case CallEntry():
                self._open = self._moment("unfinished")
                self._open.call = ToolCall(id=entry.id, name=entry.name, arguments=entry.arguments)
                self._awaiting_text.append(self._open)
            case ActionEntry():
                self._action(entry)
            case ResultEntry() if self._open:
                self._settle(self._open, entry)

    def _moment(self, status: str, code: str | None = None) -> Moment:
        state = self._state
        # Calls that follow end_turn in a reply belong to the turn that it ended.
        late = self._exchange is not None and self.moments[-1].exchange is self._exchange
        seat, turn, ply = state.mover, state.turn, self.game.ply
        if late:
            seat, turn, ply = self.moments[-1].seat, self.moments[-1].turn, self.moments[-1].ply
        moment = Moment(
            seat=seat, turn=turn, state=state, spent=self._spent, status=status, code=code,
            exchange=self._exchange, played=len(self.game.steps), ply=ply,
        )  # fmt: skip
        self.moments.append(moment)
        return moment

    def _message(self, entry: MessageEntry) -> None:
        said = Said(entry.role, entry.text)
        if said.role == "question":
            self._question = said.text
        elif said.role == "system":
            tools = Said("tools", "\n".join(json.dumps(vars(each)) for each in entry.tools or ()))
            self._preambles[self._state.mover] = [said, tools]
            self._talk.messages += (said, tools)
        else:
            self._talk.messages.append(said)
            if self._awaiting_text:
                self._awaiting_text.popleft().result = said.text

    def _reply(self, reply: Reply) -> None:
        talk, seat = self._talk, self._state.mover
        reply = reply.model_copy(update={"raw": None})
        self._exchange = Exchange(talk, len(talk.messages), self._question, reply)
        # A constrained model's history holds its words alone.
        calls = [] if self._question else [call.written for call in reply.calls]
        talk.messages.append(Said("assistant", "\n".join(filter(None, [reply.text, *calls]))))
        self._question = None
        self._count(seat)

    def _agents_reply(self, seat: int, reply: Reply, prompt: PromptEntry | None) -> None:
        """Give a request a moment of its own, since it may never be played."""
        messages, tools = (
            [self._parts.get(key, {}) for key in keys]
            for keys in ((prompt.messages, prompt.tools) if prompt else ((), ()))
        )
        said = [_said(message) for message in messages]
        said[:0] = [Said("tools", "\n".join(map(json.dumps, tools)))] if tools else []
        reply = reply.model_copy(update={"raw": None})
        self._asked[reply.request] = exchange = Exchange(Talk(said), len(said), None, reply)
        self._count(seat)
        calls = "\n".join(call.written for call in reply.calls)
        self.moments.append(Moment(
            seat=seat, turn=self._turn, state=self._state, spent=self._spent, status="asked",
            result=calls, exchange=exchange, played=len(self.game.steps), ply=self._ply,
        ))  # fmt: skip

    def _count(self, seat: int) -> None:
        tally = self.ledger.players[seat]
        spent = Spent(*(getattr(tally, field) for field in Spent._fields))
        self._spent = (*self._spent[: seat - 1], spent, *self._spent[seat:])

    def _action(self, entry: ActionEntry) -> None:
        moment = self._open or self._moment("forced", entry.forced_by)
        moment.step = play_recorded(self.game, entry)
        moment.played = len(self.game.steps)
        moment.state = self._state = self.game.state.copy()

    def _settle(self, moment: Moment, entry: ResultEntry) -> None:
        self._open = None
        moment.status, moment.code = entry.status, entry.code
        if moment.call and moment.call.name == "end_turn" and moment.status in ("accepted", "held"):
            notes = parse(moment.call, ["end_turn"], self._state.rules).values.get("notes", "")
            talk = self._exchange.talk if self._exchange else self._talk
            talk.notes = notes[: self._notes_characters]
