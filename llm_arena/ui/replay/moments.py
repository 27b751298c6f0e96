"""A recorded game as a list of moments: one for each action, and for each call that made none."""

import json
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from llm_arena.game.journal import STALLED
from llm_arena.game.messages import Reply, ToolCall
from llm_arena.game.outcome import Adjudication, Outcome
from llm_arena.game.turns.calls import to_call
from llm_arena.game.turns.tools import TOOLS
from llm_arena.results.analysis.games import GameFile
from llm_arena.results.analysis.habits import Finding
from llm_arena.results.analysis.judgements import Judgement
from llm_arena.support.text import count, dollars, plain, spaced
from llm_arena.ui.replay.scene import SPECTATOR, Scene
from llm_arena.ui.replay.story import headline, tell
from tactics_engine import State
from tactics_engine.events import Event
from tactics_engine.game import Step
from tactics_engine.view import view_of

_CALL_CHARACTERS = 120


def call_label(call: ToolCall) -> str:
    """A call on one line, as `move W1 3 4`, in whatever order its fields were written."""
    usual = [*TOOLS[call.name].model_fields] if call.name in TOOLS else []
    try:
        fields = json.loads(call.arguments)
        keys = dict.fromkeys([*filter(fields.__contains__, usual), *fields.keys()])
        words = [str(fields[key]) for key in keys if key != "notes"]
    except (ValueError, RecursionError, AttributeError):
        words = [call.arguments]
    return plain(" ".join([call.name, *words])[:_CALL_CHARACTERS])


class Said(NamedTuple):
    role: str  # system, tools, user, assistant, tool or question
    text: str


@dataclass
class Talk:
    """A model's conversation in one turn."""

    messages: list[Said]
    notes: str = ""  # those that it left for its next turn


@dataclass(frozen=True, eq=False)
class Exchange:
    """One request and its reply."""

    talk: Talk
    length: int  # how many of the talk's messages were sent
    question: str | None  # put after them to a constrained model
    reply: Reply

    @property
    def prompt(self) -> list[Said]:
        asked = [Said("question", self.question)] if self.question else []
        return self.talk.messages[: self.length] + asked

    @property
    def usage(self) -> str:
        reply, usage = self.reply, self.reply.usage
        if usage is None:
            return f"{reply.seconds:.1f} s, tokens not reported"
        return (
            f"{usage.input_tokens:,} tokens in ({usage.cached_tokens:,} cached), "
            f"{usage.output_tokens:,} out ({usage.reasoning_tokens:,} reasoning), "
            f"{reply.seconds:.1f} s, cost {dollars(reply.cost)}"
        )


class Spent(NamedTuple):
    input_tokens: int = 0
    output_tokens: int = 0
    cost: float | None = 0.0
    requests: int = 0
    usage_unknown: int = 0

    def __str__(self) -> str:
        if self.requests == self.usage_unknown:
            return (
                f"{count(self.requests, 'request')}, tokens not reported" if self.requests else ""
            )
        tokens = f"{self.input_tokens:,} tokens in, {self.output_tokens:,} out"
        return f"{'over ' if self.usage_unknown else ''}{tokens}, cost {dollars(self.cost)}"


@dataclass(kw_only=True)
class Moment:
    seat: int  # NOBODY in a round that is played out for all
    turn: int
    ply: int = 0  # the turn's own number
    phase: str = ""  # of such a round
    state: State  # afterwards
    spent: tuple[Spent, ...]  # by each player so far
    step: Step | None = None
    played: int = 0  # how many actions the replay has by now
    call: ToolCall | None = None
    status: str = "accepted"  # a call's; or start, forced, fault, or asked for an agent's request
    code: str | None = None
    result: str = ""  # as the model was told it
    exchange: Exchange | None = None

    @property
    def is_fault(self) -> bool:
        return self.status in ("refused", "fault")

    @property
    def verdict(self) -> str:
        """What came of it, unless it went as usual."""
        if self.status in ("accepted", "start", "asked"):
            return ""
        return f"{self.status}: {spaced(plain(self.code))}" if self.code else self.status

    @property
    def label(self) -> str:
        """The call on one line, as `move W1 3 4`."""
        if self.phase:
            return self.phase
        if self.call is None:
            forced = "resign" if self.code in ("forfeit", STALLED) else "end_turn"
            return {"start": "start", "forced": forced, "asked": "ask the model"}.get(
                self.status, "no usable call"
            )
        return call_label(self.call)

    def events(self, viewer: int) -> tuple[Event, ...]:
        if self.step is None:
            return ()
        return self.step.events if viewer == SPECTATOR else self.step.told[viewer]

    def story(self, scene: Scene) -> list[str]:
        return tell(self.events(scene.viewer), scene, scene.full_title)


@dataclass(kw_only=True)
class Review:
    names: list[str]
    details: list[str]  # for each player: the model served, or what else is known of it
    seating: list[str]  # the players, as a command would name them
    map: str
    seed: int | None
    adjudication: Adjudication
    outcome: Outcome | None = None
    has_guests: bool = False
    moments: list[Moment] = field(default_factory=list)
    path: Path = Path()  # of its record
    game: GameFile | None = None
    judgements: list[Judgement] = field(default_factory=list)  # if it has been analysed
    unjudgeable: str | None = None  # what keeps it from being analysed
    habits: dict[int, Sequence[Finding]] = field(default_factory=dict)  # by seat

    @property
    def start(self) -> State:
        return self.moments[0].state

    @property
    def headline(self) -> str:
        if (outcome := self.outcome) is None:
            return "This game is not finished."
        if self.adjudication.goal:
            solved = self.start.mover in outcome.winners
            name = self.names[self.start.mover - 1]
            return f"{name} {'solves' if solved else 'does not solve'} the puzzle."
        return headline(self.names, outcome.winners, outcome.reason, outcome.turns)

    @property
    def setting(self) -> str:
        start = self.start
        seed = "" if self.seed is None else f", seed {self.seed}"
        fog = "fog of war" if start.fog else "no fog"
        return f"Map {self.map}{seed}, {plain(start.rules.name)} rules, {fog}."

    def name_calls(self) -> None:
        """Give each action the call that would order it, where the record holds none."""
        for before, moment in zip(self.moments, self.moments[1:], strict=False):
            if moment.step and moment.call is None and moment.status == "accepted":
                moment.call = to_call(view_of(before.state, moment.seat), moment.step.action)
