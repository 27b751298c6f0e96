"""`tournament`: every meeting of a file plays every seed, and the leaderboard is the report."""

from llm_arena.runs.kinds.base import Run


class Tournament(Run):
    kind = "tournament"
    finds_gaps = True
