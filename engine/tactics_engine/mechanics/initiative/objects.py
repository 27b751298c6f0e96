"""Walls, which block moves and shots, and barrels, which explode and set each other off."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, NamedTuple

from tactics_engine.actions import Action
from tactics_engine.board import HQ, PLAIN, TOWER
from tactics_engine.combat import attack_range, unblocked
from tactics_engine.elimination import deal_damage
from tactics_engine.events import Event, Hurt, Names, Observer
from tactics_engine.grid import Point, distance, tiles_in
from tactics_engine.mechanic import number
from tactics_engine.mechanics.initiative.skills import AT_TILE, SkillCode, aimed, uses
from tactics_engine.mechanics.initiative.things import (
    BARREL,
    WALL,
    Keeper,
    Made,
    Thing,
    mask_of,
    open_land,
    past_walls,
)
from tactics_engine.refusals import Reason
from tactics_engine.state import NOBODY, ActionContext, State
from tactics_engine.units import Unit, UnitRef

SMASH = "smash"
EXPLOSION_RADIUS = 2
_CLEAR_OF_HQS = 3  # no barrel starts this near to one
_LISTED = 3  # of a unit's ways to use a skill


class Blow(NamedTuple):
    """Damage to whatever is on a tile."""

    tile: int
    damage: int
    cause: str  # the name of a mechanic
    by: UnitRef | None = None


@dataclass(frozen=True, slots=True)
class Exploded(Event):
    """A barrel exploded. Every player hears where."""

    at: Point

    def seen_by(self, observer: Observer) -> Event | None:
        return self

    def words(self, names: Names) -> str:
        return f"the barrel at {names.tile(self.at)} explodes"


@dataclass(frozen=True, slots=True)
class WallHit(Event):
    """A wall took damage. At 0 HP it is gone."""

    at: Point
    hp: int

    def seen_by(self, observer: Observer) -> Event | None:
        return self if observer.watches(self.at) else None

    def words(self, names: Names) -> str:
        fate = f"has {self.hp} HP left" if self.hp else "is destroyed"
        return f"the wall at {names.tile(self.at)} {fate}"


@dataclass(frozen=True)
class FieldObjects(Keeper):
    """Units raise walls and place barrels, and can smash either. Barrels start around Towers."""

    name = "field_objects"
    marker_marks: ClassVar = {WALL: "■", BARREL: "Θ"}
    events = (Made, Exploded, WallHit, Hurt)
    harm = "in an explosion"
    tools: ClassVar = dict.fromkeys((WALL, BARREL, SMASH), AT_TILE)
    ranges: ClassVar = {WALL: (1, 2), BARREL: (1, 3)}
    wall_units: tuple[str, ...] = ("W", "S")
    wall_hp: int = number(12, 1)
    wall_turns: int = number(6, 1)
    barrel_units: tuple[str, ...] = ("A", "S")
    explosion: int = number(6, 1)  # next to the barrel; half of it a tile further
    most_explosions: int = number(8, 1)  # in one chain

    def has_skill(self, tool: str, kind: str) -> bool:
        return tool == SMASH or kind in (self.wall_units if tool == WALL else self.barrel_units)

    def in_range(self, state: State, tool: str, unit: Unit) -> int:
        span = self.ranges.get(tool) or attack_range(state, unit.kind, unit.tile)
        return state.board.grid.ring(unit.tile, *span)

    def aims(self, context: ActionContext, tool: str, unit: Unit, tiles: int) -> int | Reason:
        state = context.state
        if tool != SMASH:
            tiles &= context.free & ~state.board.structures
            return tiles & open_land(context) or SkillCode.UNFIT_TILE
        if not (tiles := tiles & mask_of(self.known(state, context.seat), WALL, BARREL)):
            return SkillCode.NOTHING_THERE
        return in_line(context, unit, tiles) or SkillCode.SHOT_BLOCKED

    def restrict(self, context: ActionContext, kind: str, unit: Unit, tiles: int) -> int | Reason:
        if kind != "attack":
            return tiles
        return past_walls(context.state, unit, tiles) or SkillCode.SHOT_BLOCKED

    def use(self, state: State, tool: str, unit: Unit, tile: int) -> list[Event]:
        if tool == SMASH:
            return strike(state, unit.owner, self.blows(state, unit, tile))
        wall = Thing(WALL, tile, turns=self.wall_turns, amount=self.wall_hp)
        return self.make(state, unit, 1 << tile, wall if tool == WALL else Thing(BARREL, tile))

    def blows(self, state: State, unit: Unit, tile: int) -> list[Blow]:
        """What smashing the object on a tile deals to it."""
        apart = distance(unit.at, state.board.grid.points[tile])
        return [Blow(tile, max(1, state.rules.units[unit.kind].attack_at(apart)), self.name)]

    def chain(self, state: State, first: Iterable[Blow]) -> tuple[list[Blow], list[int]]:
        """Those blows with the ones of the explosions that follow, and the barrels that explode."""
        grid, barrels = state.board.grid, mask_of(self.things(state), BARREL)
        blows, fired = list(first), list[int]()
        for tile, *_ in blows:  # it grows
            if barrels >> tile & 1 and tile not in fired and len(fired) < self.most_explosions:
                fired.append(tile)
                blows += [
                    Blow(each, max(1, self.explosion // apart), self.name)
                    for apart in range(1, EXPLOSION_RADIUS + 1)
                    for each in tiles_in(grid.ring(tile, apart, apart))
                ]
        return blows, fired

    def damage_objects(self, state: State, blows: Sequence[Blow], fired: list[int]) -> list[Event]:
        points, kept = state.board.grid.points, []
        events: list[Event] = [Exploded(points[tile]) for tile in fired]
        for thing in (each for each in self.things(state) if each.tile not in fired):
            damage = sum(blow.damage for blow in blows if blow.tile == thing.tile)
            if thing.kind == WALL and damage:
                events.append(WallHit(points[thing.tile], hp := max(0, thing.amount - damage)))
                kept += [thing._replace(amount=hp)] * bool(hp)
            else:
                kept.append(thing)
        self.store(state, kept)
        return events

    def is_known(self, state: State, seat: int, thing: Thing) -> bool:
        """A barrel that was there from the start stays known once seen, since its end is heard."""
        if thing.owner == NOBODY and state.fog and seat in state.knowledge:
            return bool(state.knowledge[seat].explored >> thing.tile & 1)
        return super().is_known(state, seat, thing)

    def begin_turn(self, state: State, seat: int) -> None:
        if self.name not in state.mechanic_data:
            self.store(state, (Thing(BARREL, tile) for tile in tiles_in(_first_barrels(state))))
        super().begin_turn(state, seat)

    def unit_facts(self, state: State, seat: int, unit: Unit) -> dict[str, Any]:
        ways = ((s, u, aim, self.blows(s, u, aim)) for s, u, aim in uses(state, SMASH, unit))
        return super().unit_facts(state, seat, unit) | {"smashes": best_ways(ways)}

    def action_notes(self, state: State, seat: int, action: Action) -> list[str]:
        blows = self.blows(state, *aimed(state, action)) if action.kind == SMASH else []
        return super().action_notes(state, seat, action) + harm_notes(state, blows)

    def affected(self, state: State, action: Action) -> int:
        return reached(state, self.blows(state, *aimed(state, action)) * (action.kind == SMASH))

    def describe(self, state: State, thing: Thing) -> str:
        if thing.kind == BARREL:
            return f"barrel, which explodes for {self.explosion} when it is hit"
        return f"{super().describe(state, thing)}, with {thing.amount} HP"


def in_line(context: ActionContext, unit: Unit, tiles: int) -> int:
    """Filter tiles down to those that neither terrain nor a wall screens from a unit."""
    state = context.state
    return past_walls(state, unit, unblocked(state, context.explored, unit.kind, unit.tile, tiles))


def _objects(state: State) -> FieldObjects | None:
    found = state.rules.in_play.get(FieldObjects.name)
    return found if isinstance(found, FieldObjects) else None


def harm_to_units(state: State, blows: Sequence[Blow]) -> dict[Unit, int]:
    """The damage that each unit would take from those blows and the explosions that follow."""
    totals = Counter[Unit]()
    for blow in _with_explosions(state, blows):
        if unit := state.units.get(blow.tile):
            totals[unit] += blow.damage
    return totals


def harm_notes(state: State, blows: Sequence[Blow]) -> list[str]:
    """The same in short lines for a menu."""
    return [
        f"P{unit.owner} {state.rules.units[unit.kind].name} -{damage}"
        + ", dies" * (damage >= unit.hp)
        for unit, damage in harm_to_units(state, blows).items()
    ]


def reached(state: State, blows: Sequence[Blow]) -> int:
    """The tiles of those blows and of the explosions that follow."""
    return sum({1 << blow.tile for blow in _with_explosions(state, blows)})


def _with_explosions(state: State, blows: Sequence[Blow]) -> Sequence[Blow]:
    objects = _objects(state)
    return objects.chain(state, blows)[0] if objects else blows


def strike(state: State, seat: int, blows: Sequence[Blow]) -> list[Event]:
    """Deal a player's blows, and those of the explosions that follow."""
    events: list[Event] = []
    if objects := _objects(state):
        blows, fired = objects.chain(state, blows)
        events = objects.damage_objects(state, blows, fired)
    totals = Counter[tuple[int, str, UnitRef | None]]()
    for tile, damage, cause, by in blows:
        totals[tile, cause, by] += damage
    friends = state.friends(seat)
    # Enemies first, so that who wins when all fall does not depend on where they stand.
    for tile, cause, by in sorted(totals, key=lambda key: (friends >> key[0] & 1, key[:2])):
        if tile in state.units and not state.result:
            events += deal_damage(state, state.units[tile], cause, totals[tile, cause, by], by)
    return events


