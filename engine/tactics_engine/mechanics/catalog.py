"""Every mechanic, the named sets of them, and their settings as plain data."""

from collections.abc import Mapping, Sequence
from dataclasses import Field, fields, replace
from typing import Any

from tactics_engine import settings
from tactics_engine.mechanic import Mechanic
from tactics_engine.mechanics import control, elevation, hazards, penalties, terrain
from tactics_engine.mechanics.comeback import Comeback
from tactics_engine.mechanics.dice_pools import DicePools
from tactics_engine.mechanics.discipline import Discipline
from tactics_engine.mechanics.dormancy import Dormancy
from tactics_engine.mechanics.facing import Facing
from tactics_engine.mechanics.garrison import Garrison
from tactics_engine.mechanics.standing_orders import StandingOrders

# They apply in this order, whatever a file's. Costs are set before they are scaled, the comeback
# bonus comes off a seizure before a garrison takes it, and units turn once they have all moved.
VARIANTS: Mapping[str, tuple[Mechanic, ...]] = {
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
    return tuple(
        _set(default, given[name])
        for name, default in MECHANICS.items()
        if given.get(name, False) is not False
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
