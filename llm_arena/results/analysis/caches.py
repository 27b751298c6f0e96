"""`habits.json` and `analysis.json`, which lie beside a game and save working it out again."""

import json
from collections.abc import Iterable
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


class Judged(BaseModel):
    """A game's turns as one effort judged them."""

    effort: PositiveInt
    seats: list[int]  # whose turns they are
    turns: list[Judgement]


class Judgements(Judged):
    """The deepest analysis of a game. The others are kept, to be set beside other games'."""

    others: list[Judged] = []

    @classmethod
    def of(cls, analyses: Iterable[Judged]) -> "Judgements":
        """Of two with one effort, the one with more seats is kept."""
        by_effort = {each.effort: each for each in sorted(analyses, key=lambda a: len(a.seats))}
        first, *others = sorted(by_effort.values(), key=lambda each: -each.effort)
        return cls(effort=first.effort, seats=first.seats, turns=first.turns, others=others)

    @property
    def analyses(self) -> list[Judged]:
        return [Judged(effort=self.effort, seats=self.seats, turns=self.turns), *self.others]


C = TypeVar("C", Habits, Judgements)

# Raise a version when its figures come to be worked out otherwise. A pinned test fails until then.
FILES = {Habits: (HABITS, 4), Judgements: (ANALYSIS, 4)}


def read_cache(game: GameFile, kind: type[C]) -> C | None:
    """What the file holds, if today's method wrote just that for this game."""
    if (path := cache_path(game, kind)).is_file():
        with suppress(InputError, ValidationError):
            stored = read_json(path)
            if stored.pop("checksum", None) == fingerprint(stored | _head(game, kind)):
                return kind.model_validate(stored)
    return None


def read_analyses(game: GameFile) -> list[Judged]:
    """The deepest first."""
    return cached.analyses if (cached := read_cache(game, Judgements)) else []


def fullest(analyses: Iterable[Judged]) -> Judged | None:
    """The one that has the most seats, and then the greatest effort."""
    return max(analyses, key=lambda each: (len(each.seats), each.effort), default=None)


def add_analyses(game: GameFile, analyses: Iterable[Judged]) -> bool:
    """Keep them beside those that the game has. Says whether they could be written."""
    return write_cache(game, Judgements.of([*read_analyses(game), *analyses]))


def is_outdated(game: GameFile, kind: type[C]) -> bool:
    """Whether the file is as it was written, but by another method or before the game went on."""
    with suppress(InputError):
        stored = read_json(cache_path(game, kind))
        return bool(stored.pop("checksum", None) == fingerprint(stored)) and any(
            stored.get(key) != value for key, value in _head(game, kind).items()
        )
    return False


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
