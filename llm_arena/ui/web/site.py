"""A leaderboard as a static site. It holds the records, so a reader can verify and extend it."""

import os
import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any
from urllib.parse import quote

from llm_arena.records.folder import PLAN
from llm_arena.records.replay import PAGE, REPLAY
from llm_arena.records.tally import Tally
from llm_arena.records.transcript import TRANSCRIPT
from llm_arena.results.analysis import commentary
from llm_arena.results.analysis import wording as reviews
from llm_arena.results.analysis.caches import add_analyses, read_analyses
from llm_arena.results.analysis.games import GameFile, games_of
from llm_arena.results.analysis.profiles import Profile, profiles_of
from llm_arena.results.analysis.report import entrant_report
from llm_arena.results.analysis.running import ReviewedGame, with_habits
from llm_arena.results.ratings import wording
from llm_arena.results.ratings.board import LEADERBOARD, Leaderboard
from llm_arena.results.ratings.gather import Source, copy_source, gather, record_folders
from llm_arena.results.ratings.spreadsheet import to_csv
from llm_arena.support import text
from llm_arena.support.errors import InputError
from llm_arena.support.files import read_record, refuse_links, write_output
from llm_arena.support.processes import map_in_workers
from llm_arena.ui.replay.loading import load_review
from llm_arena.ui.web import charts
from llm_arena.ui.web.back_links import GAMES_PAGE, back_link
from llm_arena.ui.web.game_lists import list_games, meeting_anchor
from llm_arena.ui.web.page import BackLink, write_page
from llm_arena.ui.web.templates import asset, content_security_policy, template

INDEX = "index.html"
_TABLE = "leaderboard.csv"


def is_site(folder: Path) -> bool:
    return (folder / INDEX).is_file() and (folder / GAMES_PAGE).is_file()


def entrant_page(name: str) -> str:
    """A name may be anything, so the file has its digest, which stays as the site grows."""
    return f"entrant-{text.fingerprint(name)}.html"


def write_site(leaderboard: Leaderboard, sources: Sequence[Source], site: Path) -> None:
    """Write the leaderboard's pages, copy the records in, and add a replay page for each game."""
    for game in (game for source in sources for game in source.withheld if game.pending):
        raise InputError(
            f"The ratings allow for {game.folder}, which cannot be shown until it is over. Finish "
            "it with `llm-arena resume`, or settle it with --forfeit."
        )
    destinations = _copy_destinations(sources, site)
    game_folders = {
        game.folder: destinations[source.folder] / game.folder.relative_to(source.folder)
        for source in sources
        for game in source.games
    }
    for destination in destinations.values():
        refuse_links(site, destination)
    _refuse_to_replace(site, destinations, game_folders)
    write_output(site / LEADERBOARD, leaderboard.to_json())
    copies = [
        GameFile.of_summary(game_folders[game.folder] / TRANSCRIPT, game.summary)
        for source in sources
        for game in source.games
    ]
    earlier = {copy: read_analyses(copy) for copy in copies}
    for source in sources:
        copy_source(source, destinations[source.folder])
    for copy, analyses in earlier.items():  # the site's copy may have been analysed more deeply
        if analyses and analyses != read_analyses(copy):
            add_analyses(copy, analyses)
    games = [game for source in sources for game in source.games]
    watchable = [
        (place, back_link(place, site / GAMES_PAGE, game.summary.id))
        for game in games
        if (place := game_folders[game.folder]).resolve().is_relative_to(site.resolve())
        and ((place / TRANSCRIPT).exists() or (place / REPLAY).exists())
    ]
    links = {
        place: quote(os.fsencode(place.relative_to(site).as_posix()))
        for place in map_in_workers(_write_replay_page, watchable)
    }
    pages = _template_variables(leaderboard, sources)
    pages["listed"] = list_games((game, links.get(game_folders[game.folder])) for game in games)
    reviewed = with_habits(games_of(sources), keep=False, fresh=True)
    replays = {folder: links[place] for folder, place in game_folders.items() if place in links}
    pages |= _entrant_variables(profiles_of(reviewed), replays)
    _write_entrant_pages(site, pages)
    write_output(site / _TABLE, to_csv(leaderboard))
    for name in (GAMES_PAGE, INDEX):
        write_output(site / name, template(f"site-{name}").render(pages))


def _entrant_variables(players: Sequence[Profile], replays: Mapping[Path, str]) -> dict[str, Any]:
    def link(
        game: ReviewedGame, seat: int, turn: int, better: bool, step: int | None
    ) -> str | None:
        folder = replays.get(game.file.path.parent)
        return (
            folder and f"{folder}/{PAGE}{commentary.anchor(seat, turn, better=better, step=step)}"
        )

    pages = {each.name: entrant_page(each.name) for each in players}
    return {
        "profiles": players,
        "entrant_pages": pages,
        "link": link,
        "company": _company,
        "reviews": reviews,
        "commentary": commentary,
    }


