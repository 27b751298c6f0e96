"""The facts that templates are given, all worked out from one player's View."""

from collections.abc import Iterable
from dataclasses import dataclass, fields
from functools import cached_property
from types import SimpleNamespace

from llm_arena.match.calls import active_units
from tactics_engine import View
from tactics_engine.combat import Forecast
from tactics_engine.events import Event
from tactics_engine.grid import Point
from tactics_engine.lookahead import Option
from tactics_engine.state import Unit, UnitRef
from tactics_engine.structures import structure_hp
from tactics_engine.view import Structure


@dataclass(frozen=True)
class OptionFacts:
    """Tools that a unit can use on one target, to one effect, from any of `stands`."""

    tools: tuple[str, ...]
    target: str | None
    stands: tuple[Point, ...]
    forecast: Forecast | None  # of an attack
    amount: int | None  # HP that a heal restores, or that a seized structure has left
    structure: str | None  # the code of a structure to seize


class UnitFacts:
    def __init__(self, view: View, unit: Unit) -> None:
        self._view, self._unit = view, unit
        self.name = view.name(unit)
        self.type = view.rules.units[unit.kind]
        self.owner = unit.owner
        self.at = unit.at
        self.hp = unit.hp
        self.terrain = view.position.board.terrain(unit.tile)
        self.phase = "moved" if unit.trip else unit.phase.value
        self.hasted = unit.hasted
        self.cooldowns = dict(unit.cooldowns)
        self.effects = unit.effects(view.position.mover)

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
            OptionFacts(tuple(names), target, points, forecast, amount, structure)
            for ((target, forecast, amount, structure), points), names in tools.items()
        ]
        order = self._view.rules.tools
        return sorted(options, key=lambda each: (order.index(each.tools[0]), each.target or ""))

    def _effect(self, option: Option) -> "_Effect":
        state, target = self._view.position, option.target
        if target is None:
            tile = state.board.grid.tiles[option.stand]
            return (
                None,
                None,
                max(0, structure_hp(state, tile) - self.hp),
                state.board.terrain(tile),
            )
        healed = None
        if option.kind == "heal":
            missing = state.rules.units[target.kind].health - target.hp
            healed = min(missing, state.rules.abilities["heal"].amount)
        return self._view.name(target), option.forecast, healed, None


_Effect = tuple[str | None, Forecast | None, int | None, str | None]


@dataclass(frozen=True)
class PlayerFacts:
    seat: int
    relation: str  # you, ally or enemy
    gold: int | None
    eliminated: bool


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
    def in_sight(self) -> list[Point]:
        return self._view.position.board.grid.points_in(self._view.visible)

    @cached_property
    def structures(self) -> list[Structure]:
        return self._view.structures

    @cached_property
    def builds(self) -> dict[str, list[Point]]:
        return self._view.builds()

    @cached_property
    def active_units(self) -> list[UnitFacts]:
        active = {unit.at for unit in active_units(self._view)}
        return [unit for unit in self.units if unit.at in active]

    def unit(self, name: str) -> UnitFacts | None:
        return next((u for u in (*self.units, *self.allies, *self.enemies) if u.name == name), None)


def event_facts(view: View, events: Iterable[Event]) -> list[SimpleNamespace]:
    """Each event's type and fields, with units under the names that this player knows."""

    def named(value: object) -> object:
        return view.name(value) if isinstance(value, UnitRef) else value

    return [
        SimpleNamespace(
            type=event.type, **{f.name: named(getattr(event, f.name)) for f in fields(event)}
        )
        for event in events
    ]
