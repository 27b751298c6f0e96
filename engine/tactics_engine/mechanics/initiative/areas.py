"""Blasts: attacks on a shape of tiles, which fall off from its centre and draw no counter."""

from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Any, ClassVar, NamedTuple

from tactics_engine.actions import Action
from tactics_engine.combat import fixed_damage
from tactics_engine.events import Event, Hurt, Names, Observer
from tactics_engine.grid import Grid, Point, distance, tiles_in
from tactics_engine.mechanic import Hit, number
from tactics_engine.mechanics.initiative.objects import (
    Blow,
    best_ways,
    harm_notes,
    in_line,
    reached,
    strike,
)
from tactics_engine.mechanics.initiative.skills import AT_TILE, SkillCode, Skilled, aimed, uses
from tactics_engine.mechanics.initiative.things import BARREL, WALL, known_things, mask_of
from tactics_engine.refusals import Reason
from tactics_engine.state import ActionContext, State
from tactics_engine.units import Unit, UnitRef

BLAST = "blast"


class Shape(NamedTuple):
    """The tiles of a blast, drawn as if it were aimed upwards.

    In `rows`, X is a tile that is hit and @ the one aimed at. U is the user's, if the shape starts
    there: it is then aimed at a tile next to the user, and turns with that.
    """

    name: str
    rows: str
    near: int = 1
    far: int = 1


SHAPES = {
    "W": Shape("cone", "XXX/.@./.U."),
    "K": Shape("line", "X/X/@/U"),
    "B": Shape("ring", "X@X/XUX/XXX"),
    "M": Shape("diamond", "..X../.XXX./XX@XX/.XXX./..X..", 1, 3),
    "A": Shape("cross", "..X../..X../XX@XX/..X../..X..", 2, 4),
    "S": Shape("square", "XXX/X@X/XXX", 1, 3),
}


@lru_cache(maxsize=8192)
def area(grid: Grid, shape: Shape, user: int, aim: int) -> dict[int, int]:
    """The tiles that a blast hits, each with its steps of falloff. It spares its user's tile."""
    cells = {
        (x, y): cell for y, row in enumerate(shape.rows.split("/")) for x, cell in enumerate(row)
    }
    marks = {cell: at for at, cell in cells.items()}
    (user_x, user_y), (aim_x, aim_y) = grid.points[user], grid.points[aim]
    up_x, up_y = (aim_x - user_x, aim_y - user_y) if "U" in marks else (0, -1)
    found = {}
    for at in (at for at, cell in cells.items() if cell in "X@"):
        right, up = at[0] - marks["@"][0], marks["@"][1] - at[1]
        tile = grid.tiles.get((aim_x + up * up_x - right * up_y, aim_y + up * up_y + right * up_x))
        if tile is not None and tile != user:
            found[tile] = distance(at, marks["U"]) - 1 if "U" in marks else distance(at, marks["@"])
    return found


@dataclass(frozen=True, slots=True)
class Blasted(Event):
    """A unit attacked an area."""

    unit: UnitRef
    at: Point

    def seen_by(self, observer: Observer) -> Event | None:
        unit = observer.if_seen(self.unit)
        return unit and replace(self, unit=unit)

    def words(self, names: Names) -> str:
        return f"{names.unit(self.unit)} blasts {names.tile(self.at)}"


@dataclass(frozen=True)
class Areas(Skilled):
    """Most types of unit have a blast of their own shape. It hits friends and objects too."""

    name = "areas"
    excludes: ClassVar = {"dice_pools": "a blast's falloff is a share of a fixed damage"}
    events = (Blasted, Hurt)
    harm = "in a blast"
    tools: ClassVar = {BLAST: AT_TILE}
    shapes: ClassVar = SHAPES
    percent: int = number(80, 1)  # of an attack's damage, at the centre
    falloff: int = number(20, 0, 100)  # taken from `percent` for each step from there

    def has_skill(self, tool: str, kind: str) -> bool:
        return kind in SHAPES

    def in_range(self, state: State, tool: str, unit: Unit) -> int:
        return state.board.grid.ring(unit.tile, *SHAPES[unit.kind][2:])

    def aims(self, context: ActionContext, tool: str, unit: Unit, tiles: int) -> int | Reason:
        state, shape = context.state, SHAPES[unit.kind]
        marks = context.enemies | mask_of(known_things(state, context.seat), WALL, BARREL)
        for aim in tiles_in(tiles):
            if not any(marks >> each & 1 for each in area(state.board.grid, shape, unit.tile, aim)):
                tiles ^= 1 << aim
        if not tiles:
            return SkillCode.NOTHING_THERE
        return in_line(context, unit, tiles) or SkillCode.SHOT_BLOCKED

    def blows(self, state: State, unit: Unit, aim: int) -> list[Blow]:
        """What a blast deals on each of its tiles. A unit's defence, facing and height count."""
        grid, blows = state.board.grid, []
        apart = distance(unit.at, grid.points[aim])
        for tile, steps in area(grid, SHAPES[unit.kind], unit.tile, aim).items():
            damage = state.rules.units[unit.kind].attack_at(apart)
            if victim := state.units.get(tile):
                damage, _ = fixed_damage(Hit(state, unit, victim, apart, False))
            share = self.percent - self.falloff * steps
            blows.append(Blow(tile, max(1, damage * share // 100), self.name, unit.ref))
        return blows

    def use(self, state: State, tool: str, unit: Unit, tile: int) -> list[Event]:
        blasted = Blasted(unit.ref, state.board.grid.points[tile])
        return [blasted, *strike(state, unit.owner, self.blows(state, unit, tile))]

    def action_notes(self, state: State, seat: int, action: Action) -> list[str]:
        blows = self.blows(state, *aimed(state, action))
        return super().action_notes(state, seat, action) + harm_notes(state, blows)

    def affected(self, state: State, action: Action) -> int:
        return reached(state, self.blows(state, *aimed(state, action)))

    def unit_facts(self, state: State, seat: int, unit: Unit) -> dict[str, Any]:
        ways = ((s, u, aim, self.blows(s, u, aim)) for s, u, aim in uses(state, BLAST, unit))
        return {"blasts": best_ways(ways)}
