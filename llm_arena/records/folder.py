"""A run's folder, held by one process at a time."""

import os
import time
from collections.abc import Iterator
from contextlib import contextmanager
from io import FileIO
from pathlib import Path

from filelock import FileLock, Timeout

from llm_arena.errors import InputError
from llm_arena.records.journal import TRANSCRIPT, Transcript, read_transcript
from llm_arena.records.replay import REPLAY
from llm_arena.records.writing import refuse_links

# In a tournament's folder.
PLAN = "tournament.json"
GAMES = "games"

_RUNS = Path("transcripts")
_LOCK = ".lock"


def refuse_if_used(folder: Path) -> None:
    if any(os.path.lexists(folder / name) for name in (TRANSCRIPT, REPLAY)):
        raise InputError(
            f"{folder} already holds a match. Choose another --out, or continue that one with "
            "`llm-arena resume`."
        )


def refuse_if_in_a_run(folder: Path) -> None:
    """Played by itself, a tournament's game would escape the tournament's budget."""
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
                raise _unwritable(folder, error) from error
            copy += 1
            folder = wanted.with_name(f"{wanted.name}-{copy}")
        else:
            return folder


@contextmanager
def create(folder: Path) -> Iterator[FileIO]:
    """A new, empty transcript."""
    with held(folder):
        refuse_if_used(folder)
        with _open(folder, "x") as file:
            yield file


@contextmanager
def reopen(folder: Path) -> Iterator[tuple[FileIO, Transcript]]:
    """An existing transcript, ready for its next line."""
    if not (folder / TRANSCRIPT).is_file():
        raise InputError(f"{folder} has no {TRANSCRIPT}. Give the folder that the match named.")
    with held(folder):
        transcript = read_transcript(folder / TRANSCRIPT)
        with _open(folder, "r+") as file:
            file.truncate(transcript.whole_bytes)
            file.seek(-1, os.SEEK_END)
            if file.read(1) != b"\n":
                file.write(b"\n")
            yield file, transcript


def _open(folder: Path, mode: str) -> FileIO:
    refuse_links(folder, folder / TRANSCRIPT)
    try:
        return FileIO(folder / TRANSCRIPT, mode)
    except OSError as error:
        raise _unwritable(folder, error) from error


@contextmanager
def held(folder: Path) -> Iterator[None]:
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
        raise _unwritable(folder, error) from error
    try:
        yield
    finally:
        lock.release()


def _unwritable(folder: Path, error: OSError) -> InputError:
    return InputError(f"Cannot write to {folder}: {error.strerror}. Choose another folder.")
