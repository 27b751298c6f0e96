"""The link from a replay page back to the page that lists it: a site's games, or a report."""

import os
from pathlib import Path

from llm_arena.results.ratings.board import LEADERBOARD
from llm_arena.results.ratings.report import REPORT
from llm_arena.ui.web.page import BackLink

GAMES_PAGE = "games.html"
REPORT_PAGE = "report.html"
_LABELS = {GAMES_PAGE: "All games", REPORT_PAGE: "The report"}
_DEEPEST = 4  # as in SITE/records/RUN/games/GAME


def back_link(folder: Path, listing: Path, game_id: str = "") -> BackLink:
    """From a game's folder to a page above it, at that game's row."""
    address = Path(os.path.relpath(listing, folder)).as_posix()
    return BackLink(f"{address}#{game_id}" if game_id else address, _LABELS[listing.name])


def find_back_link(folder: Path, game_id: str = "") -> BackLink | None:
    """For a page that is written again, if it lies in a site or under a report."""
    folder = folder.resolve()
    for above in [folder, *folder.parents[:_DEEPEST]]:
        for listing in (above / name for name in _LABELS):
            if listing.is_file() and any((above / n).is_file() for n in (LEADERBOARD, REPORT)):
                return back_link(folder, listing, game_id)
    return None
