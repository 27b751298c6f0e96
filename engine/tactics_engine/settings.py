"""Checks on the values in a rules file. Each raises RulesError, naming the key."""

from collections.abc import Collection, Mapping
from typing import Any

from tactics_engine.errors import RulesError, nearest, quote
from tactics_engine.ruleset import CLASSIC

LARGEST = 1_000_000


def table(where: str, value: Any, keys: Collection[str]) -> dict[str, Any]:
    require(isinstance(value, Mapping), where, value, f"a table with keys from {', '.join(keys)}")
    for key in value:
        if key not in keys:
            cure = f"Did you mean {nearest(str(key), keys)!r}?"
            if len(keys) <= 8:
                cure += f" The keys are {', '.join(keys)}."
            raise RulesError(f"Unknown key {quote(key)} in {where}. {cure}")
    return dict(value)


def whole(key: str, value: Any, least: int, most: int = LARGEST) -> int:
    valid = type(value) is int and least <= value <= most
    require(valid, key, value, f"a whole number from {least} to {most}")
    return int(value)


def unit_codes(key: str, codes: Any, least: int) -> tuple[str, ...]:
    known = CLASSIC.enabled_units
    listed = isinstance(codes, list | tuple) and len(codes) >= least
    valid = listed and all(code in known for code in codes)
    require(valid, key, codes, f"a list of unit codes ({', '.join(known)})")
    return tuple(code for code in known if code in codes)


def require(valid: bool, key: str, value: object, expected: str) -> None:
    if not valid:
        raise RulesError(f"{key} must be {expected}, not {quote(value)}.")
