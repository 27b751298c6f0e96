"""What actions cause. In a player's copy of an event, None stands for what it could not see."""

import re
from dataclasses import dataclass, fields
from typing import Any, ClassVar

from tactics_engine.grid import Point
from tactics_engine.units import UnitRef


@dataclass(frozen=True, slots=True)
class Event:
    type: ClassVar[str]

    def __init_subclass__(cls) -> None:
        cls.type = re.sub(r"(?<=.)(?=[A-Z])", "_", cls.__name__).lower()

    def to_dict(self) -> dict[str, Any]:
        values = {field.name: _plain(getattr(self, field.name)) for field in fields(self)}
        return {"type": self.type, **values}


def _plain(value: object) -> object:
    if isinstance(value, UnitRef):
        return value._asdict()
    return list(value) if isinstance(value, tuple) else value


@dataclass(frozen=True, slots=True)
class Built(Event):
    unit: UnitRef
    at: Point


@dataclass(frozen=True, slots=True)
class Moved(Event):
    unit: UnitRef
    start: Point | None
    end: Point | None


@dataclass(frozen=True, slots=True)
class Ambushed(Event):
    unit: UnitRef
    by: UnitRef
    at: Point  # where the ambusher stands


@dataclass(frozen=True, slots=True)
class Cancelled(Event):
    unit: UnitRef
    at: Point


@dataclass(frozen=True, slots=True)
class Sighted(Event):
    """An enemy came into view because the player's own sight changed."""

    unit: UnitRef
    at: Point


@dataclass(frozen=True, slots=True)
class Attacked(Event):
    unit: UnitRef | None
    target: UnitRef | None
    damage: int | None
    target_hp: int | None
    counter: int | None
    unit_hp: int | None
    evaded: bool
    modifiers: tuple[str, ...]  # the damage steps that applied to the blow


@dataclass(frozen=True, slots=True)
class Died(Event):
    unit: UnitRef
    at: Point


@dataclass(frozen=True, slots=True)
class UsedAbility(Event):
    ability: str
    unit: UnitRef | None
    target: UnitRef | None
    healed: int | None


@dataclass(frozen=True, slots=True)
class Waited(Event):
    unit: UnitRef


@dataclass(frozen=True, slots=True)
class Refreshed(Event):
    """Haste gave a unit a new action."""

    unit: UnitRef


@dataclass(frozen=True, slots=True)
class Seized(Event):
    unit: UnitRef
    at: Point
    structure: str
    hp: int  # full again after a capture
    captured: bool


@dataclass(frozen=True, slots=True)
class Recovered(Event):
    at: Point
    structure: str
    hp: int


@dataclass(frozen=True, slots=True)
class Halted(Event):
    """A move was cut short by something that its player did not know of, and no ambush."""

    unit: UnitRef


@dataclass(frozen=True, slots=True)
class Hurt(Event):
    """Damage that came from no attack."""

    unit: UnitRef
    cause: str  # the name of a mechanic
    damage: int
    hp: int


@dataclass(frozen=True, slots=True)
class Faced(Event):
    unit: UnitRef
    direction: str


@dataclass(frozen=True, slots=True)
class Obeyed(Event):
    """A unit acts by itself. What it does follows."""

    unit: UnitRef
    order: str  # explore, defend or retreat


@dataclass(frozen=True, slots=True)
class StoppedExploring(Event):
    unit: UnitRef


@dataclass(frozen=True, slots=True)
class TookTest(Event):
    """Of discipline."""

    unit: UnitRef
    passed: bool


@dataclass(frozen=True, slots=True)
class Occupied(Event):
    """A unit has held a dormant structure for a turn, and must hold it for more."""

    unit: UnitRef
    at: Point
    structure: str
    turns_left: int


@dataclass(frozen=True, slots=True)
class Decayed(Event):
    at: Point
    structure: str
    level: int  # at 0 it is no longer dormant


@dataclass(frozen=True, slots=True)
class TurnStarted(Event):
    seat: int
    turn: int


@dataclass(frozen=True, slots=True)
class Earned(Event):
    seat: int
    gold: int


@dataclass(frozen=True, slots=True)
class AutoHealed(Event):
    unit: UnitRef
    healed: int
    gold: int | None


@dataclass(frozen=True, slots=True)
class Eliminated(Event):
    seat: int
    reason: str | None


@dataclass(frozen=True, slots=True)
class GameEnded(Event):
    winners: tuple[int, ...]
    reason: str
