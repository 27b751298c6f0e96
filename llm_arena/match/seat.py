"""The one door between a player and the game."""

from collections.abc import Collection
from dataclasses import replace
from typing import Any, NamedTuple

from llm_arena.conversation import ToolCall
from llm_arena.match import calls
from llm_arena.match.calls import CallResult
from llm_arena.match.limits import Limits
from llm_arena.match.table import Table
from llm_arena.match.tools import ParsedCall, parse
from llm_arena.records.journal import Entry
from tactics_engine import Action, IllegalActionError, View
from tactics_engine.events import Event
from tactics_engine.refusals import Code, Refusal


class Glimpse(NamedTuple):
    """An action as one player saw it, and what the player knew after it."""

    events: tuple[Event, ...]
    view: View


class Seat:
    """Everything that it tells a player is worked out from that player's View."""

    def __init__(self, table: Table, number: int, limits: Limits) -> None:
        self.number = number
        self.limits = limits
        self.notes = ""
        self.engaged = False  # whether this turn had an accepted action or a call of end_turn
        self.stopped_by: str | None = None  # the limit that ended this turn
        self.last_stopped_by: str | None = None
        self._table = table
        self._view: View | None = None
        self._news_from = 0  # the first step that the player has not been told of
        table.journal.listeners.append(self._forget_view)

    @property
    def view(self) -> View:
        if self._view is None:
            self._view = self._table.game.view(self.number)
        return self._view

    @property
    def to_move(self) -> bool:
        state = self._table.game.state
        playing = not state.result and self.number not in state.eliminated
        return playing and state.mover == self.number and not self.stopped_by

    @property
    def news(self) -> list[Event]:
        """What the player saw happen since the last turn in which it had anything to do."""
        return self._table.game.told(self.number, since=self._news_from)

    def watch(self) -> list[Glimpse]:
        """A list that grows by each action of which the player sees anything.

        A move that is cancelled at once leaves it again, as it leaves the game's history.
        """
        game = self._table.game
        glimpses: list[Glimpse] = []
        indexes: list[int] = []

        def follow(entry: Entry) -> None:
            if entry["type"] != "action":
                return
            if entry["index"] > len(game.steps):
                if indexes[-1:] == [len(game.steps)]:
                    indexes.pop(), glimpses.pop()
            elif events := game.steps[-1].told[self.number]:
                indexes.append(entry["index"])
                glimpses.append(Glimpse(events, self.view))

        self._table.journal.listeners.append(follow)
        return glimpses

    def begin_turn(self) -> None:
        self.engaged = False
        self.last_stopped_by, self.stopped_by = self.stopped_by, None

    def finish_turn(self) -> None:
        """Called once the turn has passed. The step that passed it opens the next turn's news."""
        self._news_from = len(self._table.game.steps) - 1

    def act(self, action: Action) -> tuple[Event, ...]:
        """Play an action and return what the player saw. Raises IllegalActionError."""
        refusal = self.view.check(action) if self.to_move else Refusal(Code.NOT_YOUR_TURN)
        if refusal:
            raise IllegalActionError(action, refusal)
        return self.call(calls.to_call(self.view, action), offered=[action.kind]).events

    def call(self, call: ToolCall, offered: Collection[str]) -> CallResult:
        """Record a call, run it, and record its result."""
        return self.settle(self.run(self.receive(call, offered)))

    def receive(self, call: ToolCall, offered: Collection[str]) -> ParsedCall:
        self.record("call", id=call.id, name=call.name, arguments=call.arguments)
        parsed = parse(call, offered, self.view.rules)
        most = self.limits.notes_characters
        if len(notes := parsed.values.get("notes", "")) > most:
            return replace(
                parsed, values={"notes": notes[:most]}, slips=(*parsed.slips, "long_notes")
            )
        return parsed

    def run(self, call: ParsedCall) -> CallResult:
        if not self.to_move:
            return calls.refused(call, Refusal(Code.NOT_YOUR_TURN))
        if call.problem:
            return CallResult(call, "refused", call.problem, call.facts)
        if call.tool in calls.QUESTIONS:
            return calls.answer(self.view, call)
        action = calls.to_action(self.view, call)
        if isinstance(action, Refusal):
            return calls.refused(call, action)
        self.engaged = True
        self.notes = call.values.get("notes", self.notes)
        return calls.accepted(call, self._table.play(action).told[self.number])

    def settle(self, result: CallResult) -> CallResult:
        self.record("result", status=result.status, code=result.code, slips=result.call.slips)
        return result

    def record(self, kind: str, /, **fields: Any) -> Entry:
        return self._table.journal.record(kind, seat=self.number, **fields)

    def recall(self, kind: str) -> Entry | None:
        """The player's own next decision, if the game is being played again from its record."""
        return self._table.journal.recall(kind)

    def note(self, kind: str, /, **fields: Any) -> None:
        self._table.journal.note(kind, seat=self.number, **fields)

    def _forget_view(self, entry: Entry) -> None:
        if entry["type"] == "action":
            self._view = None
