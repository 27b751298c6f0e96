"""Typed commands, such as `move W1 3 4`, as tool calls."""

import json
import re
from collections.abc import Collection
from difflib import get_close_matches

from llm_arena.game.messages import ToolCall
from llm_arena.game.turns.tools import TOOLS
from llm_arena.support.errors import InputError
from tactics_engine.errors import quote

SHORT_FORMS = {
    "build": "create_unit",
    "end": "end_turn",
    "undo": "cancel",
    "capture": "seize",
    "?": "help",
    "exit": "quit",
}
_PLACEHOLDERS = {"unit_type": "TYPE", "notes": "[NOTES]"}


def read_command(line: str, known: Collection[str]) -> tuple[str, list[str]]:
    """The command's name and its words. Brackets and commas, as in (3,4), are optional."""
    first, *words = re.findall(r"[^\s(),\ufeff]+", line) or [line.strip()]
    if first.lower() == "end" and [word.lower() for word in words[:1]] == ["turn"]:
        words = words[1:]
    name = SHORT_FORMS.get(first.lower(), first.lower())
    if name not in known and name in (*TOOLS, "danger"):
        raise InputError(f"These rules have no {quote(first)}. Type help for the list.")
    if name not in known:
        usual = [each for each in ("build", "undo") if SHORT_FORMS[each] in known]
        close = get_close_matches(name[:40], [*known, *usual], n=1)
        guess = f" Did you mean {close[0]}?" if close else ""
        raise InputError(f"There is no command {quote(first)}.{guess} Type help for the list.")
    return name, words


def to_tool_call(name: str, words: list[str]) -> ToolCall:
    """Only the number of words is checked here. The Seat refuses whatever else is wrong."""
    fields = list(TOOLS[name].model_fields)
    if fields == ["notes"]:
        words = [" ".join(words)]
    if len(words) != len(fields):
        raise InputError(f"Write it as: {usage(name)}")
    values = [
        int(word) if field in ("x", "y") and re.fullmatch(r"-?[0-9]{1,9}", word) else word
        for field, word in zip(fields, words, strict=True)
    ]
    return ToolCall(name=name, arguments=json.dumps(dict(zip(fields, values, strict=True))))


def example(tools: Collection[str]) -> str:
    """A command written out, for the first of the tools that takes a unit and a tile."""
    fitting = (name for name in tools if [*TOOLS[name].model_fields] == ["unit", "x", "y"])
    return next((f"{name} W1 3 4" for name in fitting), "end")


def usage(name: str) -> str:
    fields = (_PLACEHOLDERS.get(field, field.upper()) for field in TOOLS[name].model_fields)
    return " ".join(["build" if name == "create_unit" else name, *fields])
