"""Naming the first place where a record differs from what playing it again gives."""

import json
from collections.abc import Callable
from typing import Any

Close = Callable[[str, float, float], bool]  # whether two numbers in that place may pass as equal


def first_difference(
    recorded: Any, actual: Any, path: str = "", close: Close | None = None
) -> str | None:
    """Both are plain JSON data. Keys that only the record has are ignored."""
    if isinstance(recorded, dict) and isinstance(actual, dict):
        for key, value in actual.items():
            place = f"{path}.{key}" if path else key
            if key not in recorded:
                return f"{place} is missing from the record"
            if found := first_difference(recorded[key], value, place, close):
                return found
        return None
    if isinstance(recorded, list) and isinstance(actual, list) and len(recorded) == len(actual):
        pairs = enumerate(zip(recorded, actual, strict=True))
        differences = (first_difference(*pair, f"{path}[{n}]", close) for n, pair in pairs)
        return next(filter(None, differences), None)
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
