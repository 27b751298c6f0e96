"""The true game, its dice and its journal. Players reach it only through their Seats."""

from typing import Any

from llm_arena.records.journal import Journal
from llm_arena.records.replay import step_to_dict
from tactics_engine import Action, Game, State
from tactics_engine.dice import Dice
from tactics_engine.game import Step


class Table:
    def __init__(self, start: State, dice: Dice, journal: Journal) -> None:
        self.game = Game(start)
        self.journal = journal
        self.forced_by: dict[int, str] = {}  # for each step that the harness took, why
        self.dice = dice

    def play(self, action: Action, forced_by: str | None = None) -> Step:
        index = len(self.game.steps)
        step = self.game.play(action, self.dice)
        if forced_by:
            self.forced_by[index] = forced_by
        self.journal.record("action", index=index, **self._describe(index, step))
        return step

    def actions(self) -> list[dict[str, Any]]:
        """The replay's list of actions."""
        return [self._describe(index, step) for index, step in enumerate(self.game.steps)]

    def _describe(self, index: int, step: Step) -> dict[str, Any]:
        return {**step_to_dict(step), "forced_by": self.forced_by.get(index)}
