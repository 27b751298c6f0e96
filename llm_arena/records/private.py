"""Keeping an MCP agent's game out of its reach until the game is over.

Agents read the files around them, and a transcript holds the seed and every hidden move. So the
records lie in the user's state folder, and the game's own folder holds a stub with their key.
"""

import re
import secrets
import shutil
from pathlib import Path

from platformdirs import user_state_path

from llm_arena.support.errors import InputError
from llm_arena.support.files import copy_whole, read_record, write_whole

STUB = "in-progress"


def _home() -> Path:
    return user_state_path("llm-arena") / "games"


def records_of(folder: Path) -> Path:
    """Where a game's records lie: in its folder, unless they are being kept private."""
    key = read_record(folder / STUB).strip() if (folder / STUB).is_file() else b""
    if re.fullmatch(rb"[0-9a-f]{32}", key) and (place := _home() / key.decode()).is_dir():
        return place
    return folder


def refuse_if_elsewhere(folder: Path) -> None:
    """Refuse a folder whose stub leads nowhere, as after a copy to another machine."""
    if (folder / STUB).is_file() and records_of(folder) == folder:
        raise InputError(
            f"{folder} is an agent's unfinished game, whose records are not in {_home()}. Finish "
            "it as the user who began it, on that machine."
        )


def new_private_folder() -> Path:
    place = _home() / secrets.token_hex(16)
    place.mkdir(mode=0o700, parents=True)
    return place


def point_to(folder: Path, place: Path) -> None:
    """Write the stub by which `records_of(folder)` finds a private folder."""
    write_whole(folder / STUB, f"{place.name}\n")


def publish(place: Path, folder: Path, names: tuple[str, ...]) -> None:
    """Move a private folder's records to the game's own. After a kill it can be done again."""
    for name in names:
        copy_whole(place / name, folder / name)
    (folder / STUB).unlink(missing_ok=True)
    shutil.rmtree(place, ignore_errors=True)
