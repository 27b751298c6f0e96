"""Bringing a game to where its transcript stops, and checking the transcript on the way.

There are two ways through a transcript. Its facts can always be restored: each action is played
with the seed's dice, and must follow from its call and have its recorded outcome. Where it was
written under today's protocol it can also be replayed: the game is fed the recorded plays and
calls, and must write every line again, prompts and refusals included.
"""

from collections import deque
from collections.abc import Collection, Iterator, Sequence
from itertools import pairwise

from llm_arena.game.difference import entry_difference
from llm_arena.game.entries import (
    ActionEntry,
    CallEntry,
    EndEntry,
    Entry,
    MessageEntry,
    PlayEntry,
    ReplyEntry,
    ResultEntry,
    ResumeEntry,
    TurnEntry,
)
from llm_arena.game.journal import STALLED
from llm_arena.game.lead_in import NOTHING_TO_DO
from llm_arena.game.messages import ToolCall
from llm_arena.game.seat import Seat
from llm_arena.game.turns.calls import to_action
from llm_arena.game.turns.tools import TOOLS, ParsedCall
from llm_arena.game_loop import GameLoop
from llm_arena.prompting.packs import PackError
from llm_arena.records.identity.fingerprints import protocol
from llm_arena.records.transcript import Transcript
from llm_arena.support.errors import MismatchError
from tactics_engine import EngineError
from tactics_engine.actions import END_TURN, RESIGN

Lines = Sequence[tuple[int, Entry]]


def check_game(transcript: Transcript) -> tuple[GameLoop, bool]:
    """The game as far as it is recorded, and whether all of it was replayed.

    Raises MismatchError.
    """
    header, lines = transcript.latest_header, list(transcript.lines())
    split = _start_of_todays_protocol(transcript)
    # No reply or call leads to a forfeit on `resume`, so a replay stops before one.
    forfeits = [index for index in _forfeits(lines) if index >= split]
    starts = [split, *(index + 1 for index in forfeits)]
    for start, end in zip(starts, [*forfeits, len(lines)], strict=True):
        loop = header.new_loop(lambda entry: None)
        _restore(loop, header.protocol, lines[:start])
        try:
            _replay(loop, lines[start:end], keep_wording=False)
        except PackError:
            if loop.journal.peek():  # or else the game is paused on that very error
                raise
    return loop, split == 0 and header.protocol == protocol()


def resume_game(
    loop: GameLoop, transcript: Transcript, agents: Collection[int] = ()
) -> Iterator[Seat]:
    """Take a new `loop` to where the transcript stops. Raises MismatchError.

    The last turn is replayed, which rebuilds its conversation and runs any calls that were cut
    off. If that turn began under another protocol, it goes on in a new conversation.

    So is each turn of the `agents`, whose memory no record holds. This stops at its start, and
    gives the Seat for the caller to play the whole turn again.
    """
    lines, first = list(transcript.lines()), transcript.header.protocol
    todays = _start_of_todays_protocol(transcript)
    if starts := _prompted_turns(lines, agents):
        _require(first == protocol(), "line 1: an agent goes on only in the release that began it.")
    for start in starts:
        index = start - lines[0][0]
        _restore(loop, first, lines[:index])
        loop.journal.expect(lines[index:], keep_wording=True)
        seat = loop.advance()
        assert seat is not None
        yield seat
        rest = loop.journal.stop_expecting()
        lines, todays = lines[rest - lines[0][0] :] if rest else [], 0
    turns = [index for index, (_, entry) in enumerate(lines) if isinstance(entry, TurnEntry)]
    split = max([todays, *turns, *(index + 1 for index in _forfeits(lines))])
    _restore(loop, first, lines[:split])
    _replay(loop, lines[split:], keep_wording=True)
    _play_last_reply(loop, lines[split:])


def _play_last_reply(loop: GameLoop, lines: Lines) -> None:
    """Play a reply that was paid for just before the record stops. An Agent's code does its own."""
    match [line for line in lines if isinstance(line[1], ReplyEntry | PlayEntry)]:
        case [*_, (number, ReplyEntry(digest=None) as last)]:
            is_asked = last.seat in loop.conversations and loop.advance() is loop.seats[last.seat]
            _require(is_asked, f"line {number}: this reply is not in its seat's turn.")
            loop.step(last.reply)


def _prompted_turns(lines: Lines, seats: Collection[int]) -> list[int]:
    """The lines at which those seats begin a turn that they are asked to play, if they play on."""
    playing = set(seats) - {getattr(lines[index][1], "seat", 0) for index in _forfeits(lines)}
    return [
        number
        for (number, entry), (_, after) in pairwise(each for each in lines if each[1].is_replayed)
        if isinstance(entry, TurnEntry)
        and entry.seat in playing
        and isinstance(after, MessageEntry)
    ]


def restore_game(loop: GameLoop, transcript: Transcript) -> None:
    """Take a new `loop` to the last recorded position, rendering nothing. Raises MismatchError."""
    _restore(loop, transcript.header.protocol, list(transcript.lines()))


def _forfeits(lines: Lines) -> list[int]:
    return [
        index
        for index, (_, entry) in enumerate(lines)
        if isinstance(entry, ActionEntry) and entry.forced_by == STALLED
    ]


