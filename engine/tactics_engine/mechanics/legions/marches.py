"""Setting paths. A path is a private tag, which its unit follows as each of its turns ends."""

from dataclasses import dataclass, replace
from typing import Any, ClassVar

from tactics_engine.actions import END_TURN, Action
from tactics_engine.dice import Dice
from tactics_engine.events import Event, Names, Observer
from tactics_engine.grid import Point
from tactics_engine.mechanic import Mechanic, Stages, Tag, Tool, number
from tactics_engine.mechanics.legions.fights import PATH
from tactics_engine.mechanics.legions.marching import (
    Merged,
    NoRoute,
    is_at_home,
    march_all,
    path_of,
    with_path,
)
from tactics_engine.refusals import Code, Reason
from tactics_engine.state import ActionContext, State
from tactics_engine.units import ACTED, Unit, UnitRef

MARCH = "march"
_WAYPOINT = r"\([0-9]{1,3},[0-9]{1,3}\)"
_OF_SINGLE_BLOWS = (
    "dice_pools", "moving_shot", "long_range", "cover", "weakened", "discipline", "facing",
    "high_ground", "height_range", "line_of_sight", "terrain_defence",
)  # fmt: skip


class PathCode(Reason):
    PATH_FULL = "path_full", "the path has all the waypoints that it can have"


@dataclass(frozen=True, slots=True)
class PathSet(Event):
    """A unit was given a waypoint. Only its own player is told, with or without fog."""

    unit: UnitRef
    path: tuple[Point, ...]
    waits: bool  # whether the path reaches it only in the next turn

    def seen_by(self, observer: Observer) -> Event | None:
        return self if self.unit.owner == observer.seat else None

    def words(self, names: Names) -> str:
        places = ", then ".join(map(names.tile, self.path))
        return f"{names.unit(self.unit)} is sent to {places}{', from next turn' * self.waits}"


@dataclass(frozen=True)
class Marches(Mechanic):
    """Units follow paths that are set in advance. Away from home, a new path costs a turn."""

    name = "marches"
    wording = "variant_legions.jinja"
    needs = ("stacks", "fights")
    excludes: ClassVar = {
        **dict.fromkeys(
            _OF_SINGLE_BLOWS, "it changes one unit's blow, and armies strike as a whole"
        ),
        **dict.fromkeys(
            ("standing_orders", "zone_of_control", "dangerous_terrain"),
            "a path is followed whatever lies on it",
        ),
        **dict.fromkeys(
            ("flying", "scout", "climbing"), "it goes by a unit's type, and an army has several"
        ),
    }
    replaces = ("move", "wait", "cancel", "winning", "turns", "structures", "fog", "routes")
    keeps_secrets = True
    events = (PathSet, Merged, NoRoute)
    refusals = (*PathCode,)
    tags: ClassVar = {
        PATH: Tag(("(0,0)",), False, "path {}", "→", "has a path", f"{_WAYPOINT}( {_WAYPOINT})*")
    }
    tools: ClassVar = {MARCH: Tool(("unit", "x", "y"), is_secret=True)}
    waypoints: int = number(4, 1, 20)

    def targets(self, context: ActionContext, tool: str, unit: Unit, tiles: int) -> int | Reason:
        if unit.phase is ACTED and len(path_of(unit)) >= self.waypoints:
            return PathCode.PATH_FULL
        return tiles & (context.state.board.walkable | ~context.explored) or Code.IMPASSABLE

    def execute(self, state: State, seat: int, action: Action, dice: Dice) -> Stages:
        """A turn's first call replaces the unit's path, and later ones add to it."""
        assert action.source and action.target
        unit = state.unit_on(action.source)
        path = (*path_of(unit) * (unit.phase is ACTED), action.target)
        state.place(with_path(unit, path).in_phase(ACTED))
        yield [PathSet(unit.ref, path, waits=not is_at_home(state, unit))]

    def before_action(self, state: State, seat: int, action: Action, dice: Dice) -> Stages:
        return filter(None, march_all(state, seat) if action == END_TURN else ())

    def facts(self, state: State, seat: int) -> dict[str, Any]:
        """What ending the turn would bring, if there were nothing but what the player sees."""
        known = replace(state.copy(), board=state.board.filled(), fog=False)
        stages = march_all(known, seat) if state.mover == seat else ()
        return {"expected": [event for stage in stages for event in stage]}

    def unit_facts(self, state: State, seat: int, unit: Unit) -> dict[str, Any]:
        return {"is_at_home": unit.owner == seat and is_at_home(state, unit)}
