"""The sources of chance. The caller owns the dice; no State or View holds a generator or a seed."""

from collections.abc import Iterable, Sequence
from fractions import Fraction
from hashlib import sha256
from itertools import accumulate
from random import Random
from typing import Protocol, TypeVar

from tactics_engine.errors import EngineError

T = TypeVar("T")


class Dice(Protocol):
    """Whatever decides which outcome of a random event happens."""

    def roll(self, chances: Sequence[Fraction]) -> int:
        """Choose the index of the outcome that happens. Called only when there are two or more."""


def stream(seed: int, purpose: str) -> Random:
    """A random generator for one use of a seed, independent of those for its other uses."""
    return Random(int.from_bytes(sha256(f"{purpose}:{seed}".encode()).digest()))


def pick(random: Random, choices: Sequence[T]) -> T:
    """Choose one at random, in the same way under every version of Python.

    Python promises to keep the sequence of `random()`, but not that of `choice`.
    """
    return choices[int(random.random() * len(choices))]


class SeededDice:
    """Fair dice that roll the same way every time for a seed."""

    def __init__(self, seed: int) -> None:
        self._random = stream(seed, "dice")

    def roll(self, chances: Sequence[Fraction]) -> int:
        draw = self._random.random()
        return next(index for index, total in enumerate(accumulate(chances)) if draw < total)


class LoadedDice:
    """Dice that give a fixed list of rolls, for playing a record back."""

    def __init__(self, rolls: Iterable[int] = ()) -> None:
        self._rolls = iter(rolls)

    def roll(self, chances: Sequence[Fraction]) -> int:
        index = next(self._rolls, None)
        if index is None or not 0 <= index < len(chances):
            raise EngineError(f"the action needs a roll from 0 to {len(chances) - 1}, not {index}")
        return index


class MedianDice:
    """Dice that always give the median outcome, for looking ahead. Of two, that is the likelier."""

    def roll(self, chances: Sequence[Fraction]) -> int:
        return next(index for index, total in enumerate(accumulate(chances)) if 2 * total >= 1)
