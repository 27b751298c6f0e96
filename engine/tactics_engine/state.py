"""A position.

Units and knowledge are immutable values and tile sets are integers, so a copy is a handful of
shallow copies. Lists are indexed by seat, from 1; index 0 stands for nobody.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import StrEnum
from typing import TYPE_CHECKING, Any, NamedTuple

from tactics_engine.board import Board
from tactics_engine.grid import Point, tiles_in
from tactics_engine.ruleset import Ruleset

if TYPE_CHECKING:
    from tactics_engine.listing import Listing

NOBODY = 0

_new = tuple.__new__


class Phase(StrEnum):
    READY = "ready"
    BUILT = "built"
    ACTED = "acted"
    FACED = "faced"  # it has also chosen its facing


READY, BUILT, ACTED, FACED = Phase  # Python 3.11 is slow to look a member up on its class


class UnitRef(NamedTuple):
    """Which unit, and no more."""

    owner: int
    kind: str
    number: int


class Trip(NamedTuple):
    """The move that a unit has made in its current action."""

    origin: int
    run_up: int  # the distance that counts towards a charge
    enemies_in_view: int  # the attack snapshot
    ambushed: bool
    stopped_regeneration: bool
    eventful: bool = False  # it was cut short or put the unit in peril, so it stands


Cooldowns = tuple[tuple[str, int], ...]


class Unit(NamedTuple):
    owner: int
    kind: str
    number: int  # order of building; in a View, order of first sighting for others' units
    tile: int
    at: Point
    hp: int
    phase: Phase = Phase.READY
    trip: Trip | None = None
    hasted: bool = False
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
        """The unit between two actions: with no move made and no haste pending."""
        return _new(Unit, (*self[:6], phase, None, False, *self[9:]))

    def with_hp(self, hp: int) -> "Unit":
        return _new(Unit, (*self[:5], hp, *self[6:]))

    def with_counters(
        self, paralysis: int, attack_buff: int, defence_buff: int, cooldowns: Cooldowns
    ) -> "Unit":
        return _new(Unit, (*self[:9], paralysis, attack_buff, defence_buff, cooldowns, self.tags))

    def tag(self, name: str) -> str | None:
        for key, value in self.tags:
            if key == name:
                return value
        return None

    def tagged(self, name: str, value: str | None) -> "Unit":
        tags = [pair for pair in self.tags if pair[0] != name] + ([(name, value)] if value else [])
        return _new(Unit, (*self[:-1], tuple(sorted(tags))))

    def effects(self, mover: int) -> dict[str, int]:
        """How many of its owner's turns each effect still covers, counting one in progress."""
        return {
            effect: counter - (self.owner != mover)
            for effect in ("paralysis", "attack_buff", "defence_buff")
            if (counter := getattr(self, effect))
        }

    def cooldown(self, ability: str) -> int:
        for name, turns in self.cooldowns:
            if name == ability:
                return turns
        return 0


class Knowledge(NamedTuple):
    """What one player has learned. Without fog only `met` is kept up."""

    explored: int
    visible: int
    spotted: int  # where an enemy would be seen: `visible`, less concealing forest
    ambushers: int  # shown until the player's turn ends
    holdings: tuple[int, ...]  # as last seen
    structure_hp: Mapping[int, int]  # as last seen
    met: Mapping[UnitRef, int]  # others' units, numbered in order of first sighting


class Undo(NamedTuple):
    """Under fog: where the latest action's move ended, and what everyone knew before it."""

    tile: int
    knowledge: Mapping[int, Knowledge]


class Result(NamedTuple):
    winners: tuple[int, ...]  # empty for a draw
    reason: str  # hq_capture, elimination, resignation or turn_limit


@dataclass(slots=True)
class State:
    rules: Ruleset
    board: Board
    fog: bool
    max_turns: int | None
    teams: tuple[tuple[int, ...], ...]  # for each seat, the seats on its side, itself included
    turn: int
    mover: int
    gold: list[int]
    built: list[int]
    units: dict[int, Unit]  # by tile
    armies: list[int]  # the tiles of each seat's units
    holdings: list[int]  # the tiles of each seat's structures
    structure_hp: dict[int, int]  # damaged structures only
    knowledge: dict[int, Knowledge]
    regenerating: int = 0
    vacated: tuple[int, ...] = ()  # structures left in this turn, once for each leaving
    eliminated: tuple[int, ...] = ()
    undo: Undo | None = None
    result: Result | None = None
    # What mechanics keep, by their names. Copies share it, so it is replaced and never changed.
    ledger: Mapping[str, Any] = field(default_factory=dict)
    # No part of the position: what `legal_actions` last found for each seat. A copy has none.
    listings: dict[int, "Listing"] = field(default_factory=dict, compare=False, repr=False)

    def copy(self) -> "State":
        return State(
            self.rules, self.board, self.fog, self.max_turns, self.teams, self.turn, self.mover,
            self.gold.copy(), self.built.copy(), self.units.copy(), self.armies.copy(),
            self.holdings.copy(), self.structure_hp.copy(), self.knowledge.copy(),
            self.regenerating, self.vacated, self.eliminated, self.undo, self.result, self.ledger,
        )  # fmt: skip

    def __getstate__(self) -> object:
        return object.__getstate__(self.copy())  # without the listings

    @property
    def seats(self) -> range:
        return range(1, len(self.teams))

    @property
    def sides(self) -> list[tuple[int, ...]]:
        return sorted(set(self.teams[1:]))

    def army(self, seat: int) -> list[Unit]:
        """A seat's units, in row-major order."""
        return [self.units[tile] for tile in tiles_in(self.armies[seat])]

    def unit_on(self, point: Point) -> Unit:
        """The unit that is known to stand there."""
        return self.units[self.board.grid.tiles[point]]

    def find(self, ref: UnitRef) -> Unit | None:
        return next((unit for unit in self.units.values() if unit[:3] == ref), None)

    def friends(self, seat: int) -> int:
        """The tiles of the units on a seat's side."""
        mask = 0
        for ally in self.teams[seat]:
            mask |= self.armies[ally]
        return mask

    def foes(self, seat: int) -> list[int]:
        """The seats that still play against it."""
        return [o for o in self.seats if o not in self.teams[seat] and o not in self.eliminated]

    def owner(self, tile: int) -> int:
        """The seat that holds the structure on a tile, or NOBODY."""
        for seat in self.seats:
            if self.holdings[seat] >> tile & 1:
                return seat
        return NOBODY

    def place(self, unit: Unit) -> None:
        """Put a unit on its tile, or replace the older value of the same unit."""
        self.units[unit.tile] = unit
        self.armies[unit.owner] |= 1 << unit.tile

    def remove(self, unit: Unit) -> None:
        del self.units[unit.tile]
        self.armies[unit.owner] ^= 1 << unit.tile
