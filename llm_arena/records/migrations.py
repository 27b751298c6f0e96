"""Bringing what earlier releases stored up to today's formats, as it is read.

A format's version is one more than its number of steps in `_STEPS`. A step takes the JSON of one
version and gives that of the next. No file is rewritten.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from llm_arena.game.outcome import Adjudication
from llm_arena.providers.base import Settings
from llm_arena.providers.registry import named_server
from llm_arena.records.identity.fingerprints import game_fingerprint, whole_fingerprint
from llm_arena.support.errors import InputError
from llm_arena.support.files import errors_with_path
from llm_arena.support.text import fingerprint

TRANSCRIPT_FORMAT = "llm-arena-transcript"
REPLAY_FORMAT = "llm-arena-replay"
PLAN_FORMAT = "llm-arena-tournament"
RESULT_FORMAT = "llm-arena-result"
LEADERBOARD_FORMAT = "llm-arena-leaderboard"
REPORT_FORMAT = "llm-arena-report"
_CACHES = (RESULT_FORMAT, LEADERBOARD_FORMAT, REPORT_FORMAT)  # each names its method and inputs

Json = dict[str, Any]


def current_version(format: str) -> int:
    return len(_STEPS[format]) + 1


def migrate(path: Path, format: str, data: Json) -> Json:
    """A file's JSON, or a transcript's header, in today's version of its format."""
    if data.get("format") != format:
        raise InputError(f"{path} is not a {format.removeprefix('llm-arena-')} file.")
    with _reading(path):
        for step in _STEPS[format][_version(path, format, data) - 1 :]:
            data = step(data)
    if format in _CACHES and not isinstance(data.get("method"), str):
        raise InputError(f"{path} is damaged: it names no method.")
    return data | {"version": current_version(format)}


def migrate_lines(path: Path, header: Json, lines: list[Json]) -> list[Json]:
    """A transcript's lines in today's version. A `resume` line can begin a later one."""
    parts: list[tuple[int, list[Json]]] = [(_version(path, TRANSCRIPT_FORMAT, header), [])]
    for line in lines:
        if line["type"] == "resume" and "version" in line:
            parts.append((_version(path, TRANSCRIPT_FORMAT, line), []))
        parts[-1][1].append(line)
    migrated = []
    with _reading(path):
        for version, part in parts:
            for step in _LINE_STEPS[version - 1 :]:
                part = step(part)
            migrated += part
    return migrated


def _version(path: Path, format: str, data: Json) -> int:
    version, latest = data.get("version"), current_version(format)
    if type(version) is not int or version < 1:
        raise InputError(f"{path} is damaged: it names no format version.")
    if version > latest:
        raise InputError(
            f"{path} has format version {str(version)[:20]}, and this release reads up to "
            f"version {latest}. Upgrade llm-arena."
        )
    return version


@contextmanager
def _reading(path: Path) -> Iterator[None]:
    try:
        with errors_with_path(path):
            yield
    except (LookupError, TypeError, AttributeError) as error:
        raise InputError(f"{path} is damaged: it lacks a part that its version has.") from error


# From version 1 to 2: the tools and limits left the game's fingerprint for the entrant's,
# requests got ids, pauses got codes, and an entrant without a name got its server.

_PROTOCOL_1 = "e7902faee1f9e102"  # what `protocol()` gives for the code that wrote version 1
_TOOLS_1 = {
    "create_unit": "unit_type x y",
    "move": "unit x y",
    **dict.fromkeys(("seize", "wait"), "unit"),
    "attack": "unit target",
    "end_turn": "notes",
    **dict.fromkeys(("resign", "threats"), ""),
    "forecast": "unit x y target",
}
_FURTHER_TOOLS_1 = {  # by the unit or mechanic that brings them
    "C": dict.fromkeys(("heal", "cure"), "unit target"),
    "M": {"paralyze": "unit target"},
    "S": dict.fromkeys(("haste", "attack_buff", "defence_buff"), "unit target"),
    "facing": {"face": "unit direction"},
    "standing_orders": dict.fromkeys(("explore", "defend"), "unit"),
}


