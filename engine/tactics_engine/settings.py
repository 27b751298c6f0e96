"""Reading and checking the values in a rules file. A bad one raises RulesError, naming its key."""

import re
from collections.abc import Collection, Mapping
from typing import Any

from tactics_engine.errors import RulesError, nearest, quote
from tactics_engine.ruleset import CLASSIC

LARGEST = 1_000_000


def read_table(where: str, value: Any, keys: Collection[str]) -> dict[str, Any]:
    """Check that a value is a table with only those keys, and return it with them respelt.

    Case, spaces and hyphens in a written key do not matter. `where` names the table in errors.
    """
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
    """A key in its standard spelling: `Max-Turns` becomes `max_turns`."""
    return re.sub(r"[\s-]+", "_", fold(written))


def fold(value: Any) -> Any:
    """Strip text and put it in lower case, for comparing. Any other value is left as it is."""
    return value.strip().lower() if isinstance(value, str) else value


def read_int(key: str, value: Any, least: int, most: int = LARGEST) -> int:
    """Check that a value is a whole number within bounds, and return it."""
    valid = type(value) is int and least <= value <= most
    require(valid, key, value, f"a whole number from {least} to {most}")
    return int(value)


def read_unit_codes(key: str, codes: Any, least: int) -> tuple[str, ...]:
    """Check that a value lists at least `least` unit codes, and return them in standard order."""
    known = CLASSIC.enabled_units
    listed = isinstance(codes, list | tuple) and len(codes) >= least
    valid = listed and all(
        isinstance(code, str) and code.strip().upper() in known for code in codes
    )
    require(valid, key, codes, f"a list of unit codes ({', '.join(known)})")
    return tuple(code for code in known if code.lower() in map(fold, codes))


def require(valid: bool, key: str, value: object, expected: str) -> None:
    """Raise RulesError unless `valid`, saying what the key's value should have been."""
    if not valid:
        raise RulesError(f"{key} must be {expected}, not {quote(value)}.")
