"""Keeping one game's folder while it is played: the transcript, and then the replay and result."""

import asyncio
import os
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import AbstractContextManager, ExitStack, closing, contextmanager, suppress
from io import FileIO
from pathlib import Path

from llm_arena.game.entries import (
    EndEntry,
    Entry,
    PauseEntry,
    ReplyEntry,
    RequestEntry,
    ResumeEntry,
)
from llm_arena.records import private
from llm_arena.records.folder import OpenFolder, disk_pause, locked, refuse_if_used, unwritable
from llm_arena.records.header import Entrant, Header
from llm_arena.records.identity.fingerprints import protocol
from llm_arena.records.migrations import TRANSCRIPT_FORMAT, current_version
from llm_arena.records.replay import REPLAY, ReplayBuilder
from llm_arena.records.summary import RESULT, Summariser, write_result
from llm_arena.records.transcript import TRANSCRIPT, Appender, Transcript, read_transcript
from llm_arena.support.errors import InputError, PausedError, UnwritableError
from llm_arena.support.files import copy_whole, refuse_links, write_whole

_FILES = (TRANSCRIPT, REPLAY, RESULT)


class Recorder:
    """Writes one game's records. Replies were paid for, so each is flushed to the disk at once."""

    def __init__(
        self, home: OpenFolder, store: OpenFolder, file: FileIO, transcript: Transcript
    ) -> None:
        """`home` is the game's folder. `store` is the same, unless the records are private."""
        self.header = transcript.header
        self.summariser = Summariser(transcript.header, transcript.entries)
        self.listeners: list[Callable[[Entry], None]] = []  # of each new entry, once it is written
        self._home, self._store = home, store
        self._replay = ReplayBuilder(transcript.header, transcript.entries)
        self._file = Appender(file)
        self._resume: ResumeEntry | None = None
        self._flusher = ThreadPoolExecutor(1)  # waiting for the disk would hold up other games
        self._flushes: list[Future[None]] = []

    @property
    def folder(self) -> Path:
        return self._home.path

    @classmethod
    @contextmanager
    def create(cls, folder: Path, header: Header, *, in_run: bool = False) -> Iterator["Recorder"]:
        """Begin a new game in the folder. A run makes and locks its games' folders itself."""
        with ExitStack() as stack:
            home = store = stack.enter_context(_entered(folder, in_run=in_run))
            refuse_if_used(folder)
            if _has_agent(header):
                store = stack.enter_context(locked(_make_private(folder, ())))
            file = stack.enter_context(_open(store.path, "x"))
            recorder = stack.enter_context(cls(home, store, file, Transcript(header, [])))
            try:
                recorder._file.append({"type": "header", **header.model_dump()})
            except PausedError as error:  # without a header there is nothing to resume
                (store.path / TRANSCRIPT).unlink()
                (folder / private.STUB).unlink(missing_ok=True)
                cure = f"Make room in {store.path}, or choose another folder."
                raise UnwritableError(f"{error} {cure}") from error
            yield recorder

    @classmethod
    @contextmanager
    def reopen(
        cls, folder: Path, *, in_run: bool = False
    ) -> Iterator[tuple["Recorder", Transcript]]:
        """Take up the game in the folder, dropping a torn last line."""
        private.refuse_if_elsewhere(folder)
        if not ((place := private.records_of(folder)) / TRANSCRIPT).is_file():
            raise InputError(f"{folder} has no {TRANSCRIPT}. Give the folder that the match named.")
        with ExitStack() as stack:
            home = store = stack.enter_context(_entered(folder, in_run=in_run))
            if place != folder:  # a copy of the folder would lead here too
                store = stack.enter_context(locked(place))
            transcript = read_transcript(place / TRANSCRIPT)
            if _has_agent(transcript.header) and not transcript.finished:
                if store is home:
                    store = stack.enter_context(locked(_make_private(folder, [TRANSCRIPT])))
                for name in _FILES:
                    (folder / name).unlink(missing_ok=True)
            file = stack.enter_context(_open(store.path, "r+"))
            file.truncate(transcript.whole_bytes)
            file.seek(-1, os.SEEK_END)
            if file.read(1) != b"\n":
                file.write(b"\n")
            yield stack.enter_context(cls(home, store, file, transcript)), transcript

    def __enter__(self) -> "Recorder":
        return self

    def __exit__(self, *exception: object) -> None:
        self._flusher.shutdown()  # before the file is closed
        self._file.release_room()

    def resume(
        self, transcript: Transcript, budget: float | None, players: Sequence[Entrant] = ()
    ) -> None:
        """Write a `resume` entry: the format, protocol and `players` of the lines that follow.

        The line waits for the next one, so that a record which cannot be resumed stays as it was.
        """
        entry = self._resume = ResumeEntry(budget, current_version(TRANSCRIPT_FORMAT), protocol())
        changes = zip(transcript.latest_header.players, players, strict=False)
        for seat, (was, now) in enumerate(changes, 1):
            url = now.settings and now.settings.base_url
            if url and was.settings and url != was.settings.base_url:
                entry.base_urls[seat] = url
            if now.corrections != was.corrections:
                entry.corrections[seat] = now.corrections
            if (price := now.with_service_tiers().price) != was.price:
                entry.prices[seat] = price.model_dump(mode="json") if price else None
        transcript.entries.append(entry)

    def write(self, entry: Entry) -> None:
        if resume := self._resume:
            self._resume = None
            self.write(resume)
        if isinstance(entry, RequestEntry):
            self._file.reserve_room(self._store.find())
        self._file.append(entry.to_dict())
        if isinstance(entry, ReplyEntry | EndEntry):
            self._flushes.append(self._flusher.submit(self._file.sync))
        self.summariser.add(entry)
        self._replay.add(entry)
        for listener in self.listeners:
            listener(entry)

    async def flushed(self) -> None:
        """Wait until every reply so far is on the disk, without holding up the event loop."""
        for flush in list(self._flushes):
            if not flush.done():
                await asyncio.shield(asyncio.wrap_future(flush))
        self.flush()

    def flush(self) -> None:
        """Wait until every reply so far is on the disk. Raises PausedError if one cannot be."""
        while self._flushes:
            self._flushes.pop().result()

    def finish(self) -> None:
        """Write the replay and the result of a game that has ended. Raises PausedError."""
        self.flush()
        self._file.release_room()
        try:
            write_whole(self._store.find() / REPLAY, self._replay.text())
            write_result(self._store.find(), self.summariser.summary())
            if self._store is not self._home:
                self.folder.mkdir(parents=True, exist_ok=True)  # the agent may have deleted it
                private.publish(self._store.path, self.folder, _FILES)
                self._store = self._home
        except OSError as error:
            raise disk_pause("the replay and result", error) from error

    def pause(self, pause: PausedError) -> None:
        """Record why the game stopped, and write its replay so far."""
        self._file.release_room()
        if self.summariser.end:
            return
        with suppress(PausedError):  # the disk, or the transcript's size, may be the cause
            self.write(PauseEntry(str(pause.code), str(pause)))
        with suppress(PausedError, OSError):
            write_whole(self._store.find() / REPLAY, self._replay.text())


