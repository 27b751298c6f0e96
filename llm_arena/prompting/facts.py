"""The facts that templates are given, all worked out from one player's View."""

from collections.abc import Iterable
from dataclasses import dataclass, fields
from functools import cached_property
from types import SimpleNamespace
from typing import Any, NamedTuple

from llm_arena.game.turns.calls import active_units
from tactics_engine import View
from tactics_engine.action_filters import affordable
from tactics_engine.board import BUILDING, UNEXPLORED
from tactics_engine.events import Event
from tactics_engine.forecasts import Forecast
from tactics_engine.grid import Point
from tactics_engine.lookahead import Option
from tactics_engine.mechanics.comeback import comeback_bonus
from tactics_engine.mechanics.dormancy import Dormant, dormant
from tactics_engine.mechanics.penalties import is_weakened
from tactics_engine.memory import Sighting
from tactics_engine.structures import structure_hp
from tactics_engine.threats import Threats
from tactics_engine.units import Unit, UnitRef
from tactics_engine.view import Structure


class Rectangle(NamedTuple):
    left: int
    right: int
    top: int
    bottom: int


def rectangles(points: Iterable[Point]) -> list[Rectangle]:
    """Pack tiles into few rectangles, since lists of single tiles are most of a prompt's tokens.

    Runs along a row are joined with equal runs just below, and each tile is covered once.
    """
    runs: list[list[int]] = []
    for y, x in sorted({(y, x) for x, y in points}):
        if runs and runs[-1][2] == y and runs[-1][1] == x - 1:
            runs[-1][1] = x
        else:
            runs.append([x, x, y])
    joined: list[list[int]] = []
    open_ends: dict[tuple[int, int, int], list[int]] = {}
    for left, right, y in runs:
        if (area := open_ends.pop((left, right, y - 1), None)) is None:
            joined.append(area := [left, right, y, y])
        area[3] = y
        open_ends[left, right, y] = area
    return [Rectangle(*area) for area in joined]


@dataclass(frozen=True)
class OptionFacts:
    """Tools that a unit can use on one target, to one effect, from any of `stands`."""

    tools: tuple[str, ...]
    target: str | None
    stands: tuple[Point, ...]
    forecast: Forecast | None  # of an attack
    amount: int | None  # HP that a heal restores, or that a seized structure has left
    structure: str | None  # the code of a structure to seize
    shields: tuple[tuple[str, int], ...] = ()  # the garrison's units that take it, and how much
    is_ability: bool = False
    must_move: bool = False  # whether the unit's own tile is not among the stands


class PerilFacts(NamedTuple):
    """What the way to some tiles does to a unit."""

    damage: int  # for certain
    rolls: int
    fatal: bool  # for certain
    tiles: list[Point]


def _from_1(turns: Iterable[tuple[str, int]]) -> dict[str, int]:
    """Prompts count turns from 1."""
    return {name: turn + 1 for name, turn in turns}


class SightingFacts:
    """An enemy that is out of sight, as it was last seen."""

    def __init__(self, view: View, sighting: Sighting) -> None:
        unit = sighting.unit
        self.name = view.name(unit)
        self.type = view.rules.units[unit.kind]
        self.owner = unit.owner
        self.at = sighting.at
        self.hp = sighting.hp
        self.turn = sighting.turn + 1
        self.ready = _from_1(view.ready_turns(unit).items())
        self.until = _from_1(e for e in sighting.effects if view.is_to_come(unit.owner, e[1]))


