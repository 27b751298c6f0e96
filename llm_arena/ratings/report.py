"""`report.json`: what a run of puzzles or a comparison came to."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from llm_arena.ratings.gather import Source, games_digest
from llm_arena.records.migrations import REPORT_FORMAT, current_version

if TYPE_CHECKING:
    from llm_arena.ratings.comparison import Comparison
    from llm_arena.ratings.puzzle_scores import PuzzleScores

REPORT = "report.json"


@dataclass(frozen=True)
class Report:
    """A verdict, puzzle scores or both. It is a cache, so it names its method and its inputs."""

    method: str
    inputs: str
    comparison: "Comparison | None"
    puzzles: "PuzzleScores | None"

    @property
    def has_failures(self) -> bool:
        return bool(self.puzzles and any(each.failures for each in self.puzzles.players))

    def to_dict(self) -> dict[str, Any]:
        scores = self.puzzles.to_dict() if self.puzzles else {}
        if self.comparison:
            scores = self.comparison.to_dict() | ({"puzzles": scores} if scores else {})
        head = {"format": REPORT_FORMAT, "version": current_version(REPORT_FORMAT)}
        return {**head, "method": self.method, "inputs": self.inputs, **scores}


def make_report(source: Source) -> Report | None:
    """The report of puzzles or a comparison. Other runs have none."""
    plan = source.plan
    if plan is None or not (plan.config.puzzles or plan.min_effect):
        return None
    from llm_arena.ratings.comparison import compare  # NumPy and SciPy are needed only now
    from llm_arena.ratings.method import method_digest
    from llm_arena.ratings.puzzle_scores import score_puzzles

    begun = {game.folder.name: game.summary for game in source.games}
    return Report(
        method_digest(),
        games_digest([source]),
        compare(plan, begun) if plan.min_effect else None,
        score_puzzles(plan, begun) if plan.config.puzzles else None,
    )
