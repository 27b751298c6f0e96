"""An agent that plans each turn in words before it acts, and remembers its last plan.

llm-arena match examples/plan_then_act.py:Planner,model=ollama:qwen3:8b bot:greedy
"""

from llm_arena import AgentTurn

PLAN = "Before you give any orders, write a plan for this turn in at most five sentences."
ACT = "Now carry out your plan with tool calls, and end your turn."


class Planner:
    def __init__(self) -> None:
        self.last_plan = "none"

    async def play_turn(self, turn: AgentTurn) -> None:
        system, board = turn.messages[:2]
        board["content"] += f"\n\nYour last plan was: {self.last_plan}\n{PLAN}"
        self.last_plan = (await turn.generate([system, board]))["content"]
        plan = {"role": "assistant", "content": self.last_plan}
        opening = [system, board, plan, {"role": "user", "content": ACT}]
        while not turn.done:
            turn.step(await turn.generate([*opening, *turn.messages[2:]], tools=turn.tools))
