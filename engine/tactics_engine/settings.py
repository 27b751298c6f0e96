"""Checks on the values in a rules file. Each raises RulesError, naming the key."""

import re
from collections.abc import Collection, Mapping
from typing import Any

from tactics_engine.errors import RulesError, nearest, quote
from tactics_engine.ruleset import CLASSIC

LARGEST = 1_000_000


def read_table(where: str, value: Any, keys: Collection[str]) -> dict[str, Any]:
    """With each key as `keys` spells it, whatever its case."""
    require(isinstance(value, Mapping), where, value, f"a table with keys from {', '.join(keys)}")
    spelt, entries = {key.lower(): key for key in keys}, {}
    for written, entry in value.items():
        key = spelt.get(plain_key(str(written)))
        if key is None:
            cure = f"Did you mean {nearest(str(written), keys)!r}?"
            if len(keys) <= 8:
                cure += f" The keys are {', '.join(keys)}."
            raise RulesError(f"Unknown key {quote(written)} in {where}. {cure}")
        if key in entries:
            raise RulesError(f"{quote(key)} is given twice in {where}. Keep one.")
        entries[key] = entry
    return entries


def plain_key(written: str) -> str:
    """`Max-Turns` as `max_turns`."""
    return re.sub(r"[\s-]+", "_", fold(written))


def fold(value: Any) -> Any:
    """Text in lower case and without spaces around it. Anything else is left as it is."""
    return value.strip().lower() if isinstance(value, str) else value


def read_int(key: str, value: Any, least: int, most: int = LARGEST) -> int:
    valid = type(value) is int and least <= value <= most
    require(valid, key, value, f"a whole number from {least} to {most}")
    return int(value)


def read_unit_codes(key: str, codes: Any, least: int) -> tuple[str, ...]:
    known = CLASSIC.enabled_units
    listed = isinstance(codes, list | tuple) and len(codes) >= least
    valid = listed and all(
        isinstance(code, str) and code.strip().upper() in known for code in codes
    )
    require(valid, key, codes, f"a list of unit codes ({', '.join(known)})")
    return tuple(code for code in known if code.lower() in map(fold, codes))


def require(valid: bool, key: str, value: object, expected: str) -> None:
    if not valid:
        raise RulesError(f"{key} must be {expected}, not {quote(value)}.")
