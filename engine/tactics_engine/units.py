"""Types of unit, and the units on the board. All are immutable values."""

from dataclasses import dataclass
from enum import StrEnum
from typing import NamedTuple

from tactics_engine.grid import Point

_new = tuple.__new__


@dataclass(frozen=True, kw_only=True)
class UnitType:
    """The statistics that all units of one type share."""

    code: str
    name: str
    cost: int
    health: int
    movement: int
    attack: int
    defence: int
    vision: int = 3
    near: int = 1  # the least and the greatest distance of its attack
    far: int = 1
    ranged_attack: int | None = None  # replaces `attack` beyond distance 1
    mountain_range: int = 0  # added to `far` on a mountain
    abilities: tuple[str, ...] = ()  # actions that a player orders
    traits: tuple[str, ...] = ()  # effects that apply by themselves

    def attack_at(self, distance: int) -> int:
        """Its attack against a target at that distance."""
        return self.attack if distance == 1 or self.ranged_attack is None else self.ranged_attack


class Phase(StrEnum):
    """Whether a unit can still act in this turn, and if not, why."""

    READY = "ready"
    BUILT = "built"
    ACTED = "acted"
    FINISHED = "faced"  # it has also used a finishing tool; saves and packs hold this value


READY, BUILT, ACTED, FINISHED = Phase  # Python 3.11 is slow to look a member up on its class


class UnitRef(NamedTuple):
    """A unit's identity, which stays the same as it moves and takes damage."""

    owner: int
    kind: str
    number: int


class Trip(NamedTuple):
    """The move that a unit has made in its current action."""

    origin: int
    run_up: int  # the distance that counts towards a charge
    enemies_in_view: int  # as the move was ordered: the only ones that it may then attack
    ambushed: bool
    stopped_regeneration: bool  # of the structure that it moved onto
    eventful: bool = False  # it was cut short or met a hazard, so it cannot be cancelled


Cooldowns = tuple[tuple[str, int], ...]


class Unit(NamedTuple):
    """One unit on the board. To change it, put a new value in its place with `State.place`."""

    owner: int
    kind: str
    number: int  # order of building; in a View, order of first sighting for others' units
    tile: int
    at: Point
    hp: int
    phase: Phase = Phase.READY
    trip: Trip | None = None
    hasted: bool = False  # it gets another action after this one
    # Each counter holds the number of its owner's turn starts until the effect ends.
    paralysis: int = 0
    attack_buff: int = 0
    defence_buff: int = 0
    cooldowns: Cooldowns = ()
    tags: tuple[tuple[str, str], ...] = ()  # what mechanics note on it, sorted

    @property
    def ref(self) -> UnitRef:
        return _new(UnitRef, self[:3])

    # These do what `_replace` would, at a fraction of its cost: every action calls some of them.
    def moved(self, tile: int, at: Point, trip: Trip | None) -> "Unit":
        return _new(Unit, (*self[:3], tile, at, self.hp, self.phase, trip, *self[8:]))

    def in_phase(self, phase: Phase) -> "Unit":
        """A copy in that phase, with its move and any pending haste cleared."""
        return _new(Unit, (*self[:6], phase, None, False, *self[9:]))

    def with_hp(self, hp: int) -> "Unit":
        return _new(Unit, (*self[:5], hp, *self[6:]))

    def with_counters(
        self, paralysis: int, attack_buff: int, defence_buff: int, cooldowns: Cooldowns
    ) -> "Unit":
        return _new(Unit, (*self[:9], paralysis, attack_buff, defence_buff, cooldowns, self.tags))

    def tag(self, name: str) -> str | None:
        """The value of one of its tags, or None."""
        for key, value in self.tags:
            if key == name:
                return value
        return None

    def tagged(self, name: str, value: str | None) -> "Unit":
        """A copy with a tag set, or removed if the value is None."""
        tags = [pair for pair in self.tags if pair[0] != name] + ([(name, value)] if value else [])
        return _new(Unit, (*self[:-1], tuple(sorted(tags))))

    def effects(self, mover: int) -> dict[str, int]:
        """How many of its owner's turns each effect still covers, counting one in progress."""
        return {
            effect: counter - (self.owner != mover)
            for effect in ("paralysis", "attack_buff", "defence_buff")
            if (counter := getattr(self, effect))
        }

    def effect_ends(self, turn: int, mover: int) -> dict[str, int]:
        """For each effect on it, the turn of its owner's at whose start the effect ends."""
        return {
            effect: self.turn_after(counter, turn, mover)
            for effect in ("paralysis", "attack_buff", "defence_buff")
            if (counter := getattr(self, effect))
        }

    def turn_after(self, counter: int, turn: int, mover: int) -> int:
        """The turn in which one of its counters reaches 0, when `mover` is playing `turn`."""
        return turn + counter - (self.owner > mover)

    def cooldown(self, ability: str) -> int:
        """The turns until it can use an ability again, or 0 if it can now."""
        for name, turns in self.cooldowns:
            if name == ability:
                return turns
        return 0
