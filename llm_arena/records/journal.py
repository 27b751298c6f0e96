"""The transcript: a journal of JSON lines, each on disk before it is acted on.

A Journal may begin with entries from an earlier run. While any remain, what the game would write
is compared with them and nothing is written, so that resuming and verifying are the loop that
plays a game.
"""

import json
import os
from collections import deque
from collections.abc import Callable, Iterable
from datetime import UTC, datetime
from io import FileIO
from pathlib import Path
from typing import Any, NamedTuple, Protocol

from llm_arena.errors import InputError, MismatchError, PausedError
from llm_arena.records.difference import first_difference
from llm_arena.records.reading import MOST_RECORD_BYTES, check_version, parse_record, read_record

TRANSCRIPT = "transcript.jsonl"
TRANSCRIPT_FORMAT = "llm-arena-transcript"
TRANSCRIPT_VERSION = 1

Entry = dict[str, Any]
Write = Callable[[Entry], None]

# These tell of the run, not of the game, so playing the game again does not produce them.
_ASIDES = frozenset({"request", "failure", "warning", "pause", "resume", "look"})
# These were paid for, so they must outlast a power cut too.
_SYNCED = frozenset({"header", "reply", "end"})


_to_line = json.JSONEncoder(separators=(",", ":")).encode


class Note(Protocol):
    """Writes an aside."""

    def __call__(self, kind: str, /, **fields: Any) -> None: ...


class Transcript(NamedTuple):
    header: Entry
    entries: list[Entry]
    whole_bytes: int  # anything beyond is a torn last line


def read_transcript(path: Path) -> Transcript:
    data = read_record(path)
    *lines, tail = data.split(b"\n")
    if _parse(tail):  # only the line end was lost
        lines.append(tail)
        tail = b""
    entries = []
    for number, line in enumerate(lines, 1):
        if entry := _parse(line):
            entries.append(entry)
        elif number == len(lines) and not tail and entries:
            tail = line + b"\n"
        else:
            raise InputError(f"{path}, line {number}, is not a transcript entry.")
    if not entries or entries[0].get("format") != TRANSCRIPT_FORMAT:
        raise InputError(f"{path} has no transcript header. The match never began; start it again.")
    check_version(path, entries[0], TRANSCRIPT_VERSION)
    return Transcript(entries[0], entries[1:], len(data) - len(tail))


def _parse(line: bytes) -> Entry | None:
    try:
        entry = parse_record(line.decode("utf-8-sig"))
    except ValueError:
        return None
    return entry if isinstance(entry, dict) and isinstance(entry.get("type"), str) else None


def now() -> str:
    return datetime.now(UTC).isoformat(timespec="seconds")


def aside(kind: str, /, **fields: Any) -> Entry:
    return {"type": kind, "time": now(), **fields}


class EndOfRecordError(PausedError):
    """A journal that may not write has no entries left."""


class Appender:
    """Writes entries to the end of a transcript."""

    def __init__(self, file: FileIO, *, syncs_itself: bool = True) -> None:
        self._file, self._syncs_itself = file, syncs_itself
        self._torn = False

    def __call__(self, entry: Entry) -> None:
        if self._torn:  # more text would bury the torn line in the middle of the file
            raise PausedError("The transcript cannot be written.")
        line = _to_line(entry)
        unwritten = memoryview(f"{line}\n".encode())
        if self._file.tell() + len(unwritten) > MOST_RECORD_BYTES:
            raise PausedError("The transcript is as large as one that can be read may be.")
        try:
            self._torn = True
            while unwritten:
                unwritten = unwritten[self._file.write(unwritten) :]
            self._torn = False
        except OSError as error:
            raise _unwritten(error) from error
        if self._syncs_itself and entry["type"] in _SYNCED:
            self.sync()

    def sync(self) -> None:
        try:
            os.fsync(self._file.fileno())
        except OSError as error:
            raise _unwritten(error) from error


def _unwritten(error: OSError) -> PausedError:
    return PausedError(f"Cannot write the transcript: {error.strerror}.")


class Journal:
    def __init__(self, write: Write | None, recorded: Iterable[Entry] = ()) -> None:
        """Without `write` the journal only checks, and stops the game where the record stops."""
        self.listeners: list[Callable[[Entry], None]] = []
        self._write = write
        self._recorded = deque(enumerate(recorded, 2))
        self._deferred: Entry | None = None

    @property
    def replaying(self) -> bool:
        return bool(self._recorded)

    def upcoming(self) -> Entry | None:
        """The next recorded entry about the game, or None once the game is live."""
        while self._recorded and self._recorded[0][1]["type"] in _ASIDES:
            self._announce(self._recorded[0][1])
            self._recorded.popleft()
        return self._recorded[0][1] if self._recorded else None

    def recall(self, kind: str) -> Entry | None:
        """What a player decided here, if that is on record. It is still to be `record`ed."""
        entry = self.upcoming()
        if entry is None and self._write is None:
            raise EndOfRecordError("the record ends here")
        if entry is not None and entry["type"] != kind:
            raise self.mismatch(f"a {kind} entry should come here, not {entry['type'][:30]!r}")
        return entry

    def record(self, kind: str, /, **fields: Any) -> Entry:
        """Write an entry, or check it against the record. Returns the entry that stands."""
        entry = self.recall(kind)
        if entry is None:
            return self._append({"type": kind, **fields})
        if kind == "message" and self._write and isinstance(entry.get("text"), str):
            # A resumed model must get back the very words that it was sent.
            fields["text"] = entry["text"]
        if difference := first_difference(entry, json.loads(json.dumps(fields))):
            subject = f"action {fields['index']}" if kind == "action" else f"the {kind}"
            raise self.mismatch(f"in {subject}, {difference}")
        self._announce(entry)
        self._recorded.popleft()
        return entry

    def note(self, kind: str, /, **fields: Any) -> None:
        """Write an aside."""
        if self._write is not None:
            self._append(aside(kind, **fields))

    def note_once_live(self, kind: str, /, **fields: Any) -> None:
        """Write an aside before the next entry, so that a record which fails stays as it was."""
        self._deferred = aside(kind, **fields)

    def mismatch(self, problem: str) -> MismatchError:
        return MismatchError(f"line {self._recorded[0][0]}: {problem}.")

    def _append(self, entry: Entry) -> Entry:
        assert self._write is not None
        deferred, self._deferred = self._deferred, None
        if deferred:
            self._append(deferred)
        self._write(entry)
        self._announce(entry)
        return entry

    def _announce(self, entry: Entry) -> None:
        for listener in self.listeners:
            listener(entry)
