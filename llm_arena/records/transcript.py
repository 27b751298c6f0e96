"""`transcript.jsonl`: a journal of JSON lines, each written before it is acted on.

`read_transcript` is the one reader. It migrates, checks and types every line.
"""

import json
import os
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cache, reduce
from hashlib import sha256
from io import FileIO
from itertools import chain, count
from pathlib import Path
from typing import IO, Any, TypeVar

from pydantic import TypeAdapter, ValidationError

from llm_arena.game.entries import (
    ENTRY_TYPES,
    MOVE_FIELDS,
    ActionEntry,
    EndEntry,
    Entry,
    PlayEntry,
    ReplyEntry,
    ResumeEntry,
    RunEntry,
    TurnEntry,
)
from llm_arena.game.messages import Reply
from llm_arena.records.header import Header
from llm_arena.records.migrations import TRANSCRIPT_FORMAT, migrate, migrate_lines
from llm_arena.support.errors import ErrorCode, InputError, MismatchError, PausedError
from llm_arena.support.files import MOST_RECORD_BYTES, errors_with_path, parse_record, read_record

TRANSCRIPT = "transcript.jsonl"

E = TypeVar("E", bound=Entry)

_TYPES = {kind.type: kind for kind in ENTRY_TYPES}
_LONGER_THAN_A_TORN_HEADER = 50_000_000  # bytes
_ROOM_FOR_A_REPLY = 128 * 1024  # bytes, or four times the longest reply so far
_to_line = json.JSONEncoder(separators=(",", ":")).encode


@dataclass
class SeatTurn:
    """The entries of one seat's turn."""

    seat: int
    turn: int  # the round
    ply: int  # its own number, counting every seat's turns from 0
    entries: list[Entry] = field(default_factory=list)

    def of(self, kind: type[E]) -> list[E]:
        return [entry for entry in self.entries if isinstance(entry, kind)]

    @property
    def ended_by(self) -> str | None:
        """Why the harness ended it, if the player did not."""
        return next(filter(None, (action.forced_by for action in self.of(ActionEntry))), None)


@dataclass
class Transcript:
    """A game's facts, in today's format."""

    header: Header
    entries: list[Entry]
    whole_bytes: int = 0  # anything beyond is a torn last line
    numbers: list[int] = field(default_factory=list)  # of the lines that entries were read from

    def of(self, kind: type[E]) -> list[E]:
        return [entry for entry in self.entries if isinstance(entry, kind)]

    @property
    def finished(self) -> bool:
        return bool(self.of(EndEntry))

    @property
    def budget(self) -> float | None:
        """The latest cap that the game was given."""
        caps = [entry.budget for entry in self.of(ResumeEntry) if entry.budget is not None]
        return caps[-1] if caps else self.header.budget

    @property
    def latest_header(self) -> Header:
        """The header, with what each `resume` changed."""
        return reduce(Header.resumed, self.of(ResumeEntry), self.header)

    def lines(self) -> Iterator[tuple[int, Entry]]:
        """Each entry with the number of its line. A migration can make two of one line."""
        later = count(max(self.numbers, default=1) + 1)
        return zip(chain(self.numbers, later), self.entries, strict=False)

    def turns(self) -> list[SeatTurn]:
        turns: list[SeatTurn] = []
        for entry in self.entries:
            if isinstance(entry, TurnEntry):
                turns.append(SeatTurn(entry.seat, entry.turn, len(turns)))
            elif turns and getattr(entry, "seat", None) == turns[-1].seat:
                turns[-1].entries.append(entry)
        return turns


def read_transcript(path: Path) -> Transcript:
    """Raises InputError if the file is no transcript, and MismatchError for a malformed entry."""
    data = read_record(path)
    lines, torn = _split(path, data)
    if not lines or (lines[0]["type"], lines[0].get("format")) != ("header", TRANSCRIPT_FORMAT):
        raise InputError(f"{path} has no transcript header. The match never began; start it again.")
    with errors_with_path(path):
        header = Header.model_validate(migrate(path, TRANSCRIPT_FORMAT, lines[0]))
        seats = len(header.opening().seats)
    if seats != len(header.players):
        raise InputError(f"{path} has a damaged header: the players do not match the seats.")
    entries, numbers = [], []
    for line in migrate_lines(path, lines[0], lines[1:]):
        numbers.append(number := line["line"])
        try:
            entries.append(parse_entry(line, seats))
        except ValueError as error:
            raise MismatchError(f"{path}: line {number} is not well formed: {error}.") from error
    _complete_plays(entries)
    return Transcript(header, entries, len(data) - torn, numbers)


