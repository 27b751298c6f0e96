"""How a match came out."""

import shlex
from collections import Counter
from pathlib import Path

from rich.console import Console

from llm_arena.records.replay import REPLAY
from llm_arena.records.tally import Tally
from llm_arena.records.transcript import TRANSCRIPT
from llm_arena.results.analysis.running import ReviewedGame
from llm_arena.results.analysis.wording import counted
from llm_arena.results.ratings.wording import total_cost
from llm_arena.runs.match.session import MatchResult
from llm_arena.support.text import count, dollars, plain
from llm_arena.ui.replay.story import headline
from llm_arena.ui.terminal.board import SEAT_COLOURS


def show_result(
    out: Console, result: MatchResult, page: Path | None, reviewed: ReviewedGame | None
) -> None:
    out.print()
    if result.status == "finished":
        told = headline(result.names, result.winners, result.reason, result.turns)
        out.print(plain(told), style="bold")
    for seat, (name, tally) in enumerate(zip(result.names, result.players, strict=True), 1):
        score = f"score {result.scores[seat - 1]:.0f}, " if result.scores else ""
        out.print(f"Player {seat}, {plain(name)}: ", style=SEAT_COLOURS[seat], end="")
        out.print(f"{score}{count(tally.calls, 'call')}, {tally.refused} refused")
        for line in _details(tally):
            out.print(f"  {line}")
        if reviewed and (findings := reviewed.habits[seat - 1].findings):
            habits = Counter(each.habit for each in findings for _ in range(each.count))
            out.print(f"  habits: {', '.join(counted(*each) for each in habits.most_common())}")
    if result.cost and sum(bool(tally.cost) for tally in result.players) > 1:
        out.print(f"The match cost {dollars(result.cost)}.")
    out.print(f"Records: {plain(result.dir / TRANSCRIPT)} and {REPLAY}")
    if page:
        out.print(f"Watch it: {plain(page)}")
    if reviewed:
        out.print(f"Review it: llm-arena analyse {plain(shlex.quote(str(result.dir)))}")


def _details(tally: Tally) -> list[str]:
    lines = []
    if tally.requests:
        unknown = f", usage unknown for {tally.usage_unknown}" if tally.usage_unknown else ""
        served = plain(", ".join(tally.served) or "an unnamed model")
        lines.append(
            f"{count(tally.requests, 'request')} in {tally.seconds:.0f} s{unknown}, cost "
            f"{total_cost([tally])}, served by {served}"
        )
    if tally.requests > tally.usage_unknown:
        lines.append(
            f"tokens: {tally.input_tokens:,} in ({tally.cached_tokens:,} cached), "
            f"{tally.output_tokens:,} out ({tally.reasoning_tokens:,} reasoning)"
        )
    if tally.faults or tally.slips:
        lines.append(
            f"faults: {_by_kind(tally.faults) or 'none'}; {count(tally.slips, 'slip')} of form"
        )
    if tally.failures:
        lines.append(f"failed requests: {_by_kind(tally.failures)}")
    return lines


def _by_kind(counts: Counter[str]) -> str:
    return ", ".join(f"{number} {plain(kind)}" for kind, number in counts.most_common())
