"""Who won: the engine's verdict, and the arena's on a game that is settled or at its limit."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass
from fractions import Fraction
from math import fsum
from typing import Literal

from pydantic import BaseModel, ConfigDict, Field, NonNegativeInt, PositiveInt

from llm_arena.entries import EndEntry
from tactics_engine import Action, Game, State
from tactics_engine.board import HQ
from tactics_engine.dice import Dice
from tactics_engine.game import Step
from tactics_engine.state import Result
from tactics_engine.structures import income

Goal = Literal["win", "hold"]  # seat 1's in a puzzle: win in this turn, or survive the next
# Why the arena stops a game that the engine would go on with.
SETTLED = "settled"
ONE_TURN = "one_turn"
STALLED = "stalled"  # why the harness resigned for a player, on `resume --forfeit`


def material(state: State, seat: int) -> Fraction:
    """Each unit's cost times its share of HP."""
    hp: Counter[str] = Counter()
    for unit in state.army(seat):
        hp[unit.kind] += unit.hp
    stats = state.rules.units
    return sum((Fraction(stats[k].cost * hp[k], stats[k].health) for k in hp), Fraction(0))


class Settling(BaseModel):
    """When a side is so far ahead that the game ends. `benchmarks.settling` measures the rule."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    lead_percent: PositiveInt = 25
    gold_percent: NonNegativeInt = 70  # of the others' gold, which could still become units
    turns: PositiveInt = 3


class Adjudication(BaseModel):
    """How a game is decided at its turn limit, and whether it may end before."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    income_multiple: NonNegativeInt = 3
    lead_percent: NonNegativeInt = 10
    goal: Goal | None = Field(default=None, exclude_if=lambda goal: goal is None)
    settle: Settling | None = Field(default=None, exclude_if=lambda settle: settle is None)
    # In a test of one position: the turn and the seat after which the game stops.
    stop_after: tuple[int, int] | None = Field(default=None, exclude_if=lambda stop: stop is None)

    def settling(self, wanted: bool | None) -> "Adjudication":
        """The same, with settled games ended or played on. None changes nothing."""
        changes = {} if wanted is None else {"settle": Settling() if wanted else None}
        return self.model_copy(update=changes)

    def score(self, state: State, seat: int) -> Fraction:
        """A seat's material plus a multiple of its income. Gold scores nothing."""
        return material(state, seat) + self.income_multiple * income(state, seat)

    def totals(self, state: State) -> dict[tuple[int, ...], Fraction]:
        """Each side's score."""
        return {
            side: sum((self.score(state, seat) for seat in side), Fraction(0))
            for side in state.sides
        }

    def winners(self, state: State) -> tuple[int, ...]:
        totals = self.totals(state)
        first, second, *_ = sorted(totals, key=totals.__getitem__, reverse=True)
        lead = totals[first] - totals[second]
        return first if lead and lead * 100 >= totals[second] * self.lead_percent else ()


class AdjudicatedGame(Game):
    """A Game that stops where its Adjudication says so, and keeps track of who leads."""

    def __init__(self, start: State, adjudication: Adjudication) -> None:
        super().__init__(start)
        self.adjudication = adjudication
        self._leads: dict[int, float] = {}  # the first side's, by turn
        self._far_ahead: list[tuple[int, ...]] = []  # after each player's turn: the side, if any

    def play(self, action: Action, dice: Dice) -> Step:
        step, state = super().play(action, dice), self.state
        if action.kind != "end_turn":
            return step
        totals, rule = self.adjudication.totals(state), self.adjudication.settle
        first, second, *_ = totals.values()
        self._leads[step.turn] = float((first - second) / (first + second or 1))
        if rule and not state.result:
            self._far_ahead.append(side := _far_ahead(state, totals, rule))
            needed = rule.turns * (len(state.seats) - len(state.eliminated))
            if side and self._far_ahead[-needed:].count(side) == needed:
                state.result = Result(side, SETTLED)
        if not state.result and self.adjudication.stop_after == (step.turn, step.seat):
            state.result = Result((), ONE_TURN)
        return step

    @property
    def has_margin(self) -> bool:
        is_test = self.adjudication.goal or self.adjudication.stop_after
        return len(self.start.sides) == 2 and not is_test

    def margin(self) -> float | None:
        """The first of two sides' mean lead up to the turn limit, in percent of both scores.

        From the turn in which a game is won, the winner's lead is 100.
        """
        state = self.state
        if not (self.has_margin and state.result and state.max_turns):
            return None
        winners, leads = state.result.winners, self._leads
        final = 0 if not winners else 1 if winners == state.sides[0] else -1
        played = [leads[turn] for turn in leads if turn < state.turn]
        turns = state.max_turns - self.start.turn
        return round(100 * (fsum(played) + final * (turns - len(played))) / turns, 2) + 0.0


def _far_ahead(
    state: State, totals: Mapping[tuple[int, ...], Fraction], rule: Settling
) -> tuple[int, ...]:
    """The side that leads all the others together by enough, unless an HQ of its is damaged."""
    side = max(totals, key=totals.__getitem__)
    gold = sum(state.gold[seat] for seat in state.seats if seat not in (*side, *state.eliminated))
    others = sum(totals.values()) - totals[side] + Fraction(gold * rule.gold_percent, 100)
    in_danger = any(
        state.board.terrain(tile) == HQ and state.owner(tile) in side for tile in state.structure_hp
    )
    leads = totals[side] and totals[side] * 100 >= others * (100 + rule.lead_percent)
    return side if leads and not in_danger else ()


@dataclass(frozen=True)
class Outcome:
    """How a finished game came out."""

    winners: tuple[int, ...]
    reason: str
    turns: int  # turns begun
    engine: Result  # before adjudication
    scores: tuple[Fraction, ...] | None  # for each seat, if the game was adjudicated

    def to_entry(self, margin: float | None = None) -> EndEntry:
        scores = [round(float(score), 2) for score in self.scores] if self.scores else None
        return EndEntry(list(self.winners), self.reason, self.turns, self.engine, scores, margin)


def decide(state: State, adjudication: Adjudication | None, last_forced_by: str | None) -> Outcome:
    """The outcome of a finished game, given why the harness took its last action, if it did."""
    assert state.result is not None
    winners, reason = state.result
    if adjudication and reason in (SETTLED, ONE_TURN):
        final = tuple(adjudication.score(state, seat) for seat in state.seats) if winners else None
        turns = state.turn + (state.mover != min(set(state.seats) - set(state.eliminated)))
        return Outcome(winners, reason, turns, state.result, final)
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
