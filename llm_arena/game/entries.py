"""The entries of a transcript: one type for each kind of line after the header.

A new field needs a default, or a migration in `records/migrations.py`.
"""

from collections.abc import Iterable
from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import Annotated, Any, ClassVar, Literal

from pydantic import Field, StrictBool

from llm_arena.game.messages import Reply, ToolSpec
from tactics_engine import Action
from tactics_engine.game import Step
from tactics_engine.state import Result

Count = Annotated[int, Field(strict=True, ge=0)]
SeatNumber = Annotated[int, Field(strict=True, ge=1)]
Amount = Annotated[float, Field(strict=True, ge=0, allow_inf_nan=False)]
Role = Literal["system", "user", "tool", "question"]
Status = Literal["accepted", "answered", "refused", "skipped", "held"]

MOVE_FIELDS = ("stop", "text", "calls")  # those of a Reply that are played


def now() -> str:
    return datetime.now(UTC).isoformat(timespec="seconds")


@dataclass
class Entry:
    """One line of a transcript."""

    type: ClassVar[str]

    @property
    def is_replayed(self) -> bool:
        """Whether playing the game again produces it."""
        return True

    def to_dict(self) -> dict[str, Any]:
        return {"type": self.type, **vars(self)}


@dataclass
class TurnEntry(Entry):
    """A seat's turn begins."""

    type = "turn"
    seat: SeatNumber
    turn: Count


@dataclass
class MessageEntry(Entry):
    """New text for a model, as it was sent."""

    type = "message"
    seat: SeatNumber
    role: Role
    text: str
    id: str | None = None  # of the call that a tool message answers
    tools: tuple[ToolSpec, ...] | None = None  # offered with the system prompt
    choices: Count | None = None  # among which a question asks a constrained model to choose

    def to_dict(self) -> dict[str, Any]:
        fields = super().to_dict() | {"tools": self.tools and [vars(tool) for tool in self.tools]}
        return {key: value for key, value in fields.items() if value is not None}


@dataclass
class ReplyEntry(Entry):
    """A model's answer and its bill. It is no move until a PlayEntry plays it.

    On its line, the reply's fields stand beside the seat.
    """

    type = "reply"
    seat: SeatNumber
    reply: Reply
    digest: str | None = None  # of the Agent's prompt that it answers

    @property
    def is_replayed(self) -> bool:
        return False

    def to_dict(self) -> dict[str, Any]:
        fields = self.reply.model_dump(exclude={"raw"})
        fields |= {} if self.digest is None else {"digest": self.digest}
        return {"type": self.type, "seat": self.seat, **fields, "raw": self.reply.raw}


@dataclass
class PlayEntry(Entry):
    """A message whose calls are run: the reply to its `request`, or one that an Agent wrote.

    Its line holds only the move. `read_transcript` adds the rest from the reply's line.
    """

    type = "play"
    seat: SeatNumber
    reply: Reply

    def to_dict(self) -> dict[str, Any]:
        fields = self.reply.model_dump(include={"request", *MOVE_FIELDS})
        return {"type": self.type, "seat": self.seat, **fields}


@dataclass
class CallEntry(Entry):
    """One tool call as it was written, by any kind of player."""

    type = "call"
    seat: SeatNumber
    id: str
    name: str
    arguments: str


@dataclass
class ActionEntry(Entry):
    """What the engine applied, and all that came of it."""

    type = "action"
    index: Count
    seat: SeatNumber
    turn: Count
    action: Action
    rolls: list[Count]
    events: list[dict[str, Any]]
    forced_by: str | None  # why the harness took it, if the player did not

    @classmethod
    def of(cls, index: int, step: Step, forced_by: str | None) -> "ActionEntry":
        events = [event.to_dict() for event in step.events]
        return cls(index, step.seat, step.turn, step.action, list(step.rolls), events, forced_by)

    def to_dict(self) -> dict[str, Any]:
        return {**super().to_dict(), "action": self.action.to_dict()}


def standing_actions(entries: Iterable[ActionEntry]) -> list[ActionEntry]:
    """A game's actions, without any move that was taken back."""
    actions: list[ActionEntry] = []
    for entry in entries:
        actions[entry.index :] = [entry]
    return actions


