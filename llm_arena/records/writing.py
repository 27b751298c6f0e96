"""Writing and copying whole files."""

import shutil
from collections.abc import Iterable
from pathlib import Path

from llm_arena.errors import InputError


def write_whole(path: Path, text: str) -> None:
    """Readers see the old file or the new one, never a part. A link there is not followed."""
    draft = path.with_name(f".{path.name}.draft")
    draft.unlink(missing_ok=True)
    try:
        with draft.open("x", encoding="utf-8", newline="\n") as file:
            file.write(text)
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def refuse_links(folder: Path, path: Path) -> None:
    """Before writing to `path`: in a stranger's run, a link on the way could lead anywhere."""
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
    """Links are left behind: in a stranger's run, one could lead to a private file."""
    if source.resolve() == target.resolve() or not source.resolve().is_relative_to(
        within.resolve()
    ):
        return
    target.mkdir(parents=True, exist_ok=True)
    for name in names:
        if (source / name).is_file() and not (source / name).is_symlink():
            (target / name).unlink(missing_ok=True)
            shutil.copyfile(source / name, target / name)
