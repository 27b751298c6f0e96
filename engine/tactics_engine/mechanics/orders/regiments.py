"""Regiments: groups of units of one type, which share an order."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

from tactics_engine.events import Event, Names, Observer
from tactics_engine.grid import Point
from tactics_engine.mechanics.discipline import ROUTED
from tactics_engine.state import State
from tactics_engine.units import Unit, UnitRef

REGIMENT = "regiment"  # a tag, whose value is the number of the regiment's first unit
ORDER = "secret_order"  # a tag, such as "support" or "charge (3,4)"
REVEALED = "revealed_order"  # the tag that takes its place while a round is played out
ADVANCE, SUPPORT, CHARGE, RETREAT = ORDERS = "advance", "support", "charge", "retreat"


def regiments(state: State, seat: int) -> list[list[Unit]]:
    """A seat's regiments, and the units of each, in the order of their numbers."""
    groups: dict[str, list[Unit]] = {}
    for unit in sorted(state.army(seat), key=lambda unit: unit.number):
        groups.setdefault(_label(unit), []).append(unit)
    return list(groups.values())


def regiment_of(state: State, unit: Unit) -> list[Unit]:
    """The units of the regiment that a unit is in."""
    return next(each for each in regiments(state, unit.owner) if _label(each[0]) == _label(unit))


def _label(unit: Unit) -> str:
    return unit.kind + (unit.tag(REGIMENT) or f"/{unit.number}")  # untagged, it stands alone


def order_of(unit: Unit) -> tuple[str, Point | None]:
    """What a unit will do in this round, and the tile that its order names, if any."""
    order, *place = re.findall(r"^\w+|\d+", unit.tag(ORDER) or SUPPORT)
    if unit.tag(ROUTED):
        return RETREAT, None
    return order, (int(place[0]), int(place[1])) if place else None


def tiles_of(units: Sequence[Unit]) -> int:
    return sum(1 << unit.tile for unit in units)


@dataclass(frozen=True, slots=True)
class RegimentEvent(Event):
    """Something that a regiment did. A player is told of those of its units that it saw."""

    units: tuple[UnitRef, ...]

    def seen_by(self, observer: Observer) -> Event | None:
        # Sorted, since the order of their own numbers would tell which is older.
        seen = tuple(sorted(filter(None, map(observer.if_seen, self.units))))
        return replace(self, units=seen) if seen else None

    def subject(self, names: Names) -> str:
        return f"the regiment of {names.unit(self.units[0])}"
