"""A result's JSON as flat tables, each a list of rows that `pandas.DataFrame` takes."""

from collections.abc import Mapping
from typing import Any

Tables = dict[str, list[dict[str, Any]]]

# Figures that come with an interval, and the field that has the estimate itself.
_ESTIMATES = {"margin": "mean", "loss_difference": "difference"}


def tables_of(figures: Mapping[str, Any]) -> Tables:
    """`summary` has the single figures. Each list of records, however deep, is another table."""
    tables: Tables = {"summary": [_flat(figures)]}
    parts = [each for each in figures.values() if isinstance(each, dict) and "players" in each]
    for whole in (figures, *parts):  # a comparison holds the report of its puzzles or positions
        for name, records in whole.items():
            if _is_table(records):
                tables.setdefault(name, [*map(_flat, records)])
        for player in whole.get("players", ()):
            for name, value in player.items():
                if name.startswith("by_"):
                    value = [{name.removeprefix("by_"): key, **row} for key, row in value.items()]
                if _is_table(value):
                    rows = ({"name": player["name"], **_flat(row)} for row in value)
                    tables.setdefault(name, []).extend(rows)
    return tables


def _is_table(value: object) -> bool:
    return isinstance(value, list) and bool(value) and isinstance(value[0], dict)


def _flat(record: Mapping[str, Any]) -> dict[str, Any]:
    row = {}
    for key, value in record.items():
        if key == "faults":
            row[key] = sum(value.values())
        elif key in _ESTIMATES and (value is None or isinstance(value, dict)):
            ends = {key: _ESTIMATES[key], f"{key}_low": "low", f"{key}_high": "high"}
            row |= {column: value and value[end] for column, end in ends.items()}
        elif not isinstance(value, list | dict):
            row[key] = value
    return row
