"""Errors for input that cannot be used: rules, maps and saves."""

from collections.abc import Iterable
from difflib import get_close_matches


class EngineError(ValueError):
    """Base of every error that the engine raises on purpose."""


class RulesError(EngineError):
    """A rule override is unknown or out of range."""


class MapError(EngineError):
    """A map cannot be read or played."""


class SaveError(EngineError):
    """A save is damaged, or comes from a newer release."""


def nearest(word: str, choices: Iterable[str]) -> str:
    """The choice that is spelt most like `word`."""
    by_folded = {choice.casefold(): choice for choice in choices}
    return by_folded[get_close_matches(word[:100].casefold(), by_folded, n=1, cutoff=0)[0]]


def quote(value: object) -> str:
    """`repr`, cut to a length that fits in a message."""
    text = repr(value)
    return text if len(text) <= 60 else text[:57] + "..."
