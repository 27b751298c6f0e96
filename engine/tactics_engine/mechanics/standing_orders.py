"""Orders that last from turn to turn: explore and defend."""

from dataclasses import dataclass
from typing import ClassVar

from tactics_engine.abilities import spend_action
from tactics_engine.action_filters import cannot_act
from tactics_engine.actions import END_TURN, Action
from tactics_engine.dice import Dice
from tactics_engine.events import Event, Names, Observer
from tactics_engine.fog import sight_from
from tactics_engine.grid import tiles_in
from tactics_engine.legality import act_masks, move_mask
from tactics_engine.mechanic import Mechanic, Stages, Tag, Tool
from tactics_engine.movement import known_routes
from tactics_engine.refusals import Reason
from tactics_engine.state import ActionContext, State
from tactics_engine.step import resolve_action
from tactics_engine.units import Unit, UnitRef

ORDER, EXPLORE, DEFEND = "order", "explore", "defend"


class ExploreCode(Reason):
    NOTHING_TO_EXPLORE = "nothing_to_explore", "no tile is unexplored"


@dataclass(frozen=True, slots=True)
class Obeyed(Event):
    """A unit acts on a standing order, or retreats. The events of what it does come next."""

    unit: UnitRef
    order: str  # explore, defend or retreat

    def seen_by(self, observer: Observer) -> Event | None:
        return self if self.unit.owner == observer.seat else None

    def words(self, names: Names) -> str:
        return f"{names.unit(self.unit)} {self.order}s"


@dataclass(frozen=True, slots=True)
class StoppedExploring(Event):
    """A unit's order to explore ended, as no move would take it nearer to the unexplored."""

    unit: UnitRef

    def seen_by(self, observer: Observer) -> Event | None:
        return self if self.unit.owner == observer.seat else None

    def words(self, names: Names) -> str:
        return f"{names.unit(self.unit)} can explore no further"


@dataclass(frozen=True)
class StandingOrders(Mechanic):
    """A unit follows a standing order at once, and as each turn ends, until it gets another."""

    name = "standing_orders"
    wording = "variant_march.jinja"
    events = (Obeyed, StoppedExploring)
    refusals = (*ExploreCode,)
    tags: ClassVar = {
        ORDER: Tag(
            (EXPLORE, DEFEND),
            False,
            "under orders to {}",
            "ED",
            "under orders to explore, to defend",
        )
    }
    tools: ClassVar = {
        EXPLORE: Tool(is_shortcut=True),
        DEFEND: Tool(is_shortcut=True, may_attack=True),
    }

    def targets(self, context: ActionContext, tool: str, unit: Unit, tiles: int) -> int | Reason:
        if tool == EXPLORE and context.explored == context.state.board.grid.everywhere:
            return cannot_act(unit) or ExploreCode.NOTHING_TO_EXPLORE
        return cannot_act(unit) or tiles

    def execute(self, state: State, seat: int, action: Action, dice: Dice) -> Stages:
        assert action.source
        unit = state.unit_on(action.source)
        yield [Obeyed(unit.ref, action.kind)]
        yield from _follow(state, unit, action.kind, _next_step(state, unit, action.kind), dice)

    def before_action(self, state: State, seat: int, action: Action, dice: Dice) -> Stages:
        if action == END_TURN:
            return _follow_all(state, seat, dice)
        # A mere move leaves the order until the turn ends, since it can still be taken back.
        if action.source and action.kind not in ("move", "cancel"):
            unit = state.unit_on(action.source)
            if not cannot_act(unit):
                state.place(unit.tagged(ORDER, None))
        return iter(())


def _follow_all(state: State, seat: int, dice: Dice) -> Stages:
    """Play the standing orders of a player's units that have not acted, as its turn ends."""
    # The oldest goes first. Any of them may be dead or gone by the time that its turn comes.
    for ref in sorted((unit.ref for unit in state.army(seat)), key=lambda ref: ref.number):
        unit = None if state.result else state.find(ref)
        if not unit or not (order := unit.tag(ORDER)) or cannot_act(unit):
            continue
        if unit.trip:
            state.place(unit.tagged(ORDER, None))
        elif step := _next_step(state, unit, order):
            yield [Obeyed(ref, order)]
            yield from _follow(state, unit, order, step, dice)
        elif order == EXPLORE:
            state.place(unit.tagged(ORDER, None))
            yield [StoppedExploring(ref)]


def _follow(state: State, unit: Unit, order: str, step: Action | None, dice: Dice) -> Stages:
    """Take the step, if there is one, and end the unit's action with the order standing."""
    ref = unit.ref
    if step:
        yield from resolve_action(state, ref.owner, step, dice)
    if not (after := state.find(ref)) or state.result:
        return
    events: list[Event] = []
    if not step or step.kind == "move":
        for mechanic in state.rules.mechanics:  # as for any unit that finishes by waiting
            yield from mechanic.before_action(state, ref.owner, Action("wait", after.at), dice)
        events = spend_action(state, after.tile)
    if order == EXPLORE and not step and not unit.trip:
        events.append(StoppedExploring(ref))
    else:
        state.place(state.units[after.tile].tagged(ORDER, order))
    yield events


def _next_step(state: State, unit: Unit, order: str) -> Action | None:
    """The move or attack that an order calls for now, if there is one."""
    points = state.board.grid.points
    if order == EXPLORE:
        goal = _explore_goal(state, unit)
        return None if goal is None else Action("move", unit.at, points[goal])
    targets = tiles_in(act_masks(ActionContext(state, unit.owner), unit).get("attack", 0))
    weakest = min(targets, key=lambda tile: state.units[tile].hp, default=None)
    return None if weakest is None else Action("attack", unit.at, points[weakest])


def _explore_goal(state: State, unit: Unit) -> int | None:
    """Where an exploring unit goes: the tile that reveals most, or else is nearest the unexplored.

    None if no tile is better than its own.
    """
    context, routes, grid = (
        ActionContext(state, unit.owner),
        known_routes(state, unit),
        state.board.grid,
    )
    unknown = grid.everywhere & ~context.explored
    goals = move_mask(context, unit) & ~routes.harmful & ~routes.costs.controlled
    gains = {t: (sight_from(state, unit.kind, t) & unknown).bit_count() for t in tiles_in(goals)}
    if any(gains.values()):
        return max(gains, key=gains.__getitem__)
    near, land = unknown, state.board.walkable & context.explored
    while not near >> unit.tile & 1:
        if near & goals:
            return tiles_in(near & goals)[0]
        if near == (near := near | grid.spread(near) & land):
            break
    return None
