"""Who won: the engine's verdict, and the arena's adjudication of a game that reached its limit."""

from collections import Counter
from dataclasses import dataclass
from fractions import Fraction
from typing import Literal

from pydantic import BaseModel, ConfigDict, Field, NonNegativeInt

from llm_arena.game.entries import EndEntry
from llm_arena.game.journal import STALLED
from tactics_engine import State
from tactics_engine.state import Result
from tactics_engine.structures import income

Goal = Literal["win", "hold"]  # seat 1's in a puzzle: win in this turn, or survive the next
GOALS = {"win": "win in this turn", "hold": "survive the next turn"}


def material(state: State, seat: int) -> Fraction:
    """Each unit's cost times its share of HP."""
    worth: Counter[int] = Counter()  # by full HP, since adding fractions is slow
    for unit in state.army(seat):
        stats = state.rules.stats(unit)
        worth[stats.health] += stats.cost * unit.hp
    return sum((Fraction(each, health) for health, each in worth.items()), Fraction(0))


class Adjudication(BaseModel):
    """How a game that reaches its turn limit is decided."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    income_multiple: NonNegativeInt = 3
    lead_percent: NonNegativeInt = 10
    goal: Goal | None = Field(default=None, exclude_if=lambda goal: goal is None)

    def score(self, state: State, seat: int) -> Fraction:
        """A seat's material plus a multiple of its income. Gold scores nothing."""
        return material(state, seat) + self.income_multiple * income(state, seat)

    def winners(self, state: State) -> tuple[int, ...]:
        totals = {side: sum(self.score(state, seat) for seat in side) for side in state.sides}
        first, second, *_ = sorted(totals, key=totals.__getitem__, reverse=True)
        lead = totals[first] - totals[second]
        return first if lead and lead * 100 >= totals[second] * self.lead_percent else ()


@dataclass(frozen=True)
class Outcome:
    """How a finished game came out."""

    winners: tuple[int, ...]
    reason: str
    turns: int  # turns begun
    engine: Result | None  # before adjudication; None if the harness stopped the game
    scores: tuple[Fraction, ...] | None  # for each seat, if the game was adjudicated

    def to_entry(self) -> EndEntry:
        scores = [round(float(score), 2) for score in self.scores] if self.scores else None
        return EndEntry(list(self.winners), self.reason, self.turns, self.engine, scores)


def decide(state: State, adjudication: Adjudication | None, last_forced_by: str | None) -> Outcome:
    """The outcome of a finished game, given why the harness took its last action, if it did."""
    assert state.result is not None
    winners, reason = state.result
    if reason != "turn_limit":
        reason = "forfeit" if reason == "resignation" and last_forced_by else reason
        return Outcome(winners, reason, state.turn + 1, state.result, None)
    if (
        last_forced_by == STALLED and state.eliminated and len(state.sides) == 2
    ):  # before a partner could resign too
        (others,) = (side for side in state.sides if state.eliminated[-1] not in side)
        return Outcome(others, "forfeit", state.turn, state.result, None)
    if adjudication is None:  # upstream's games
        return Outcome(winners, reason, state.turn, state.result, None)
    if adjudication.goal:
        defender = 1 if adjudication.goal == "hold" else 2
        return Outcome((defender,), "holding_out", state.turn, state.result, None)
    winners = adjudication.winners(state)
    scores = tuple(adjudication.score(state, seat) for seat in state.seats)
    return Outcome(winners, "adjudication" if winners else reason, state.turn, state.result, scores)
