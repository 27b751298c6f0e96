"""The direction in which a unit faces, and what that does to the damage it takes."""

from dataclasses import dataclass, replace
from typing import ClassVar

from tactics_engine.abilities import spend_action
from tactics_engine.actions import END_TURN, Action
from tactics_engine.dice import Dice
from tactics_engine.events import Event, Names, Observer
from tactics_engine.grid import Point
from tactics_engine.mechanic import DamageStep, Hit, Mechanic, Ratio, Stages, Tag, Tool, number
from tactics_engine.refusals import Code, Reason
from tactics_engine.state import ActionContext, State
from tactics_engine.units import FINISHED, READY, Unit, UnitRef

FACING = "facing"
DIRECTIONS = {"up": (0, -1), "down": (0, 1), "left": (-1, 0), "right": (1, 0)}


def direction_of(start: Point, end: Point) -> str:
    """The direction from one point to another, along the longer axis.

    An exact diagonal turns anticlockwise, so that no seat is favoured.
    """
    dx, dy = end[0] - start[0], end[1] - start[1]
    if abs(dx) > abs(dy) or (abs(dx) == abs(dy) and dx * dy > 0):
        return "right" if dx > 0 else "left"
    return "up" if dy < 0 else "down"


def aspect(facing: str, at: Point, attacker: Point) -> str:
    """Whether an attacker is at the front, side or back of a unit.

    An exact diagonal counts as the one that is kinder to the target.
    """
    (fx, fy), dx, dy = DIRECTIONS[facing], attacker[0] - at[0], attacker[1] - at[1]
    ahead, aside = dx * fx + dy * fy, abs(dx * fy - dy * fx)
    return "front" if ahead >= aside else "back" if -ahead > aside else "side"


class FacingCode(Reason):
    ALREADY_FACED = "already_faced", "the unit has already chosen its facing"


@dataclass(frozen=True, slots=True)
class Faced(Event):
    """A unit was ordered to face a direction."""

    unit: UnitRef
    direction: str

    def seen_by(self, observer: Observer) -> Event | None:
        unit = observer.if_seen(self.unit)
        return unit and replace(self, unit=unit)

    def words(self, names: Names) -> str:
        return f"{names.unit(self.unit)} faces {self.direction}"


@dataclass(frozen=True)
class Facing(Mechanic):
    """Units face a direction, and are hit harder from the side and from behind."""

    name = "facing"
    wording = "variant_heights.jinja"
    events = (Faced,)
    refusals = (*FacingCode, Code.UNKNOWN_DIRECTION)
    tags: ClassVar = {
        FACING: Tag(tuple(DIRECTIONS), True, "facing {}", "▲▼◄►", "the way that a unit faces")
    }
    tools: ClassVar = {"face": Tool(("unit", "direction"), tuple(DIRECTIONS), is_finishing=True)}
    damage_steps = (DamageStep("side_hit", rounded=False), DamageStep("back_hit", rounded=False))
    side_percent: int = number(125)
    back_percent: int = number(150)

    def multiplier(self, step: str, hit: Hit) -> Ratio | None:
        facing = hit.victim.tag(FACING)
        if hit.is_counter or not facing:  # an attacker faces its target
            return None
        if step != f"{aspect(facing, hit.victim.at, hit.striker.at)}_hit":
            return None
        return self.side_percent if step == "side_hit" else self.back_percent, 100

    def targets(self, context: ActionContext, tool: str, unit: Unit, tiles: int) -> int | Reason:
        if unit.paralysis:
            return Code.PARALYZED
        return FacingCode.ALREADY_FACED if unit.phase is FINISHED else tiles

    def execute(self, state: State, seat: int, action: Action, dice: Dice) -> Stages:
        assert action.source and action.choice
        unit = state.unit_on(action.source).tagged(FACING, action.choice)
        state.place(unit)
        refreshed = spend_action(state, unit.tile) if unit.phase is READY else []
        if not refreshed:
            state.place(state.units[unit.tile].in_phase(FINISHED))
        yield [Faced(unit.ref, action.choice), *refreshed]

    def before_action(self, state: State, seat: int, action: Action, dice: Dice) -> Stages:
        """Turn a unit that finishes its action towards its target, or else the way it moved."""
        if action == END_TURN:
            for unit in state.army(seat):
                _turn(state, unit, None)
        elif action.source and action.kind not in ("move", "cancel"):
            tool = state.rules.own_tools.get(action.kind)
            if not (tool and tool.is_secret):
                _turn(state, state.unit_on(action.source), action.target)
        return iter(())

    def after_action(self, state: State, action: Action, events: list[Event], dice: Dice) -> Stages:
        """Face a new unit towards the centre of the board."""
        if action.kind == "create_unit" and action.target:
            state.place(facing_centre(state, state.unit_on(action.target)))
        return iter(())


def facing_centre(state: State, unit: Unit) -> Unit:
    grid, (x, y) = state.board.grid, unit.at
    return unit.tagged(FACING, direction_of((2 * x, 2 * y), (grid.width - 1, grid.height - 1)))


def _turn(state: State, unit: Unit, target: Point | None) -> None:
    if target and target != unit.at:
        state.place(unit.tagged(FACING, direction_of(unit.at, target)))
    elif unit.trip and unit.trip.origin != unit.tile:
        origin = state.board.grid.points[unit.trip.origin]
        state.place(unit.tagged(FACING, direction_of(origin, unit.at)))
