"""A model's turn: which of a reply's calls run, and when the turn has gone on long enough."""

from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction

from pydantic import BaseModel, ConfigDict, PositiveInt

from llm_arena.conversation import Reply
from llm_arena.entries import FaultEntry
from llm_arena.match.calls import QUESTIONS, CallResult, can_act, to_action
from llm_arena.match.seat import Seat
from llm_arena.match.tools import ParsedCall
from tactics_engine import Action, Ruleset, View, apply
from tactics_engine import events as ev
from tactics_engine.board import BUILDING

SKIP_CODES = ("earlier_refusal", "overtaken", "turn_over", "end_turn_held", "unfinished_reply")
LIMIT_CODES = ("call_limit", "refusal_limit", "idle_replies", "reply_too_large", "context_full")


class Limits(BaseModel):
    """The limits that end a turn that is going nowhere."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    base_calls: PositiveInt = 12
    calls_per_unit: PositiveInt = 6
    refusals: PositiveInt = 10
    idle_replies: PositiveInt = 5  # in a row, with no accepted action
    idle_turns: PositiveInt = 3  # in a row, with no accepted action and no end_turn
    notes_characters: PositiveInt = 800
    reply_characters: PositiveInt = 100_000  # of all the calls in one reply

    def calls(self, view: View) -> int:
        """The calls allowed in a turn, which grow with the units and Buildings to be ordered."""
        state = view.position
        buildings = state.holdings[view.seat] & state.board.masks[BUILDING]
        orderable = state.armies[view.seat].bit_count() + buildings.bit_count()
        return self.base_calls + self.calls_per_unit * orderable


@dataclass(frozen=True)
class ReplyResult:
    """What came of one reply."""

    results: list[CallResult]  # one for each call
    fault: str | None  # of the reply as a whole
    surprised: bool  # whether the options that the model was given are out of date


class Turn:
    """Runs the replies of one turn, and counts them against the limits."""

    def __init__(self, seat: Seat, limits: Limits) -> None:
        self.seat, self._limits = seat, limits
        self.calls_left = self._call_limit = limits.calls(seat.view)
        self._refusals = 0
        self._idle_replies = 0

    def run_reply(self, reply: Reply) -> ReplyResult:
        """Run a reply's calls in order. If that meets a limit, the Seat is no longer to move."""
        seat, fault = self.seat, self._fault(reply)
        if fault:
            seat.record(FaultEntry(seat.number, fault))
        if fault in ("reply_too_large", "context_full"):
            seat.stopped_by = fault
            return ReplyResult([], fault, False)
        batch = _Batch(seat)
        results = []
        # Skipped calls are free, so a flood is cut off by its length as well.
        for call in reply.calls[: self._call_limit + 1]:
            parsed = seat.record_call(call, seat.view.rules.tools)
            # A valid end_turn is free, so a model that has used every call can still leave notes.
            free = parsed.tool == "end_turn" and not parsed.problem
            if reply.stop != "complete":
                result = CallResult(parsed, "skipped", "unfinished_reply")
            else:
                if not free and not self.calls_left:
                    self._stop("call_limit")
                result = batch.run(parsed)
            results.append(seat.record_result(result))
            self._refusals += result.status == "refused"
            self.calls_left -= not free and result.status != "skipped"
        self._close(reply, results)
        return ReplyResult(results, fault, batch.surprised)

    def _fault(self, reply: Reply) -> str | None:
        size = sum(len(call.name) + len(call.arguments) for call in reply.calls)
        if size > self._limits.reply_characters:
            return "reply_too_large"
        if reply.stop == "complete":
            return None if reply.calls else "no_call"
        return None if reply.stop == "continuing" else reply.stop

    def _close(self, reply: Reply, results: list[CallResult]) -> None:
        changed = any(result.status == "accepted" for result in results)
        self._idle_replies = 0 if changed else self._idle_replies + 1
        if len(reply.calls) > len(results):
            self._stop("call_limit")
        if self._refusals >= self._limits.refusals:
            self._stop("refusal_limit")
        if self._idle_replies >= self._limits.idle_replies:
            self._stop("idle_replies")

    def _stop(self, limit: str) -> None:
        if self.seat.to_move:
            self.seat.stopped_by = limit


def is_surprise(event: ev.Event) -> bool:
    """Whether an event puts the options that a model was given out of date."""
    cured = isinstance(event, ev.UsedAbility) and event.ability == "cure"
    return cured or isinstance(event, ev.Ambushed | ev.Halted | ev.Sighted | ev.Refreshed)