def _complete_plays(entries: list[Entry]) -> None:
    """Give each play the rest of the reply that it names, such as its thinking and raw body."""
    replies: dict[tuple[int, int | None], Reply] = {}  # those from outside have no request
    for entry in entries:
        if isinstance(entry, ReplyEntry):
            replies[entry.seat, entry.reply.request] = entry.reply
        elif isinstance(entry, PlayEntry):
            move = {name: getattr(entry.reply, name) for name in MOVE_FIELDS}
            whole = replies.get((entry.seat, entry.reply.request), entry.reply)
            entry.reply = whole.model_copy(update=move)


def _split(path: Path, data: bytes) -> tuple[list[dict[str, Any]], int]:
    """The lines as JSON, numbered, and the length of a last line that was torn by a crash."""
    *lines, tail = data.split(b"\n")
    if _parse(tail):  # only the line end was lost
        lines.append(tail)
        tail = b""
    parsed = []
    for number, line in enumerate(lines, 1):
        if fields := _parse(line):
            parsed.append(fields | {"line": number})
        elif number == len(lines) and not tail and parsed:
            tail = line + b"\n"
        else:
            raise InputError(f"{path}, line {number}, is not a transcript entry.")
    return parsed, len(tail)


def _parse(line: bytes) -> dict[str, Any] | None:
    try:
        fields = parse_record(line)
    except ValueError:
        return None
    return fields if isinstance(fields, dict) and isinstance(fields.get("type"), str) else None


def parse_entry(line: dict[str, Any], seats: int) -> Entry:
    """The typed entry for a line in today's format. Raises ValueError."""
    kind = _TYPES.get(line["type"])
    if kind is None:
        raise ValueError(f"no entry has the type {line['type'][:30]!r}")
    if issubclass(kind, RunEntry) and "time" not in line:
        raise ValueError("it has no time")
    try:
        entry = _adapter(kind.type).validate_python(
            line | {"reply": line} if kind in (ReplyEntry, PlayEntry) else line
        )
    except ValidationError as invalid:
        error = invalid.errors()[0]
        raise ValueError(f"{'.'.join(map(str, error['loc']))}: {error['msg']}") from None
    if getattr(entry, "seat", 1) > seats:
        raise ValueError("the game has no such seat")
    return entry


@cache
def _adapter(kind: str) -> TypeAdapter[Entry]:
    return TypeAdapter(_TYPES[kind])


def has_begun(folder: Path) -> bool:
    """Whether a folder holds a game. A process killed while writing the header leaves none."""
    if not (folder / TRANSCRIPT).is_file():
        return False
    with (folder / TRANSCRIPT).open("rb") as file:
        line = file.readline(_LONGER_THAN_A_TORN_HEADER)
    return line.endswith(b"\n") or len(line) == _LONGER_THAN_A_TORN_HEADER


def transcript_digest(folder: Path) -> str:
    return sha256(read_record(folder / TRANSCRIPT)).hexdigest()


class Appender:
    """Writes lines to the end of a transcript."""

    def __init__(self, file: FileIO) -> None:
        self._file, self._size = file, file.tell()
        self._torn = False
        self._room: IO[bytes] | None = None
        self._longest = 0

    def append(self, fields: dict[str, Any]) -> None:
        if self._torn:  # more text would bury the torn line in the middle of the file
            raise PausedError(ErrorCode.DISK, "The transcript cannot be written.")
        unwritten = memoryview(f"{_to_line(fields)}\n".encode())
        if self._size + len(unwritten) > MOST_RECORD_BYTES:
            problem = "The transcript is as large as one that can be read may be."
            raise PausedError(ErrorCode.DISK, problem)
        if fields["type"] == ReplyEntry.type:
            self._longest = max(self._longest, len(unwritten))
        self._size += len(unwritten)
        self._torn = True
        while unwritten:
            try:
                unwritten = unwritten[self._file.write(unwritten) :]
            except OSError as error:
                if self._room is None:
                    raise _unwritten(error) from error
                self.release_room()
        self._torn = False

    def reserve_room(self, folder: Path) -> None:
        """Set disk space aside for a reply, so that none is paid for and then lost.

        It is held in a nameless file, which `append` gives up if the disk fills meanwhile.
        """
        zeros = memoryview(bytes(max(_ROOM_FOR_A_REPLY, 4 * self._longest)))
        try:
            room = self._room = self._room or tempfile.TemporaryFile(buffering=0, dir=folder)  # noqa: SIM115
            room.truncate(0)
            room.seek(self._size)  # where the reply will lie, to meet any limit on a file's size
            while zeros:
                zeros = zeros[room.write(zeros) :]
        except OSError as error:
            self.release_room()
            raise _unwritten(error) from error

    def release_room(self) -> None:
        if self._room:
            self._room.close()
            self._room = None

    def sync(self) -> None:
        """Wait until the lines would outlast a power cut."""
        try:
            os.fsync(self._file.fileno())
        except OSError as error:
            raise _unwritten(error) from error


def _unwritten(error: OSError) -> PausedError:
    return PausedError(ErrorCode.DISK, f"Cannot write the transcript: {error.strerror}.")
