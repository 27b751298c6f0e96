"""What is on screen before and while a tournament is played."""

import asyncio
import time
from datetime import timedelta
from typing import TYPE_CHECKING

from rich.console import Console, Group, RenderableType
from rich.live import Live
from rich.progress_bar import ProgressBar
from rich.text import Text

from llm_arena.runs.scheduling.scheduler import Tracker
from llm_arena.support.text import count, dollars, plain
from llm_arena.ui.terminal.console import make_table, show_table

if TYPE_CHECKING:
    from llm_arena.runs.scheduling.dry_run import DryRun, Share

_REFRESH = 0.25  # seconds
_LOG_EVERY = 15  # seconds, where there is no screen to redraw
_MOST_ROWS = 12


async def show_progress(alerts: Console, tracker: Tracker) -> None:
    """Show how the tournament stands, until this is cancelled."""
    began = logged = time.monotonic()
    told = 0

    def tell() -> None:
        nonlocal told
        for notice in tracker.notices[told:]:
            alerts.print(plain(notice), style="yellow")
        told = len(tracker.notices)

    with Live(console=alerts, auto_refresh=False, transient=True) as live:
        try:
            while True:
                tell()
                now = time.monotonic()
                line = _status(tracker, now - began)
                if alerts.is_terminal:
                    live.update(_screen(tracker, line), refresh=True)
                elif now - logged >= _LOG_EVERY:
                    logged = now
                    alerts.print(line)
                await asyncio.sleep(_REFRESH)
        finally:
            tell()


def _status(tracker: Tracker, seconds: float) -> str:
    parts = [
        f"{tracker.finished:,} of {count(tracker.games, 'game')}",
        f"{tracker.playing} playing",
    ]
    if tracker.paused:
        parts.append(f"{tracker.paused:,} paused")
    if tracker.requests:
        parts.append(count(tracker.requests, "request"))
    spent, budget = tracker.budget.paid, tracker.budget.dollars
    if spent or budget:
        cap = f" of ${budget:g}" if budget else ""
        parts.append(f"{dollars(spent)}{cap} spent")
    return ", ".join([*parts, str(timedelta(seconds=int(seconds)))])


def _screen(tracker: Tracker, line: str) -> RenderableType:
    records = sorted(tracker.records.items(), key=lambda each: each[1]["loss"] - each[1]["win"])
    rows = [
        [plain(name), *(f"{record[key]:,}" for key in ("win", "draw", "loss"))]
        for name, record in records[:_MOST_ROWS]
    ]
    bar = ProgressBar(max(1, tracker.games), tracker.finished, width=60)
    table = [make_table(["So far", "Won", "Drawn", "Lost"], rows, words={0})] if rows else []
    return Group(*table, Text(line), bar)


def show_forecast(out: Console, forecast: "DryRun") -> None:
    def row(name: str, part: "Share | DryRun") -> list[str]:
        span = f"{dollars(part.low_cost)} to {dollars(part.high_cost)}" if part.cost else ""
        tokens = (f"{int(float(f'{n:.2g}')):,}" for n in (part.input_tokens, part.output_tokens))
        return [plain(name), f"{part.games:,}", *tokens, dollars(part.cost), span]

    limit = f", within a budget of ${forecast.budget:g}" if forecast.budget else ""
    out.print(f"{count(forecast.games, 'game')} on {count(forecast.seeds, 'seed')}{limit}.")
    rows = [*(row(share.name, share) for share in forecast.players), row("All", forecast)]
    headings = ["Entrant", "Games", "Tokens in", "Tokens out", "Likely cost", "Range"]
    show_table(out, headings, rows, words={0})
    out.print()
    if forecast.input_tokens:
        out.print(
            "Tokens and costs are estimates. The range runs from a whole turn in each reply, with "
            "little thinking, to one call a reply."
        )
    if forecast.outlook:
        out.print(forecast.outlook)
    if not forecast.rated:
        return
    if gap := forecast.detectable_gap:
        out.print(
            f"The games can detect a rating gap of about {gap:.0f} points, four times in five: "
            f"that of a player who scores {1 / (1 + 10 ** (-gap / 400)):.0%} against the other."
        )
    else:
        out.print("The games are too few to detect any rating gap reliably.")
