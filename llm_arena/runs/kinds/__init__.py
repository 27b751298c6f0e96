"""The kinds of run. A new kind is a module here with a subclass of Run, and a line in KINDS."""

from llm_arena.records.plans.plan import Plan
from llm_arena.runs.kinds.base import Run
from llm_arena.runs.kinds.comparison import Comparing
from llm_arena.runs.kinds.crossed import CrossedRun
from llm_arena.runs.kinds.positions import PositionRun
from llm_arena.runs.kinds.puzzles import PuzzleRun
from llm_arena.runs.kinds.rating import RatingRun
from llm_arena.runs.kinds.tournament import Tournament
from llm_arena.support.errors import InputError
from tactics_engine.errors import quote

KINDS = {
    each.kind: each
    for each in (Tournament, CrossedRun, RatingRun, Comparing, PositionRun, PuzzleRun)
}


def run_of(plan: Plan) -> Run:
    if plan.kind not in KINDS:
        raise InputError(f"This release has no runs of kind {quote(plan.kind)}. Upgrade llm-arena.")
    return KINDS[plan.kind](plan)
