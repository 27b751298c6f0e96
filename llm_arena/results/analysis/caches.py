"""`habits.json` and `analysis.json`, which lie beside a game and save working it out again."""

import json
from contextlib import suppress
from pathlib import Path
from typing import Any, TypeVar

from pydantic import BaseModel, PositiveInt, ValidationError

from llm_arena.records.folder import ANALYSIS, HABITS
from llm_arena.results.analysis.games import GameFile
from llm_arena.results.analysis.habits import SeatHabits
from llm_arena.results.analysis.judgements import Judgement
from llm_arena.support.errors import InputError
from llm_arena.support.files import read_json, write_whole
from llm_arena.support.text import fingerprint


class Habits(BaseModel):
    seats: list[SeatHabits]
    unjudgeable: str | None  # what keeps the search from judging the game's turns


class Judgements(BaseModel):
    effort: PositiveInt
    turns: list[Judgement]


C = TypeVar("C", Habits, Judgements)

# Raise a version when its figures come to be worked out otherwise. A pinned test fails until then.
FILES = {Habits: (HABITS, 1), Judgements: (ANALYSIS, 2)}


def read_cache(game: GameFile, kind: type[C]) -> C | None:
    """What the file holds, if today's method wrote just that for this game."""
    if (path := cache_path(game, kind)).is_file():
        with suppress(InputError, ValidationError):
            stored = read_json(path)
            if stored.pop("checksum", None) == fingerprint(stored | _head(game, kind)):
                return kind.model_validate(stored)
    return None


def write_cache(game: GameFile, cache: C) -> bool:
    """Says whether it could be written."""
    whole = _head(game, type(cache)) | cache.model_dump(mode="json")
    text = json.dumps(whole | {"checksum": fingerprint(whole)})
    try:
        write_whole(cache_path(game, type(cache)), text + "\n")
    except OSError:
        return False
    return True


def cache_path(game: GameFile, kind: type[C]) -> Path:
    return game.beside(FILES[kind][0], hidden=True)


def _head(game: GameFile, kind: type[C]) -> dict[str, Any]:
    name, version = FILES[kind]
    return {"format": f"llm-arena-{Path(name).stem}", "version": version, "game": game.id}
