"""One game, stepped from outside. It is synchronous, and needs neither disk nor event loop.

    while seat := loop.advance():
        loop.step(ask(loop.request))    # for a seat that is prompted
        seat.act(choose(seat.view))     # for any other

The runner, `verify` and the public `Env` are each such a loop. The MCP seat steps it for an agent
from within the runner's.
"""

from collections.abc import Collection, Mapping
from typing import Any

from llm_arena.game.ending import Referee
from llm_arena.game.entries import MessageEntry, PlayEntry, Role, TurnEntry
from llm_arena.game.journal import Journal, RecordedGame, Write
from llm_arena.game.lead_in import NO_LEAD_IN, NOTHING_TO_DO, LeadIn
from llm_arena.game.messages import Message, Reply, Request, ToolResult, ToolSpec, UserMessage
from llm_arena.game.outcome import Adjudication, Outcome
from llm_arena.game.seat import Seat
from llm_arena.game.settling import USUAL_RULE, Scorekeeper, SettleRule
from llm_arena.game.turns.calls import can_act
from llm_arena.game.turns.turn import LIMIT_CODES, Limits, TurnRunner
from llm_arena.prompting.prompter import RECENT_TURNS, Prompter
from tactics_engine import State
from tactics_engine.actions import END_TURN, RESIGN
from tactics_engine.dice import Dice


class GameLoop:
    """Takes a game from one decision to the next, and hands all that happens to `write`."""

    def __init__(
        self,
        start: State,
        dice: Dice,
        write: Write,
        *,
        limits: Limits,
        adjudication: Adjudication,
        prompters: Mapping[int, Prompter],
        constrained: Collection[int] = (),
        lead_in: LeadIn = NO_LEAD_IN,
        one_turn: bool = False,
        settle: SettleRule | None = None,
    ) -> None:
        """The seats in `prompters` play by replies. Those `constrained` also get a menu."""
        self.journal = Journal(write)
        self.game = RecordedGame(start, dice, self.journal, lead_in)
        self.seats = {n: Seat(self.game, n, limits.notes_characters) for n in start.seats}
        self.conversations = {
            n: Conversation(self.seats[n], prompter, limits, constrained=n in constrained)
            for n, prompter in prompters.items()
        }
        self.seat: Seat | None = None  # whose turn has begun
        self.outcome: Outcome | None = None
        self._limits = limits
        self._referee = Referee(start, adjudication, one_turn=one_turn, settle=settle)
        self._scores = Scorekeeper(start, adjudication, USUAL_RULE)
        if len(start.sides) == 2:
            self._scores.follow(self.game)

    def advance(self) -> Seat | None:
        """Go on to the next decision. Gives the seat that must make it, or None at the end."""
        while not self.outcome:
            if self.seat is None:
                self._begin_turn()
            elif not self.seat.to_move:
                self._end_turn(self.seat)
            else:
                conversation = self.conversations.get(self.seat.number)
                if conversation and not conversation.is_open:
                    conversation.open()
                return self.seat
        return None

    @property
    def conversation(self) -> "Conversation":
        """The conversation of the seat that is to move."""
        assert self.seat is not None
        return self.conversations[self.seat.number]

    @property
    def request(self) -> Request:
        """What the prompted seat is to answer."""
        return self.conversation.request

    def step(self, reply: Reply) -> list[ToolResult]:
        """Play the prompted seat's reply. Gives the results of its calls, in words."""
        return self.conversation.step(reply)

    def decide(self) -> Outcome | None:
        """How the game came out, or None if it goes on."""
        return self._referee.outcome(self.game, self.game.forced_by)

    def margin(self, outcome: Outcome) -> float | None:
        """The first side's, in a game of two sides."""
        return self._scores.margin(outcome.winners) if len(self.game.state.sides) == 2 else None

    def _begin_turn(self) -> None:
        state = self.game.state
        if outcome := self.decide():
            end = outcome.to_entry()
            end.margin = self.margin(outcome)
            self.journal.record(end)
            self.outcome = outcome
            return
        seat = self.seats[state.mover]
        self.journal.record(TurnEntry(seat.number, state.turn))
        if can_act(seat.view):
            self.seat = seat
            seat.begin_turn()
        else:
            self.game.act(END_TURN, forced_by=NOTHING_TO_DO)

    def _end_turn(self, seat: Seat) -> None:
        """Pass the turn on, if the player has not. Too many idle turns forfeit the game."""
        state, unended = self.game.state, seat.has_turn
        seat.finish_turn()
        if unended and not state.result:
            if seat.idle_turns >= self._limits.idle_turns and seat.number not in state.eliminated:
                self.game.act(RESIGN, forced_by="forfeit")
            if not state.result:
                out = seat.number in state.eliminated
                self.game.act(END_TURN, forced_by="eliminated" if out else seat.stopped_by)
        self.seat = None