@dataclass
class ResultEntry(Entry):
    """What came of the latest call."""

    type = "result"
    seat: SeatNumber
    status: Status
    code: str | None
    slips: list[str]


@dataclass
class FaultEntry(Entry):
    """A model's fault that concerns a whole reply."""

    type = "fault"
    seat: SeatNumber
    kind: str


@dataclass
class EndEntry(Entry):
    """The result of the game."""

    type = "end"
    winners: list[SeatNumber]
    reason: str
    turns: Count
    engine: Result | None  # before adjudication; None if the harness stopped the game
    scores: list[Amount] | None
    # Never stored. The loop that played the game knows it, which saves playing that again.
    margin: float | None = field(default=None, init=False, compare=False)

    def to_dict(self) -> dict[str, Any]:
        result = self.engine
        engine = result and {"winners": list(result.winners), "reason": result.reason}
        fields = {**super().to_dict(), "engine": engine}
        return {key: value for key, value in fields.items() if key != "margin"}


@dataclass
class RunEntry(Entry):
    """An entry about the run and not the game, which playing the game again does not produce."""

    time: str = field(default_factory=now, kw_only=True)

    @property
    def is_replayed(self) -> bool:
        return False


@dataclass
class PromptEntry(RunEntry):
    """What an Agent asks its model. Each message and tool is written out once in a game."""

    type = "prompt"
    seat: SeatNumber
    digest: str  # which its reply names
    messages: list[str]  # by their digests, as are the tools
    tools: list[str]
    parts: dict[str, dict[str, Any]]  # those that are new, by digest


@dataclass
class RequestEntry(RunEntry):
    """A request is about to be sent. Each attempt is a request of its own."""

    type = "request"
    seat: SeatNumber
    id: Count  # from 1 in each game; its reply or failure names it
    reserved: Amount | None  # the most that it can cost, if that is known
    held: Amount | None = None  # its charge if nothing more is recorded of it; else `reserved`


@dataclass
class HoldEntry(RunEntry):
    """A request is still on its way, so more is held for it."""

    type = "hold"
    seat: SeatNumber
    request: Count
    held: Amount


@dataclass
class FailureEntry(RunEntry):
    """A request brought no reply."""

    type = "failure"
    seat: SeatNumber
    request: Count | None
    kind: str
    detail: str
    may_be_billed: StrictBool
    wait: Amount | None  # seconds until the next attempt, if there is to be one
    charged: Amount | None = None  # if it may be billed, and that is less than was reserved
    outage: StrictBool = False  # whether it suggests that the provider is down


@dataclass
class WarningEntry(RunEntry):
    """A sign that a server does not do what it was asked."""

    type = "warning"
    seat: SeatNumber
    kind: str
    text: str


@dataclass
class LookEntry(RunEntry):
    """What an MCP agent was shown when it looked in mid-turn."""

    type = "look"
    seat: SeatNumber
    text: str


@dataclass
class PauseEntry(RunEntry):
    """The game stopped without a result."""

    type = "pause"
    code: str
    cause: str


@dataclass
class ResumeEntry(RunEntry):
    """The game goes on. The lines from here on have this format version and protocol."""

    type = "resume"
    budget: Amount | None
    version: Count
    protocol: str
    # By seat, for the players whose server has moved or whose pack has been corrected.
    base_urls: dict[int, str] = field(default_factory=dict)
    corrections: dict[int, tuple[dict[str, str], ...]] = field(default_factory=dict)
    # By seat, the price of later replies, if it has changed. None is unknown.
    prices: dict[int, dict[str, Any] | None] = field(default_factory=dict)


ENTRY_TYPES: tuple[type[Entry], ...] = (
    TurnEntry, MessageEntry, ReplyEntry, PlayEntry, CallEntry, ActionEntry, ResultEntry, FaultEntry,
    EndEntry, PromptEntry, RequestEntry, HoldEntry, FailureEntry, WarningEntry, LookEntry,
    PauseEntry, ResumeEntry,
)  # fmt: skip
