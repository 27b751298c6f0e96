"""Reading and writing whole files, with errors that name the file."""

import codecs
import json
from hashlib import sha256
from pathlib import Path
from typing import Any

from llm_arena.errors import InputError


def read_text(path: Path) -> str:
    try:
        data = path.read_bytes()
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from error
    wide = data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    try:
        return data.decode("utf-16" if wide else "utf-8-sig")
    except UnicodeDecodeError as error:
        raise InputError(f"{path} is not text. Save it as UTF-8.") from error


def read_json(path: Path) -> dict[str, Any]:
    try:
        data = json.loads(read_text(path))
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path} is not valid JSON: {error}.") from error
    if not isinstance(data, dict):
        raise InputError(f"{path} must hold a JSON object.")
    return data


def write_whole(path: Path, text: str) -> None:
    """Readers see the old file or the new one, never a part."""
    draft = path.with_name(f".{path.name}.draft")
    try:
        draft.write_text(text, encoding="utf-8", newline="\n")
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def write_output(path: Path, text: str) -> None:
    """Write a file that the user named."""
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        write_whole(path, text)
    except OSError as error:
        raise InputError(f"Cannot write {path}: {error.strerror}.") from error


def fingerprint(value: object) -> str:
    return sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()[:16]


def check_version(path: Path, data: dict[str, Any], version: int) -> None:
    if data.get("version") != version:
        raise InputError(
            f"{path} has format version {str(data.get('version'))[:20]}, and this release reads "
            f"version {version}. Upgrade llm-arena."
        )
