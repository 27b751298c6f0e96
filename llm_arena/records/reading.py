"""Reading whole files, with errors that name the file."""

import codecs
import json
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from llm_arena.errors import InputError
from tactics_engine import EngineError

MOST_WRITTEN_BYTES = 4_000_000  # of a file that a person wrote
MOST_RECORD_BYTES = 1_000_000_000
MOST_RECORD_DEPTH = 300  # a record keeps a provider's reply as it came


@contextmanager
def blaming(path: Path) -> Iterator[None]:
    """What the engine or a pydantic model refuses becomes an InputError that names the file."""
    try:
        yield
    except ValidationError as invalid:
        error = invalid.errors()[0]
        place = f"{'.'.join(map(str, error['loc']))}: " if error["loc"] else ""
        raise InputError(f"{path} is damaged: {place}{error['msg']}.") from invalid
    except EngineError as error:
        raise InputError(f"{path}: {error}") from error


def read_record(path: Path) -> bytes:
    """In a stranger's run, a link to a device or a pipe would be read for ever."""
    if path.exists() and not path.is_file():
        raise InputError(f"Cannot read {path}: it is not an ordinary file.")
    return _read(path, MOST_RECORD_BYTES)


def read_text(path: Path) -> str:
    """A file that a person wrote."""
    return _decoded(path, _read(path, MOST_WRITTEN_BYTES))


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


def _decoded(path: Path, data: bytes) -> str:
    wide = data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    try:
        text = data.decode("utf-16" if wide else "utf-8-sig")
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise InputError(
            f"{path}, line {line}, is not UTF-8 text. Save it as UTF-8; Excel calls that CSV UTF-8."
        ) from error
    if "\0" in text:
        raise InputError(f"{path} is not text, or is UTF-16 without its mark. Save it as UTF-8.")
    return text.replace("\r\n", "\n").replace("\r", "\n")


def user_path(name: str) -> Path:
    """Unlike `Path.expanduser`, it takes `~x` for a name like any other where x is no user."""
    return Path(os.path.expanduser(name))  # noqa: PTH111


def read_json(path: Path) -> dict[str, Any]:
    try:
        data = parse_record(_decoded(path, read_record(path)))
    except ValueError as error:
        raise InputError(f"{path} is not valid JSON: {error}.") from error
    if not isinstance(data, dict):
        raise InputError(f"{path} must hold a JSON object.")
    return data


def parse_record(text: str) -> Any:
    """Raises ValueError."""
    try:
        value = json.loads(text)
    except RecursionError:
        raise too_deep(MOST_RECORD_DEPTH) from None
    if text.count("[") + text.count("{") > MOST_RECORD_DEPTH:
        check_depth(value, MOST_RECORD_DEPTH)
    return value


def check_depth(value: object, most: int) -> None:
    """Raises ValueError. What only just parses would overflow the stack somewhere else."""
    level = [value]
    for _ in range(most + 1):
        nests = [each for each in level if isinstance(each, dict | list)]
        if not nests:
            return
        level = [item for n in nests for item in (n.values() if isinstance(n, dict) else n)]
    raise too_deep(most)


def too_deep(most: int) -> ValueError:
    return ValueError(f"it nests more than {most} levels deep")


def check_version(path: Path, data: dict[str, Any], version: int) -> None:
    if data.get("version") != version:
        raise InputError(
            f"{path} has format version {str(data.get('version'))[:20]}, and this release reads "
            f"version {version}. Upgrade llm-arena."
        )