def is_unforeseen(event: ev.Event, rules: Ruleset) -> bool:
    """Whether fog or dice brought an event, so that the position may not be the one planned for."""
    if isinstance(event, ev.Sighted | ev.Ambushed | ev.Halted) or _is_luck(event, rules):
        return True
    return isinstance(event, ev.Attacked) and event.evaded


def _is_luck(event: ev.Event, rules: Ruleset) -> bool:
    """Whether a variant's dice decided an event, so that no plan could have counted on it."""
    if isinstance(event, ev.Hurt):
        return event.cause == "dangerous_terrain"
    return isinstance(event, ev.TookTest) or (isinstance(event, ev.Attacked) and bool(rules.roller))


class _BestCaseDice:
    """Dice that fall as a plan may assume: the most damage, and then no mishap and no evade."""

    def __init__(self, rules: Ruleset, action: Action) -> None:
        self._damage_roll_next = rules.roller is not None and action.kind in ("attack", "defend")

    def roll(self, chances: Sequence[Fraction]) -> int:
        is_damage_roll, self._damage_roll_next = self._damage_roll_next, False
        return len(chances) - 1 if is_damage_roll else 0


class _Batch:
    """Runs the calls of one reply, and skips those that an earlier result has made pointless.

    The model wrote them all without seeing any result, so those are not counted against it.
    """

    def __init__(self, seat: Seat) -> None:
        self.seat = seat
        self.surprised = False
        self._must_react = False
        self._held = False
        self._rolled: set[str] = set()  # units for which a variant's dice have rolled
        self._halted: dict[str, str] = {}  # units whose later calls are skipped, and why
        self._dead: set[str] = set()
        self._lost_target: set[str] = set()  # units whose plans a death has upset
        self._expected: View | None = None  # the position had fog and dice held no surprise

    def run(self, call: ParsedCall) -> CallResult:
        seat, view = self.seat, self.seat.view
        if not seat.to_move:
            return CallResult(call, "skipped", "turn_over")
        if self._held:
            return CallResult(call, "skipped", "end_turn_held")
        unit = call.values.get("unit", "")
        if self._halted.get(unit) == "earlier_refusal":
            return CallResult(call, "skipped", "earlier_refusal")
        was_legal = self._play_as_expected(call)
        if unit in self._halted or self._dead & {unit, call.values.get("target")}:
            self._lost_target.add(unit)
            self._must_react |= bool(self._rolled)  # it could not know that the death would come
            return CallResult(call, "skipped", "overtaken")
        if call.tool == "end_turn" and not call.problem and self._must_react and can_act(view):
            self._held = True
            seat.mark_active(call)
            return CallResult(call, "held", "react_first")
        result = seat.run(call)
        if result.status == "refused":
            excused = was_legal or (unit in self._lost_target and not call.problem)
            unscathed = result.code == "target_unhurt" and call.values["target"] in self._rolled
            if self._rolled and (excused := excused or unscathed):
                self._must_react = self.surprised = True
            if unit and call.tool not in QUESTIONS:
                self._halted[unit] = "overtaken" if excused else "earlier_refusal"
            if excused:
                return CallResult(call, "skipped", "overtaken")
            self._must_react = True
        self._note_events(view, result)
        return result

    def _note_events(self, before: View, result: CallResult) -> None:
        for event in result.events:
            self.surprised |= is_surprise(event)
            if _is_luck(event, before.rules):
                self._rolled.add(result.call.values["unit"])
            if is_unforeseen(event, before.rules):
                self._fork_expected(before, result.call)
            match event:
                case ev.Ambushed() | ev.Halted() | ev.Sighted():
                    self._must_react = True
                    if not isinstance(event, ev.Sighted):
                        self._halted[before.name(event.unit)] = "overtaken"
                case ev.Died():
                    self._dead.add(before.name(event.unit))
                case ev.Eliminated():
                    self._dead |= {before.name(u) for u in before.units if u.owner == event.seat}

    def _fork_expected(self, before: View, call: ParsedCall) -> None:
        if self._expected is None:
            self._expected = View(before.seat, before.position.copy())
            self._play_as_expected(call)

    def _play_as_expected(self, call: ParsedCall) -> bool:
        if self._expected is None or call.problem or call.tool in QUESTIONS:
            return False
        action, position = to_action(self._expected, call), self._expected.position
        if isinstance(action, Action) and call.tool not in ("end_turn", "resign"):
            apply(position, action, _BestCaseDice(position.rules, action))
            # Killing the last known enemy ends the imagined game, but not the real one.
            position.result, position.eliminated = None, self.seat.view.position.eliminated
        return isinstance(action, Action)