def best_ways(ways: Iterable[tuple[State, Unit, int, list[Blow]]]) -> list[dict[str, Any]]:
    """For a prompt, the few ways to strike that hurt enemies most and friends least."""
    found: dict[object, tuple[int, dict[str, Any]]] = {}
    for state, unit, aim, blows in ways:
        harm, side = harm_to_units(state, blows), state.teams[unit.owner]
        hits = sorted((each.ref, damage, damage >= each.hp) for each, damage in harm.items())
        gain = sum(min(u.hp, n) * (-1 if u.owner in side else 1) for u, n in harm.items())
        if any(each.owner not in side for each in harm):
            way = {"stand": unit.at, "aim": state.board.grid.points[aim], "hits": hits}
            found.setdefault(tuple(hits), (gain, way))
    return [way for _, way in sorted(found.values(), key=lambda each: -each[0])[:_LISTED]]


def _first_barrels(state: State) -> int:
    """The plain tiles at the corners of neutral Towers, which are alike for every seat."""
    board, grid, corners = state.board, state.board.grid, 0
    for tower in tiles_in(board.masks[TOWER] & ~sum(state.holdings)):
        corners |= grid.square(tower, 1) & grid.ring(tower, 2, 2)
    taken = grid.around(board.masks[HQ], _CLEAR_OF_HQS) | sum(state.armies)
    return corners & board.masks[PLAIN] & ~taken
