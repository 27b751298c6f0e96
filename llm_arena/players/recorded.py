"""Stands in for a player that is not a model, by making the calls on its record."""

from llm_arena.conversation import ToolCall
from llm_arena.match.seat import Seat
from llm_arena.match.tools import TOOLS


class RecordedPlayer:
    async def play_turn(self, seat: Seat) -> None:
        while seat.to_move and (entry := seat.recall("call")):
            fields = {key: str(entry.get(key)) for key in ("id", "name", "arguments")}
            seat.call(ToolCall.model_validate(fields), offered=TOOLS)
