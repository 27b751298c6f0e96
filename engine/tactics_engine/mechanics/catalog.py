"""Every mechanic, the named sets of them, and their settings as plain data."""

from collections.abc import Mapping, Sequence
from dataclasses import Field, fields, replace
from typing import Any

from tactics_engine import settings
from tactics_engine.errors import RulesError
from tactics_engine.mechanic import Mechanic
from tactics_engine.mechanics import control, elevation, hazards, penalties, terrain
from tactics_engine.mechanics.comeback import Comeback
from tactics_engine.mechanics.dice_pools import DicePools
from tactics_engine.mechanics.discipline import Discipline
from tactics_engine.mechanics.dormancy import Dormancy
from tactics_engine.mechanics.facing import Facing
from tactics_engine.mechanics.garrison import Garrison
from tactics_engine.mechanics.initiative import zones
from tactics_engine.mechanics.initiative.action_points import ActionPoints
from tactics_engine.mechanics.initiative.areas import Areas
from tactics_engine.mechanics.initiative.charge_time import ChargeTime
from tactics_engine.mechanics.initiative.countdown import Countdown
from tactics_engine.mechanics.initiative.objects import FieldObjects
from tactics_engine.mechanics.initiative.squads import Squads
from tactics_engine.mechanics.legions.fights import Fights, Levels
from tactics_engine.mechanics.legions.marches import Marches
from tactics_engine.mechanics.legions.stacks import Scouts, Stacks
from tactics_engine.mechanics.orders import special
from tactics_engine.mechanics.orders.muster import Muster
from tactics_engine.mechanics.orders.secret_orders import SecretOrders
from tactics_engine.mechanics.standing_orders import StandingOrders

# They apply in this order, whatever a file's. Costs are set before they are scaled, the comeback
# bonus comes off a seizure before a garrison takes it, and units turn once they have all moved.
VARIANTS: dict[str, tuple[Mechanic, ...]] = {
    "march": (
        terrain.Eighths(), terrain.FirstStep(), terrain.Rivers(),
        terrain.Flying(), terrain.Scout(), terrain.MasterScout(),
        control.EnemyRoads(), control.Outposts(), control.ZoneOfControl(), StandingOrders(),
    ),
    "wartiles": (
        DicePools(), penalties.MovingShot(), penalties.LongRange(), penalties.Cover(),
        penalties.Weakened(), Discipline(), hazards.DangerousTerrain(),
    ),
    "heights": (
        Facing(), elevation.HighGround(), elevation.Climbing(), elevation.HeightRange(),
        elevation.LineOfSight(), terrain.TerrainDefence(),
    ),
    "attrition": (Comeback(), hazards.PassThrough(), Garrison(), Dormancy()),
}  # fmt: skip
VARIANTS["orders"] = (
    *VARIANTS["wartiles"], Muster(), SecretOrders(), special.Sturdy(), special.SavageCharge(),
    special.Piercing(), special.Command(), special.Fear(), special.Regeneration(),
)  # fmt: skip
VARIANTS["initiative"] = (
    *VARIANTS["heights"], Squads(), ActionPoints(), ChargeTime(), Areas(), zones.Fire(),
    zones.Springs(), zones.Traps(), FieldObjects(), Countdown(),
)  # fmt: skip
VARIANTS["legions"] = (
    terrain.Eighths(), terrain.FirstStep(), terrain.Rivers(), terrain.MasterScout(),
    control.EnemyRoads(), *VARIANTS["attrition"], Stacks(), Scouts(), Marches(), Fights(), Levels(),
)  # fmt: skip
# The other settings that a named set starts from, as a rules file would give them.
_POINTS = {"W": 25, "M": 17, "C": 10, "A": 12, "K": 28, "R": 19, "S": 14, "B": 30}
PRESETS: Mapping[str, Mapping[str, Any]] = {
    "orders": {
        "unit_data": {code: {"cost": points} for code, points in _POINTS.items()},
        "headquarters_income": 15,
        "building_income": 10,
        "tower_income": 5,
    },
    "initiative": {
        "unit_data": {code: {"cost": 100} for code in _POINTS},
        "headquarters_income": 10,
        "building_income": 10,
        "tower_income": 10,
    },
    "legions": {
        "enabled_units": ["W", "M", "A", "K", "R", "B"],
        "unit_data": {
            "M": {"cost": 150, "attack": {"adjacent": 12}},
            **{
                code: {"cost": gold}
                for code, gold in (("A", 120), ("K", 210), ("R", 80), ("B", 250))
            },
        },
        "starting_gold": 800,
        "headquarters_health": 120,
    },
}
MECHANICS = {each.name: each for variant in VARIANTS.values() for each in variant}


