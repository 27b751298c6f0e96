"""A run's report in the terminal."""

from pathlib import Path

from rich.console import Console

from llm_arena.records.replay import PAGE
from llm_arena.results.ratings.report import Report
from llm_arena.support.text import plain
from llm_arena.ui.terminal.console import show_table

_MISSES_SHOWN = 2  # for each player


def show_report(out: Console, report: Report, folder: Path) -> None:
    for number, (headings, rows, words) in enumerate(report.tables):
        if rows:
            show_table(out, headings, rows, words=words)
        if rows and report.note and not number:
            out.print(f"\n{report.note}", style="grey50")
    for name, misses in () if report.conclusion else report.misses.items():
        for miss in misses[:_MISSES_SHOWN]:
            out.print(f"\n{plain(name)}, {miss.title.lower()} ({plain(miss.about)}):")
            out.print(f"  {plain(miss.why)}")
            out.print(f"  {plain(folder / miss.dir / PAGE)}")
    for number, sentence in enumerate(report.conclusion):
        out.print(sentence if number else f"\n{sentence}", style=None if number else "bold")
