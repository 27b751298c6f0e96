"""Keeping one game's folder while it is played: the transcript, and then the replay and result."""

import asyncio
import os
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager, suppress
from io import FileIO
from pathlib import Path

from llm_arena.entries import EndEntry, Entry, PauseEntry, ReplyEntry, ResumeEntry
from llm_arena.errors import ErrorCode, InputError, PausedError
from llm_arena.files import refuse_links, write_whole
from llm_arena.records.fingerprints import protocol
from llm_arena.records.folder import locked, refuse_if_used, unwritable
from llm_arena.records.header import Entrant, Header
from llm_arena.records.migrations import TRANSCRIPT_FORMAT, current_version
from llm_arena.records.replay import REPLAY, ReplayBuilder
from llm_arena.records.summary import Summariser, write_result
from llm_arena.records.transcript import TRANSCRIPT, Appender, Transcript, read_transcript


class Recorder:
    """Writes one game's records. Replies were paid for, so each is flushed to the disk at once."""

    def __init__(self, folder: Path, file: FileIO, transcript: Transcript) -> None:
        self.folder, self.header = folder, transcript.header
        self.summariser = Summariser(transcript.header, transcript.entries)
        self.listeners: list[Callable[[Entry], None]] = []  # of each new entry, once it is written
        self._replay = ReplayBuilder(transcript.header, transcript.entries)
        self._file = Appender(file)
        self._resume: ResumeEntry | None = None
        self._flusher = ThreadPoolExecutor(1)  # waiting for the disk would hold up other games
        self._flushes: list[Future[None]] = []

    @classmethod
    @contextmanager
    def create(cls, folder: Path, header: Header) -> Iterator["Recorder"]:
        """Begin a new game in the folder."""
        with locked(folder):
            refuse_if_used(folder)
            with _open(folder, "x") as file, cls(folder, file, Transcript(header, [])) as recorder:
                try:
                    recorder._file.append({"type": "header", **header.model_dump()})
                except PausedError as error:  # without a header there is nothing to resume
                    (folder / TRANSCRIPT).unlink()
                    raise InputError(
                        f"{error} Make room in {folder}, or choose another."
                    ) from error
                yield recorder

    @classmethod
    @contextmanager
    def reopen(cls, folder: Path) -> Iterator[tuple["Recorder", Transcript]]:
        """Take up the game in the folder, dropping a torn last line."""
        if not (folder / TRANSCRIPT).is_file():
            raise InputError(f"{folder} has no {TRANSCRIPT}. Give the folder that the match named.")
        with locked(folder):
            transcript = read_transcript(folder / TRANSCRIPT)
            with _open(folder, "r+") as file:
                file.truncate(transcript.whole_bytes)
                file.seek(-1, os.SEEK_END)
                if file.read(1) != b"\n":
                    file.write(b"\n")
                with cls(folder, file, transcript) as recorder:
                    yield recorder, transcript

    def __enter__(self) -> "Recorder":
        return self

    def __exit__(self, *exception: object) -> None:
        self._flusher.shutdown()  # before the file is closed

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
        transcript.entries.append(entry)

    def write(self, entry: Entry) -> None:
        if resume := self._resume:
            self._resume = None
            self.write(resume)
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
        try:
            write_whole(self.folder / REPLAY, self._replay.text())
            write_result(self.folder, self.summariser.summary())
        except OSError as error:
            problem = f"Cannot write the replay and result in {self.folder}: {error.strerror}."
            raise PausedError(ErrorCode.DISK, problem) from error

    def pause(self, pause: PausedError) -> None:
        """Record why the game stopped, and write its replay so far."""
        with suppress(PausedError, OSError):  # the disk may be the cause
            if not self.summariser.end:
                self.write(PauseEntry(str(pause.code), str(pause)))
                write_whole(self.folder / REPLAY, self._replay.text())


class NoRecorder:
    """Stands in for the Recorder of a game that leaves no files."""

    def __init__(self, header: Header) -> None:
        self.summariser = Summariser(header)

    def write(self, entry: Entry) -> None:
        self.summariser.add(entry)

    async def flushed(self) -> None:
        pass

    def finish(self) -> None:
        pass

    def pause(self, pause: PausedError) -> None:
        pass


def _open(folder: Path, mode: str) -> FileIO:
    refuse_links(folder, folder / TRANSCRIPT)
    try:
        return FileIO(folder / TRANSCRIPT, mode)
    except OSError as error:
        raise unwritable(folder, error) from error