def _start_of_todays_protocol(transcript: Transcript) -> int:
    """The index from which all entries were written under today's protocol."""
    start, in_use = 0, transcript.header.protocol
    for index, entry in enumerate(transcript.entries):
        if isinstance(entry, ResumeEntry) and entry.protocol != in_use:
            start, in_use = index + 1, entry.protocol
    return start if in_use == protocol() else len(transcript.entries)


def _replay(loop: GameLoop, lines: Lines, *, keep_wording: bool) -> None:
    journal = loop.journal
    journal.expect(lines, keep_wording=keep_wording)
    while journal.peek() and (seat := loop.advance()):
        prompted = seat.number in loop.conversations
        match journal.peek():
            case PlayEntry(reply=reply) if prompted:
                loop.step(reply)
            case CallEntry() as call if not prompted:
                seat.call(_tool_call(call), offered=TOOLS)
            case Entry(type=kind):
                wanted = "play" if prompted else "call"
                raise journal.mismatch(f"a {wanted} entry should come here, not {kind!r}")
    if journal.peek():
        raise journal.mismatch("the record goes on after the game has ended")


def _restore(loop: GameLoop, first_protocol: str, lines: Lines) -> None:
    restorer = _Restorer(loop, first_protocol)
    for number, entry in lines:
        try:
            restorer.restore(entry)
        except (MismatchError, EngineError) as error:
            raise MismatchError(f"line {number}: {error}.") from error


class _Restorer:
    """Sets a game's state from recorded facts, without running the turn protocol."""

    def __init__(self, loop: GameLoop, first_protocol: str) -> None:
        self._loop, self._protocol = loop, first_protocol
        self._unrun: deque[ToolCall] = deque()  # of the latest reply
        self._call: ParsedCall | None = None  # the one whose result is still to come
        self._acted = False  # whether that call has had its action

    def restore(self, entry: Entry) -> None:
        loop = self._loop
        if not entry.is_replayed:
            if isinstance(entry, ResumeEntry) and entry.protocol != self._protocol:
                self._change_protocol(entry.protocol)
            return
        _require(not loop.outcome, "the record goes on after the game has ended")
        match entry:
            case TurnEntry():
                self._begin_turn(entry)
            case EndEntry():
                loop.outcome = loop.decide()
                if not loop.outcome:
                    raise MismatchError("the game has not ended here")
                _require_same(entry, loop.outcome.to_entry())
            case _:
                seat = loop.seat
                if seat is None or getattr(entry, "seat", None) != seat.number:
                    raise MismatchError(f"this {entry.type} is not in its seat's turn")
                self._within_turn(seat, entry)

    def _change_protocol(self, new: str) -> None:
        self._protocol, self._call = new, None
        for conversation in self._loop.conversations.values():
            conversation.system = ""

    def _begin_turn(self, entry: TurnEntry) -> None:
        loop, state = self._loop, self._loop.game.state
        _require(not loop.decide() and not self._call, "no turn begins here")
        _require(not (loop.seat and loop.seat.has_turn), "the last turn has not ended")
        _require_same(entry, TurnEntry(state.mover, state.turn))
        if loop.seat:
            loop.seat.finish_turn()
        loop.seat = loop.seats[entry.seat]
        loop.seat.begin_turn()
        self._unrun.clear()

    def _within_turn(self, seat: Seat, entry: Entry) -> None:
        conversation = self._loop.conversations.get(seat.number)
        match entry:
            case CallEntry():
                _require(not self._call, "the call before this one has no result")
                if conversation:
                    written = self._unrun.popleft() if self._unrun else None
                    same = written and written.model_copy(update={"slips": ()}) == _tool_call(entry)
                    _require(same, "this call is not the next in the reply")
                offered = self._loop.game.state.rules.tools if conversation else TOOLS
                self._call, self._acted = seat.parse(_tool_call(entry), offered), False
            case ActionEntry():
                self._play(seat, entry)
            case ResultEntry():
                call, self._call = self._call, None
                _require(call, "this result follows no call")
                _require(
                    self._acted == (entry.status == "accepted"), "the status is not the call's"
                )
                if call and entry.status == "held":
                    seat.mark_active(call)
            case _ if conversation is None:
                raise MismatchError(f"this seat has no {entry.type} entries")
            case PlayEntry():
                self._unrun = deque(entry.reply.calls)
                seat.begin_reply(entry.reply)
            case MessageEntry(role="system") if conversation:
                conversation.system, conversation.tools = entry.text, entry.tools or ()

    def _play(self, seat: Seat, entry: ActionEntry) -> None:
        loop, call = self._loop, self._call
        if entry.forced_by:
            passes = not call and entry.action in (END_TURN, RESIGN)
            _require(passes, "the harness takes no such action")
        else:
            ordered = call and not (call.problem or self._acted) and to_action(seat.view, call)
            _require(ordered == entry.action, f"action {entry.index} is not what its call orders")
            assert call is not None
            seat.mark_active(call)
            self._acted = True
        _require_same(entry, loop.game.apply(entry.action, entry.forced_by)[1])
        if entry.forced_by == NOTHING_TO_DO:
            loop.seat = None


def _tool_call(entry: CallEntry) -> ToolCall:
    return ToolCall(id=entry.id, name=entry.name, arguments=entry.arguments)


def _require(condition: object, problem: str) -> None:
    if not condition:
        raise MismatchError(problem)


def _require_same(recorded: Entry, actual: Entry) -> None:
    if difference := entry_difference(recorded, actual):
        raise MismatchError(difference)
