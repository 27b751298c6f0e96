"""Reading, writing and copying whole files, with errors that name the file."""

import json
import os
import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, BinaryIO

from pydantic import ValidationError

from llm_arena.support.errors import InputError
from tactics_engine import EngineError

MOST_WRITTEN_BYTES = 4_000_000  # of a file that a person wrote
MOST_RECORD_BYTES = 1_000_000_000
MOST_RECORD_DEPTH = 300  # a record keeps a provider's reply as it came
_ENCODINGS = ["utf_8", "utf_16", "cp1252"]  # the likeliest first


@contextmanager
def errors_with_path(path: Path) -> Iterator[None]:
    """Turn what the engine or a pydantic model refuses into an InputError that names the file."""
    try:
        yield
    except ValidationError as invalid:
        error = invalid.errors()[0]
        place = f"{'.'.join(map(str, error['loc']))}: " if error["loc"] else ""
        raise InputError(f"{path} is damaged: {place}{error['msg']}.") from invalid
    except EngineError as error:
        raise InputError(f"{path}: {error}") from error


def read_record(path: Path) -> bytes:
    """A record's bytes. Devices and pipes are refused, since they could be read for ever."""
    if not path.is_file() and path.exists():
        raise InputError(f"Cannot read {path}: it is not an ordinary file.")
    return _read(path, MOST_RECORD_BYTES)


def read_text(path: Path) -> str:
    """The text of a file that a person wrote, with plain line ends."""
    from charset_normalizer import from_bytes  # most commands read no such file

    data = _read(path, MOST_WRITTEN_BYTES)
    # Maps and templates are not prose, so how much a reading looks like prose must not decide.
    readings = from_bytes(data, cp_isolation=_ENCODINGS, threshold=100, preemptive_behaviour=False)
    best = min(readings, key=lambda each: _ENCODINGS.index(each.encoding), default=None)
    if best is None or "\0" in (text := str(best)):
        raise InputError(f"{path} is not text. Save it as UTF-8; Excel calls that CSV UTF-8.")
    return text.replace("\r\n", "\n").replace("\r", "\n")


def _read(path: Path, most: int) -> bytes:
    try:
        with path.open("rb") as file:
            size = os.fstat(file.fileno()).st_size  # 0 for a pipe
            data = b"" if size > most else file.read(size or MOST_WRITTEN_BYTES + 1)
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from error
    if max(size, len(data)) > most:
        raise InputError(f"{path} is too large: such a file may have {most // 10**6:,} MB.")
    return data


def user_path(name: str) -> Path:
    """A typed path with `~` expanded. `~x` is an ordinary name where x is no user."""
    return Path(os.path.expanduser(name))  # noqa: PTH111


def read_json(path: Path) -> dict[str, Any]:
    return parse_json(path, read_record(path))


def parse_json(path: Path, contents: bytes) -> dict[str, Any]:
    try:
        data = parse_record(contents)
    except ValueError as error:
        raise InputError(f"{path} is not valid JSON: {error}.") from error
    if not isinstance(data, dict):
        raise InputError(f"{path} must hold a JSON object.")
    return data


def parse_record(data: bytes) -> Any:
    """Parse JSON that nests no deeper than a record may. Raises ValueError."""
    try:
        value = json.loads(data)
    except RecursionError:
        raise too_deep(MOST_RECORD_DEPTH) from None
    if data.count(b"[") + data.count(b"{") > MOST_RECORD_DEPTH:
        check_depth(value, MOST_RECORD_DEPTH)
    return value


def check_depth(value: object, most: int) -> None:
    """Raise ValueError for data so deep that it would overflow the stack somewhere else."""
    level = [value]
    for _ in range(most + 1):
        nests = [each for each in level if isinstance(each, dict | list)]
        if not nests:
            return
        level = [item for n in nests for item in (n.values() if isinstance(n, dict) else n)]
    raise too_deep(most)


def too_deep(most: int) -> ValueError:
    return ValueError(f"it nests more than {most} levels deep")


def write_whole(path: Path, text: str) -> None:
    """Replace a file atomically: readers see the old text or the new. No link is followed."""
    with replacing(path) as file:
        file.write(text.encode())


def copy_whole(source: Path, target: Path) -> None:
    """Copy a file as `write_whole` writes one, and so surely that the source can be removed."""
    with source.open("rb") as original, replacing(target) as file:
        shutil.copyfileobj(original, file)
        file.flush()
        os.fsync(file.fileno())


@contextmanager
def replacing(path: Path) -> Iterator[BinaryIO]:
    """A file to write, which takes the place of `path` once it is whole."""
    draft = path.with_name(f".{path.name}.draft")
    draft.unlink(missing_ok=True)
    try:
        with draft.open("xb") as file:
            yield file
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def refuse_links(folder: Path, path: Path) -> None:
    """Refuse to write to `path` through a link below `folder`, which could lead anywhere."""
    parts = path.relative_to(folder).parts
    for place in (folder.joinpath(*parts[: end + 1]) for end in range(len(parts))):
        if place.is_symlink():
            raise InputError(
                f"{place} is a link, and nothing is written through one. Put a copy in its place."
            )


def write_output(path: Path, text: str) -> None:
    """Write a file that the user named."""
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        write_whole(path, text)
    except OSError as error:
        raise InputError(f"Cannot write {path}: {error.strerror}.") from error


def copy_records(source: Path, target: Path, names: Iterable[str], *, within: Path) -> None:
    """Copy the named files. Links are left behind, since one could lead to a private file."""
    if source.resolve() == target.resolve() or not source.resolve().is_relative_to(
        within.resolve()
    ):
        return
    target.mkdir(parents=True, exist_ok=True)
    for name in names:
        if (source / name).is_file() and not (source / name).is_symlink():
            (target / name).unlink(missing_ok=True)
            shutil.copyfile(source / name, target / name)
