"""The viewer's own pages, which share the site's frame, styles and tables."""

import time
from typing import Any

from llm_arena.results.ratings import wording
from llm_arena.results.ratings.board import Leaderboard
from llm_arena.results.ratings.report import Report
from llm_arena.support import text
from llm_arena.ui.viewer import rows
from llm_arena.ui.web import charts
from llm_arena.ui.web.templates import asset, content_security_policy, template


def render(name: str, **variables: Any) -> str:
    style = asset("site.css") + asset("view/lists.css")
    script = asset("view/polling.js") + asset("view/lists.js")
    return template(f"view/{name}.html").render(
        variables,
        style=style,
        script=script,
        policy=content_security_policy(style, script, served=True),
        text=text,
        figures=rows,
        date=_date,
    )


def render_standings(
    leaderboard: Leaderboard | None = None,
    report: Report | None = None,
    unjudged: int = 0,
    problem: str = "",
) -> str:
    return template("view/standings.html").render(
        leaderboard=leaderboard,
        report=report,
        unjudged=unjudged,
        problem=problem,
        entrant_pages={},
        wording=wording,
        charts=charts,
        text=text,
    )


def _date(seconds: float) -> str:
    return time.strftime("%Y-%m-%d %H:%M", time.localtime(seconds)) if seconds else ""
