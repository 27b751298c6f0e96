"""What a regiment's orders would do if every enemy stayed where it is, for a prompt to list."""

from typing import Any

from tactics_engine.combat import damage_odds
from tactics_engine.grid import distance
from tactics_engine.mechanic import Hit
from tactics_engine.mechanics.orders import manoeuvres as go
from tactics_engine.mechanics.orders.battle import target_of
from tactics_engine.mechanics.orders.regiments import regiments, tiles_of
from tactics_engine.mechanics.orders.special import CHARGING, charge_bonus
from tactics_engine.movement import known_routes
from tactics_engine.state import State
from tactics_engine.units import Unit


def options(state: State, units: list[Unit]) -> dict[str, Any]:
    """The tiles to which a regiment can advance, and the charges and shots that would land."""
    points_in, reach = state.board.grid.points_in, go.reach(state, units)
    free = [unit for unit in units if not go.is_engaged(state, unit)]
    safe = 0
    for routes in (known_routes(state, unit) for unit in free):
        safe |= routes.reach & ~routes.harmful
    enemies = [each for foe in state.foes(units[0].owner) for each in regiments(state, foe)]
    shots = ((unit, target_of(state, unit)) for unit in free)
    return {
        "advance": points_in(reach & safe),
        "risky": points_in(reach & ~safe),
        "charges": [found for each in enemies if (found := charge_preview(state, free, each))],
        "shots": [_blow(state, u, t, distance(u.at, t.at)) for u, t in shots if t],
    }


def charge_preview(state: State, units: list[Unit], enemies: list[Unit]) -> dict[str, Any] | None:
    """The units that would find a place next to a regiment, and a blow of one of them."""
    rules, there, arrived = state.rules, state.copy(), []
    for unit in sorted(units, key=lambda u: min(distance(u.at, each.at) for each in enemies)):
        stats = rules.units[unit.kind]
        rush = stats.movement + charge_bonus(rules, unit)
        tile = go.into_contact(there, unit, rush, tiles_of(enemies)) if stats.near == 1 else None
        if tile is not None:
            there.remove(unit)
            there.place(moved := unit.moved(tile, state.board.grid.points[tile], None))
            arrived.append(moved)
    if not arrived:
        return None
    target = target_of(there, arrived[0], tiles_of(enemies)) or enemies[0]
    blow = _blow(there, arrived[0].tagged(CHARGING, "yes"), target, 1)
    return blow | {"units": sorted(unit.ref for unit in arrived)}


def _blow(state: State, unit: Unit, target: Unit, apart: int) -> dict[str, Any]:
    amounts = damage_odds(Hit(state, unit, target, apart, False)).amounts
    return {
        "unit": unit.ref,
        "target": target.ref,
        "damage": float(sum(chance * min(damage, target.hp) for chance, damage in amounts)),
        "kills": sum(chance for chance, damage in amounts if damage >= target.hp),
    }
