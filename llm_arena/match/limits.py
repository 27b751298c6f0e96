"""The limits that end a turn that is going nowhere."""

from pydantic import BaseModel, ConfigDict, PositiveInt

from tactics_engine import View
from tactics_engine.board import BUILDING


class Limits(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")

    base_calls: PositiveInt = 12
    calls_per_unit: PositiveInt = 6
    refusals: PositiveInt = 10
    idle_replies: PositiveInt = 5  # in a row, with no accepted action
    idle_turns: PositiveInt = 3  # in a row, with no accepted action and no end_turn
    notes_characters: PositiveInt = 800
    reply_characters: PositiveInt = 100_000  # of all the calls in one reply

    def calls(self, view: View) -> int:
        """Grows with all that can take an order: units and Buildings."""
        state = view.position
        buildings = state.holdings[view.seat] & state.board.masks[BUILDING]
        orderable = state.armies[view.seat].bit_count() + buildings.bit_count()
        return self.base_calls + self.calls_per_unit * orderable
