"""Making a Ruleset from a rules file's data and back, and shuffling its units by a seed.

The keys are those of `engine_overrides` in the original Reinforce Tactics, with more for variants.
"""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from fractions import Fraction
from random import Random
from typing import Any

from tactics_engine.board import BUILDING, CLASSIC_LAND, HQ, TOWER
from tactics_engine.dice import stream
from tactics_engine.mechanic import Mechanic
from tactics_engine.mechanics.catalog import PRESETS, VARIANTS, mechanics_to_dict, read_mechanics
from tactics_engine.ruleset import CLASSIC, Ruleset, StructureType
from tactics_engine.settings import (
    LARGEST,
    fold,
    read_int,
    read_table,
    read_unit_codes,
    require,
)
from tactics_engine.units import UnitType

SHUFFLED = "shuffled"
SHUFFLE_PERCENT = 40
_PRICE_STEPS = {"gold": 10, "points": 1}
RULE_SETS = (CLASSIC.name, *sorted(VARIANTS), SHUFFLED)
DRAWN = "drawn_units"  # in a record of shuffled rules: `unit_data` as the game's seed made it
_OF_VARIANTS = ("extends", "mechanics", "shuffle_percent", DRAWN)
_SWITCHES = ("forest_concealment", "hq_always_visible", "begin_first_turn")
_CHOICES = {"charge_distance": ("displacement", "path"), "damage_model": ("flat", "hp_scaled")}
_LEAST = {"starting_gold": 0, "max_units_per_player": 1}
_LEAST_FOR_UNITS = {"cost": 0, "movement": 0, "health": 1, "attack": 0, "defence": 0}
_LEAST_FOR_STRUCTURES = {"income": 0, "health": 1}
_STRUCTURE_WORDS = {HQ: "headquarters", BUILDING: "building", TOWER: "tower"}
_COST = re.compile(r"\d{1,6}(\.\d{1,20}|/[1-9]\d{0,5})?")
_COSTS = 'positive and under a million, written as 2, 0.5 or "1/3"'


def rules_to_dict(rules: Ruleset) -> dict[str, Any]:
    """The rules as JSON-ready data, from which `make_rules` gives them back.

    Every classic setting is there, overridden or not. A variant's are there only if they are set.
    """
    variant = {
        "mechanics": mechanics_to_dict(rules.mechanics),
        "shuffle_percent": rules.shuffle_percent,
        DRAWN: rules.unshuffled and {unit.code: _unit_to_dict(unit) for unit in rules.unit_types},
    }
    return {
        "name": rules.name,
        "enabled_units": list(rules.enabled_units),
        **{key: getattr(rules, key) for key in (*_LEAST, *_CHOICES, *_SWITCHES)},
        **{
            f"{noun}_{field}": getattr(rules.structures[code], field)
            for code, noun in _STRUCTURE_WORDS.items()
            for field in _LEAST_FOR_STRUCTURES
        },
        "terrain_move_cost": {code: str(cost) for code, cost in rules.terrain_move_cost},
        "unit_data": {u.code: _unit_to_dict(u) for u in rules.unshuffled or rules.unit_types},
        **{key: value for key, value in variant.items() if value},
    }


def rule_keys() -> list[str]:
    """Every key that a rules file may have."""
    return [*rules_to_dict(CLASSIC), *_OF_VARIANTS]


def make_rules(overrides: Mapping[str, Any]) -> Ruleset:
    """The classic rules with some settings replaced. Raises RulesError, naming the key.

    `{"extends": "march"}` starts from a named rule set instead, and a list of names mixes them.
    """
    given = read_table("the rules", overrides, rule_keys())
    parents = _parents(given.get("extends", CLASSIC.name))
    preset = {key: value for name in parents for key, value in PRESETS.get(name, {}).items()}
    settings = preset | given
    inherited = [each for parent in parents for each in VARIANTS.get(parent, ())]
    mechanics = read_mechanics(inherited, given.get("mechanics", {}))
    percent = given.get("shuffle_percent", SHUFFLE_PERCENT if SHUFFLED in parents else 0)
    changes: dict[str, Any] = {"shuffle_percent": read_int("shuffle_percent", percent, 0, 90)}
    for key, value in settings.items():
        if key in _LEAST:
            changes[key] = read_int(key, value, _LEAST[key])
        elif key in _SWITCHES:
            require(isinstance(value, bool), key, value, "true or false")
            changes[key] = value
        elif key in _CHOICES:
            require(
                fold(value) in _CHOICES[key],
                key,
                value,
                " or ".join(map(repr, _CHOICES[key])),
            )
            changes[key] = fold(value)
    enabled = settings.get("enabled_units", CLASSIC.enabled_units)
    replaced = {name for each in mechanics for name in each.replaces}
    rules = replace(
        CLASSIC,
        unit_types=_units([each.get("unit_data", {}) for each in (preset, given)], mechanics),
        structure_types=tuple(_structure(each, settings) for each in CLASSIC.structure_types),
        turn_start=tuple(hook for hook in CLASSIC.turn_start if hook not in replaced),
        turn_end=tuple(hook for hook in CLASSIC.turn_end if hook not in replaced),
        enabled_units=read_unit_codes("enabled_units", enabled, least=1),
        terrain_move_cost=_move_costs(given.get("terrain_move_cost", {})),
        mechanics=mechanics,
        **changes,
    )
    if DRAWN in given:
        require(percent > 0, "shuffle_percent", percent, f"above 0 where there are {DRAWN}")
        rules = replace(
            rules, unit_types=_units([given[DRAWN]], mechanics), unshuffled=rules.unit_types
        )
    for mechanic in mechanics:
        mechanic.check_rules(rules)
    unnamed = "+".join(parents) if given.keys() == {"extends"} else "custom"
    name = given.get("name", CLASSIC.name if rules == CLASSIC else unnamed)
    require(isinstance(name, str), "name", name, "text")
    return replace(rules, name=name)