def _game_fingerprint_1(game: Json) -> str:
    start = game["start"]
    rules = {key: value for key, value in start["rules"].items() if key != "drawn_units"}
    tools = dict(_TOOLS_1)
    for key in (*rules["enabled_units"], *rules.get("mechanics", ())):
        tools |= _FURTHER_TOOLS_1.get(key, {})
    choices = {"unit_type": rules["enabled_units"], "direction": ["up", "down", "left", "right"]}

    def schema(fields: list[str]) -> Json:
        properties = {
            key: {"type": "integer" if key in ("x", "y") else "string"}
            | ({"enum": choices[key]} if key in choices else {})
            for key in fields
        }
        closed = {"required": fields, "additionalProperties": False}
        return {"type": "object", "properties": properties, **closed}

    return fingerprint(
        {
            "game": "reinforce-tactics",
            "rules": rules | {"name": None},
            "fog": start["fog"],
            "max_turns": start["max_turns"],
            "adjudication": game["adjudication"],
            "tools": {name: schema(fields.split()) for name, fields in tools.items()},
            "limits": game["limits"],
        }
    )


def _game_2(game: Json) -> Json:
    """A fingerprint that was wrong is left as it is, for `verify` to find."""
    if game["fingerprint"] != _game_fingerprint_1(game):
        return game
    adjudication = Adjudication.model_validate(game["adjudication"])
    return game | {"fingerprint": game_fingerprint(game["start"], adjudication)}


def _entrant_2(entrant: Json, limits: Json) -> Json:
    if not entrant.get("settings"):
        return entrant
    settings = Settings.model_validate(entrant["settings"])
    digest = whole_fingerprint(
        entrant["kind"], entrant["model"], settings, entrant["templates"], _PROTOCOL_1, limits
    )
    unnamed = entrant["name"] == f"{entrant['kind']}:{entrant['model']}"
    server = named_server(entrant["kind"], settings.base_url) if unnamed else None
    added = {"protocol": _PROTOCOL_1, "limits": limits, "server": server}
    return entrant | {"fingerprint": digest, **added}


def _header_2(header: Json) -> Json:
    return _game_2(header) | {
        "protocol": _PROTOCOL_1,
        "players": [_entrant_2(each, header["limits"]) for each in header["players"]],
        "stored_fingerprints": [each["fingerprint"] for each in (header, *header["players"])],
    }


def _lines_2(lines: list[Json]) -> list[Json]:
    """A seat had one request on its way at a time, so an answer is to its latest."""
    latest: dict[object, int] = {}
    migrated, requests = [], 0
    for line in lines:
        match line["type"]:
            case "request":
                requests += 1
                latest[line.get("seat")] = requests
                line = line | {"id": requests}
            case "reply" | "failure":
                line = line | {"request": latest.get(line.get("seat"))}
            case "pause":
                line = line | {"code": "unknown"}
            case "resume":
                line = line | {"version": 1, "protocol": _PROTOCOL_1}
        migrated.append(line)
    return migrated


def _replay_2(replay: Json) -> Json:
    """A replay holds no templates, so a prompted player's fingerprint becomes unknown."""
    scripted = ("bot", "python", "judge", "human")
    players = [
        each if each["kind"] in scripted else each | {"fingerprint": None}
        for each in replay["players"]
    ]
    return _game_2(replay) | {"players": players}


def _plan_2(plan: Json) -> Json:
    entrants = [_entrant_2(each, plan["course"]["limits"]) for each in plan["entrants"]]
    return plan | {"config": plan["course"], "entrants": entrants}


def _cache_2(cache: Json) -> Json:
    return cache | {"method": "version 1", "inputs": None}


# From version 2 to 3: a game may have a lead-in, last one turn, or stop once it is settled. A
# reply is only a bill, and a line of its own plays it.


def _unchanged(data: Json) -> Json:
    return data


def _lines_3(lines: list[Json]) -> list[Json]:
    """Every reply was played as it came."""
    migrated = []
    for line in lines:
        migrated += [line, line | {"type": "play"}] if line["type"] == "reply" else [line]
    return migrated


def _plan_3(plan: Json) -> Json:
    """From version 3 on, a plan names its kind of run."""
    plain = "puzzles" if plan["config"].get("puzzles") else "tournament"
    return plan | {"kind": "comparison" if plan.get("min_effect") else plain}


_STEPS: dict[str, list[Callable[[Json], Json]]] = {
    TRANSCRIPT_FORMAT: [_header_2, _unchanged],
    REPLAY_FORMAT: [_replay_2, _unchanged],
    PLAN_FORMAT: [_plan_2, _plan_3],
    **{format: [_cache_2] for format in _CACHES},
}
# One for each step of the transcript's header.
_LINE_STEPS: list[Callable[[list[Json]], list[Json]]] = [_lines_2, _lines_3]