class UnitFacts:
    def __init__(self, view: View, unit: Unit) -> None:
        self._view, self._unit = view, unit
        self.name = view.name(unit)
        self.type = view.rules.stats(unit)
        self.owner = unit.owner
        self.at = unit.at
        self.hp = unit.hp
        self.terrain = view.position.board.terrain(unit.tile)
        self.phase = "moved" if unit.trip else unit.phase.value
        self.hasted = unit.hasted
        turn, mover = view.position.turn, view.position.mover
        ready = view.ready_turns(unit)
        self.cooldowns = {name: at - unit.turn_after(0, turn, mover) for name, at in ready.items()}
        self.ready = _from_1(ready.items())
        self.effects = unit.effects(mover)
        self.until = _from_1(unit.effect_ends(turn, mover).items())
        self.tags = dict(unit.tags)
        self.weakened = is_weakened(view.rules, unit)

    @property
    def height(self) -> int:
        return self._view.position.board.height(self._unit.tile)

    @cached_property
    def variant(self) -> dict[str, Any]:
        view = self._view
        found = (m.unit_facts(view.position, view.seat, self._unit) for m in view.rules.mechanics)
        return {key: _named(view, value) for each in found for key, value in each.items()}

    @cached_property
    def perils(self) -> list[PerilFacts]:
        groups: dict[tuple[int, int, bool], list[Point]] = {}
        for at, perils in self._view.route_hazards(self._unit).items():
            sure = [peril.damage for peril in perils if peril.chance == 1]
            harm = sum(sure), len(perils) - len(sure), False
            groups.setdefault((self.hp, 0, True) if harm[0] >= self.hp else harm, []).append(at)
        return [PerilFacts(*harm, groups[harm]) for harm in sorted(groups)]

    @cached_property
    def destinations(self) -> list[Point]:
        return self._view.destinations(self._unit)

    @cached_property
    def options(self) -> list[OptionFacts]:
        stands: dict[tuple[str, _Effect], list[Point]] = {}
        for option in self._view.options(self._unit):
            stands.setdefault((option.kind, self._effect(option)), []).append(option.stand)
        tools: dict[tuple[_Effect, tuple[Point, ...]], list[str]] = {}
        for (tool, effect), points in stands.items():
            tools.setdefault((effect, tuple(points)), []).append(tool)
        options = [
            OptionFacts(
                tuple(names),
                effect[0],
                points,
                *effect[1:5],
                is_ability=names[0] in self._view.rules.abilities,
                must_move=self.at not in points,
            )
            for (effect, points), names in tools.items()
        ]
        order = self._view.rules.tools
        return sorted(options, key=lambda each: (order.index(each.tools[0]), each.target or ""))

    def _effect(self, option: Option) -> "_Effect":
        state, target = self._view.position, option.target
        if target is None:
            tile = state.board.grid.tiles[option.stand]
            force, guards = self._view.seizure(self._unit, option.stand)
            shields = tuple((self._view.name(guard), damage) for guard, damage in guards)
            left = max(0, structure_hp(state, tile) - force)
            return None, None, left, state.board.terrain(tile), shields, None
        healed = None
        if option.kind == "heal":
            missing = state.rules.units[target.kind].health - target.hp
            healed = min(missing, state.rules.abilities["heal"].amount)
        sequels = option.forecast and option.forecast.sequels
        return self._view.name(target), option.forecast, healed, None, (), sequels


_Effect = tuple[
    str | None, Forecast | None, int | None, str | None, tuple[tuple[str, int], ...], object
]


@dataclass(frozen=True)
class PlayerFacts:
    seat: int
    relation: str  # you, ally or enemy
    gold: int | None
    eliminated: bool
    comeback: int  # percent off the damage that it takes
    odds: int  # the percentage of its income that it collects