def _company(game: GameFile, seat: int) -> str:
    """Whom a seat played with and against, as in `with A against B and C`."""
    assert game.summary
    side = next(each for each in game.summary.sides if seat in each)
    own, seats = game.players[seat - 1], list(enumerate(game.players, 1))
    allies = [*dict.fromkeys(name for n, name in seats if n in side and name != own)]
    enemies = [
        *dict.fromkeys("itself" if name == own else name for n, name in seats if n not in side)
    ]
    return f"with {text.listed(allies)} " * bool(allies) + f"against {text.listed(enemies)}"


def _write_entrant_pages(site: Path, variables: dict[str, Any]) -> None:
    for page in site.glob(f"entrant-{'[0-9a-f]' * 16}.html"):  # an entrant may have a new label
        page.unlink()
    for player in variables["profiles"]:
        page = site / variables["entrant_pages"][player.name]
        report = entrant_report(player, variables["leaderboard"])
        write_output(
            page, template("site-entrant.html").render(variables, player=player, report=report)
        )


def _copy_destinations(sources: Sequence[Source], site: Path) -> dict[Path, Path]:
    """Map each source's folder to its copy in the site. A lone tournament goes in the root."""
    destinations: dict[Path, Path] = {}
    for source in sources:
        folder = source.folder.resolve()
        if folder.is_relative_to(site.resolve()):
            destination = site / folder.relative_to(site.resolve())
        elif len(sources) == 1 and source.plan:
            destination = site
        else:
            name = re.sub(r"[^a-z0-9.]+", "-", folder.name.lower())[:100].strip("-.") or "run"
            destination = site / "records" / name
            if destination in destinations.values():
                destination = destination.with_name(f"{name}_{len(destinations) + 1}")
        destinations[source.folder] = destination
    return destinations


def _refuse_to_replace(
    site: Path, destinations: Mapping[Path, Path], game_folders: Mapping[Path, Path]
) -> None:
    """Raise InputError if writing would replace anything but an earlier site of the same games."""
    if site.exists() and not site.is_dir():
        raise InputError(f"{site} is a file. Name a folder for the site.")
    if (site / INDEX).exists() and not (site / LEADERBOARD).exists() and not (site / PLAN).exists():
        raise InputError(f"{site} holds another site. Choose a new folder.")
    if not site.exists() or not any(record_folders(site)):
        return
    origins = {place: folder for folder, place in game_folders.items()}
    for source in gather([site]):
        ours = source.folder in destinations.values() and all(
            _is_earlier_copy(game.folder, origins.get(game.folder)) for game in source.games
        )
        if not ours:
            raise InputError(
                f"{source.folder} holds other games than these. Choose a new folder for the site."
            )


def _is_earlier_copy(copy: Path, origin: Path | None) -> bool:
    """Whether a game in the site is `origin`, as it is or as it was, and so safe to update."""
    if origin is None:
        return False
    if not (copy / TRANSCRIPT).exists() or copy.resolve() == origin.resolve():
        return True
    lines = read_record(copy / TRANSCRIPT).rpartition(b"\n")[0]
    return (origin / TRANSCRIPT).exists() and read_record(origin / TRANSCRIPT).startswith(lines)


def _write_replay_page(game: tuple[Path, BackLink]) -> Path:
    folder, back = game
    write_page(load_review(folder), folder / PAGE, back=back)
    return folder


def _tallies_by_player(sources: Sequence[Source]) -> dict[str, list[Tally]]:
    """What each player used in each of its games, rated or not. Copies of a game count once."""
    tallies = defaultdict(list)
    for game in {g.summary.id: g for source in sources for g in source.games}.values():
        names = game.labels or [each.name for each in game.summary.players]
        for name, tally in zip(names, game.summary.tallies, strict=True):
            tallies[name].append(tally)
    return dict(tallies)


def cost_sentence(sources: Sequence[Source]) -> str:
    """What all the games cost, or nothing if no model played."""
    tallies = [tally for own in _tallies_by_player(sources).values() for tally in own]
    asked = any(tally.requests or tally.cost is None for tally in tallies)
    return f"Total cost: {wording.total_cost(tallies)}." if asked else ""


def _template_variables(leaderboard: Leaderboard, sources: Sequence[Source]) -> dict[str, Any]:
    style = asset("site.css")
    return {
        "title": ", ".join(dict.fromkeys(leaderboard.methods["tournaments"])) or "Leaderboard",
        "leaderboard": leaderboard,
        "methods": leaderboard.methods,
        "meeting_anchor": meeting_anchor,
        "total_cost": cost_sentence(sources),
        "tallies": _tallies_by_player(sources),
        "wording": wording,
        "charts": charts,
        "text": text,
        "style": style,
        "policy": content_security_policy(style),
    }
