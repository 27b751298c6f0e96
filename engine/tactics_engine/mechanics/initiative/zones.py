"""Zones: tiles that burn, heal or hide a trap for some turns."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import ClassVar

from tactics_engine.actions import Action
from tactics_engine.dice import Dice
from tactics_engine.elimination import deal_damage
from tactics_engine.events import Event, Hurt, Names, Observer
from tactics_engine.forecasts import CERTAIN, Hazard
from tactics_engine.grid import Point, tiles_in
from tactics_engine.mechanic import Stages, number
from tactics_engine.mechanics.initiative.action_points import arrival
from tactics_engine.mechanics.initiative.objects import Blow, harm_notes, reached, strike
from tactics_engine.mechanics.initiative.skills import AT_TILE, SkillCode, aimed
from tactics_engine.mechanics.initiative.things import (
    BARREL,
    FIRE,
    SPRING,
    TRAP,
    Keeper,
    Made,
    Thing,
    known_things,
    mask_of,
    open_land,
)
from tactics_engine.refusals import Code, Reason
from tactics_engine.routes import Footing
from tactics_engine.state import ActionContext, State
from tactics_engine.units import Unit, UnitRef

IGNITE = "ignite"


@dataclass(frozen=True, slots=True)
class SpringHealed(Event):
    """A unit that became active on a spring regained HP."""

    unit: UnitRef
    healed: int

    def seen_by(self, observer: Observer) -> Event | None:
        unit = observer.if_seen(self.unit)
        return unit and replace(self, unit=unit)

    def words(self, names: Names) -> str:
        return f"{names.unit(self.unit)} regains {self.healed} HP at a spring"


@dataclass(frozen=True, slots=True)
class TrapSprung(Event):
    """A unit stepped on a trap. The trap's owner is told even if it cannot see the unit."""

    by_luck = True

    unit: UnitRef | None
    at: Point
    owner: int

    def seen_by(self, observer: Observer) -> Event | None:
        unit = observer.if_seen(self.unit)
        return replace(self, unit=unit) if unit or self.owner == observer.seat else None

    def words(self, names: Names) -> str:
        return f"{names.unit(self.unit)} springs a trap at {names.tile(self.at)}"


@dataclass(frozen=True)
class Fire(Keeper):
    """A tile and its neighbours burn any unit that enters one, or becomes active on one."""

    name = "fire"
    marker_marks: ClassVar = {FIRE: "☼"}
    events = (Made, Hurt)
    refusals = (*SkillCode, Code.FATAL_ROUTE)
    harm = "in a fire"
    tools: ClassVar = {IGNITE: AT_TILE}
    ranges: ClassVar = {IGNITE: (1, 3)}
    units: tuple[str, ...] = ("M",)
    damage: int = number(3, 1)
    turns: int = number(4, 1)

    def has_skill(self, tool: str, kind: str) -> bool:
        return kind in self.units

    def aims(self, context: ActionContext, tool: str, unit: Unit, tiles: int) -> int | Reason:
        return tiles & _land_in_sight(context.state, context.seat) or SkillCode.UNFIT_TILE

    def flames(self, state: State, unit: Unit, aim: int) -> int:
        """The tiles that a fire would cover."""
        return state.board.grid.ring(aim, 0, 1) & _land_in_sight(state, unit.owner)

    def blows(self, state: State, unit: Unit, aim: int) -> list[Blow]:
        """Lighting a fire hurts no unit, but sets off the barrels in it."""
        barrels = mask_of(known_things(state, unit.owner), BARREL) & self.flames(state, unit, aim)
        return [Blow(tile, self.damage, self.name) for tile in tiles_in(barrels)]

    def use(self, state: State, tool: str, unit: Unit, tile: int) -> list[Event]:
        made = self.make(state, unit, self.flames(state, unit, tile), Thing(FIRE, 0, 0, self.turns))
        return made + strike(state, unit.owner, self.blows(state, unit, tile))

    def action_notes(self, state: State, seat: int, action: Action) -> list[str]:
        blows = self.blows(state, *aimed(state, action))
        return super().action_notes(state, seat, action) + harm_notes(state, blows)

    def affected(self, state: State, action: Action) -> int:
        unit, aim = aimed(state, action)
        return self.flames(state, unit, aim) | reached(state, self.blows(state, unit, aim))

    def route_hazards(self, state: State, unit: Unit, route: Sequence[int]) -> list[Hazard]:
        burning = mask_of(self.things(state), FIRE)
        return [Hazard(self.name, CERTAIN, self.damage) for tile in route if burning >> tile & 1]

    def on_activation(self, state: State, unit: Unit) -> list[Event]:
        if not mask_of(self.things(state), FIRE) >> unit.tile & 1:
            return []
        return deal_damage(state, unit, self.name, self.damage, None)


