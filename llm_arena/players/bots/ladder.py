"""The ladder: how each level plays, and the frozen rating of every bot."""

import csv
from functools import cache
from importlib.resources import files
from typing import NamedTuple

from llm_arena.players.bots.champion import Skill
from llm_arena.search import Style

# The rating scale is the table of this name. It never changes: another table needs another name.
SCALE = "ladder-v1"
RATED_VERSION = 1  # of each bot in it


class Level(NamedTuple):
    skill: Skill
    odds: int = 100


class Rating(NamedTuple):
    """On the scale where `greedy` is 1000, with its 95% interval."""

    rating: int
    low: int
    high: int


def _careless(temperature: int, forgets: int) -> Level:
    """Plays the policy's first plan, often with a worse order than its best, and skips units."""
    return Level(Skill(1, Style(replies=False, guesses=False, temperature=temperature), forgets))


# Tuned on seeds below 1,000,000, for each to score about 70% against the one before.
_LEVELS = (
    _careless(43, 40),
    _careless(38, 37),
    _careless(33, 34),
    _careless(29, 31),
    _careless(26, 28),
    _careless(23, 26),
    _careless(21, 22),
    _careless(19, 19),
    _careless(17, 16),
    _careless(15, 13),
    _careless(13, 11),
    _careless(12, 8),
    _careless(11, 5),
    _careless(10, 2),
    _careless(8, 0),
    *(Level(Skill(effort, Style(replies=False))) for effort in (40, 140, 450)),
    *(Level(Skill(effort)) for effort in (1400, 2800, 9000, 45_000)),
    *(Level(Skill(), odds) for odds in (100, 112, 119, 127)),
)
LEVELS = {f"level-{number}": level for number, level in enumerate(_LEVELS, 1)}


@cache
def ratings() -> dict[str, Rating]:
    """By the bots' names, weakest first. `python -m benchmarks.levels` gives the method."""
    text = files(__package__).joinpath(f"{SCALE}.csv").read_text(encoding="utf-8")
    _, *rows = csv.reader(text.splitlines())
    return {name: Rating(*map(int, figures)) for name, *figures in rows}
