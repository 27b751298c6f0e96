"""The report of puzzles, positions, `compare` or `rate` in the terminal."""

from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING

from rich.console import Console

from llm_arena.positions import wording as position_wording
from llm_arena.positions.scores import PositionScores
from llm_arena.ratings import wording
from llm_arena.ratings.board import Standing
from llm_arena.records.replay import PAGE
from llm_arena.reports import Report
from llm_arena.terminal.console import show_table
from llm_arena.text import plain

if TYPE_CHECKING:
    from llm_arena.ratings.comparison import Comparison
    from llm_arena.ratings.puzzle_scores import PuzzleScores
    from llm_arena.ratings.rated import Rated

_EXAMPLES = 2  # for each player


def show_report(out: Console, report: Report, folder: Path) -> None:
    examples = 0 if report.comparison else _EXAMPLES
    if report.rating:
        _show_rating(out, report.rating)
    elif report.puzzles:
        _show_puzzles(out, report.puzzles, folder, examples)
    elif report.positions:
        _show_positions(out, report.positions, examples)
    elif report.comparison:
        _show_records(out, report.comparison)
    for comparison in report.comparisons:
        out.print(f"\n{wording.verdict(comparison)}", style="bold")
        out.print(wording.evidence(comparison))


def _show_usage(out: Console, players: Iterable[Standing], each: str) -> None:
    headings, rows = wording.usage_table(players, each)
    if rows:
        show_table(out, headings, rows, words={0, len(headings) - 1})


def _show_rating(out: Console, rated: "Rated") -> None:
    if rated.levels:
        headings, rows = wording.levels_table(rated.levels)
        show_table(out, headings[1:], [row[1:] for row in rows], words={0})
    _show_usage(out, [rated.player], "A game")
    out.print(f"\n{wording.rating(rated)}", style="bold")
    if why := wording.RATING_STOPS.get(rated.stopped_by):
        out.print(why)


def _show_puzzles(out: Console, puzzles: "PuzzleScores", folder: Path, examples: int) -> None:
    if puzzles.players:
        show_table(out, *wording.puzzle_table(puzzles), words={0})
    _show_usage(out, (each.usage for each in puzzles.players), "A puzzle")
    for solver in puzzles.players:
        for failure in solver.failures[:examples]:
            name = plain(solver.usage.name)
            out.print(f"\n{name} missed {failure.number}, on {plain(failure.theme)}:")
            out.print(f"  {plain(folder / failure.dir / PAGE)}")
            out.print(f"  A solution: {plain('; '.join(failure.solution))}")


def _show_positions(out: Console, positions: PositionScores, examples: int) -> None:
    if positions.players:
        show_table(out, *position_wording.loss_table(positions), words={0})
        out.print(f"\n{position_wording.NOTE}", style="grey50")
    _show_usage(out, (each.usage for each in positions.players), "A position")
    for player in positions.players:
        for turn in player.costly[:examples]:
            name = plain(player.usage.name)
            out.print(f"\n{name} gave away {turn.loss:.0f} points in position {turn.number}:")
            out.print(f"  {plain(turn.why)}")


def _show_records(out: Console, comparison: "Comparison") -> None:
    if comparison.pairs:
        rows = (
            [plain(row.name), f"{score:.0%}", wording.record(row)]
            for row, score in zip(comparison.players, comparison.scores, strict=True)
        )
        show_table(out, ["", "Score", "W-D-L"], rows, words={0})
    _show_usage(out, comparison.players, "A game")
