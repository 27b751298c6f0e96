"""Copying records into another folder."""

import shutil
from collections.abc import Iterable
from pathlib import Path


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
