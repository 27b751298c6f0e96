"""The viewer's addresses, and what each answers. Open pages ask again to follow the games."""

import json
import time
from contextlib import suppress
from pathlib import Path
from threading import Lock
from typing import Any

from pydantic import ValidationError
from starlette.applications import Starlette
from starlette.exceptions import HTTPException
from starlette.middleware import Middleware
from starlette.middleware.trustedhost import TrustedHostMiddleware
from starlette.requests import Request
from starlette.responses import HTMLResponse, RedirectResponse, Response
from starlette.routing import Route

from llm_arena.support.errors import InputError
from llm_arena.support.text import plain
from llm_arena.ui.viewer import pages
from llm_arena.ui.viewer.folder import ServedFolder, from_address, is_match, is_run, to_address
from llm_arena.ui.viewer.games import LatestReply, WithheldError, latest_replies, open_game
from llm_arena.ui.viewer.index import GameIndex
from llm_arena.ui.viewer.rows import GameRow, Totals
from llm_arena.ui.viewer.run import FollowedRun
from llm_arena.ui.viewer.serving import LOOPBACK
from llm_arena.ui.viewer.table import Query, in_order, make_table
from llm_arena.ui.web.data import page_data
from llm_arena.ui.web.page import BackLink, render_page

_READING = 0.7  # seconds of reading games for one request; a page asks again for the rest
_BOARDS = 4  # games in play that a list shows
_HEADERS = {
    "Cache-Control": "no-store",
    "Content-Security-Policy": "frame-ancestors 'self'",
    "Cross-Origin-Resource-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}


def make_app(folder: Path) -> Starlette:
    viewer = _Viewer(ServedFolder(folder))
    routes = [
        Route("/", viewer.home),
        Route("/runs/{path:path}", viewer.run),
        Route("/games/{path:path}", viewer.game),
        Route("/boards/{path:path}", viewer.board),
    ]
    # Any other name could be a web site's, pointed at this machine so that it can read the pages.
    hosts = Middleware(TrustedHostMiddleware, allowed_hosts=[LOOPBACK, "localhost"])
    handlers = dict.fromkeys((HTTPException, InputError, Exception), _refusal)
    return Starlette(routes=routes, middleware=[hosts], exception_handlers=handlers)


class _Viewer:
    def __init__(self, served: ServedFolder) -> None:
        self._served = served
        self._matches = GameIndex(served, None)
        self._runs: dict[Path, FollowedRun] = {}
        self._lock = Lock()

    def home(self, request: Request) -> Response:
        served, query, deadline = self._served, _query(request), time.monotonic() + _READING
        if is_run(served.root) or is_match(served.root):
            return RedirectResponse("/runs/" if is_run(served.root) else "/games/")
        if not query.sort:
            query = query.model_copy(update={"sort": "began", "descending": True})
        run_paths, match_paths, is_searched = served.contents(deadline)
        runs = [self._followed(run) for run in map(served.find, run_paths) if run]
        self._matches.refresh(match_paths, deadline)
        for turn, run in enumerate(sorted(runs, key=lambda run: run.refreshed)):
            if not turn or time.monotonic() < deadline:
                run.refresh(deadline)
        listed = [(run, Totals.of(run.index.rows)) for run in runs]
        listed.sort(key=lambda each: (not each[1].playing, -each[1].played, each[0].name))
        is_read = all(run.refreshed and not run.index.unread for run in runs)
        return _page(
            "home",
            title=served.root.name or str(served.root),
            folder=served.root,
            runs=listed,
            is_busy=not (is_searched and is_read) or self._matches.unread,
            **self._games(self._matches, query),
        )

    def run(self, request: Request) -> Response:
        query, folder = _query(request), self._folder(request)
        if not is_run(folder):
            raise HTTPException(404)
        run = self._followed(folder)
        run.refresh(time.monotonic() + _READING)
        standings, are_current = run.standings()
        return _page(
            "run",
            title=run.name,
            run=run,
            standings=standings,
            are_current=are_current,
            is_busy=run.index.unread or (not standings and not are_current),
            **self._games(run.index, query),
        )

    def game(self, request: Request) -> Response:
        folder = self._game_folder(request)
        if "since" in request.query_params:
            return self._news(request, folder, board_only=False)
        game = open_game(self._served, folder)
        follows = (
            ()
            if game.review.outcome
            else ("view/following.css", "view/polling.js", "view/following.js")
        )
        back = self._back(folder, _query(request))
        return _html(render_page(game.review, back=back, served_with=follows, is_private=True))

    def board(self, request: Request) -> Response:
        folder = self._game_folder(request)
        if "since" in request.query_params:
            return self._news(request, folder, board_only=True)
        review = open_game(self._served, folder).last_position
        follows = ("view/board.css", "view/polling.js", "view/board.js")
        return _html(render_page(review, served_with=follows))

    def _news(self, request: Request, folder: Path, *, board_only: bool) -> Response:
        """The game, if it has changed since the stamp that its page last had."""
        game = open_game(self._served, folder)
        if game.stamp == request.query_params["since"]:
            return Response(status_code=204, headers=_HEADERS)
        news = {
            "stamp": game.stamp,
            "state": game.row.result,
            "over": game.review.outcome is not None,
            "replies": []
            if board_only
            else [each._asdict() for each in latest_replies(game.review)],
            "game": page_data(game.last_position if board_only else game.review),
        }
        return Response(json.dumps(news), media_type="application/json", headers=_HEADERS)

    def _games(self, index: GameIndex, query: Query) -> dict[str, Any]:
        """What a page needs to list some games, and to show those in play."""
        rows = index.rows
        playing = in_order([row for row in rows if row.is_playing], Query(player=query.player))
        return {
            "query": query,
            "table": make_table(rows, query),
            "totals": Totals.of(rows),
            "unread": index.unread,
            "playing": len(playing),
            "boards": [(row, self._replies(row)) for row, _ in playing[:_BOARDS]],
        }

    def _replies(self, row: GameRow) -> list[LatestReply]:
        with suppress(InputError):  # its own page says why
            if folder := self._served.find(from_address(row.address)):
                return latest_replies(open_game(self._served, folder).review)
        return []

    def _back(self, game: Path, query: Query) -> BackLink | None:
        """A game's address carries the query of the table that led to it."""
        if run := self._served.run_of(game):
            address = f"/runs/{to_address(self._served.relative(run))}"
            return BackLink(f"{address}{query.link()}#games", plain(run.name))
        return (
            None if game == self._served.root else BackLink(f"/{query.link()}#games", "All games")
        )

    def _followed(self, folder: Path) -> FollowedRun:
        with self._lock:
            if folder not in self._runs:
                self._runs[folder] = FollowedRun(self._served, folder)
            return self._runs[folder]

    def _folder(self, request: Request) -> Path:
        _, _, path = from_address(request.scope["raw_path"]).lstrip("/").partition("/")
        if (folder := self._served.find(path)) is None:
            raise HTTPException(404)
        return folder

    def _game_folder(self, request: Request) -> Path:
        if not is_match(folder := self._folder(request)):
            raise HTTPException(404)
        return folder


def _query(request: Request) -> Query:
    try:
        return Query.model_validate(
            {key: each for key, each in request.query_params.items() if each}
        )
    except ValidationError as invalid:
        error = invalid.errors()[0]
        raise HTTPException(
            400, f"The address has a bad {error['loc'][0]}. {error['msg']}."
        ) from None


def _refusal(request: Request, error: Exception) -> Response:
    match error:
        case HTTPException(status_code=404):
            status, title, why = 404, "Not found", "The folder has no such run or game."
        case HTTPException():
            status, title, why = error.status_code, "Bad request", error.detail
        case WithheldError():
            status, title, why = 403, "Kept back", str(error)
        case InputError():
            status, title, why = 422, "Cannot be read", str(error)
        case _:
            status, title, why = 500, "Cannot be shown", "The terminal that runs `view` says why."
    return _html(pages.render("refusal", title=title, why=why), status)


def _page(name: str, **variables: Any) -> Response:
    return _html(pages.render(name, **variables))


def _html(page: str, status: int = 200) -> Response:
    return HTMLResponse(page, status, _HEADERS)