def turn_message(seat: Seat, prompter: Prompter) -> str:
    """The message with which a prompted seat's turn begins."""
    limit = seat.last_ended_by if seat.last_ended_by in LIMIT_CODES else None
    past = seat.past_turns(RECENT_TURNS)
    return prompter.turn(seat.view, seat.news, seat.notes, limit, past, seat.unread)


class Conversation:
    """What one prompted seat is told. Each turn starts afresh, and is then only appended to."""

    def __init__(
        self, seat: Seat, prompter: Prompter, limits: Limits, *, constrained: bool
    ) -> None:
        self.seat, self.prompter = seat, prompter
        self.system = ""  # with the tools, the same for the whole game
        self.tools: tuple[ToolSpec, ...] = ()
        self.request = Request(system="", tools=(), messages=())
        self._limits, self._constrained = limits, constrained
        self._turn: TurnRunner | None = None

    @property
    def is_open(self) -> bool:
        return self._turn is not None

    def open(self) -> None:
        """Begin a turn with the message that shows the position."""
        seat, prompter = self.seat, self.prompter
        if not self.system:
            self.tools = prompter.tools(seat.view)
            system = prompter.with_tools(seat.view, prompter.system(seat.view), self.tools)
            self.system = self._say("system", system, tools=self.tools)
        text = turn_message(seat, prompter)
        self._turn = TurnRunner(seat, self._limits)
        self._set_request([UserMessage(self._say("user", text))])

    def step(self, reply: Reply) -> list[ToolResult]:
        """Run a reply's calls, and put their results into the next request."""
        seat, turn = self.seat, self._turn
        assert turn is not None
        seat.record(PlayEntry(seat.number, reply))
        before = seat.view
        ran = turn.run_reply(reply)
        texts = self.prompter.results(
            seat.view,
            ran.results,
            before=before,
            fault=ran.fault,
            surprised=ran.surprised,
            calls_left=turn.calls_left if seat.to_move else None,
        )
        results = [
            ToolResult(call.id, self._say("tool", text, id=call.id), result.status == "refused")
            for call, result, text in zip(reply.calls, ran.results, texts, strict=False)
        ]
        messages = [*self.request.messages, reply, *results]
        if not seat.to_move:
            self._turn = None
        elif ran.fault and not reply.calls:
            nudge = self.prompter.nudge(seat.view, ran.fault)
            messages.append(UserMessage(self._say("user", nudge)))
        self._set_request(messages)
        return results

    def _set_request(self, messages: list[Message]) -> None:
        menu = self.prompter.menu(self.seat.view) if self._constrained and self.is_open else None
        if menu:
            self._say("question", menu.question, choices=len(menu.calls))
        self.request = Request(
            system=self.system, tools=self.tools, messages=tuple(messages), menu=menu
        )

    def _say(self, role: Role, text: str, **fields: Any) -> str:
        return self.seat.record(MessageEntry(self.seat.number, role, text, **fields)).text
