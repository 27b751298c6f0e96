"""The folder that is served: what lies in it, and what may be read."""

import os
import stat
import time
from collections.abc import Iterator
from pathlib import Path
from threading import Lock
from urllib.parse import quote, unquote_to_bytes

from llm_arena.records.folder import ANALYSIS, GAMES, HABITS, PLAN, is_abandoned
from llm_arena.records.private import STUB
from llm_arena.records.summary import RESULT
from llm_arena.records.transcript import TRANSCRIPT
from llm_arena.support.errors import InputError

_RECORDS = (PLAN, TRANSCRIPT, RESULT, ANALYSIS, HABITS, STUB)
REST = 5  # work that is done over and over waits this many times as long as it took


def to_address(path: str) -> str:
    """A relative path as part of a URL. A file's name need not be valid Unicode."""
    return quote(os.fsencode(path))


def from_address(address: str | bytes) -> str:
    return os.fsdecode(unquote_to_bytes(address))


def stamp(path: str | Path) -> str:
    """Changes whenever the file does, and is empty if there is none."""
    try:
        facts = os.stat(path)  # noqa: PTH116 (a Path would take longer to make than this does)
    except OSError:
        return ""
    return f"{facts.st_ino}-{facts.st_size}-{facts.st_mtime_ns}"


class ServedFolder:
    """Finds the runs and matches under a folder. No link to another folder is followed."""

    def __init__(self, root: Path) -> None:
        if not root.is_dir():
            raise InputError(f"{root} is not a folder. Give one that holds runs or matches.")
        self.root = root.resolve()
        self._found: dict[str, bool] = {}  # by relative path: whether it is a run
        self._search: Iterator[None] | None = None
        self._searched = False
        self._spent = self._due = 0.0
        self._lock = Lock()

    def relative(self, folder: Path) -> str:
        return "/".join(folder.relative_to(self.root).parts)

    def find(self, path: str) -> Path | None:
        """The folder at a relative path, unless a link or a hidden name lies on the way."""
        folder = self.root
        for name in filter(None, path.split("/")):
            if name.startswith(".") or Path(name).name != name:
                return None
            folder /= name
            try:
                if not stat.S_ISDIR(folder.lstat().st_mode):
                    return None
            except (OSError, ValueError):
                return None
        return folder

    def refuse_outside_links(self, folder: Path) -> None:
        """Raise InputError if any record of a run or game is a link that leaves the folder."""
        for path in (folder / name for name in _RECORDS):
            if path.is_symlink() and not Path(os.path.realpath(path)).is_relative_to(self.root):
                raise InputError(f"Its {path.name} is a link that leads out of the folder.")

    def run_of(self, game: Path) -> Path | None:
        run = game.parent.parent
        is_in_one = game.parent.name == GAMES and run.is_relative_to(self.root) and is_run(run)
        return run if is_in_one else None

    def is_abandoned(self, game: Path) -> bool:
        """Whether the process that played a game, or its run, has ended."""
        return is_abandoned(self.run_of(game) or game)

    def games_of(self, run: Path) -> list[str]:
        """The relative paths of the folders in a run's `games`."""
        within = self.relative(run / GAMES)
        if (folder := self.find(within)) is None:
            return []
        try:
            with os.scandir(folder) as entries:
                names = [each.name for each in entries if each.is_dir(follow_symlinks=False)]
        except OSError:
            return []
        return [f"{within}/{name}" for name in names if not name.startswith(".")]

    def contents(self, deadline: float) -> tuple[list[str], list[str], bool]:
        """The runs, the matches, and whether the whole folder has been searched yet.

        A search that the deadline stops goes on at the next call.
        """
        with self._lock:
            began = time.monotonic()
            if self._search is None and began >= self._due:
                self._search, self._spent = self._searching(), 0
            if self._search:
                is_late = any(time.monotonic() > deadline for _ in self._search)
                self._spent += time.monotonic() - began
                if not is_late:
                    self._search, self._searched = None, True
                    self._due = time.monotonic() + REST * self._spent
            runs = [path for path, run in self._found.items() if run]
            return runs, [path for path, run in self._found.items() if not run], self._searched

    def _searching(self) -> Iterator[None]:
        found = {}
        for place, folders, files in os.walk(self.root):
            folders[:] = [name for name in folders if not name.startswith(".")]
            if {PLAN, TRANSCRIPT, STUB}.intersection(files):
                path = self.relative(Path(place))
                found[path] = self._found[path] = PLAN in files
                folders.clear()
            yield
        self._found = found


def is_run(folder: Path) -> bool:
    return os.path.lexists(folder / PLAN)


def is_match(folder: Path) -> bool:
    return any(os.path.lexists(folder / name) for name in (TRANSCRIPT, STUB))
