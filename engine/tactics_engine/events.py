"""The events that actions cause under the base rules, and what a mechanic's own must declare.

In a player's copy of an event, None stands for what that player could not see.
"""

import re
from collections.abc import Callable
from dataclasses import dataclass, fields
from typing import Any, ClassVar, NamedTuple, Protocol

from tactics_engine.grid import Point
from tactics_engine.units import UnitRef


class Observer(Protocol):
    """One player's sight around one stage of an action, for deciding what it saw happen."""

    seat: int

    def renumbered(self, ref: UnitRef) -> UnitRef:
        """A unit under the number by which this player knows it."""

    def if_seen(self, ref: UnitRef | None) -> UnitRef | None:
        """The renumbered unit if the player saw it beforehand, or else None."""

    def if_in_sight(self, ref: UnitRef) -> UnitRef | None:
        """The renumbered unit if the player sees it afterwards, or else None."""

    def watches(self, point: Point) -> bool:
        """Whether the tile was in sight."""


class Names(NamedTuple):
    """What a screen or a page calls things."""

    unit: Callable[[UnitRef | None], str]
    tile: Callable[[Point], str]
    kind: Callable[[str], str]  # a type of unit, by its code
    structure: Callable[[str], str]  # by its code


@dataclass(frozen=True, slots=True)
class Event:
    """Something that happened in a game. Its `type` is the name of its class in snake case."""

    type: ClassVar[str]
    by_luck: ClassVar[bool] = False  # whether dice decide it, so that no plan can count on it

    def __init_subclass__(cls) -> None:
        cls.type = re.sub(r"(?<=.)(?=[A-Z])", "_", cls.__name__).lower()

    def to_dict(self) -> dict[str, Any]:
        """The event as JSON-ready data."""
        values = {field.name: _plain(getattr(self, field.name)) for field in fields(self)}
        return {"type": self.type, **values}

    @property
    def added_kind(self) -> str | None:
        """The type of a unit that was bought, if it became part of another on the board."""
        return None

    def seen_by(self, observer: Observer) -> "Event | None":
        """The part of a mechanic's event that a player saw. By default it is hidden from all."""
        return None

    def words(self, names: Names) -> str | None:
        """A mechanic's event as a clause for people, or None if it has no words of its own."""
        return None


def _plain(value: object) -> object:
    if isinstance(value, UnitRef):
        return value._asdict()
    return [_plain(each) for each in value] if isinstance(value, tuple) else value


@dataclass(frozen=True, slots=True)
class Built(Event):
    """A player built a unit."""

    is_new: ClassVar[bool] = True  # or it has been on the board before

    unit: UnitRef
    at: Point


@dataclass(frozen=True, slots=True)
class Moved(Event):
    """A unit moved."""

    unit: UnitRef
    start: Point | None
    end: Point | None


@dataclass(frozen=True, slots=True)
class Ambushed(Event):
    """A move was stopped by a hidden unit on its route."""

    unit: UnitRef
    by: UnitRef
    at: Point  # where the ambusher stands


@dataclass(frozen=True, slots=True)
class Cancelled(Event):
    """A move was taken back, and the unit stands on `at` again."""

    unit: UnitRef
    at: Point


@dataclass(frozen=True, slots=True)
class Sighted(Event):
    """An enemy came into view because the player's own sight changed."""

    unit: UnitRef
    at: Point


@dataclass(frozen=True, slots=True)
class Attacked(Event):
    """A unit attacked. The HP are those left after the attack and any counterattack."""

    unit: UnitRef | None
    target: UnitRef | None
    damage: int | None
    target_hp: int | None
    counter: int | None
    unit_hp: int | None
    evaded: bool
    modifiers: tuple[str, ...]  # the damage steps that applied to the hit


@dataclass(frozen=True, slots=True)
class Died(Event):
    """A unit lost its last HP."""

    unit: UnitRef
    at: Point


@dataclass(frozen=True, slots=True)
class UsedAbility(Event):
    """A unit used an ability on a target."""

    ability: str
    unit: UnitRef | None
    target: UnitRef | None
    healed: int | None


@dataclass(frozen=True, slots=True)
class Waited(Event):
    """A unit ended its action without doing anything."""

    unit: UnitRef


@dataclass(frozen=True, slots=True)
class Refreshed(Event):
    """Haste gave a unit a new action."""

    unit: UnitRef


@dataclass(frozen=True, slots=True)
class Seized(Event):
    """A unit damaged or captured the structure under it."""

    unit: UnitRef
    at: Point
    structure: str
    hp: int  # full again after a capture
    captured: bool


@dataclass(frozen=True, slots=True)
class Recovered(Event):
    """A structure regained HP."""

    at: Point
    structure: str
    hp: int


@dataclass(frozen=True, slots=True)
class Halted(Event):
    """A move was cut short by something other than an ambush that its player did not know of."""

    unit: UnitRef


@dataclass(frozen=True, slots=True)
class Hurt(Event):
    """A unit took damage from something other than an attack."""

    unit: UnitRef
    cause: str  # the name of a mechanic
    damage: int
    hp: int
    by: UnitRef | None = None  # the unit that dealt it, if one did


@dataclass(frozen=True, slots=True)
class TurnStarted(Event):
    """A player's turn began."""

    seat: int
    turn: int


@dataclass(frozen=True, slots=True)
class Earned(Event):
    """A player collected its income."""

    seat: int
    gold: int


@dataclass(frozen=True, slots=True)
class AutoHealed(Event):
    """A unit on its owner's structure was healed for gold as the turn began."""

    unit: UnitRef
    healed: int
    gold: int | None


@dataclass(frozen=True, slots=True)
class Eliminated(Event):
    """A player is out of the game."""

    seat: int
    reason: str | None


@dataclass(frozen=True, slots=True)
class GameEnded(Event):
    """The game is over. No winners means a draw."""

    winners: tuple[int, ...]
    reason: str
