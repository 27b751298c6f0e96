"""A comparison's verdict, and scores on puzzles."""

from pathlib import Path

from rich.console import Console

from llm_arena.ratings import wording
from llm_arena.ratings.report import Report
from llm_arena.records.replay import PAGE
from llm_arena.terminal.tables import show_table
from llm_arena.text import plain

_FAILURES_SHOWN = 2  # for each player


def show_report(out: Console, report: Report, folder: Path) -> None:
    comparison, puzzles = report.comparison, report.puzzles
    if puzzles and puzzles.players:
        show_table(out, *wording.puzzle_table(puzzles), words={0})
    elif comparison and comparison.pairs:
        rows = (
            [plain(row.name), f"{score:.0%}", wording.record(row)]
            for row, score in zip(comparison.players, comparison.scores, strict=True)
        )
        show_table(out, ["", "Score", "W-D-L"], rows, words={0})
    solvers = puzzles.players if puzzles else []
    usage = [each.usage for each in solvers] or (comparison.players if comparison else [])
    headings, spent = wording.usage_table(usage, "A puzzle" if puzzles else "A game")
    if spent:
        show_table(out, headings, spent, words={0, len(headings) - 1})
    for solver in () if comparison else solvers:
        for failure in solver.failures[:_FAILURES_SHOWN]:
            out.print(
                f"\n{plain(solver.usage.name)} missed {failure.number}, on {plain(failure.theme)}:"
            )
            out.print(f"  {plain(folder / failure.dir / PAGE)}")
            out.print(f"  A solution: {plain('; '.join(failure.solution))}")
    if comparison:
        out.print(f"\n{wording.verdict(comparison)}", style="bold")
        out.print(wording.evidence(comparison))
