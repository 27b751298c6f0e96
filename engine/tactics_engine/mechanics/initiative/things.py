"""What lies on tiles besides units: zones, field objects and the fallen."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Any, ClassVar, NamedTuple

from tactics_engine.events import Event, Names, Observer
from tactics_engine.grid import Point, tiles_in
from tactics_engine.mechanic import Marker
from tactics_engine.mechanics.elevation import tiles_between
from tactics_engine.mechanics.initiative.skills import Skilled, can_use
from tactics_engine.routes import Footing
from tactics_engine.state import NOBODY, ActionContext, State
from tactics_engine.units import Unit, UnitRef

FIRE, SPRING, TRAP, WALL, BARREL, FALLEN = "fire", "spring", "trap", "wall", "barrel", "fallen"
SOLID = (WALL, BARREL, FALLEN)


class Thing(NamedTuple):
    """One thing on one tile."""

    kind: str
    tile: int
    owner: int = NOBODY
    turns: int = 0  # it goes as this many more of its owner's turns have begun; 0 for never
    amount: int = 0  # a wall's HP, or a fallen unit's CT
    unit_kind: str = ""  # of a fallen unit
    number: int = 0  # of a fallen unit; 0 in the View of another player


@dataclass(frozen=True, slots=True)
class Made(Event):
    """A unit put something on the board."""

    unit: UnitRef | None
    thing: str
    tiles: tuple[Point, ...]

    def seen_by(self, observer: Observer) -> Event | None:
        assert self.unit
        if self.unit.owner == observer.seat:
            return self
        tiles = () if self.thing == TRAP else tuple(filter(observer.watches, self.tiles))
        return replace(self, unit=observer.if_seen(self.unit), tiles=tiles) if tiles else None

    def words(self, names: Names) -> str:
        tiles = ", ".join(map(names.tile, self.tiles))
        return f"{names.unit(self.unit)} makes a {self.thing} at {tiles}"


@dataclass(frozen=True)
class Keeper(Skilled):
    """A mechanic whose data is the things that its skills put on tiles."""

    events: ClassVar[tuple[type[Event], ...]] = (Made,)

    def things(self, state: State) -> tuple[Thing, ...]:
        found: tuple[Thing, ...] = state.mechanic_data.get(self.name, ())
        return found

    def store(self, state: State, things: Iterable[Thing]) -> None:
        state.mechanic_data = {**state.mechanic_data, self.name: tuple(sorted(things))}

    def is_known(self, state: State, seat: int, thing: Thing) -> bool:
        return bool(_sight(state, seat) >> thing.tile & 1)

    def known(self, state: State, seat: int) -> list[Thing]:
        return [each for each in self.things(state) if self.is_known(state, seat, each)]

    def make(self, state: State, unit: Unit, tiles: int, like: Thing) -> list[Event]:
        """Put a thing on each of those tiles, in place of one of this mechanic's."""
        made = [like._replace(tile=tile, owner=unit.owner) for tile in tiles_in(tiles)]
        kept = [each for each in self.things(state) if not self.gives_way(each, unit, tiles)]
        self.store(state, kept + made)
        return [Made(unit.ref, like.kind, tuple(state.board.grid.points_in(tiles)))]

    def gives_way(self, thing: Thing, maker: Unit, tiles: int) -> bool:
        return bool(tiles >> thing.tile & 1)

    def footing(self, state: State, unit: Unit, footing: Footing, *, as_known: bool) -> Footing:
        things = self.known(state, unit.owner) if as_known else self.things(state)
        return footing._replace(
            blocked=footing.blocked | mask_of(things, *SOLID),
            harmful=footing.harmful | mask_of(things, FIRE),
        )

    def begin_turn(self, state: State, seat: int) -> None:
        left = (each for each in self.things(state) if (each.owner, each.turns) != (seat, 1))
        self.store(
            state,
            (t._replace(turns=t.turns - 1) if t.owner == seat and t.turns else t for t in left),
        )

    def on_elimination(self, state: State, seat: int) -> None:
        """Its things go with it, since no turn of its would count them down."""
        self.store(state, (each for each in self.things(state) if each.owner != seat))

    def facts(self, state: State, seat: int) -> dict[str, Any]:
        """Its things, with those that differ only in their tiles together."""
        groups: dict[Thing, list[Point]] = {}
        for thing in self.things(state):
            groups.setdefault(thing._replace(tile=0), []).append(
                state.board.grid.points[thing.tile]
            )
        return {self.name: [{**like._asdict(), "tiles": tiles} for like, tiles in groups.items()]}

    def unit_facts(self, state: State, seat: int, unit: Unit) -> dict[str, Any]:
        return {f"can_{tool}": can_use(state, tool, unit) for tool in self.tools}

    def describe(self, state: State, thing: Thing) -> str:
        """A thing in words for people."""
        return f"{thing.kind}, gone in {thing.turns} of player {thing.owner}'s turns"

    def label(self, state: State, thing: Thing) -> str:
        """What a board writes beside its mark."""
        return str(min(999, thing.amount) or "")

    def markers(self, state: State) -> list[Marker]:
        return [
            Marker(
                state.board.grid.points[each.tile], each.kind, self.marker_marks[each.kind],
                self.label(state, each), each.owner, self.describe(state, each),
            )
            for each in self.things(state)
        ]  # fmt: skip

    def visible_data(self, state: State, seat: int) -> Any:
        known = self.known(state, seat)
        return tuple(sorted(t if t.owner == seat else t._replace(number=0) for t in known))

    def load_data(self, state: State, saved: Any) -> Any:
        things = tuple(Thing(*each) for each in saved)
        for thing in things:
            numbers = (thing.tile, thing.owner, thing.turns, thing.amount, thing.number)
            valid = (
                thing.kind in self.marker_marks
                and all(type(each) is int and each >= 0 for each in numbers)
                and state.board.walkable >> thing.tile & 1
                and (thing.owner in state.seats or (thing.kind, thing.owner) == (BARREL, NOBODY))
                and (thing.unit_kind in state.rules.units) == (thing.kind == FALLEN)
                and not (thing.kind in SOLID and thing.tile in state.units)
            )
            if not valid:
                raise ValueError(f"{self.name} holds something that cannot be on its tile")
        return things


def keepers(state: State) -> list[Keeper]:
    return [each for each in state.rules.mechanics if isinstance(each, Keeper)]


def known_things(state: State, seat: int) -> list[Thing]:
    return [thing for each in keepers(state) for thing in each.known(state, seat)]


def mask_of(things: Iterable[Thing], *kinds: str) -> int:
    """The tiles of the things of those kinds."""
    return sum({1 << thing.tile for thing in things if thing.kind in kinds})


def open_land(context: ActionContext) -> int:
    """The land on which a player would see a unit, and sees nothing solid other than a unit."""
    state, seat = context.state, context.seat
    spotted = state.knowledge[seat].spotted if state.fog else -1
    return state.board.walkable & spotted & ~mask_of(known_things(state, seat), *SOLID)


def past_walls(state: State, unit: Unit, tiles: int) -> int:
    """Filter tiles down to those from which no wall that its player knows of screens a unit."""
    if walls := mask_of(known_things(state, unit.owner), WALL):
        for tile in tiles_in(tiles):
            line = tiles_between(state.board.grid, unit.tile, tile)
            tiles ^= any(all(walls >> each & 1 for each in under) for under in line) << tile
    return tiles


def _sight(state: State, seat: int) -> int:
    """The tiles that a player sees. A View takes the others to see all that it holds."""
    return state.knowledge[seat].visible if state.fog and seat in state.knowledge else -1