def _parents(value: Any) -> list[str]:
    """The names of the rule sets in a value of `extends`, in their standard order."""
    names = value.split("+") if isinstance(value, str) else value
    names = list(map(fold, names)) if isinstance(names, list) else []
    valid = bool(names) and all(name in RULE_SETS for name in names)
    require(valid, "extends", value, f"one of {', '.join(RULE_SETS)}, or a list of them")
    return [name for name in RULE_SETS if name in names]


def _units(tables: Sequence[object], mechanics: Sequence[Mechanic]) -> tuple[UnitType, ...]:
    """The types of unit, as changed by each `unit_data` in turn and then by the mechanics."""
    units = list(CLASSIC.unit_types)
    for table in tables:
        given = read_table("unit_data", table, CLASSIC.units)
        units = [_unit(unit, given.get(unit.code, {})) for unit in units]
    for mechanic in mechanics:
        units = [mechanic.modify_unit_type(unit) for unit in units]
    return tuple(units)


def _unit_to_dict(unit: UnitType) -> dict[str, Any]:
    fields = {field: getattr(unit, field) for field in _LEAST_FOR_UNITS}
    if unit.ranged_attack is not None:
        fields["attack"] = {"adjacent": unit.attack, "range": unit.ranged_attack}
    return fields


def _unit(unit: UnitType, data: object) -> UnitType:
    where = f"unit_data.{unit.code}"
    changes: dict[str, Any] = {}
    for field, value in read_table(where, data, _LEAST_FOR_UNITS).items():
        if field == "attack" and unit.ranged_attack is not None:
            fields = {"adjacent": "attack", "range": "ranged_attack"}
            for key, attack in read_table(f"{where}.attack", value, fields).items():
                changes[fields[key]] = read_int(f"{where}.attack.{key}", attack, 0)
        else:
            changes[field] = read_int(f"{where}.{field}", value, _LEAST_FOR_UNITS[field])
    return replace(unit, **changes)


def _structure(structure: StructureType, given: Mapping[str, Any]) -> StructureType:
    changes: dict[str, Any] = {}
    for field, least in _LEAST_FOR_STRUCTURES.items():
        key = f"{_STRUCTURE_WORDS[structure.code]}_{field}"
        if key in given:
            changes[field] = read_int(key, given[key], least)
    return replace(structure, **changes)


def _move_costs(given: object) -> tuple[tuple[str, Fraction], ...]:
    costs = {}
    for code, value in read_table("terrain_move_cost", given, CLASSIC_LAND).items():
        # Read as written, so that 0.1 is one tenth and not the nearest float.
        cost = Fraction(str(value)) if _COST.fullmatch(str(value)) else Fraction(0)
        require(cost > 0, f"terrain_move_cost.{code}", value, _COSTS)
        costs[code] = cost
    return tuple((code, costs[code]) for code in CLASSIC_LAND if costs.get(code, 1) != 1)


def shuffled(rules: Ruleset, seed: int) -> Ruleset:
    """Draw the units' statistics and prices for one game, if the rules ask for that.

    No player can then know them by heart. The result does not hold the seed, which also decides the
    dice.
    """
    if not rules.shuffle_percent:
        return rules
    usual, random = rules.unshuffled or rules.unit_types, stream(seed, "rules")
    drawn = {unit.code: _draw(unit, rules, random) for unit in usual}
    # Seat 1 starts without income, and must not lose its first turn to the prices.
    cheapest = min((drawn[code] for code in rules.enabled_units), key=lambda unit: unit.cost)
    if any(unit.cost <= rules.starting_gold for unit in usual if unit.code in rules.enabled_units):
        drawn[cheapest.code] = replace(cheapest, cost=min(cheapest.cost, rules.starting_gold))
    return replace(rules, unit_types=tuple(drawn.values()), unshuffled=usual)


def _draw(unit: UnitType, rules: Ruleset, random: Random) -> UnitType:
    percent = rules.shuffle_percent

    def factor() -> int:
        return 100 - percent + int(random.random() * (2 * percent + 1))

    def scaled(value: int, by: int, step: int = 1) -> int:
        nearest = (value * by + 50 * step) // (100 * step) * step
        return value and min(LARGEST, max(1, nearest))

    power = factor()  # one draw for both of a Mage's attacks
    return replace(
        unit,
        attack=scaled(unit.attack, power),
        ranged_attack=unit.ranged_attack and scaled(unit.ranged_attack, power),
        cost=scaled(unit.cost, factor(), _PRICE_STEPS[rules.currency]),
        health=scaled(unit.health, factor()),
        movement=scaled(unit.movement, factor()),
        defence=scaled(unit.defence, factor()),
    )
