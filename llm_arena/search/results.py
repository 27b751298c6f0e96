"""What a search is asked for, and what it gives. This module loads without Numba."""

from typing import Any, NamedTuple

from llm_arena.game.messages import assistant_message
from llm_arena.game.turns.prediction import planned_calls
from tactics_engine import Action, View


class Style(NamedTuple):
    """The faults of a search that is to play below its best. The default has none."""

    replies: bool = True  # whether it searches the enemy's reply
    guesses: bool = True  # whether it allows for enemies that it cannot see
    temperature: int = 0  # of the policy's first plan. At 16 it varies as the trained turns do.


class Turn(NamedTuple):
    """The best turn that a search found."""

    actions: tuple[Action, ...]  # ending in end_turn, unless the game should end before that
    chance: float  # of winning after it, with a draw as a half
    positions: int  # that were searched

    def message(self, view: View) -> dict[str, Any]:
        """The turn as an assistant message for `Env.step`. `view` is the one that was searched."""
        return assistant_message(planned_calls(view, self.actions))
