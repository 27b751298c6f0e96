"""Choosing and locking the folder of a match or a run."""

import os
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock, Timeout

from llm_arena.errors import InputError
from llm_arena.files import refuse_links
from llm_arena.records.replay import REPLAY
from llm_arena.records.transcript import TRANSCRIPT

# In a tournament's folder.
PLAN = "tournament.json"
GAMES = "games"

_RUNS = Path("transcripts")
_LOCK = ".lock"


def is_used(folder: Path) -> bool:
    """Whether a folder already holds a game's records."""
    return any(os.path.lexists(folder / name) for name in (TRANSCRIPT, REPLAY))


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
    return _RUNS / f"{time.strftime('%Y%m%d-%H%M%S')}-{name}"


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


@contextmanager
def locked(folder: Path) -> Iterator[None]:
    """Keep other processes out of a folder, making it if need be."""
    refuse_links(folder, folder / _LOCK)
    # The operating system drops the lock with the process, so a killed run leaves none behind.
    lock = FileLock(folder / _LOCK, blocking=False)
    try:
        folder.mkdir(parents=True, exist_ok=True)
        lock.acquire()
    except Timeout as error:
        raise InputError(
            f"Another process is playing {folder}. Stop it, or wait for it."
        ) from error
    except OSError as error:
        raise unwritable(folder, error) from error
    try:
        yield
    finally:
        lock.release()


def unwritable(folder: Path, error: OSError) -> InputError:
    return InputError(f"Cannot write to {folder}: {error.strerror}. Choose another folder.")
