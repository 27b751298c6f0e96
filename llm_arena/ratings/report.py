"""`report.json`: what a run of puzzles or a comparison came to."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from llm_arena.ratings.gather import Source

if TYPE_CHECKING:
    from llm_arena.ratings.comparison import Comparison
    from llm_arena.ratings.puzzle_scores import PuzzleScores

REPORT = "report.json"
REPORT_FORMAT = "llm-arena-report"
REPORT_VERSION = 1


@dataclass(frozen=True)
class Report:
    """A comparison on puzzles has both."""

    comparison: "Comparison | None"
    puzzles: "PuzzleScores | None"

    @property
    def has_failures(self) -> bool:
        return bool(self.puzzles and any(each.failures for each in self.puzzles.players))

    def to_dict(self) -> dict[str, Any]:
        scores = self.puzzles.to_dict() if self.puzzles else {}
        if self.comparison:
            scores = self.comparison.to_dict() | ({"puzzles": scores} if scores else {})
        return {"format": REPORT_FORMAT, "version": REPORT_VERSION, **scores}


def make_report(source: Source) -> Report | None:
    """None for a tournament or a match."""
    plan = source.plan
    if plan is None or not (plan.course.puzzles or plan.min_effect):
        return None
    from llm_arena.ratings.comparison import compare  # NumPy and SciPy are needed only now
    from llm_arena.ratings.puzzle_scores import score_puzzles

    finished = {game.folder.name: game.summary for game in source.games if game.summary.finished}
    return Report(
        compare(plan, finished) if plan.min_effect else None,
        score_puzzles(plan, finished) if plan.course.puzzles else None,
    )
