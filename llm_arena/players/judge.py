"""The player's opponent in a puzzle, which tests a defence by searching for a win."""

from random import Random

from llm_arena.game.outcome import Goal
from llm_arena.game.puzzles.search import winning_line
from tactics_engine import Action, View
from tactics_engine.actions import END_TURN


class Judge:
    """Plays seat 2: a winning line if the goal was "hold" and one exists, or else it passes.

    In a position it holds the seat that never moves.
    """

    def __init__(self, goal: Goal | None, random: Random) -> None:
        self._line: list[Action] | None = None if goal == "hold" else []

    def next_action(self, view: View) -> Action:
        if self._line is None:
            self._line = list(winning_line(view.hypothetical()) or ())
        return self._line.pop(0) if self._line else END_TURN
