"""Action points (AP), which an active unit spends on moving and acting in any order."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Any, ClassVar

from tactics_engine.actions import Action
from tactics_engine.dice import Dice
from tactics_engine.events import Event, Moved
from tactics_engine.grid import Point, tiles_in
from tactics_engine.mechanic import Mechanic, NumberTable, Stages, Tag, number, number_table
from tactics_engine.mechanics.facing import FACING, direction_of
from tactics_engine.mechanics.initiative import WORDING
from tactics_engine.movement import known_routes
from tactics_engine.refusals import Reason
from tactics_engine.routes import Footing, MoveCosts
from tactics_engine.ruleset import Ruleset
from tactics_engine.state import State, known_units
from tactics_engine.units import ACTED, READY, Unit, UnitType

AP, USED = "ap", "used"
_COSTS = {
    "attack": 3, "seize": 3, "heal": 3, "smash": 3, "blast": 4, "revive": 4,
    "ignite": 3, "spring": 2, "trap": 2, "wall": 2, "barrel": 2,
}  # fmt: skip


class PointsCode(Reason):
    NOT_ACTIVE = "not_active", "the unit is not active in this turn"
    ACTIVATION_OVER = "activation_over", "the unit has finished for this turn"
    TOO_FEW_AP = "too_few_ap", "the unit has too few action points left"
    ALREADY_USED = "already_used", "the unit has already done that in this turn"


@dataclass(frozen=True)
class ActionPoints(Mechanic):
    """A step costs as many AP as it would cost move. Each other action is allowed once a turn."""

    name = "action_points"
    wording = WORDING
    needs = ("charge_time", "facing")
    excludes: ClassVar = {
        **dict.fromkeys(
            ("first_step", "rivers", "zone_of_control", "moving_shot"),
            "it needs a unit to move just once in a turn, and here it may move again",
        ),
        "standing_orders": "a unit acts only when it is active",
    }
    replaces = ("cancel", "threats", "fog")
    refusals = (*PointsCode,)
    tags: ClassVar = {
        AP: Tag(("6",), False, "{} AP left", "•", "active", pattern=r"0|[1-9][0-9]{0,8}"),
        USED: Tag(("attack",), False, "has used {}", pattern=r"[a-z]+( [a-z]+)*"),
    }
    bonus: int = number(3, 1, 20)  # a unit's AP are its move and this many more
    costs: NumberTable = number_table(_COSTS, 1, 20)

    def modify_unit_type(self, unit: UnitType) -> UnitType:
        """Drop what counts its player's turns, and the charge, which needs a single move."""
        abilities = tuple(each for each in unit.abilities if each == "heal")
        traits = tuple(each for each in unit.traits if each != "charge")
        return replace(unit, abilities=abilities, traits=traits)

    def full(self, rules: Ruleset, kind: str) -> int:
        """The AP with which a type of unit becomes active."""
        return rules.units[kind].movement + self.bonus

    def cost(self, tool: str) -> int:
        return dict(self.costs).get(tool, 0)

    def seen_spent(self, rules: Ruleset, unit: Unit) -> int:
        """The AP that an active unit has spent, other than on what its enemies must not notice."""
        secret = [name for name, tool in rules.own_tools.items() if tool.is_secret]
        unseen = sum(self.cost(tool) for tool in _used(unit) if tool in secret)
        return self.full(rules, unit.kind) - points_left(unit) - unseen

    def forbids(self, state: State, kind: str, unit: Unit) -> Reason | None:
        if not is_active(unit):
            return PointsCode.NOT_ACTIVE
        if kind in state.rules.finishing_tools:
            return None
        if kind in _used(unit):
            return PointsCode.ALREADY_USED
        if points_left(unit) < max(1, self.cost(kind)):
            return PointsCode.TOO_FEW_AP
        return None if unit.phase is READY else PointsCode.ACTIVATION_OVER

    def footing(self, state: State, unit: Unit, footing: Footing, *, as_known: bool) -> Footing:
        """A unit that is not active is asked about for its threat, so it keeps AP to attack."""
        if is_active(unit):
            return footing._replace(movement=points_left(unit))
        return footing._replace(
            movement=max(0, self.full(state.rules, unit.kind) - self.cost("attack"))
        )

    def on_move(self, state: State, unit: Unit, route: Sequence[int]) -> Unit:
        if not route:
            return unit
        price = _price(known_routes(state, unit).costs, unit.tile, route)
        heading = direction_of(unit.at, state.board.grid.points[route[-1]])
        return unit.tagged(AP, str(points_left(unit) - price)).tagged(FACING, heading)

    def before_action(self, state: State, seat: int, action: Action, dice: Dice) -> Stages:
        if action.source and (cost := self.cost(action.kind)):
            unit = state.unit_on(action.source)
            used = " ".join(sorted([*_used(unit), action.kind]))
            state.place(
                _going_on(unit.tagged(AP, str(points_left(unit) - cost)).tagged(USED, used))
            )
        return iter(())

    def after_action(self, state: State, action: Action, events: list[Event], dice: Dice) -> Stages:
        """Let a unit go on after a move or an action, which the base rules allow once."""
        if action.source and action.kind != "wait":
            tile = state.board.grid.tiles[arrival(events) or action.source]
            if unit := state.units.get(tile):
                state.place(_going_on(unit))
            state.undo = None
        return iter(())

    def action_notes(self, state: State, seat: int, action: Action) -> list[str]:
        assert action.source and action.target
        unit, goal = state.unit_on(action.source), state.board.grid.tiles[action.target]
        left = points_left(self.on_move(state, unit, known_routes(state, unit).to(goal)))
        return [f"{points_left(unit) - left} AP ({left} left)"]

    def unit_facts(self, state: State, seat: int, unit: Unit) -> dict[str, Any]:
        """Where an active unit can go and still have the AP to attack."""
        cost, points = self.cost("attack"), state.board.grid.points
        left = {} if self.forbids(state, "attack", unit) else stands(state, unit)
        return {"in_reach": [points[t] for t, ap in left.items() if ap >= cost and t != unit.tile]}


def action_points(rules: Ruleset) -> ActionPoints:
    found = rules.in_play[ActionPoints.name]
    assert isinstance(found, ActionPoints)
    return found


def is_active(unit: Unit) -> bool:
    return unit.tag(AP) is not None


def points_left(unit: Unit) -> int:
    return int(unit.tag(AP) or 0)


def stands(state: State, unit: Unit) -> dict[int, int]:
    """The AP that an active unit has where it is, and on each tile that it can reach unharmed."""
    routes, left = known_routes(state, unit), points_left(unit)
    free = routes.reach & ~routes.harmful & ~known_units(state, unit.owner)
    return {unit.tile: left} | {
        tile: left - _price(routes.costs, unit.tile, routes.to(tile)) for tile in tiles_in(free)
    }


def arrival(events: list[Event]) -> Point | None:
    """Where a move ended, if those are the events of one."""
    return next((event.end for event in events if isinstance(event, Moved)), None)


def _used(unit: Unit) -> list[str]:
    return (unit.tag(USED) or "").split()


def _going_on(unit: Unit) -> Unit:
    return unit.in_phase(READY if points_left(unit) else ACTED)


def _price(costs: MoveCosts, start: int, route: Sequence[int]) -> int:
    """The AP for a route, rounded up."""
    total = sum(costs.exits[here][tile] for here, tile in pairwise([start, *route]))
    return -(-total // costs.scale)
