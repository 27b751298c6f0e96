"""Giving orders in secret. They are private tags, which the last player's `end_turn` plays out."""

from dataclasses import dataclass, replace
from typing import Any, ClassVar

from tactics_engine.actions import END_TURN, Action
from tactics_engine.combat import damage_odds
from tactics_engine.dice import Dice
from tactics_engine.events import Event, Names, Observer
from tactics_engine.grid import Point, distance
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
    target_of,
)
from tactics_engine.mechanics.orders.regiments import (
    ADVANCE,
    CHARGE,
    ORDER,
    RETREAT,
    SUPPORT,
    RegimentEvent,
    regiment_of,
    regiments,
    tiles_of,
)
from tactics_engine.mechanics.orders.special import CHARGING, charge_bonus, has_charge_bonus
from tactics_engine.movement import known_routes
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
    tags: ClassVar = {ORDER: _TAG}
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
        if not (reach := _reach(state, regiment_of(state, unit))):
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
        """A regiment's options, as things stand. They are given with its first unit."""
        facts: dict[str, Any] = {"engaged": go.is_engaged(state, unit), "options": None}
        units = regiment_of(state, unit)
        may_order = unit.owner == seat and state.turn and not (unit.tag(ORDER) or unit.tag(ROUTED))
        if may_order and unit.ref == units[0].ref:
            enemies = [each for foe in state.foes(seat) for each in regiments(state, foe)]
            free = [each for each in units if not go.is_engaged(state, each)]
            shots = ((each, target_of(state, each)) for each in free)
            facts["options"] = {
                "advance": state.board.grid.points_in(_reach(state, units)),
                "charges": [c for each in enemies if (c := _charge_facts(state, free, each))],
                "shots": [
                    {
                        "unit": u.ref,
                        "target": t.ref,
                        "damage": _mean(state, u, t, distance(u.at, t.at)),
                    }
                    for u, t in shots
                    if t
                ],
            }
        return facts


def _tag_value(order: str, at: Point | None) -> str:
    return f"{order}{' to' * (order == ADVANCE)} ({at[0]},{at[1]})" if at else order


def _reach(state: State, units: list[Unit]) -> int:
    """The tiles that any unit of a regiment could walk to or through. 0 if all are engaged."""
    reach = 0
    for unit in units:
        reach |= 0 if go.is_engaged(state, unit) else known_routes(state, unit).reach
    return reach


def _charge_facts(state: State, units: list[Unit], enemies: list[Unit]) -> dict[str, Any] | None:
    """What a charge at a regiment would do if that stayed where it is. None if nothing."""
    rules, tiles = state.rules, tiles_of(enemies)
    near = [
        unit
        for unit in units
        if go.into_contact(
            state, unit, rules.units[unit.kind].movement + charge_bonus(rules, unit), tiles
        )
        is not None
    ]
    if not near or rules.units[near[0].kind].near > 1:
        return None
    damage = _mean(state, near[0].tagged(CHARGING, "yes"), enemies[0], 1)
    return {"target": enemies[0].ref, "units": [unit.ref for unit in near], "damage": damage}


def _mean(state: State, unit: Unit, target: Unit, apart: int) -> float:
    amounts = damage_odds(Hit(state, unit, target, apart, False)).amounts
    return float(sum(chance * damage for chance, damage in amounts))
