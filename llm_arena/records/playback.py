"""Opening a replay, ours or upstream's."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from llm_arena.errors import InputError
from llm_arena.records import replay, upstream
from llm_arena.records.upstream_saves import is_upstream_save
from tactics_engine import Game
from tactics_engine.saves import SAVE_FORMAT


def is_ours(data: dict[str, Any]) -> bool:
    return data.get("format") == replay.REPLAY_FORMAT


def is_save(data: dict[str, Any]) -> bool:
    """Ours or upstream's."""
    return data.get("format") == SAVE_FORMAT or is_upstream_save(data)


def positions(path: Path, data: dict[str, Any]) -> Iterator[Game]:
    """One Game, yielded before each action and after the last. Raises MismatchError on the way."""
    if is_ours(data):
        return replay.play_back(path, data)
    if "game_info" in data:
        return upstream.play_back(path, data)
    if is_save(data):
        raise InputError(
            f"{path} is a save, which holds no actions. `llm-arena match --from` plays on from it."
        )
    raise InputError(
        f"{path} is not a replay. Give a match's {replay.REPLAY}, or one of upstream's."
    )
