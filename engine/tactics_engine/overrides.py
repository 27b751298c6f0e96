"""Rulesets to and from plain data, in the vocabulary of upstream's `engine_overrides`."""

import re
from collections.abc import Collection, Mapping
from dataclasses import replace
from fractions import Fraction
from typing import Any

from tactics_engine.board import BUILDING, HQ, TOWER, WALKABLE
from tactics_engine.errors import RulesError, nearest, quote
from tactics_engine.ruleset import CLASSIC, Ruleset, StructureType, UnitType

_LARGEST = 1_000_000
_SWITCHES = ("forest_concealment", "hq_always_visible", "begin_first_turn")
_CHOICES = {"charge_distance": ("displacement", "path"), "damage_model": ("flat", "hp_scaled")}
_LEAST = {"starting_gold": 0, "max_units_per_player": 1}
_LEAST_FOR_UNITS = {"cost": 0, "movement": 0, "health": 1, "attack": 0, "defence": 0}
_LEAST_FOR_STRUCTURES = {"income": 0, "health": 1}
_STRUCTURE_WORDS = {HQ: "headquarters", BUILDING: "building", TOWER: "tower"}
_COST = re.compile(r"\d{1,6}(\.\d{1,20}|/[1-9]\d{0,5})?")


def rules_to_dict(rules: Ruleset) -> dict[str, Any]:
    """Every setting that can be overridden, whether or not it was."""
    return {
        "name": rules.name,
        "enabled_units": list(rules.enabled_units),
        **{key: getattr(rules, key) for key in (*_LEAST, *_CHOICES, *_SWITCHES)},
        **{
            f"{word}_{field}": getattr(rules.structures[code], field)
            for code, word in _STRUCTURE_WORDS.items()
            for field in _LEAST_FOR_STRUCTURES
        },
        "terrain_move_cost": {code: str(cost) for code, cost in rules.terrain_move_cost},
        "unit_data": {unit.code: _unit_to_dict(unit) for unit in rules.unit_types},
    }


def make_rules(overrides: Mapping[str, Any]) -> Ruleset:
    """The classic rules with some settings replaced. Raises RulesError, naming the key."""
    given = _table("the rules", overrides, rules_to_dict(CLASSIC))
    changes: dict[str, Any] = {}
    for key, value in given.items():
        if key in _LEAST:
            changes[key] = _whole(key, value, _LEAST[key])
        elif key in _SWITCHES:
            _require(isinstance(value, bool), key, value, "true or false")
            changes[key] = value
        elif key in _CHOICES:
            _require(value in _CHOICES[key], key, value, " or ".join(map(repr, _CHOICES[key])))
            changes[key] = value
    unit_data = _table("unit_data", given.get("unit_data", {}), CLASSIC.units)
    rules = replace(
        CLASSIC,
        unit_types=tuple(_unit(unit, unit_data.get(unit.code, {})) for unit in CLASSIC.unit_types),
        structure_types=tuple(_structure(each, given) for each in CLASSIC.structure_types),
        enabled_units=_enabled(given.get("enabled_units", CLASSIC.enabled_units)),
        terrain_move_cost=_move_costs(given.get("terrain_move_cost", {})),
        **changes,
    )
    name = given.get("name", CLASSIC.name if rules == CLASSIC else "custom")
    _require(isinstance(name, str), "name", name, "text")
    return replace(rules, name=name)


def _unit_to_dict(unit: UnitType) -> dict[str, Any]:
    fields = {field: getattr(unit, field) for field in _LEAST_FOR_UNITS}
    if unit.ranged_attack is not None:
        fields["attack"] = {"adjacent": unit.attack, "range": unit.ranged_attack}
    return fields


def _unit(unit: UnitType, data: object) -> UnitType:
    where = f"unit_data.{unit.code}"
    changes: dict[str, Any] = {}
    for field, value in _table(where, data, _LEAST_FOR_UNITS).items():
        if field == "attack" and unit.ranged_attack is not None:
            fields = {"adjacent": "attack", "range": "ranged_attack"}
            for key, attack in _table(f"{where}.attack", value, fields).items():
                changes[fields[key]] = _whole(f"{where}.attack.{key}", attack, 0)
        else:
            changes[field] = _whole(f"{where}.{field}", value, _LEAST_FOR_UNITS[field])
    return replace(unit, **changes)


def _structure(structure: StructureType, given: Mapping[str, Any]) -> StructureType:
    changes: dict[str, Any] = {}
    for field, least in _LEAST_FOR_STRUCTURES.items():
        key = f"{_STRUCTURE_WORDS[structure.code]}_{field}"
        if key in given:
            changes[field] = _whole(key, given[key], least)
    return replace(structure, **changes)


def _enabled(codes: Any) -> tuple[str, ...]:
    known = CLASSIC.enabled_units
    valid = isinstance(codes, list | tuple) and bool(codes) and all(code in known for code in codes)
    _require(valid, "enabled_units", codes, f"a list of unit codes ({', '.join(known)})")
    return tuple(code for code in known if code in codes)


def _move_costs(table: object) -> tuple[tuple[str, Fraction], ...]:
    costs = {}
    for code, value in _table("terrain_move_cost", table, WALKABLE).items():
        # Read as written, so that 0.1 is one tenth and not the nearest float.
        cost = Fraction(str(value)) if _COST.fullmatch(str(value)) else Fraction(0)
        _require(cost > 0, f"terrain_move_cost.{code}", value, 'positive, such as 2, 0.5 or "1/3"')
        costs[code] = cost
    return tuple((code, costs[code]) for code in WALKABLE if costs.get(code, 1) != 1)


def _table(where: str, value: Any, keys: Collection[str]) -> Mapping[str, Any]:
    _require(isinstance(value, Mapping), where, value, f"a table with keys from {', '.join(keys)}")
    for key in value:
        if key not in keys:
            cure = f"Did you mean {nearest(str(key), keys)!r}?"
            if len(keys) <= 8:
                cure += f" The keys are {', '.join(keys)}."
            raise RulesError(f"Unknown key {quote(key)} in {where}. {cure}")
    return dict(value)


def _whole(key: str, value: Any, least: int) -> int:
    valid = type(value) is int and least <= value <= _LARGEST
    _require(valid, key, value, f"a whole number from {least} to {_LARGEST}")
    return int(value)


def _require(valid: bool, key: str, value: object, expected: str) -> None:
    if not valid:
        raise RulesError(f"{key} must be {expected}, not {quote(value)}.")
