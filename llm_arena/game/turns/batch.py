"""Running the calls of one reply, which the model wrote without seeing any of their results."""

from llm_arena.game.seat import Seat
from llm_arena.game.turns.calls import QUESTIONS, CallResult, can_act
from llm_arena.game.turns.expected import Expected
from llm_arena.game.turns.surprises import (
    can_answer,
    can_strike,
    is_luck,
    is_surprise,
    is_unforeseen,
)
from llm_arena.game.turns.tools import ParsedCall
from tactics_engine import View
from tactics_engine import events as ev

_AFTER_REFUSAL, _OVERTAKEN = "earlier_refusal", "overtaken"


class Batch:
    """Runs one reply's calls, and skips those that an earlier result has spoiled.

    A skipped call is not counted against the model, so one slip is one fault.
    """

    def __init__(self, seat: Seat, known_enemies: set[str]) -> None:
        """`known_enemies` are those already shown in this turn. The batch adds to them."""
        self.seat = seat
        self.surprised = False
        self._known_enemies = known_enemies
        self._new_enemies: set[str] = set()
        self._found_again: set[str] = set()  # enemies that stand where they were last seen
        self._upset = False  # whether an order failed to do what the model meant
        self._held = False
        self._rolled: set[str] = set()  # units for which a variant's dice have rolled
        self._halted: dict[str, str] = {}  # units whose later calls are skipped, and why
        self._dead: set[str] = set()
        self._lost_target: set[str] = set()  # units whose plans a death has upset
        # The position as expected since the first refusal, and since the first surprise.
        self._expected: dict[str, Expected] = {}

    def run(self, call: ParsedCall) -> CallResult:
        seat, view = self.seat, self.seat.view
        if not seat.to_move:
            return CallResult(call, "skipped", "turn_over")
        if self._held:
            return CallResult(call, "skipped", "end_turn_held")
        unit = call.values.get("unit", call.hints.get("unit", ""))
        excuses = [cause for cause, expected in self._expected.items() if expected.play(call)]
        if self._halted.get(unit) == _AFTER_REFUSAL:
            return CallResult(call, "skipped", _AFTER_REFUSAL)
        if unit in self._halted or self._dead & {unit, call.values.get("target")}:
            self._lost_target.add(unit)
            self._upset |= bool(self._rolled)  # it could not know that the death would come
            return CallResult(call, "skipped", _OVERTAKEN)
        if call.tool == "end_turn" and not call.problem and self._has_news(view):
            self._held = True
            seat.mark_active(call)
            return CallResult(call, "held", "react_first")
        result = seat.run(call)
        if result.status == "refused":
            return self._refuse_or_skip(result, unit, excuses[-1] if excuses else None)
        self._note_events(view, result)
        return result

    def _has_news(self, view: View) -> bool:
        """Whether the reply brought something that the model did not know and can still act on."""
        return (
            (self._upset and can_act(view))
            or can_answer(view, self._new_enemies - self._dead)
            or can_strike(view, self._found_again)
        )

    def _refuse_or_skip(self, result: CallResult, unit: str, skip: str | None) -> CallResult:
        call = result.call
        unscathed = result.code == "target_unhurt" and call.values["target"] in self._rolled
        if not skip and (unscathed or (unit in self._lost_target and not call.problem)):
            skip = _OVERTAKEN
        if unit and call.tool not in QUESTIONS:
            self._halted[unit] = skip or _AFTER_REFUSAL
        if skip:
            self._upset |= bool(self._rolled)
            self.surprised |= bool(self._rolled)
            return CallResult(call, "skipped", skip)
        self._upset = True
        self._diverge(self.seat.view, call, _AFTER_REFUSAL)
        return result

    def _note_events(self, before: View, result: CallResult) -> None:
        for event in result.events:
            self.surprised |= is_surprise(event)
            if is_luck(event, before.rules):
                self._rolled.add(result.call.values["unit"])
            if is_unforeseen(event, before.rules):
                self._diverge(before, result.call, _OVERTAKEN)
            match event:
                case ev.Ambushed() | ev.Halted():
                    self._upset = True
                    self._halted[before.name(event.unit)] = _OVERTAKEN
                case ev.Sighted() if before.name(event.unit) not in self._known_enemies:
                    self._known_enemies.add(before.name(event.unit))
                    expected = (event.unit, event.at) in [each[:2] for each in before.last_seen]
                    found = self._found_again if expected else self._new_enemies
                    found.add(before.name(event.unit))
                case ev.Died():
                    self._dead.add(before.name(event.unit))
                case ev.Eliminated():
                    self._dead |= {before.name(u) for u in before.units if u.owner == event.seat}

    def _diverge(self, before: View, call: ParsedCall, cause: str) -> None:
        """Note that a call did not do what the model expected of it."""
        if cause not in self._expected:
            self._expected[cause] = Expected(before)
            self._expected[cause].play(call)
