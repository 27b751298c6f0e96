"""The rows of many games, kept up to date by reading only those whose files have changed.

An index is saved in the user's cache folder, since nothing may be written among the records.
"""

import time
from collections.abc import Iterable
from contextlib import suppress
from functools import cache
from pathlib import Path
from threading import Lock
from typing import NamedTuple

from platformdirs import user_cache_path
from pydantic import BaseModel, ValidationError

import llm_arena
from llm_arena.records.folder import ANALYSIS
from llm_arena.records.summary import Summary
from llm_arena.records.transcript import TRANSCRIPT
from llm_arena.support.collector import rare_collections
from llm_arena.support.files import write_whole
from llm_arena.support.text import fingerprint
from llm_arena.ui.viewer.folder import ServedFolder, from_address, stamp
from llm_arena.ui.viewer.rows import GameRow, read_row

_SAVE_EVERY = 30  # seconds, while games are still being read or played
_RETRY_AFTER = 30  # seconds
_MOST_REFRESHES = 20  # to read a run for the first time


class Indexed(NamedTuple):
    stamp: str  # of the files, from before the row was read
    row: GameRow


class Standings(NamedTuple):
    inputs: str = ""  # a digest of the games that they follow from
    html: str = ""


class _Saved(BaseModel):
    program: str
    games: list[Indexed]
    standings: Standings


def game_stamp(folder: str | Path) -> str:
    return f"{stamp(f'{folder}/{TRANSCRIPT}')}+{stamp(f'{folder}/{ANALYSIS}')}"


class GameIndex:
    """The games of one run, or the matches that are in no run."""

    def __init__(self, served: ServedFolder, run: Path | None) -> None:
        self.games: dict[str, Indexed] = {}  # by relative path; replaced whole, never changed
        self.unread = 0  # games that the latest refresh had no time for, and that have no row yet
        self.standings = Standings()
        self._served, self._keeps_summaries = served, run is not None
        name = fingerprint([str(served.root), str(run)])
        self._file = user_cache_path("llm-arena") / "view" / f"{name}.json"
        self._summaries: dict[str, tuple[str, Summary | None]] = {}
        self._read_at: dict[str, float] = {}
        self._lock = Lock()
        self._unsaved, self._saved_at = False, time.monotonic()
        self._load()

    @property
    def rows(self) -> list[GameRow]:
        return [each.row for each in self.games.values()]

    @rare_collections()
    def refresh(self, paths: Iterable[str], deadline: float) -> None:
        """Read the games that have changed until the deadline, and at least one."""
        with self._lock:
            root, known = str(self._served.root), self.games
            stamps = {path: game_stamp(f"{root}/{path}") for path in paths}
            games = {path: known[path] for path in stamps if path in known}
            stale = [path for path, now in stamps.items() if self._is_stale(path, now)]
            stale.sort(key=lambda path: (self._read_at.get(path, 0), path))
            # Looking at every game's files may use up the time, and is done again at each refresh.
            new = sum(path not in self._read_at for path in stale)
            least = min(new, len(stamps) // _MOST_REFRESHES)
            for count, path in enumerate(stale, 1):
                if row := self._read(path, stamps[path]):
                    games[path] = Indexed(stamps[path], row)
                    self._unsaved |= _is_saved(row)
                else:
                    games.pop(path, None)
                if count >= least and time.monotonic() > deadline:
                    break
            self.unread = sum(path not in games and path not in self._read_at for path in stale)
            self.games = games
            self._save()

    def summary(self, path: str, game: Indexed) -> Summary | None:
        """A saved index holds no summaries, so one may have to be read now."""
        if self._summaries.get(path, ("",))[0] != game.stamp:
            self._summaries[path] = game.stamp, read_row(self._served, path)[1]
        return self._summaries[path][1]

    def keep_standings(self, standings: Standings) -> None:
        with self._lock:
            self.standings, self._unsaved = standings, True
            self._save()

    def _is_stale(self, path: str, files: str) -> bool:
        if (game := self.games.get(path)) is None or game.stamp != files:
            return True
        if game.row.state == "open":
            return self._served.is_abandoned(self._served.root / path)
        # What could not be read may be mended with no change to its stamp, as by chmod.
        is_damaged = game.row.state == "damaged"
        return is_damaged and time.monotonic() > self._read_at[path] + _RETRY_AFTER

    def _read(self, path: str, files: str) -> GameRow | None:
        row, summary = read_row(self._served, path)
        self._read_at[path] = time.monotonic()
        if self._keeps_summaries:
            self._summaries[path] = files, summary
        return row

    @rare_collections()
    def _load(self) -> None:
        with suppress(OSError, ValidationError):
            saved = _Saved.model_validate_json(self._file.read_bytes())
            if saved.program == _program():
                self.games = {from_address(each.row.address): each for each in saved.games}
                self.standings = saved.standings

    def _save(self) -> None:
        if not self._unsaved:
            return
        is_changing = self.unread or any(row.is_playing for row in self.rows)
        if is_changing and time.monotonic() < self._saved_at + _SAVE_EVERY:
            return
        games = [each for each in self.games.values() if _is_saved(each.row)]
        saved = _Saved.model_construct(program=_program(), games=games, standings=self.standings)
        with suppress(OSError):  # it only saves time
            self._file.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            write_whole(self._file, saved.model_dump_json())
        self._unsaved, self._saved_at = False, time.monotonic()


def _is_saved(row: GameRow) -> bool:
    """Even the length of a withheld game's transcript says something of it."""
    return row.state in ("finished", "paused")


@cache
def _program() -> str:
    """Changes with llm-arena's own files, so that no row outlives the code that worked it out."""
    files = Path(llm_arena.__file__).parent.rglob("*")
    return fingerprint(sorted(stamp(f) for f in files if f.suffix in (".py", ".html", ".csv")))