class GameFacts:
    """The position as one player knows it. The costly parts are worked out when first used."""

    def __init__(self, view: View) -> None:
        self._view = view
        state = view.position
        self.seat = view.seat
        self.fog = state.fog
        self.width, self.height = state.board.grid.width, state.board.grid.height
        self.turn = state.turn + 1
        self.max_turns = state.max_turns
        self.gold = state.gold[view.seat]
        self.income = view.income
        self.next_number = state.built[view.seat] + 1
        self.players = [
            PlayerFacts(
                seat,
                "you" if seat == view.seat else "enemy" if view.is_enemy(seat) else "ally",
                view.gold(seat),
                seat in state.eliminated,
                comeback_bonus(state, seat),
                state.odds.get(seat, 100),
            )
            for seat in state.seats
        ]
        self.sides = state.sides
        self.units = [UnitFacts(view, unit) for unit in view.own_units]
        self.allies = [UnitFacts(view, unit) for unit in view.allied_units]
        self.enemies = [UnitFacts(view, unit) for unit in view.enemy_units]

    @cached_property
    def terrain(self) -> list[str]:
        return self._view.position.board.rows()

    @cached_property
    def heights(self) -> list[str]:
        """Rows like those of `terrain`. None where all heights are the usual ones."""
        board = self._view.position.board
        return [
            "".join(code if code == UNEXPLORED else h for code, h in zip(*rows, strict=True))
            for rows in (
                zip(self.terrain, board.height_rows(), strict=True) if board.levels else ()
            )
        ]

    @cached_property
    def occupants(self) -> list[dict[int, str]]:
        """For each row, the names of the units on it by their x."""
        rows: list[dict[int, str]] = [{} for _ in range(self.height)]
        for unit in (*self.units, *self.allies, *self.enemies):
            rows[unit.at[1]][unit.at[0]] = unit.name
        return rows

    @cached_property
    def last_seen(self) -> list[SightingFacts]:
        return [SightingFacts(self._view, each) for each in self._view.last_seen]

    @cached_property
    def variant(self) -> dict[str, Any]:
        view = self._view
        found = (mechanic.facts(view.position, view.seat) for mechanic in view.rules.mechanics)
        return {key: _named(view, value) for each in found for key, value in each.items()}

    @cached_property
    def dormant(self) -> dict[Point, Dormant]:
        return dormant(self._view.position)

    @cached_property
    def in_sight(self) -> list[Point]:
        return self._view.position.board.grid.points_in(self._view.visible)

    @cached_property
    def structures(self) -> list[Structure]:
        return self._view.structures

    @cached_property
    def builds(self) -> dict[str, list[Point]]:
        return self._view.builds()

    @cached_property
    def affordable(self) -> list[str]:
        """The types that it could build now on an empty Building."""
        view = self._view
        has_room = len(self.units) < view.rules.max_units_per_player
        return affordable(view.position, view.seat) if view.to_move and has_room else []

    @cached_property
    def on_buildings(self) -> list[UnitFacts]:
        """Its units that stand on its Buildings, and can still move off them."""
        sites = {s.at for s in self.structures if (s.kind, s.owner) == (BUILDING, self.seat)}
        return [unit for unit in self.units if unit.at in sites and unit.destinations]

    @cached_property
    def active_units(self) -> list[UnitFacts]:
        active = {unit.at for unit in active_units(self._view)}
        return [unit for unit in self.units if unit.at in active]

    def unit(self, name: str) -> UnitFacts | None:
        return next((u for u in (*self.units, *self.allies, *self.enemies) if u.name == name), None)


def threat_facts(view: View, threats: Threats | None) -> dict[str, object]:
    """A result's variables for the answer to `threats`, which are empty for any other call."""
    points = view.position.board.grid.points_in
    of_units, of_new_units = threats or ({}, 0)
    named = {view.name(u): of_units[u] for u in sorted(of_units, key=lambda unit: unit.number)}
    return {
        "threats": {name: points(each.alone) for name, each in named.items()},
        "dangers": [
            SimpleNamespace(
                name=name,
                tiles=points(each.with_room),
                helped=points(each.with_help & ~each.with_room),
            )
            for name, each in named.items()
        ],
        "new_unit_danger": points(of_new_units),
    }


def event_facts(view: View, events: Iterable[Event]) -> list[SimpleNamespace]:
    """Each event's type and fields, with units under the names that this player knows."""
    return [
        SimpleNamespace(
            type=event.type, **{f.name: _named(view, getattr(event, f.name)) for f in fields(event)}
        )
        for event in events
    ]


def _named(view: View, value: object) -> object:
    """A value with each unit in it under the name that this player knows."""
    if isinstance(value, UnitRef):
        return view.name(value)
    if isinstance(value, Event):
        return event_facts(view, [value])[0]
    if isinstance(value, dict):
        return {key: _named(view, each) for key, each in value.items()}
    if isinstance(value, list | tuple):
        return type(value)(_named(view, each) for each in value)
    return value
