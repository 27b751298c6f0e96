"""The page of a run of puzzles: the scores, and each failure with a solution beside it."""

from pathlib import Path

from llm_arena.files import refuse_links, write_output
from llm_arena.processes import map_in_workers
from llm_arena.ratings import wording
from llm_arena.ratings.report import Report
from llm_arena.records.replay import PAGE
from llm_arena.review.loading import load_review
from llm_arena.web.page import write_page
from llm_arena.web.templates import asset, content_security_policy, template

REPORT_PAGE = "report.html"


def write_report(report: Report, folder: Path) -> Path:
    """Write the report's page and a replay page for each failure. Returns the report's path."""
    assert report.puzzles is not None
    failed = [folder / f.dir for solver in report.puzzles.players for f in solver.failures]
    for attempt in failed:
        refuse_links(folder, attempt)
    attempts = dict(zip(failed, map_in_workers(_write_attempt, failed), strict=True))
    style = asset("site.css")
    text = template("report.html").render(
        report=report,
        attempt=lambda failure: attempts[folder / failure.dir],
        wording=wording,
        style=style,
        policy=content_security_policy(style),
    )
    write_output(folder / REPORT_PAGE, text)
    return folder / REPORT_PAGE


def _write_attempt(folder: Path) -> list[str]:
    """Write the replay page of one attempt at a puzzle, and return the player's calls."""
    review = load_review(folder)
    write_page(review, folder / PAGE)
    return [
        moment.label if moment.status == "accepted" else f"{moment.label} ({moment.status})"
        for moment in review.moments[1:]
        if moment.seat == 1
    ]
