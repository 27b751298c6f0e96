"""Reading a transcript into moments, each with the request and reply that led to it."""

import json
from collections import deque
from collections.abc import Iterable

from llm_arena.conversation import Reply, ToolCall
from llm_arena.errors import MismatchError
from llm_arena.match.outcome import decide
from llm_arena.match.tools import parse
from llm_arena.players.own import OWN
from llm_arena.puzzles.judge import JUDGE
from llm_arena.records.journal import Entry
from llm_arena.records.replay import play_recorded
from llm_arena.review.moments import Exchange, Moment, Review, Said, Spent, Talk
from llm_arena.runs.entrant import Entrant
from llm_arena.runs.header import Header
from llm_arena.runs.tally import Ledger, Tally
from llm_arena.text import plain
from tactics_engine import Game


def review_transcript(header: Header, entries: Iterable[Entry]) -> Review:
    reader = _Reader(header)
    for line, entry in enumerate(entries, 2):
        try:
            reader.read(entry)
        except (LookupError, TypeError, ValueError) as error:
            raise MismatchError(f"line {line} is not well formed.") from error
    state, last = reader.game.state, reader.moments[-1]
    forced_by = last.code if last.status == "forced" else None
    return Review(
        names=header.shown_names,
        details=[
            plain(_details(player, reader.ledger.players[seat]))
            for seat, player in enumerate(header.players, 1)
        ],
        map=plain(header.map),
        seed=header.seed,
        adjudication=header.adjudication,
        outcome=decide(state, header.adjudication, forced_by) if state.result else None,
        has_guests=header.has_guests,
        moments=reader.moments,
    )


def _details(player: Entrant, tally: Tally) -> str:
    if player.kind == "bot":
        return f"scripted bot, version {player.bot_version}"
    if player.kind == OWN:
        return f"Python script {player.model}, version {player.bot_version}"
    if player.kind == JUDGE:
        return "the puzzle's other side"
    if player.kind == "human":
        return "a person"
    source = "an agent over MCP" if player.kind == "mcp" else f"{player.kind}:{player.model}"
    served = [name for name in tally.served if name != player.model]
    words = [source, f"served by {', '.join(served)}" if served else ""]
    words += ["limited to legal calls" if player.constrained else "", f"{player.pack} prompts"]
    return ", ".join(filter(None, words))


class _Reader:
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
        self.moments: list[Moment] = []
        self._add("start")

    def read(self, entry: Entry) -> None:
        self.ledger.hear(entry)
        match entry["type"]:
            case "turn":
                self._talk = Talk(list(self._preambles.get(self._state.mover, ())))
                self._exchange = None
                self._awaiting_text.clear()
            case "message":
                self._message(Said(str(entry["role"]), str(entry["text"])), entry)
            case "reply":
                self._reply(Reply.model_validate(entry))
            case "fault":
                fault = self._add("fault", str(entry["kind"]))
                if not (self._exchange and self._exchange.reply.calls):
                    self._awaiting_text.append(fault)
            case "call":
                self._open = self._add("unfinished")
                self._open.call = ToolCall.model_validate(entry)
                self._awaiting_text.append(self._open)
            case "action":
                self._action(entry)
            case "result" if self._open:
                self._settle(self._open, entry)

    def _add(self, status: str, code: str | None = None) -> Moment:
        state = self._state
        # Calls that follow end_turn in a reply belong to the turn that it ended.
        late = self._exchange is not None and self.moments[-1].exchange is self._exchange
        seat, turn = (
            (self.moments[-1].seat, self.moments[-1].turn) if late else (state.mover, state.turn)
        )
        moment = Moment(
            seat=seat, turn=turn, state=state, spent=self._spent, status=status, code=code,
            exchange=self._exchange,
        )  # fmt: skip
        self.moments.append(moment)
        return moment

    def _message(self, said: Said, entry: Entry) -> None:
        if said.role == "question":
            self._question = said.text
        elif said.role == "system":
            tools = Said("tools", "\n".join(map(json.dumps, entry["tools"])))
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
        tally = self.ledger.players[seat]
        spent = Spent(*(getattr(tally, field) for field in Spent._fields))
        self._spent = (*self._spent[: seat - 1], spent, *self._spent[seat:])

    def _action(self, entry: Entry) -> None:
        moment = self._open or self._add("forced", str(entry["forced_by"]))
        moment.step = play_recorded(self.game, entry["index"], entry)
        moment.state = self._state = self.game.state.copy()

    def _settle(self, moment: Moment, entry: Entry) -> None:
        self._open = None
        moment.status, moment.code = str(entry["status"]), entry["code"] and str(entry["code"])
        if moment.call and moment.call.name == "end_turn" and moment.status in ("accepted", "held"):
            notes = parse(moment.call, ["end_turn"], self._state.rules).values["notes"]
            self._talk.notes = notes[: self._notes_characters]