def mechanics_to_dict(mechanics: Sequence[Mechanic]) -> dict[str, Any]:
    """The mechanics as JSON-ready data, with every number, so no record relies on a default."""

    def plain(field: "Field[Any]", value: Any) -> Any:
        if isinstance(value, int):
            return value
        return dict(value) if field.metadata else list(value)

    return {
        each.name: {field.name: plain(field, getattr(each, field.name)) for field in fields(each)}
        for each in mechanics
    }


def read_mechanics(inherited: Sequence[Mechanic], switches: object) -> tuple[Mechanic, ...]:
    """The mechanics in play: the inherited ones, as changed by a rules file's `mechanics` table.

    Each entry of the table is true, false, or a table of the mechanic's numbers.
    """
    given: dict[str, Any] = {each.name: True for each in inherited}
    given |= settings.read_table("mechanics", switches, MECHANICS)
    chosen = {
        name: _set(default, given[name])
        for name, default in MECHANICS.items()
        if given.get(name, False) is not False
    }
    _check_mixture(chosen)
    return tuple(chosen.values())


def _check_mixture(chosen: Mapping[str, Mechanic]) -> None:
    turns = [name for name, mechanic in chosen.items() if "turns" in mechanic.replaces]
    if len(turns) > 1:
        raise RulesError(
            f"The mechanics {turns[0]} and {turns[1]} cannot be mixed: each has a turn of its own. "
            "Choose one of their rule sets."
        )
    for name, mechanic in chosen.items():
        for other in (each for each in mechanic.needs if each not in chosen):
            raise RulesError(
                f"The mechanic {name} has no meaning without {other}. Switch {other} on, or {name} "
                "off, under [mechanics] in a rules file."
            )
        for other in (each for each in mechanic.excludes if each in chosen):
            raise RulesError(
                f"The mechanics {name} and {other} cannot be mixed: {mechanic.excludes[other]}. "
                f"Set {other} = false under [mechanics] in a rules file."
            )


def _set(mechanic: Mechanic, given: object) -> Mechanic:
    """The mechanic with the numbers that a rules file gives it, each checked against its bounds."""
    where, known = f"mechanics.{mechanic.name}", {field.name: field for field in fields(mechanic)}
    if given is True or given == {}:
        return mechanic
    expected = f"true, false or a table of {', '.join(known)}" if known else "true or false"
    settings.require(bool(known) and isinstance(given, Mapping), where, given, expected)
    changes: dict[str, Any] = {}
    for key, value in settings.read_table(where, given, known).items():
        default, bounds = getattr(mechanic, key), known[key].metadata.get("bounds")
        if bounds is None:
            changes[key] = settings.read_unit_codes(f"{where}.{key}", value, least=0)
        elif isinstance(default, int):
            changes[key] = settings.read_int(f"{where}.{key}", value, *bounds)
        else:
            entries = dict(default) | settings.read_table(f"{where}.{key}", value, dict(default))
            changes[key] = tuple(
                (code, settings.read_int(f"{where}.{key}.{code}", entry, *bounds))
                for code, entry in entries.items()
            )
    return replace(mechanic, **changes)
