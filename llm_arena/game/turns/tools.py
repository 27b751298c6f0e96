"""The tools as pydantic models: their JSON schemas, and reading a call's arguments."""

import json
import re
from collections.abc import Collection
from dataclasses import dataclass, field, replace
from functools import cache
from typing import Any

from pydantic import BaseModel, ConfigDict, ValidationError, create_model

from llm_arena.game.messages import ToolCall
from tactics_engine import Ruleset
from tactics_engine.mechanic import Tool
from tactics_engine.mechanics.catalog import MECHANICS

MALFORMED_CODES = ("unknown_tool", "bad_json", "missing_field", "unknown_field", "bad_value")
_QUOTED_CHARACTERS = 200
_FIELD = re.compile(r"""\b(unit|target|unit_type|x|y)["'\\]*\s*[:=][\s"'\\]*(\w+)""")
_COMPASS = {"north": "up", "south": "down", "west": "left", "east": "right"}


class Arguments(BaseModel):
    # Strict, because lax mode reads `true` as 1.
    model_config = ConfigDict(strict=True, extra="forbid", frozen=True, defer_build=True)


class Purchase(Arguments):
    unit_type: str
    x: int
    y: int


class OneUnit(Arguments):
    unit: str


class Destination(OneUnit):
    x: int
    y: int


class Target(OneUnit):
    target: str


class MoveAndTarget(Destination):
    target: str


class Notes(Arguments):
    notes: str


def _arguments(tool: Tool) -> type[Arguments]:
    fields: dict[str, Any] = {key: int if key in ("x", "y") else str for key in tool.fields}
    return create_model("Arguments", __base__=Arguments, **fields)


TOOLS: dict[str, type[Arguments]] = {
    "create_unit": Purchase,
    "move": Destination,
    "seize": OneUnit,
    "wait": OneUnit,
    "cancel": OneUnit,  # never offered to a model, which would remember what the move revealed
    "attack": Target,
    "heal": Target,
    "cure": Target,
    "paralyze": Target,
    "haste": Target,
    "attack_buff": Target,
    "defence_buff": Target,
    **{name: _arguments(tool) for each in MECHANICS.values() for name, tool in each.tools.items()},
    "end_turn": Notes,
    "resign": Arguments,
    "forecast": MoveAndTarget,
    "threats": Arguments,
}


@cache
def field_types(name: str) -> tuple[tuple[str, str], ...]:
    """A tool's fields in order, each with its JSON type."""
    fields = TOOLS[name].model_json_schema()["properties"]
    return tuple((key, value["type"]) for key, value in fields.items())


def schema(name: str, rules: Ruleset) -> dict[str, Any]:
    """A tool's JSON schema: flat, closed and all required, which every provider keeps intact."""
    properties: dict[str, Any] = {key: {"type": kind} for key, kind in field_types(name)}
    if "unit_type" in properties:
        properties["unit_type"]["enum"] = list(rules.enabled_units)
    if "direction" in properties:
        properties["direction"]["enum"] = list(rules.own_tools[name].directions)
    return {
        "type": "object",
        "properties": properties,
        "required": list(properties),
        "additionalProperties": False,
    }


@dataclass(frozen=True)
class ParsedCall:
    """A call whose arguments have been read, or the reason why they could not be."""

    tool: str
    values: dict[str, Any] = field(default_factory=dict)  # the fields that could be read
    slips: tuple[str, ...] = ()
    problem: str | None = None  # one of MALFORMED_CODES
    facts: dict[str, Any] = field(default_factory=dict)
    # What a call with a problem seems to say. It can excuse later calls, and is never played.
    hints: dict[str, Any] = field(default_factory=dict)


def parse(call: ToolCall, offered: Collection[str], rules: Ruleset) -> ParsedCall:
    """Read a call's arguments. Slips that have one reading are mended, and nothing is guessed."""
    parsed = _parse(call, offered, rules)
    return replace(parsed, hints=_hints(call.arguments, rules)) if parsed.problem else parsed


