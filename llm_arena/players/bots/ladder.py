"""The ladder: how each level plays, and the measured rating of every bot."""

import csv
from functools import cache
from importlib.resources import files
from typing import NamedTuple

from llm_arena.players.bots.champion import Skill
from llm_arena.search import Style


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


# Tuned on seeds below 1,000,000, for each to score about 72% against the one before.
_LEVELS = (
    _careless(43, 40),
    _careless(37, 36),
    _careless(31, 33),
    _careless(26, 29),
    _careless(22, 24),
    _careless(19, 20),
    _careless(17, 17),
    _careless(15, 13),
    _careless(13, 10),
    _careless(12, 7),
    _careless(10, 5),
    _careless(10, 2),
    _careless(8, 0),
    *(Level(Skill(effort, Style(replies=False))) for effort in (40, 140, 450)),
    *(Level(Skill(effort)) for effort in (1200, 2800, 9000, 45_000)),
    *(Level(Skill(), odds) for odds in (100, 112, 124)),
)
LEVELS = {f"level-{number}": level for number, level in enumerate(_LEVELS, 1)}


@cache
def ratings() -> dict[str, Rating]:
    """By the bots' names, weakest first. `python -m benchmarks.levels` measures them."""
    text = files(__package__).joinpath("ratings.csv").read_text(encoding="utf-8")
    _, *rows = csv.reader(text.splitlines())
    return {name: Rating(*map(int, figures)) for name, *figures in rows}
