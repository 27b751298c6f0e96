"""Giving orders in secret. They are private tags, which the last player's `end_turn` plays out."""

from dataclasses import dataclass, replace
from typing import Any, ClassVar

from tactics_engine.actions import END_TURN, Action
from tactics_engine.dice import Dice
from tactics_engine.events import Event, Names, Observer
from tactics_engine.grid import Point
from tactics_engine.mechanic import (
    DamageStep,
    Hit,
    Mechanic,
    NumberTable,
    Ratio,
    Stages,
    Tag,
    Tool,
    number_table,
)
from tactics_engine.mechanics.discipline import ROUTED
from tactics_engine.mechanics.orders import manoeuvres as go
from tactics_engine.mechanics.orders.battle import (
    Battle,
    FellShort,
    RegimentTested,
    Revealed,
)
from tactics_engine.mechanics.orders.previews import charge_preview, options
from tactics_engine.mechanics.orders.regiments import (
    ADVANCE,
    CHARGE,
    ORDER,
    ORDERS,
    RETREAT,
    REVEALED,
    SUPPORT,
    RegimentEvent,
    regiment_of,
)
from tactics_engine.mechanics.orders.special import has_charge_bonus
from tactics_engine.refusals import Code, Reason
from tactics_engine.routes import MoveCosts
from tactics_engine.state import ActionContext, State
from tactics_engine.units import ACTED, Unit, UnitType

_INITIATIVE = {"W": 3, "M": 2, "C": 2, "A": 3, "K": 4, "R": 5, "S": 2, "B": 4}
_TAG = Tag(
    values=("advance to (0,0)", SUPPORT, "charge (0,0)", RETREAT),
    public=False,
    words="ordered to {}",
    marks="→+!←",
    key="ordered to advance, support, charge, retreat",
    pattern=r"support|retreat|(advance to|charge) \([0-9]{1,3},[0-9]{1,3}\)",
)
_REVEALED_TAG = _TAG._replace(values=ORDERS, public=True, pattern="", is_transient=True)


class OrderCode(Reason):
    NOT_IN_BATTLE = "not_in_battle", "orders are given once every army is deployed"
    ALREADY_ORDERED = "already_ordered", "the regiment has its order for this turn"
    MUST_RETREAT = "must_retreat", "the regiment is routed, and retreats without an order"
    ENGAGED = "engaged", "every unit of the regiment is next to an enemy, so it cannot advance"


@dataclass(frozen=True, slots=True)
class Ordered(RegimentEvent):
    """A regiment was given its order. Only its own player is told, with or without fog."""

    order: str
    at: Point | None  # its goal, or where its target stands

    def seen_by(self, observer: Observer) -> Event | None:
        return self if self.units[0].owner == observer.seat else None

    def words(self, names: Names) -> str:
        return f"{self.subject(names)} is ordered to {_tag_value(self.order, self.at)}"