class NoRecorder:
    """Stands in for the Recorder of a game that leaves no files."""

    def __init__(self, header: Header) -> None:
        self.header, self.summariser = header, Summariser(header)
        self.listeners: list[Callable[[Entry], None]] = []

    def write(self, entry: Entry) -> None:
        self.summariser.add(entry)
        for listener in self.listeners:
            listener(entry)

    async def flushed(self) -> None:
        pass

    def finish(self) -> None:
        pass

    def pause(self, pause: PausedError) -> None:
        pass


def _entered(folder: Path, *, in_run: bool) -> AbstractContextManager[OpenFolder]:
    # Locking makes any missing folder, which would split a run that has just been renamed.
    return closing(OpenFolder(folder)) if in_run else locked(folder)


def _has_agent(header: Header) -> bool:
    return any(player.traits.uses_stdio for player in header.players)


def _make_private(folder: Path, names: Sequence[str]) -> Path:
    """Make a private folder for a game, with copies of the named files."""
    try:
        place = private.new_private_folder()
        for name in names:
            copy_whole(folder / name, place / name)
        private.point_to(folder, place)
    except OSError as error:
        raise UnwritableError(
            f"Cannot keep the records out of the agent's reach, in {error.filename or folder}: "
            f"{error.strerror}. Make room, or set XDG_STATE_HOME to another folder."
        ) from error
    return place


def _open(folder: Path, mode: str) -> FileIO:
    refuse_links(folder, folder / TRANSCRIPT)
    try:
        return FileIO(folder / TRANSCRIPT, mode)
    except OSError as error:
        raise unwritable(folder, error) from error
