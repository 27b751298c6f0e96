"""A position, and what each player knows of it.

Units and knowledge are immutable values and tile sets are integers, so a copy is a handful of
shallow copies. Lists are indexed by seat, from 1; index 0 stands for nobody.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple, Protocol

from tactics_engine.actions import Action
from tactics_engine.board import Board
from tactics_engine.grid import Point, tiles_in
from tactics_engine.ruleset import Ruleset
from tactics_engine.units import Unit, UnitRef

NOBODY = 0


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
    """What cancelling the latest move needs under fog: where it ended, and what all knew before."""

    tile: int
    knowledge: Mapping[int, Knowledge]


class Result(NamedTuple):
    """How a game ended."""

    winners: tuple[int, ...]  # empty for a draw
    reason: str  # hq_capture, elimination, resignation or turn_limit


class ActionCache(Protocol):
    """One seat's legal actions, kept between calls of `legal_actions`. See `listing.Listing`."""

    rules: Ruleset
    board: Board

    def update(self, now: "ActionContext") -> list[Action]:
        """Bring the cache up to date with the position, and return the actions."""


@dataclass(slots=True)
class State:
    """Everything about a game at one moment. Actions change it in place."""

    rules: Ruleset
    board: Board
    fog: bool
    max_turns: int | None
    teams: tuple[tuple[int, ...], ...]  # for each seat, the seats on its side, itself included
    turn: int
    mover: int  # the seat whose turn it is
    gold: list[int]
    built: list[int]  # how many units each seat has built
    units: dict[int, Unit]  # by tile
    armies: list[int]  # the tiles of each seat's units
    holdings: list[int]  # the tiles of each seat's structures
    structure_hp: dict[int, int]  # damaged structures only
    knowledge: dict[int, Knowledge]
    regenerating: int = 0  # the structures that regain HP as each turn ends
    vacated: tuple[int, ...] = ()  # structures left in this turn, once for each leaving
    eliminated: tuple[int, ...] = ()
    undo: Undo | None = None
    result: Result | None = None
    # What mechanics keep, by their names. Copies share it, so it is replaced and never changed.
    mechanic_data: Mapping[str, Any] = field(default_factory=dict)
    # The percentage of its income that a seat collects, where that is not 100. Copies share it.
    odds: Mapping[int, int] = field(default_factory=dict)
    # A cache for `legal_actions`, by seat. It is not part of the position, so a copy has none.
    listings: dict[int, ActionCache] = field(default_factory=dict, compare=False, repr=False)

    def copy(self) -> "State":
        """A copy that can be played on without changing this one."""
        return State(
            self.rules, self.board, self.fog, self.max_turns, self.teams, self.turn, self.mover,
            self.gold.copy(), self.built.copy(), self.units.copy(), self.armies.copy(),
            self.holdings.copy(), self.structure_hp.copy(), self.knowledge.copy(),
            self.regenerating, self.vacated, self.eliminated, self.undo, self.result,
            self.mechanic_data, self.odds,
        )  # fmt: skip

    def __getstate__(self) -> object:
        return object.__getstate__(self.copy())  # without the listings

    @property
    def seats(self) -> range:
        return range(1, len(self.teams))

    @property
    def has_secrets(self) -> bool:
        """Whether a player may know less than the whole position. Gold is then private."""
        return self.fog or self.rules.has_secrets

    @property
    def sides(self) -> list[tuple[int, ...]]:
        """Each team once, as a tuple of its seats."""
        return sorted(set(self.teams[1:]))

    def army(self, seat: int) -> list[Unit]:
        """A seat's units, in row-major order."""
        return [self.units[tile] for tile in tiles_in(self.armies[seat])]

    def unit_on(self, point: Point) -> Unit:
        """The unit on a point. Raises KeyError if there is none."""
        return self.units[self.board.grid.tiles[point]]

    def find(self, ref: UnitRef) -> Unit | None:
        """The unit with that identity, or None if it is not on the board."""
        return next((unit for unit in self.units.values() if unit[:3] == ref), None)

    def group(self, unit: Unit) -> list[Unit]:
        """The units that take their orders together with a unit, itself included, by number."""
        labels = {tag for tag in unit.tags if self.rules.tags[tag[0]].is_group}
        mates = [each for each in self.army(unit.owner) if labels.intersection(each.tags)]
        return sorted(mates, key=lambda each: each.number) or [unit]

    def friends(self, seat: int) -> int:
        """The tiles of the units on a seat's side."""
        mask = 0
        for ally in self.teams[seat]:
            mask |= self.armies[ally]
        return mask

    def foes(self, seat: int) -> list[int]:
        """The seats on other sides that are still in the game."""
        return [o for o in self.seats if o not in self.teams[seat] and o not in self.eliminated]

    def is_last_seat(self, seat: int) -> bool:
        """Whether no seat after this one is still in the game."""
        return all(each <= seat or each in self.eliminated for each in self.seats)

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


def known_units(state: State, seat: int) -> int:
    """The mask of all the units that a player knows of, its own included."""
    everyone = sum(state.armies)
    if not state.fog:
        return everyone
    knowledge = state.knowledge[seat]
    return state.friends(seat) | everyone & (knowledge.spotted | knowledge.ambushers)


class ActionContext:
    """The board as one player knows it, in the masks that decide what it may do.

    It is worked out once for a position and shared by the action filters, and is stale after any
    action.
    """

    __slots__ = (
        "cancellable", "enemies", "explored", "free", "friends", "ground", "held", "occupied",
        "seat", "state",
    )  # fmt: skip

    def __init__(self, state: State, seat: int) -> None:
        self.state, self.seat, board = state, seat, state.board
        friends = held = 0
        for ally in state.teams[seat]:
            friends |= state.armies[ally]
            held |= state.holdings[ally]
        self.friends, self.held = friends, held
        if state.fog:
            self.occupied = known_units(state, seat)
            self.explored = state.knowledge[seat].explored
            self.cancellable = 1 << state.undo.tile if state.undo else 0
        else:
            self.occupied = sum(state.armies)
            self.explored = self.cancellable = board.grid.everywhere
        self.enemies = self.occupied ^ friends
        land = board.walkable & self.explored
        self.ground = land ^ land & self.enemies  # to walk over
        self.free = land ^ land & self.occupied  # to stop on
