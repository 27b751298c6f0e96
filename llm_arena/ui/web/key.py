"""The key to the replay page's board, for the rules and the marks of one game."""

from collections.abc import Mapping
from typing import Any

from llm_arena.support.text import capital
from llm_arena.ui.replay import captions
from llm_arena.ui.replay.moments import Review
from llm_arena.ui.replay.scene import TERRAIN_NAMES
from tactics_engine.board import HEIGHTS
from tactics_engine.mechanics.dormancy import dormant

# A sample is the name of one of the painters in key.js, and what it is to paint.
_Entry = tuple[list[Any], str]


def board_key(review: Review, marks: Mapping[str, str]) -> list[tuple[str, list[_Entry]]]:
    """Headings, each with samples and their meanings. `marks` are those that units have borne."""
    rules = review.start.rules
    codes = [*rules.enabled_units, *(k.code for each in rules.mechanics for k in each.unit_types)]
    kinds = [(["unit", 1, kind, kind], rules.units[kind].name) for kind in codes]
    groups = {
        "Reading a unit": _units(review),
        "Marks": [(["mark", mark], meaning) for mark, meaning in sorted(marks.items())],
        "Units": kinds,
        "Ground": _ground(review),
    }
    return [(heading, entries) for heading, entries in groups.items() if entries]


def _units(review: Review) -> list[_Entry]:
    kind, teams = review.start.rules.unit_types[0].code, captions.teams(review)
    entries: list[_Entry] = [
        (["unit", seat, kind, ""], f"{seat}. {name}" + f", team {teams.get(seat)}" * bool(teams))
        for seat, name in enumerate(review.names, 1)
    ]
    codes = "In a player's view, e marks an enemy" + " and a an ally" * bool(teams)
    return [
        *entries,
        (["unit", 1, kind, f"{kind}1", 9], "HP at the top, its code below"),
        (["unit", 1, kind, f"{kind}1", 9, True], "Dimmed: it has had its action"),
        (["unit", 2, kind, f"e{kind}1"], f"{codes}, numbered as it met them"),
    ]


def _ground(review: Review) -> list[_Entry]:
    start = review.start
    present = set("".join(start.board.rows()))
    entries: list[_Entry] = [
        *((["terrain", code], name) for code, name in TERRAIN_NAMES.items() if code in present),
        *((["structure", 0, each.code], each.name) for each in start.rules.structure_types),
    ]
    if any(dormant(moment.state) for moment in review.moments):
        kind = start.rules.structure_types[-1].code
        entries.append((["structure", 0, kind, 2], "Dormant, with its level"))
    entries += [(["thing", kind], capital(kind)) for kind in start.rules.marker_marks]
    if HEIGHTS in start.rules.features:
        words = "Height. Higher ground is paler, and a thicker line is a greater drop"
        entries.append((["height", 2], words))
    if start.fog:
        entries += [
            (["fog", "remembered"], "Seen before, now out of sight"),
            (["fog", "unexplored"], "Unexplored"),
        ]
    return entries
