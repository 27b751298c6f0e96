"""The page of a run that has a report: its scores, and each miss beside a better turn."""

from pathlib import Path

from llm_arena.records.replay import PAGE
from llm_arena.results.ratings.gather import gather
from llm_arena.results.ratings.report import Report
from llm_arena.support.files import refuse_links, write_output
from llm_arena.support.processes import map_in_workers
from llm_arena.ui.replay.loading import load_review
from llm_arena.ui.web.back_links import REPORT_PAGE, back_link
from llm_arena.ui.web.page import write_page
from llm_arena.ui.web.site import INDEX, cost_sentence, write_site
from llm_arena.ui.web.templates import asset, content_security_policy, template


def write_report(report: Report, folder: Path) -> Path | None:
    """Write the report's page, if it has one, and the replay pages that it links to."""
    if report.page == "site":
        from llm_arena.results.ratings.assemble import (
            assemble,  # NumPy and SciPy are needed only now
        )

        sources = gather([folder])
        write_site(assemble(sources), sources, folder)
        return folder / INDEX
    if report.page is None:
        return None
    missed = [miss.dir for misses in report.misses.values() for miss in misses]
    for attempt in missed:
        refuse_links(folder, folder / attempt)
    calls = map_in_workers(_write_attempt, [(folder, attempt) for attempt in missed])
    style = asset("site.css")
    text = template("report.html").render(
        report=report,
        calls=dict(zip(missed, calls, strict=True)),
        total_cost=cost_sentence(gather([folder], single_turns=True)),
        style=style,
        policy=content_security_policy(style),
    )
    write_output(folder / REPORT_PAGE, text)
    return folder / REPORT_PAGE


def _write_attempt(attempt: tuple[Path, str]) -> list[str]:
    """Write the replay page of one attempt, and return the player's calls."""
    run, within = attempt
    review = load_review(folder := run / within)
    write_page(review, folder / PAGE, back=back_link(folder, run / REPORT_PAGE))
    return [
        moment.label if moment.status == "accepted" else f"{moment.label} ({moment.status})"
        for moment in review.moments[1:]
        if moment.seat == review.moments[0].state.mover
    ]
