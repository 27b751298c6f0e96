"""Naming the first place where a record differs from what playing it again gives."""

import json
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

from llm_arena.game.entries import ActionEntry, Entry

Close = Callable[[str, float, float], bool]  # whether two numbers in that place may pass as equal

# The events and fields that every record holds. Never add to this table: what the engine has
# gained since is compared where a record has it, and is not missed where a record lacks it.
_FIRST_EVENTS = {
    "built": "unit at",
    "moved": "unit start end",
    "ambushed": "unit by at",
    "cancelled": "unit at",
    "sighted": "unit at",
    "attacked": "unit target damage target_hp counter unit_hp evaded modifiers",
    "died": "unit at",
    "used_ability": "ability unit target healed",
    "waited": "unit",
    "refreshed": "unit",
    "seized": "unit at structure hp captured",
    "recovered": "at structure hp",
    "halted": "unit",
    "hurt": "unit cause damage hp",
    "faced": "unit direction",
    "obeyed": "unit order",
    "stopped_exploring": "unit",
    "took_test": "unit passed",
    "occupied": "unit at structure turns_left",
    "decayed": "at structure level",
    "turn_started": "seat turn",
    "earned": "seat gold",
    "auto_healed": "unit healed gold",
    "eliminated": "seat reason",
    "game_ended": "winners reason",
}


def entry_difference(recorded: Entry, actual: Entry) -> str | None:
    """How a recorded entry differs from the one that the game gives in its place, if it does."""
    if type(recorded) is not type(actual):
        return f"a {actual.type} entry should come here, not {recorded.type!r}"
    if recorded == actual:
        return None
    subject = f"the {actual.type}"
    if isinstance(recorded, ActionEntry) and isinstance(actual, ActionEntry):
        subject = f"action {actual.index} ({actual.action})"
        actual = replace(actual, events=_as_far_as_recorded(actual.events, recorded.events))
    difference = first_difference(recorded.to_dict(), actual.to_dict())
    return difference and f"in {subject}, {difference}"


def _as_far_as_recorded(
    events: list[dict[str, Any]], recorded: list[dict[str, Any]]
) -> list[dict[str, Any]]:
    """The events without the types and fields that are newer than the record."""
    known = {kind: {"type", *fields.split()} for kind, fields in _FIRST_EVENTS.items()}
    for event in recorded:
        known.setdefault(str(event.get("type")), set()).update(event)
    return [
        {key: value for key, value in event.items() if key in known[event["type"]]}
        for event in events
        if event["type"] in known
    ]


def first_difference(
    recorded: Any, actual: Any, path: str = "", close: Close | None = None, *, exact: bool = False
) -> str | None:
    """Where two pieces of JSON data first differ. Unless `exact`, the record may have more keys."""
    within = partial(first_difference, close=close, exact=exact)
    if isinstance(recorded, dict) and isinstance(actual, dict):
        for key in {**actual, **recorded} if exact else actual:
            place = f"{path}.{key}" if path else key
            if key not in recorded:
                return f"{place} is missing from the record"
            if key not in actual:
                return f"{place[:100]} should not be in the record"
            if found := within(recorded[key], actual[key], place):
                return found
        return None
    if isinstance(recorded, list) and isinstance(actual, list) and len(recorded) == len(actual):
        pairs = enumerate(zip(recorded, actual, strict=True))
        return next(filter(None, (within(*pair, f"{path}[{n}]") for n, pair in pairs)), None)
    if recorded == actual and isinstance(recorded, bool) == isinstance(actual, bool):
        return None
    if close and type(recorded) is type(actual) is float and close(path, recorded, actual):
        return None
    shown = json.dumps(recorded), json.dumps(actual)
    parting = next((i for i, (a, b) in enumerate(zip(*shown, strict=False)) if a != b), 0)
    start = max(0, parting - 30)
    was, now = (_excerpt(text, start) for text in shown)
    return f"{path} is recorded as {was} but comes out as {now}"


def _excerpt(text: str, start: int) -> str:
    end = start + 90
    return ("..." if start else "") + text[start:end] + ("..." if len(text) > end else "")