@dataclass(frozen=True)
class SecretOrders(Mechanic):
    """Each regiment gets one order a round. All are revealed together, and resolved in phases."""

    name = "secret_orders"
    wording = "variant_orders.jinja"
    needs = ("muster",)
    excludes: ClassVar = {
        "standing_orders": "a regiment takes one of four secret orders instead",
        "facing": "units move by their regiment's order, and cannot be turned one by one",
        "pass_through": "a move ends next to the first enemy that it meets",
        "garrison": "a unit that is next to an enemy seizes nothing",
        "dormancy": "it counts each player's turns, and here all players act at once",
    }
    replaces = (
        *("move", "seize", "wait", "attack", "cancel", "forecast", "threats"),
        *("restore_vacated", "regenerate"),
        *("winning", "turns", "combat", "structures", "fog"),
    )
    keeps_secrets = True
    events = (Ordered, Revealed, FellShort, RegimentTested)
    refusals = (*OrderCode,)
    tags: ClassVar = {ORDER: _TAG, REVEALED: _REVEALED_TAG}
    tools: ClassVar = {
        ADVANCE: Tool(("unit", "x", "y")),
        SUPPORT: Tool(),
        CHARGE: Tool(("unit", "target")),
        RETREAT: Tool(),
    }
    damage_steps = (DamageStep("charge_bonus", rounded=False, shift=1),)
    initiative: NumberTable = number_table(_INITIATIVE, 0, 20)

    def modify_unit_type(self, unit: UnitType) -> UnitType:
        """No order uses an ability, any regiment can charge, and there are no counters to evade."""
        traits = tuple(each for each in unit.traits if each not in ("charge", "evade"))
        return replace(unit, abilities=(), traits=traits)

    def step_costs(self, costs: MoveCosts) -> None:
        costs.stops |= costs.board.grid.around(costs.enemies, 1)

    def multiplier(self, step: str, hit: Hit) -> Ratio | None:
        return (4, 3) if has_charge_bonus(hit) else None

    def targets(self, context: ActionContext, tool: str, unit: Unit, tiles: int) -> int | Reason:
        state = context.state
        if not state.turn:
            return OrderCode.NOT_IN_BATTLE
        if unit.tag(ROUTED):
            return OrderCode.MUST_RETREAT
        if unit.tag(ORDER):
            return OrderCode.ALREADY_ORDERED
        if tool == CHARGE:
            refusal = Code.TARGET_NOT_ENEMY if tiles & context.occupied else Code.UNKNOWN_TARGET
            return tiles & context.enemies or refusal
        if tool != ADVANCE:
            return tiles
        if not (reach := go.reach(state, regiment_of(state, unit))):
            return OrderCode.ENGAGED
        if not (tiles := tiles & context.explored):
            return Code.UNEXPLORED
        return tiles & reach or (
            Code.OUT_OF_REACH if tiles & state.board.walkable else Code.IMPASSABLE
        )

    def execute(self, state: State, seat: int, action: Action, dice: Dice) -> Stages:
        assert action.source
        units = regiment_of(state, state.unit_on(action.source))
        for unit in units:
            state.place(unit.tagged(ORDER, _tag_value(action.kind, action.target)).in_phase(ACTED))
        yield [Ordered(tuple(unit.ref for unit in units), action.kind, action.target)]

    def before_action(self, state: State, seat: int, action: Action, dice: Dice) -> Stages:
        if action == END_TURN and state.turn and state.is_last_seat(seat):
            yield from Battle(state, dict(self.initiative), dice).play()

    def unit_facts(self, state: State, seat: int, unit: Unit) -> dict[str, Any]:
        """A regiment's options are given with its first unit."""
        units = regiment_of(state, unit)
        may_order = unit.owner == seat and state.turn and not (unit.tag(ORDER) or unit.tag(ROUTED))
        leads = may_order and unit.ref == units[0].ref
        return {"engaged": go.is_engaged(state, unit), "options": leads and options(state, units)}

    def unit_notes(self, state: State, unit: Unit) -> list[str]:
        return ["engaged"] * go.is_engaged(state, unit)

    def action_notes(self, state: State, seat: int, action: Action) -> list[str]:
        if action.kind != CHARGE or not (action.source and action.target):
            return []
        units = regiment_of(state, state.unit_on(action.source))
        enemies = regiment_of(state, state.unit_on(action.target))
        if not (free := [each for each in units if not go.is_engaged(state, each)]):
            return ["engaged, so it stays"]
        if state.rules.units[units[0].kind].near > 1:
            return ["it cannot strike in a melee"]
        if not (charge := charge_preview(state, free, enemies)):
            return ["falls short if they stay"]
        reach = f"{len(charge['units'])} of {len(units)} arrive if they stay"
        return [reach, f"a blow deals about {charge['damage']:.1f}"]


def _tag_value(order: str, at: Point | None) -> str:
    return f"{order}{' to' * (order == ADVANCE)} ({at[0]},{at[1]})" if at else order
