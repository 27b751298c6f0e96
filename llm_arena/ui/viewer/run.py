"""One run as the viewer follows it: its plan, its games and its standings."""

import logging
import shlex
import time
from dataclasses import replace
from pathlib import Path
from threading import Lock, Thread
from typing import Any

from llm_arena.records.folder import PLAN
from llm_arena.records.plans.plan import Plan, games_to_begin, read_plan, scheduled_games
from llm_arena.results.analysis.games import GameFile
from llm_arena.results.analysis.running import is_judged
from llm_arena.results.ratings.gather import Source, source_of
from llm_arena.runs.kinds import run_of
from llm_arena.support.errors import ArenaError
from llm_arena.support.text import fingerprint, plain
from llm_arena.ui.viewer.folder import REST, ServedFolder, stamp, to_address
from llm_arena.ui.viewer.index import GameIndex, Indexed, Standings
from llm_arena.ui.viewer.pages import render_standings
from llm_arena.ui.viewer.rows import DAMAGE, problem

_PATIENCE = 0.3  # seconds for which a page waits for new standings


class FollowedRun:
    def __init__(self, served: ServedFolder, folder: Path) -> None:
        self.folder, self.index = folder, GameIndex(served, folder)
        self.address = to_address(served.relative(folder))
        self.name = plain(served.relative(folder) or folder.name)
        self.resume_command = plain(shlex.join(["llm-arena", "resume", str(folder)]))
        self.plan: Plan | None = None
        self.problem = ""  # why it has no plan
        self.planned: int | None = None  # games, unless results or money decide how many
        self.refreshed = 0.0  # when it last was
        self._served, self._plan_stamp = served, ""
        self._worker: Thread | None = None
        self._due = 0.0
        self._lock = Lock()

    def refresh(self, deadline: float) -> None:
        if (now := stamp(self.folder / PLAN)) != self._plan_stamp or not self.plan:
            self._read_plan()
            self._plan_stamp = now
        self.index.refresh(self._served.games_of(self.folder), deadline)
        self.refreshed = time.monotonic()

    def standings(self) -> tuple[str, bool]:
        """The latest as HTML, and whether they are up to date. If not, new ones are begun."""
        plan, games = self.plan, self.index.games
        if plan is None:
            return "", True
        # The moves of a game in play change no rating.
        stamps = (
            each.row.address + each.stamp * (each.row.state != "open") for each in games.values()
        )
        inputs = fingerprint([self._plan_stamp, sorted(stamps)])
        with self._lock:
            is_idle = (
                not (self._worker and self._worker.is_alive()) and time.monotonic() > self._due
            )
            begins = is_idle and not self.index.unread and inputs != self.index.standings.inputs
            if begins:
                self._worker = Thread(target=self._rate, args=(plan, games, inputs), daemon=True)
                self._worker.start()
        if begins and self._worker:
            self._worker.join(_PATIENCE)
        standings = self.index.standings
        return standings.html, standings.inputs == inputs

    def _read_plan(self) -> None:
        try:
            self._served.refuse_outside_links(self.folder)
            plan = read_plan(self.folder)
            is_open = run_of(plan).is_adaptive or plan.until_spent
        except DAMAGE as error:
            self.plan, self.planned, self.problem = None, None, problem(error, self.folder)
            return
        games = (len(scheduled_games(plan, s)) + games_to_begin(plan, s) for s in plan.stages)
        self.plan, self.planned, self.problem = plan, None if is_open else sum(games), ""

    def _rate(self, plan: Plan, games: dict[str, Indexed], inputs: str) -> None:
        began = time.thread_time()
        try:
            summaries = {
                self._served.root / path: summary
                for path, game in games.items()
                if (summary := self.index.summary(path, game))
            }
            figures = _figures(plan, source_of(self.folder, plan, summaries))
        except ArenaError as error:
            figures = {"problem": problem(error, self.folder)}
        except Exception:  # or the page would wait for them for ever
            logging.getLogger(__name__).exception("No standings for %s", self.name)
            figures = {"problem": "The terminal that runs `view` says why."}
        self.index.keep_standings(Standings(inputs, render_standings(**figures)))
        self._due = time.monotonic() + REST * (time.thread_time() - began)


def _figures(plan: Plan, source: Source) -> dict[str, Any]:
    """What the run would print if it ended now."""
    from llm_arena.results.ratings.assemble import assemble  # NumPy and SciPy are needed only now

    unjudged = 0
    if plan.config.positions:  # its report would search, and write what it found
        ready = [
            game
            for game in source.games
            if not game.summary.finished or is_judged(GameFile.of_found(game))
        ]
        unjudged, source = len(source.games) - len(ready), replace(source, games=ready)
    return {
        "leaderboard": None if source.is_single_turns else assemble([source]),
        "report": run_of(plan).report(source),
        "unjudged": unjudged,
    }
