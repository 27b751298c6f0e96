"""A model's turn: which of a reply's calls run, and when the turn has gone on long enough."""

from dataclasses import dataclass

from pydantic import BaseModel, ConfigDict, PositiveInt

from llm_arena.game.entries import FaultEntry
from llm_arena.game.messages import Reply
from llm_arena.game.seat import Seat
from llm_arena.game.turns.batch import Batch
from llm_arena.game.turns.calls import CallResult
from tactics_engine import View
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


class TurnRunner:
    """Runs the replies of one turn, and counts them against the limits."""

    def __init__(self, seat: Seat, limits: Limits) -> None:
        self.seat, self._limits = seat, limits
        self.calls_left = self._call_limit = limits.calls(seat.view)
        self._known_enemies = {seat.view.name(enemy) for enemy in seat.view.enemy_units}
        self._refusals = 0
        self._idle_replies = 0

    def run_reply(self, reply: Reply) -> ReplyResult:
        """Run a reply's calls in order. If that meets a limit, the Seat is no longer to move."""
        seat, fault = self.seat, self._fault(reply)
        seat.begin_reply(reply)
        if fault:
            seat.record(FaultEntry(seat.number, fault))
        if fault in ("reply_too_large", "context_full"):
            seat.stopped_by = fault
            return ReplyResult([], fault, False)
        batch = Batch(seat, self._known_enemies)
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
