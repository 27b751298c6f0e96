"""An agent that asks for several replies at once, and plays the one whose attacks forecast best.

llm-arena match examples/best_of_n.py:BestOfN,model=ollama:qwen3:8b,temperature=1 bot:greedy
"""

import asyncio
import json
from contextlib import suppress
from typing import Any

from llm_arena import AgentTurn
from tactics_engine import EngineError, View

SAMPLES = 4


class BestOfN:
    async def play_turn(self, turn: AgentTurn) -> None:
        while not turn.done:
            asking = (turn.generate(turn.messages, tools=turn.tools) for _ in range(SAMPLES))
            replies = await asyncio.gather(*asking)
            turn.step(max(replies, key=lambda reply: self.worth(reply, turn.view)))

    def worth(self, reply: dict[str, Any], view: View) -> float:
        """The damage that a reply's attacks should do, less that of the counterattacks."""
        places = {view.name(unit): unit.at for unit in view.units}
        stands, total = dict(places), 0.0
        for call in reply.get("tool_calls", []):
            with suppress(EngineError, ValueError, LookupError, TypeError):  # a bad call is worth 0
                tool, given = call["function"]["name"], json.loads(call["function"]["arguments"])
                unit = given["unit"]
                if tool == "move":
                    stands[unit] = given["x"], given["y"]
                elif tool == "attack":
                    forecast = view.forecast(places[unit], stands[unit], places[given["target"]])
                    total += forecast.mean("damage") - forecast.mean("counter")
        return total if reply.get("tool_calls") else -1
