"""How a tournament stands while it is played, and how it came out."""

from collections import Counter, defaultdict
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from llm_arena.puzzles.judge import JUDGE
from llm_arena.ratings.board import Leaderboard
from llm_arena.ratings.report import Report
from llm_arena.ratings.summary import Summary
from llm_arena.tournament.purse import Purse


@dataclass
class Tracker:
    """Kept up by the driver, for a display to read."""

    purse: Purse
    games: int = 0  # in the blocks begun so far
    finished: int = 0
    playing: int = 0
    paused: int = 0
    requests: int = 0  # answered since the driver started
    records: defaultdict[str, Counter[str]] = field(default_factory=lambda: defaultdict(Counter))
    notices: list[str] = field(default_factory=list)

    def count(self, summary: Summary) -> None:
        self.finished += 1
        for number, side in enumerate(summary.sides):
            players = (summary.players[seat - 1] for seat in side)
            for name in {player.name for player in players if player.kind != JUDGE}:
                self.records[name][summary.result(number)] += 1

    def tell(self, notice: str) -> None:
        if notice not in self.notices:
            self.notices.append(notice)


@dataclass(frozen=True, kw_only=True)
class TournamentResult:
    status: str  # finished or paused
    reasons: tuple[str, ...]  # why it is paused
    dir: Path
    games: int  # finished, in the whole tournament
    unfinished: int  # after `add`, those from before are counted too
    cost: float | None  # of the whole tournament; None if any part is unknown
    leaderboard: Leaderboard
    report: Report | None = None  # of puzzles or a comparison

    def to_dict(self) -> dict[str, Any]:
        board = self.leaderboard.to_dict()
        ratings = {key: board[key] for key in ("players", "warnings")}
        return {
            "status": self.status,
            "reasons": list(self.reasons),
            "dir": str(self.dir),
            "games": self.games,
            "unfinished": self.unfinished,
            "cost": self.cost,
            **(self.report.to_dict() if self.report else ratings),
        }
