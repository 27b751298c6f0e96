"""The page of a run that has a report: its scores, with each miss beside a better turn."""

from pathlib import Path
from typing import Any

from llm_arena.analysis.commentary import anchor
from llm_arena.files import refuse_links, write_output
from llm_arena.positions import wording as position_wording
from llm_arena.processes import map_in_workers
from llm_arena.ratings import wording
from llm_arena.ratings.gather import gather
from llm_arena.records.replay import PAGE
from llm_arena.reports import Report
from llm_arena.review.loading import load_review
from llm_arena.review.moments import Moment
from llm_arena.web.data import diagram
from llm_arena.web.page import write_page
from llm_arena.web.site import INDEX, write_site
from llm_arena.web.templates import asset, content_security_policy, template

REPORT_PAGE = "report.html"


def write_report(report: Report, folder: Path) -> Path | None:
    """Write the report's page, if it has one, and the replay pages that it links to."""
    if report.rating:
        return write_rating_site(folder)
    if report.puzzles:
        missed = [each.dir for solver in report.puzzles.players for each in solver.failures]
        page, describe, style = "puzzles.html", _write_puzzle, asset("site.css")
    elif report.positions:
        missed = [each.dir for player in report.positions.players for each in player.costly]
        page, describe = "positions.html", _write_position
        style = asset("site.css") + asset("board.css")
    else:
        return None
    for attempt in missed:
        refuse_links(folder, folder / attempt)
    attempts = map_in_workers(describe, [folder / attempt for attempt in missed])
    text = template(page).render(
        report=report,
        attempts=dict(zip(missed, attempts, strict=True)),
        wording=wording,
        position_wording=position_wording,
        art=asset("art.svg"),
        style=style,
        policy=content_security_policy(style),
    )
    write_output(folder / REPORT_PAGE, text)
    return folder / REPORT_PAGE


def write_rating_site(folder: Path) -> Path:
    """Make a run of `rate` its own site."""
    from llm_arena.ratings.assemble import assemble  # NumPy and SciPy are needed only now

    sources = gather([folder])
    write_site(assemble(sources), sources, folder)
    return folder / INDEX


def _write_puzzle(folder: Path) -> dict[str, Any]:
    """Write the replay page of one attempt at a puzzle, and give the player's calls."""
    review = load_review(folder)
    write_page(review, folder / PAGE)
    return {"calls": [_call(moment) for moment in review.moments[1:] if moment.seat == 1]}


def _write_position(folder: Path) -> dict[str, Any]:
    """Write the replay page of a costly turn, and give what its two boards show."""
    review = load_review(folder)
    write_page(review, folder / PAGE)
    for step, turn in review.judged_steps().items():
        calls = [_call(moment) for moment in review.moments[step:]]
        link = PAGE + anchor(turn.seat, turn.turn, better=True)
        return diagram(review, step, turn) | {"calls": calls, "link": link}
    return {}  # its analysis could not be saved


def _call(moment: Moment) -> str:
    return moment.label if moment.status == "accepted" else f"{moment.label} ({moment.status})"
