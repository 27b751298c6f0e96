"""Choosing, locking and following the folder of a match or a run."""

import os
import sys
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path

from filelock import FileLock, Timeout

from llm_arena.records.private import STUB
from llm_arena.records.replay import REPLAY
from llm_arena.records.transcript import TRANSCRIPT
from llm_arena.support.errors import ErrorCode, InputError, PausedError, UnwritableError
from llm_arena.support.files import refuse_links

# Caches of a review, in a game's folder.
HABITS = "habits.json"
ANALYSIS = "analysis.json"
# In a tournament's folder.
PLAN = "tournament.json"
GAMES = "games"

RUNS = Path("transcripts")
_LOCK = ".lock"
_LOCK_WAIT = 0.5  # seconds, since `is_abandoned` holds a lock for an instant


def is_used(folder: Path) -> bool:
    """Whether a folder already holds a game's records."""
    return any(os.path.lexists(folder / name) for name in (TRANSCRIPT, REPLAY, STUB))


def refuse_if_used(folder: Path) -> None:
    if is_used(folder):
        raise InputError(
            f"{folder} already holds a match. Choose another --out, or continue that one with "
            "`llm-arena resume`."
        )


def refuse_if_in_a_run(folder: Path) -> None:
    """Refuse to play a tournament's game by itself, since it would escape the run's budget."""
    games = folder.resolve().parent
    if games.name == GAMES and (games.parent / PLAN).exists():
        raise InputError(f"{folder} is one game of a run. Resume {games.parent} instead.")


def dated(name: str) -> Path:
    """Where a run goes if the user names no folder."""
    return RUNS / f"{time.strftime('%Y%m%d-%H%M%S')}-{name}"


def claim_fresh(wanted: Path) -> Path:
    """Make a folder that no other process has made, numbering the name if need be."""
    folder, copy = wanted, 1
    while True:
        try:
            wanted.parent.mkdir(parents=True, exist_ok=True)
            folder.mkdir()
        except OSError as error:
            if not folder.exists():
                raise unwritable(folder, error) from error
            copy += 1
            folder = wanted.with_name(f"{wanted.name}-{copy}")
        else:
            return folder


class OpenFolder:
    """A folder that is being written to, which is followed if it is renamed or moved."""

    def __init__(self, path: Path) -> None:
        self._path, self._identity = path, path.stat()
        # Windows cannot open a folder, and does not let one that is in use be renamed.
        self._handle = os.open(path, os.O_RDONLY) if os.name == "posix" else None

    @property
    def path(self) -> Path:
        """Where it is now, or else where it was last found."""
        if not self._is_at(self._path):
            with suppress(OSError):  # only Linux tells
                if self._is_at(moved := Path(f"/proc/self/fd/{self._handle}").readlink()):
                    self._path = moved
        return self._path

    def find(self) -> Path:
        """Where it is now, to write there. Raises PausedError if it cannot be found."""
        if not self._is_at(path := self.path):
            raise PausedError(
                ErrorCode.DISK, f"{path} was moved or deleted in play. Resume it where it is now."
            )
        return path

    def close(self) -> None:
        if self._handle is not None:
            os.close(self._handle)
            self._handle = None

    def _is_at(self, path: Path) -> bool:
        try:
            return os.path.samestat(path.stat(), self._identity)
        except OSError:
            return False


@contextmanager
def locked(folder: Path) -> Iterator[OpenFolder]:
    """Keep other processes out of a folder, making it if need be."""
    refuse_links(folder, folder / _LOCK)
    # The operating system drops the lock with the process, so a killed run leaves none behind.
    # Where a file system has no locks, the file names its holder, and one that has died is ignored.
    lock = FileLock(folder / _LOCK, timeout=_LOCK_WAIT)
    try:
        folder.mkdir(parents=True, exist_ok=True)
        lock.acquire()
    except Timeout as error:
        raise InputError(
            f"Another process is playing {folder}. Stop it, or wait for it. If it was on another "
            f"machine and has ended, delete {folder / _LOCK}."
        ) from error
    except OSError as error:
        raise unwritable(folder, error) from error
    try:
        with closing(OpenFolder(folder)) as opened:
            yield opened
    finally:
        lock.release()


def is_abandoned(folder: Path) -> bool:
    """Whether a folder's lock shows that no process plays it any more. It writes nothing."""
    if sys.platform == "win32":
        return False
    import fcntl  # FileLock would write to the file

    try:
        handle = os.open(folder / _LOCK, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK)
        try:
            fcntl.flock(handle, fcntl.LOCK_SH | fcntl.LOCK_NB)
        finally:
            os.close(handle)
    except OSError:  # it is held, or there is no lock to go by
        return False
    return True


def unwritable(folder: Path, error: OSError) -> UnwritableError:
    cure = "Make room there, or choose another folder."
    return UnwritableError(f"Cannot write to {folder}: {error.strerror}. {cure}")


def disk_pause(what: str, error: OSError) -> PausedError:
    return PausedError(ErrorCode.DISK, f"Cannot write {what}: {error.strerror}.")
