"""A leaderboard as a static site. It holds the records, so a reader can verify and extend it."""

import os
import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import quote

from llm_arena import text
from llm_arena.errors import InputError
from llm_arena.ratings import wording
from llm_arena.ratings.board import LEADERBOARD, Leaderboard
from llm_arena.ratings.gather import Found, Source, copy_source, gather, record_folders
from llm_arena.ratings.rotations import competitors
from llm_arena.ratings.spreadsheet import to_csv
from llm_arena.records.folder import PLAN
from llm_arena.records.journal import TRANSCRIPT
from llm_arena.records.reading import read_record
from llm_arena.records.replay import PAGE, REPLAY
from llm_arena.records.writing import refuse_links, write_output
from llm_arena.review.loading import load_review
from llm_arena.review.story import headline
from llm_arena.web import charts
from llm_arena.web.page import write_page
from llm_arena.web.templates import asset, policy, template
from llm_arena.workers import map_in_workers

INDEX = "index.html"
_GAMES = "games.html"
_TABLE = "leaderboard.csv"


class _Listed(NamedTuple):
    game: Found
    link: str | None  # to its folder
    result: str


def is_site(folder: Path) -> bool:
    return (folder / INDEX).is_file() and (folder / _GAMES).is_file()


def write_site(leaderboard: Leaderboard, sources: Sequence[Source], site: Path) -> None:
    homes = _homes(sources, site)
    places = {
        game.folder: homes[source.folder] / game.folder.relative_to(source.folder)
        for source in sources
        for game in source.games
    }
    for home in homes.values():
        refuse_links(site, home)
    _refuse_to_replace(site, homes, places)
    write_output(site / LEADERBOARD, leaderboard.to_json())
    for source in sources:
        copy_source(source, homes[source.folder])
    watchable = [
        place
        for place in places.values()
        if place.resolve().is_relative_to(site.resolve())
        and ((place / TRANSCRIPT).exists() or (place / REPLAY).exists())
    ]
    links = {
        place: quote(os.fsencode(place.relative_to(site).as_posix()))
        for place in map_in_workers(_write_replay_page, watchable)
    }
    meetings = defaultdict(list)
    for game in (game for source in sources for game in source.games):
        listed = _Listed(game, links.get(places[game.folder]), _result(game))
        meetings[tuple(sorted(competitors(game)))].append(listed)
    pages = _facts(leaderboard, dict(sorted(meetings.items())))
    write_output(site / _TABLE, to_csv(leaderboard))
    for name in (_GAMES, INDEX):
        write_output(site / name, template(f"site-{name}").render(pages))


def _homes(sources: Sequence[Source], site: Path) -> dict[Path, Path]:
    """Where each source's records go. A lone tournament's go in the site's own folder."""
    homes: dict[Path, Path] = {}
    for source in sources:
        folder = source.folder.resolve()
        if folder.is_relative_to(site.resolve()):
            home = site / folder.relative_to(site.resolve())
        elif len(sources) == 1 and source.plan:
            home = site
        else:
            name = re.sub(r"[^a-z0-9.]+", "-", folder.name.lower())[:100].strip("-.") or "run"
            home = site / "records" / name
            if home in homes.values():
                home = home.with_name(f"{name}_{len(homes) + 1}")
        homes[source.folder] = home
    return homes


def _refuse_to_replace(site: Path, homes: Mapping[Path, Path], places: Mapping[Path, Path]) -> None:
    """An earlier site of the same games may be brought up to date, and nothing else replaced."""
    if site.exists() and not site.is_dir():
        raise InputError(f"{site} is a file. Name a folder for the site.")
    if (site / INDEX).exists() and not (site / LEADERBOARD).exists() and not (site / PLAN).exists():
        raise InputError(f"{site} holds another site. Choose a new folder.")
    if not site.exists() or not any(record_folders(site)):
        return
    origins = {place: folder for folder, place in places.items()}
    for source in gather([site]):
        ours = source.folder in homes.values() and all(
            _has_grown(game.folder, origins.get(game.folder)) for game in source.games
        )
        if not ours:
            raise InputError(
                f"{source.folder} holds other games than these. Choose a new folder for the site."
            )


def _has_grown(copy: Path, origin: Path | None) -> bool:
    if origin is None:
        return False
    if not (copy / TRANSCRIPT).exists() or copy.resolve() == origin.resolve():
        return True
    lines = read_record(copy / TRANSCRIPT).rpartition(b"\n")[0]
    return (origin / TRANSCRIPT).exists() and read_record(origin / TRANSCRIPT).startswith(lines)


def _write_replay_page(folder: Path) -> Path:
    write_page(load_review(folder), folder / PAGE)
    return folder


def _result(game: Found) -> str:
    summary = game.summary
    if not summary.finished:
        return f"Paused in turn {summary.turns}."
    return headline(game.labels, summary.winners, summary.reason, summary.turns)


def _facts(
    leaderboard: Leaderboard, meetings: dict[tuple[str, ...], list[_Listed]]
) -> dict[str, Any]:
    style = asset("site.css")
    return {
        "title": ", ".join(dict.fromkeys(leaderboard.methods["tournaments"])) or "Leaderboard",
        "leaderboard": leaderboard,
        "methods": leaderboard.methods,
        "meetings": meetings,
        "anchors": {sides: f"meeting-{number}" for number, sides in enumerate(meetings, 1)},
        "wording": wording,
        "charts": charts,
        "text": text,
        "style": style,
        "policy": policy(style),
    }
