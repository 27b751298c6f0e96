"""What becomes of an eliminated player's structures."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

from tactics_engine.events import Event, Names, Observer
from tactics_engine.grid import Point, tiles_in
from tactics_engine.mechanic import Mechanic, number
from tactics_engine.refusals import Reason
from tactics_engine.state import NOBODY, ActionContext, State
from tactics_engine.structures import capture, set_hp, structure_type
from tactics_engine.units import Unit, UnitRef


class Dormant(NamedTuple):
    """A dormant structure: where it is, how many levels it has left, and who is occupying it."""

    x: int
    y: int
    level: int
    occupier: int = NOBODY
    held: int = 0  # turns that the occupier has ended there


class DormancyCode(Reason):
    DORMANT = "dormant", "the structure is dormant, and is taken by standing on it"


@dataclass(frozen=True, slots=True)
class Occupied(Event):
    """A unit has held a dormant structure for a turn, and must hold it for more."""

    unit: UnitRef
    at: Point
    structure: str
    turns_left: int

    def seen_by(self, observer: Observer) -> Event | None:
        watched = observer.watches(self.at)
        return replace(self, unit=observer.renumbered(self.unit)) if watched else None

    def words(self, names: Names) -> str:
        prize = f"the dormant {names.structure(self.structure)} at {names.tile(self.at)}"
        left = f"{self.turns_left} turn{'s' * (self.turns_left != 1)}"
        return f"{names.unit(self.unit)} occupies {prize}: {left} to go"


@dataclass(frozen=True, slots=True)
class Decayed(Event):
    """A dormant structure stood empty for a round, and lost a level."""

    at: Point
    structure: str
    level: int  # at 0 it is no longer dormant

    def seen_by(self, observer: Observer) -> Event | None:
        return self if observer.watches(self.at) else None

    def words(self, names: Names) -> str:
        fate = f"decays to level {self.level}" if self.level else "turns neutral"
        return f"the dormant {names.structure(self.structure)} at {names.tile(self.at)} {fate}"


@dataclass(frozen=True)
class Dormancy(Mechanic):
    """An eliminated player's structures lie dormant: they decay, and are taken by occupation."""

    name = "dormancy"
    wording = "variant_attrition.jinja"
    events = (Occupied, Decayed)
    refusals = (*DormancyCode,)
    levels: int = number(6, 1)  # one goes in each round in which the structure is empty
    turns: int = number(2, 1)  # that a player must end on it, in a row

    def begin_turn(self, state: State, seat: int) -> None:
        if self.name not in state.mechanic_data:
            self._store(state, ())

    def on_elimination(self, state: State, seat: int) -> None:
        grid, tiles = state.board.grid, tiles_in(state.holdings[seat])
        for tile in tiles:
            set_hp(state, tile, structure_type(state, tile).health)
        fallen = [Dormant(*grid.points[tile], self.levels) for tile in tiles]
        self._store(state, [*dormant(state).values(), *fallen])

    def restrict(self, context: ActionContext, kind: str, unit: Unit, tiles: int) -> int | Reason:
        is_dormant = kind == "seize" and unit.at in dormant(context.state)
        return DormancyCode.DORMANT if is_dormant else tiles

    def finish_turn(self, state: State, seat: int) -> list[Event]:
        events: list[Event] = []
        last = state.is_last_seat(seat)
        kept = []
        for at, site in dormant(state).items():
            tile = state.board.grid.tiles[at]
            unit, kind = state.units.get(tile), structure_type(state, tile)
            if unit is None or unit.owner != site.occupier:
                site = Dormant(*at, site.level)
            if unit and unit.owner == seat:
                site = site._replace(occupier=unit.owner, held=site.held + 1)
                if site.held >= self.turns:
                    events += capture(state, unit, max(1, kind.health * site.level // self.levels))
                    continue
                events.append(Occupied(unit.ref, at, kind.code, self.turns - site.held))
            elif last and unit is None:
                site = site._replace(level=site.level - 1)
                events.append(Decayed(at, kind.code, site.level))
            kept += [site] if site.level else []
        self._store(state, kept)
        return events

    def tile_notes(self, state: State, at: Point) -> list[str]:
        site = dormant(state).get(at)
        return [f"dormant, at level {site.level}"] if site else []

    def visible_data(self, state: State, seat: int) -> Any:
        visible, tiles = state.knowledge[seat].visible, state.board.grid.tiles
        return tuple(site for at, site in dormant(state).items() if visible >> tiles[at] & 1)

    def load_data(self, state: State, saved: Any) -> Any:
        sites = tuple(Dormant(*site) for site in saved)
        unowned = state.board.grid.points_in(state.board.structures & ~sum(state.holdings))
        for site in sites:
            whole = all(type(value) is int and value >= 0 for value in site)
            if not whole or site[:2] not in unowned or not 0 < site.level <= self.levels:
                raise ValueError(f"{list(site)} is not a dormant structure")
        return sites

    def _store(self, state: State, sites: Iterable[Dormant]) -> None:
        state.mechanic_data = {**state.mechanic_data, self.name: tuple(sorted(sites))}


def dormant(state: State) -> dict[Point, Dormant]:
    """The dormant structures, by point. A View's position has only those in sight."""
    return {(site.x, site.y): site for site in state.mechanic_data.get(Dormancy.name, ())}
