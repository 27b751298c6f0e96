"""The Seat: all that a player may ask of the game, and all that it may do to it."""

from collections.abc import Collection
from dataclasses import replace
from itertools import takewhile
from typing import NamedTuple

from llm_arena.game.entries import CallEntry, ResultEntry
from llm_arena.game.journal import E, RecordedGame, news, past_turns, steps_between, turn_ends
from llm_arena.game.messages import Reply, ToolCall
from llm_arena.game.turns import calls
from llm_arena.game.turns.calls import CallResult
from llm_arena.game.turns.surprises import is_unforeseen
from llm_arena.game.turns.tools import ParsedCall, parse
from tactics_engine import Action, IllegalActionError, View
from tactics_engine.actions import END_TURN
from tactics_engine.events import Event
from tactics_engine.game import Step
from tactics_engine.refusals import Code, Refusal
from tactics_engine.view import view_of


class SeenStep(NamedTuple):
    """An action, or a stage of a joint one, as one player saw it, and what it knew afterwards."""

    events: tuple[Event, ...]
    view: View
    phase: str = ""  # of a stage that is no one player's doing


class Seat:
    """One player's access to the game. All that it tells is worked out from that player's View."""

    def __init__(self, game: RecordedGame, number: int, notes_characters: int) -> None:
        self.number = number
        self.notes = game.lead_in.notes.get(number, "")[:notes_characters]
        self.was_active = False  # whether this turn had an accepted action or a call of end_turn
        self.idle_turns = 0  # how many of its latest turns had neither
        self.stopped_by: str | None = None  # the limit that ended this turn
        self.ply: int | None = None  # of its turn in progress, since the next may be its own too
        self._game = game
        # The first step of its latest reply with calls.
        self._reply_began = game.lead_in.replies.get(number)
        self._notes_characters = notes_characters

    @property
    def view(self) -> View:
        return self._game.view(self.number)

    @property
    def to_move(self) -> bool:
        state = self._game.state
        playing = not state.result and self.number not in state.eliminated
        return playing and self.has_turn and not self.stopped_by

    @property
    def has_turn(self) -> bool:
        """Whether the turn is the player's, and has not been ended."""
        return self._game.state.mover == self.number and self.ply in (None, self._game.ply)

    @property
    def news(self) -> list[Event]:
        """What the player saw happen since the last turn in which it had anything to do."""
        return news(self._game, self.number, self._game.forced_by)

    @property
    def unread(self) -> list[Event]:
        """What fog or dice brought in its last turn's final reply, whose results go unread."""
        game = self._game
        end = next(turn_ends(game, self.number, game.forced_by), None)
        if end is None or self._reply_began is None:
            return []
        backwards = reversed(steps_between(game, self._reply_began, end))
        own = list(takewhile(lambda step: step.action != END_TURN, backwards))
        told = (step.told[self.number] for step in reversed(own))
        rules = game.state.rules
        return [
            e for events in told if any(is_unforeseen(e, rules) for e in events) for e in events
        ]

    def begin_reply(self, reply: Reply) -> None:
        if reply.calls:
            self._reply_began = len(self._game.steps)

    def past_turns(self, most: int) -> list[tuple[int, list[Event]]]:
        return past_turns(self._game, self.number, self._game.forced_by, most)

    @property
    def last_ended_by(self) -> str | None:
        """Why the harness ended the player's last turn, if it did."""
        forced_by = self._game.forced_by
        return next((forced_by.get(n) for n in turn_ends(self._game, self.number, forced_by)), None)

    def watch(self) -> list[SeenStep]:
        """A list that grows by each action of which the player sees anything.

        A move that is cancelled at once leaves it again, as it leaves the game's history.
        """
        seen: list[SeenStep] = []
        indexes: list[int] = []

        def follow(index: int, step: Step) -> None:
            if index > len(self._game.steps):
                if indexes[-1:] == [len(self._game.steps)]:
                    indexes.pop(), seen.pop()
            elif stages := step.joint_stages():
                for stage in stages:
                    if events := stage.told[self.number]:
                        indexes.append(index)
                        seen.append(
                            SeenStep(events, view_of(stage.after, self.number), stage.phase)
                        )
            elif events := step.told[self.number]:
                indexes.append(index)
                seen.append(SeenStep(events, self.view))

        self._game.observers.append(follow)
        return seen

    def begin_turn(self) -> None:
        self.ply, self.stopped_by = self._game.ply, None

    def finish_turn(self) -> None:
        self.idle_turns = 0 if self.was_active else self.idle_turns + 1
        self.was_active, self.ply = False, None

    def act(self, action: Action) -> tuple[Event, ...]:
        """Play an action and return what the player saw. Raises IllegalActionError."""
        refusal = self.view.check(action) if self.to_move else Refusal(Code.NOT_YOUR_TURN)
        if refusal:
            raise IllegalActionError(action, refusal)
        self.record(CallEntry(self.number, "", action.kind, calls.arguments(self.view, action)))
        self.was_active = True
        told = self._game.act(action).told[self.number]
        self.record(ResultEntry(self.number, "accepted", None, []))
        if action.kind != "end_turn":
            return told
        self.notes = ""
        return ()  # what follows the end of a turn is news for the next one

    def call(self, call: ToolCall, offered: Collection[str]) -> CallResult:
        """Record a call, run it, and record its result."""
        return self.record_result(self.run(self.record_call(call, offered)))

    def record_call(self, call: ToolCall, offered: Collection[str]) -> ParsedCall:
        self.record(CallEntry(self.number, call.id, call.name, call.arguments))
        return self.parse(call, offered)

    def parse(self, call: ToolCall, offered: Collection[str]) -> ParsedCall:
        """Read a call's arguments, and cut its notes to the length allowed."""
        parsed = parse(call, offered, self._game.state.rules)
        if len(notes := parsed.values.get("notes", "")) > self._notes_characters:
            values = {"notes": notes[: self._notes_characters]}
            return replace(parsed, values=values, slips=(*parsed.slips, "long_notes"))
        return parsed

    def run(self, call: ParsedCall) -> CallResult:
        """Answer a call, play its action, or refuse it."""
        if not self.to_move:
            return calls.refused(call, Refusal(Code.NOT_YOUR_TURN))
        if call.problem:
            return CallResult(call, "refused", call.problem, call.facts)
        if call.tool in calls.QUESTIONS:
            return calls.answer(self.view, call)
        action = calls.to_action(self.view, call)
        if isinstance(action, Refusal):
            return calls.refused(call, action)
        self.mark_active(call)
        return calls.accepted(call, self._game.act(action).told[self.number])

    def mark_active(self, call: ParsedCall) -> None:
        """Count a call that was accepted or held: the turn is not idle, and any notes are kept."""
        self.was_active = True
        self.notes = call.values.get("notes", self.notes)

    def record_result(self, result: CallResult) -> CallResult:
        self.record(ResultEntry(self.number, result.status, result.code, list(result.call.slips)))
        return result

    def record(self, entry: E) -> E:
        return self._game.journal.record(entry)