def _hints(text: str, rules: Ruleset) -> dict[str, Any]:
    """The fields that stand once in some text that need not be JSON."""
    found = _FIELD.findall(text[:_QUOTED_CHARACTERS])
    values = {key: _tidy(key, word, rules, []) for key, word in found}
    return {
        key: value
        for key, value in values.items()
        if sum(key == other for other, _ in found) == 1
        and isinstance(value, int if key in ("x", "y") else str)
    }


def _parse(call: ToolCall, offered: Collection[str], rules: Ruleset) -> ParsedCall:
    slips = list(call.slips)
    given = _decode(call.arguments, slips)
    if call.name not in offered:
        unit = _unit_name((given or {}).get("unit"))
        values = {"unit": unit} if isinstance(unit, str) else {}
        return ParsedCall(_clip(call.name), values, (), "unknown_tool", {"tools": list(offered)})
    model = TOOLS[call.name]
    facts: dict[str, Any] = {"fields": list(model.model_fields)}
    if given is None:
        return ParsedCall(call.name, {}, (), "bad_json", facts | {"text": _clip(call.arguments)})
    if model is Notes and given.get("notes") is None:
        given["notes"] = ""
        slips.append("no_notes")
    for key in model.model_fields:
        if key in given:
            given[key] = _tidy(key, given[key], rules, slips)
    try:
        return ParsedCall(call.name, model.model_validate(given).model_dump(), tuple(slips))
    except ValidationError as invalid:
        error = invalid.errors()[0]
    codes = {"missing": "missing_field", "extra_forbidden": "unknown_field"}
    key = str(error["loc"][0]) if error["loc"] else ""
    facts |= {
        "field": _clip(key),
        "text": _clip(json.dumps(given.get(key))),
        "expected": "integer" if key in ("x", "y") else "string",
    }
    values = {"unit": given["unit"]} if isinstance(given.get("unit"), str) else {}
    return ParsedCall(call.name, values, (), codes.get(error["type"], "bad_value"), facts)


def _decode(text: str, slips: list[str]) -> dict[str, Any] | None:
    if not text.strip():
        slips.append("empty_arguments")
        return {}
    try:
        value = json.loads(text, object_pairs_hook=_without_conflicts)
        if isinstance(value, str):
            value = json.loads(value, object_pairs_hook=_without_conflicts)
            slips.append("encoded_twice")
        json.dumps([[value]])  # so that quoting any part of it cannot overflow the stack
    except (ValueError, RecursionError):
        return None
    return value if isinstance(value, dict) else None


def _without_conflicts(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    values = dict(pairs)
    if len(values) < len(pairs) and any(values[key] != value for key, value in pairs):
        raise ValueError("one field has two values")
    return values


def _tidy(key: str, value: Any, rules: Ruleset, slips: list[str]) -> Any:
    tidied = value
    if key in ("x", "y"):
        if isinstance(value, str | float) and re.fullmatch(
            r"\s*-?[0-9]{1,9}(\.0*)?\s*", str(value)
        ):
            slips.append("number_form")
            return int(float(value))
    elif key == "notes":
        return _encodable(value) if isinstance(value, str) else value
    elif key == "unit_type" and isinstance(value, str):
        codes = {word.lower(): u.code for u in rules.unit_types for word in (u.code, u.name)}
        tidied = codes.get(value.strip().lower(), _clip(value))
    elif key == "direction" and isinstance(value, str):
        word = _clip(value.strip().lower())
        tidied = _COMPASS.get(word, word)
    else:
        tidied = _unit_name(value)
    if isinstance(value, str) and tidied != _clip(value):
        slips.append("name_form")
    return tidied


def _unit_name(value: Any) -> Any:
    if not isinstance(value, str):
        return value
    if name := re.fullmatch(r"([ea]?)([a-z][0-9]{1,9})", value.strip().lower()):
        return name[1] + name[2].upper()
    return _clip(value)


def _clip(text: str) -> str:
    cut = text[:_QUOTED_CHARACTERS] + ("..." if len(text) > _QUOTED_CHARACTERS else "")
    return _encodable(cut)


def _encodable(text: str) -> str:
    """The text without lone surrogates, which are valid JSON but cannot be sent in a request."""
    return text.encode(errors="replace").decode()
