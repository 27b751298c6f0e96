"""Who is ahead in a game of two sides: when it is settled, and by what margin it was won."""

from collections.abc import Sequence
from fractions import Fraction
from math import fsum

from pydantic import BaseModel, ConfigDict, NonNegativeInt, PositiveInt

from llm_arena.game.journal import RecordedGame
from llm_arena.game.outcome import Adjudication
from tactics_engine import Action, Game, State, apply
from tactics_engine.actions import END_TURN
from tactics_engine.board import HQ
from tactics_engine.dice import LoadedDice
from tactics_engine.game import Step


class SettleRule(BaseModel):
    """When a side is so far ahead that playing on would waste turns. No player is told of it."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    lead_percent: PositiveInt = 25
    gold_percent: NonNegativeInt = 70  # of the other side's gold, which could still become units
    turns: PositiveInt = 3  # for which the lead must hold


USUAL_RULE = SettleRule()


class Scorekeeper:
    """Notes the scores after each player's turn, in a game that it follows or plays again."""

    def __init__(self, start: State, adjudication: Adjudication, rule: SettleRule) -> None:
        self.settled: tuple[int, ...] = ()  # the first side for which the rule was met
        self._state, self._adjudication, self._rule = start.copy(), adjudication, rule
        self._first_turn = self._settled_turn = start.turn
        self._leads: dict[int, float] = {}  # the first side's, by turn
        self._far_ahead: tuple[int, ...] = ()  # the side that is, if any
        self._held: list[int] = []  # the round of each player's turn after which it has been
        self._played = 0

    def settled_in(self, game: Game) -> tuple[int, ...]:
        """Catch up with a game between two turns, when no move can be taken back any more."""
        for step in game.steps[self._played :]:
            self.play(step.action, step.rolls)
        return self.settled

    def follow(self, game: RecordedGame) -> None:
        """Score a new game's own position as it is played, so that no action is played twice."""
        self._state = game.state
        game.observers.append(self._observe)

    def _observe(self, index: int, step: Step) -> None:
        self._note(step.action, step.turn)

    def play(self, action: Action, rolls: Sequence[int]) -> None:
        turn = self._state.turn
        apply(self._state, action, LoadedDice(rolls))
        self._played += 1
        self._note(action, turn)

    def _note(self, action: Action, turn: int) -> None:
        state = self._state
        if action != END_TURN:
            return
        scores = [sum(self._adjudication.score(state, n) for n in side) for side in state.sides]
        self._leads[turn] = float((scores[0] - scores[1]) / (sum(scores) or 1))
        side, turns = self._side_far_ahead(scores), self._rule.turns
        held = self._held = [*self._held, turn] if side == self._far_ahead else [turn]
        self._far_ahead = side
        # A rule set may give a player several turns in a round, and the lead must last in rounds.
        has_held = len(held) >= turns * len(state.seats) and state.turn - held[0] >= turns
        if not self.settled and side and has_held:
            self.settled, self._settled_turn = side, state.turn

    def _side_far_ahead(self, scores: Sequence[Fraction | int]) -> tuple[int, ...]:
        """The side that leads by enough, unless its HQ is damaged."""
        state, rule, leader = self._state, self._rule, int(scores[1] > scores[0])
        side = state.sides[leader]
        gold = sum(state.gold[n] for n in state.sides[1 - leader] if n not in state.eliminated)
        other = scores[1 - leader] + Fraction(gold * rule.gold_percent, 100)
        leads = scores[leader] and scores[leader] * 100 >= other * (100 + rule.lead_percent)
        in_danger = any(
            state.board.terrain(tile) == HQ and state.owner(tile) in side
            for tile in state.structure_hp
        )
        return side if leads and not in_danger else ()

    def margin(self, winners: Sequence[int]) -> float | None:
        """The first side's mean lead up to the turn limit, in percent of both sides' scores.

        The winner's lead is 100 from the turn in which the game was won or settled. So a margin is
        the same whether or not a settled game was played on.
        """
        state = self._state
        if not state.max_turns:
            return None
        decided = self._settled_turn if winners and self.settled == tuple(winners) else state.turn
        played = [lead for turn, lead in self._leads.items() if turn < decided]
        final = 0 if not winners else 1 if winners[0] in state.sides[0] else -1
        turns = state.max_turns - self._first_turn
        return round(100 * (fsum(played) + final * (turns - len(played))) / turns, 2) + 0.0
