"""Skills: the tools with which some types of unit act on a tile."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import ClassVar

from tactics_engine.action_filters import forbidden
from tactics_engine.actions import Action
from tactics_engine.dice import Dice
from tactics_engine.events import Event
from tactics_engine.grid import tiles_in
from tactics_engine.mechanic import Stages, Tool
from tactics_engine.mechanics.initiative.action_points import action_points, stands
from tactics_engine.mechanics.initiative.charge_time import Timed
from tactics_engine.refusals import Reason
from tactics_engine.state import ActionContext, State
from tactics_engine.units import Unit

AT_TILE = Tool(("unit", "x", "y"))


class SkillCode(Reason):
    LACKS_SKILL = "lacks_skill", "the unit does not have that skill"
    BEYOND_SKILL = "beyond_skill", "the tile is outside the skill's range"
    UNFIT_TILE = "unfit_tile", "the tile must be land in sight, with nothing in the way on it"
    SHOT_BLOCKED = "shot_blocked", "a wall or something high is in the way"
    NOTHING_THERE = "nothing_there", "the skill would find nothing to act on there"


@dataclass(frozen=True)
class Skilled(Timed):
    """A mechanic whose tools are skills."""

    refusals: ClassVar[tuple[Reason, ...]] = (*SkillCode,)
    ranges: ClassVar[Mapping[str, tuple[int, int]]] = {}  # the least and greatest distance, by tool

    def has_skill(self, tool: str, kind: str) -> bool:
        raise NotImplementedError

    def in_range(self, state: State, tool: str, unit: Unit) -> int:
        """The tiles at which a unit can aim, whatever is on them."""
        return state.board.grid.ring(unit.tile, *self.ranges[tool])

    def aims(self, context: ActionContext, tool: str, unit: Unit, tiles: int) -> int | Reason:
        """Filter tiles within range down to those on which the skill can be used."""
        raise NotImplementedError

    def use(self, state: State, tool: str, unit: Unit, tile: int) -> list[Event]:
        raise NotImplementedError

    def targets(self, context: ActionContext, tool: str, unit: Unit, tiles: int) -> int | Reason:
        if not self.has_skill(tool, unit.kind):
            return SkillCode.LACKS_SKILL
        tiles &= self.in_range(context.state, tool, unit)
        return self.aims(context, tool, unit, tiles) if tiles else SkillCode.BEYOND_SKILL

    def action_notes(self, state: State, seat: int, action: Action) -> list[str]:
        return [f"costs {action_points(state.rules).cost(action.kind)} AP"]

    def execute(self, state: State, seat: int, action: Action, dice: Dice) -> Stages:
        yield self.use(state, action.kind, *aimed(state, action))


def aimed(state: State, action: Action) -> tuple[Unit, int]:
    """The unit that uses a skill, and the tile that it aims at."""
    assert action.source and action.target
    return state.unit_on(action.source), state.board.grid.tiles[action.target]


def can_use(state: State, tool: str, unit: Unit) -> bool:
    """Whether a unit has a skill and the AP for it, and has not used it in this turn."""
    owner = state.rules.tool_owners.get(tool)
    has_skill = isinstance(owner, Skilled) and owner.has_skill(tool, unit.kind)
    return has_skill and not forbidden(state, tool, unit)


def placed(state: State, unit: Unit, tile: int) -> tuple[State, Unit]:
    """A copy of the position with the unit on another tile, and the unit there."""
    there, moved = state.copy(), unit.moved(tile, state.board.grid.points[tile], None)
    there.remove(unit)
    there.place(moved)
    return there, moved


def uses(state: State, tool: str, unit: Unit) -> Iterator[tuple[State, Unit, int]]:
    """Each way to use a skill, after a harmless move or none, the cheapest move first.

    It gives the position after the move, the unit in it, and the tile to aim at.
    """
    if not can_use(state, tool, unit):
        return
    owner, cost = state.rules.tool_owners[tool], action_points(state.rules).cost(tool)
    for tile, left in sorted(stands(state, unit).items(), key=lambda each: -each[1]):
        if left < cost:
            return
        there, moved = placed(state, unit, tile)
        aims = owner.targets(ActionContext(there, unit.owner), tool, moved, -1)
        yield from ((there, moved, aim) for aim in (tiles_in(aims) if type(aims) is int else ()))
