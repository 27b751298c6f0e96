"""`report.json`: what a run of puzzles, positions, `compare` or `rate` came to."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from llm_arena.analysis.caches import FILES, Judgements
from llm_arena.analysis.running import EFFORT
from llm_arena.positions.levels import level_losses
from llm_arena.positions.losses import judge_attempts
from llm_arena.positions.scores import PositionScores, losses_of, score_positions
from llm_arena.ratings.gather import Source, games_digest
from llm_arena.records.migrations import REPORT_FORMAT, current_version
from llm_arena.text import fingerprint

if TYPE_CHECKING:
    from llm_arena.ratings.comparison import Comparison
    from llm_arena.ratings.puzzle_scores import PuzzleScores
    from llm_arena.ratings.rated import Rated

REPORT = "report.json"


@dataclass(frozen=True)
class Report:
    """A rating, or a verdict, scores or both. It is a cache, so it names its method and inputs."""

    method: str
    inputs: str
    comparisons: "Sequence[Comparison]" = ()  # of each two players
    puzzles: "PuzzleScores | None" = None
    positions: PositionScores | None = None
    rating: "Rated | None" = None

    @property
    def comparison(self) -> "Comparison | None":
        """That of the first two players."""
        return self.comparisons[0] if self.comparisons else None

    @property
    def has_failures(self) -> bool:
        return bool(self.puzzles and any(each.failures for each in self.puzzles.players))

    @property
    def has_costly_turns(self) -> bool:
        return bool(self.positions and any(each.costly for each in self.positions.players))

    def to_dict(self) -> dict[str, Any]:
        figures = self.puzzles or self.positions or self.rating
        scores = figures.to_dict() if figures else {}
        if self.comparison:
            kind = "puzzles" if self.puzzles else "positions"
            scores = self.comparison.to_dict() | ({kind: scores} if scores else {})
        if self.comparisons[1:]:
            scores["comparisons"] = [each.to_dict() for each in self.comparisons]
        head = {"format": REPORT_FORMAT, "version": current_version(REPORT_FORMAT)}
        return {**head, "method": self.method, "inputs": self.inputs, **scores}


def make_report(source: Source, *, caches: bool = True) -> Report | None:
    """The report of a run, unless it is a tournament. Without `caches`, turns are judged again."""
    plan = source.plan
    if plan is None or not (plan.config.single_turns or plan.stops_itself):
        return None
    from llm_arena.ratings.comparison import compare_all  # NumPy and SciPy are needed only now
    from llm_arena.ratings.method import method_digest
    from llm_arena.ratings.puzzle_scores import score_puzzles
    from llm_arena.ratings.rated import rated

    begun = {game.folder.name: game.summary for game in source.games}
    method, positions, losses = method_digest(), None, {}
    if plan.config.positions:
        judged = dict(judge_attempts(source.folder, begun, caches=caches))
        positions, losses = score_positions(plan, begun, judged), losses_of(plan, judged)
        method = fingerprint([method, FILES[Judgements], EFFORT, level_losses()])
    return Report(
        method,
        games_digest([source]),
        comparisons=compare_all(plan, begun, losses) if plan.min_effect else (),
        puzzles=score_puzzles(plan, begun) if plan.config.puzzles else None,
        positions=positions,
        rating=rated(source) if plan.rating else None,
    )