@dataclass(frozen=True)
class Springs(Keeper):
    """A tile heals any unit that becomes active on it."""

    name = "springs"
    marker_marks: ClassVar = {SPRING: "♥"}
    events = (Made, SpringHealed)
    tools: ClassVar = {SPRING: AT_TILE}
    ranges: ClassVar = {SPRING: (0, 2)}
    units: tuple[str, ...] = ("C",)
    healing: int = number(4, 1)
    turns: int = number(6, 1)

    def has_skill(self, tool: str, kind: str) -> bool:
        return kind in self.units

    def aims(self, context: ActionContext, tool: str, unit: Unit, tiles: int) -> int | Reason:
        return tiles & open_land(context) or SkillCode.UNFIT_TILE

    def use(self, state: State, tool: str, unit: Unit, tile: int) -> list[Event]:
        return self.make(state, unit, 1 << tile, Thing(SPRING, tile, turns=self.turns))

    def on_activation(self, state: State, unit: Unit) -> list[Event]:
        healed = min(self.healing, state.rules.units[unit.kind].health - unit.hp)
        if not healed or not mask_of(self.things(state), SPRING) >> unit.tile & 1:
            return []
        state.place(unit.with_hp(unit.hp + healed))
        return [SpringHealed(unit.ref, healed)]


@dataclass(frozen=True)
class Traps(Keeper):
    """A trap stops and hurts the first enemy to step on it. Only its owner knows of it."""

    name = "traps"
    marker_marks: ClassVar = {TRAP: "¥"}
    keeps_secrets = True
    events = (Made, TrapSprung, Hurt)
    harm = "in a trap"
    tools: ClassVar = {TRAP: AT_TILE._replace(is_secret=True)}
    ranges: ClassVar = {TRAP: (1, 2)}
    units: tuple[str, ...] = ("A", "R")
    damage: int = number(5, 1)
    turns: int = number(8, 1)

    def has_skill(self, tool: str, kind: str) -> bool:
        return kind in self.units

    def aims(self, context: ActionContext, tool: str, unit: Unit, tiles: int) -> int | Reason:
        return tiles & context.free & open_land(context) or SkillCode.UNFIT_TILE

    def use(self, state: State, tool: str, unit: Unit, tile: int) -> list[Event]:
        return self.make(state, unit, 1 << tile, Thing(TRAP, tile, turns=self.turns))

    def gives_way(self, thing: Thing, maker: Unit, tiles: int) -> bool:
        return thing.owner == maker.owner and super().gives_way(thing, maker, tiles)

    def is_known(self, state: State, seat: int, thing: Thing) -> bool:
        return thing.owner == seat

    def _set_for(self, state: State, unit: Unit) -> list[Thing]:
        return [each for each in self.things(state) if each.owner not in state.teams[unit.owner]]

    def footing(self, state: State, unit: Unit, footing: Footing, *, as_known: bool) -> Footing:
        traps = 0 if as_known else mask_of(self._set_for(state, unit), TRAP)
        return footing._replace(stops=footing.stops | traps)

    def after_action(self, state: State, action: Action, events: list[Event], dice: Dice) -> Stages:
        if not (at := arrival(events)) or at == action.source:
            return
        tile = state.board.grid.tiles[at]
        for trap in self._set_for(state, state.units[tile]) if tile in state.units else ():
            if trap.tile == tile and (unit := state.units.get(tile)):
                self.store(state, (each for each in self.things(state) if each != trap))
                sprung = TrapSprung(unit.ref, at, trap.owner)
                yield [sprung, *deal_damage(state, unit, self.name, self.damage, None)]

    def describe(self, state: State, thing: Thing) -> str:
        return f"hidden {super().describe(state, thing)}"


def _land_in_sight(state: State, seat: int) -> int:
    return state.board.walkable & (state.knowledge[seat].visible if state.fog else -1)
