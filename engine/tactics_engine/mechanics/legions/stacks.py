"""Armies: each is one Unit, whose tag counts its units of each type, and whose HP are their sum."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Any, ClassVar

from tactics_engine.action_filters import affordable
from tactics_engine.actions import Action
from tactics_engine.board import BUILDING
from tactics_engine.dice import Dice
from tactics_engine.events import Built, Event, Names, Observer
from tactics_engine.mechanic import Mechanic, Stages, Tag, Tool
from tactics_engine.refusals import Code, Reason
from tactics_engine.ruleset import CLASSIC, Ruleset
from tactics_engine.state import ActionContext, State
from tactics_engine.structures import add_unit
from tactics_engine.units import READY, Unit, UnitRef, UnitType

STACKS = "stacks"  # a tag, such as "3 W, 2 K", with the front stack first
ENLIST, LEGION = "enlist", "L"
_STACK = f"[1-9][0-9]{{0,3}} [{''.join(CLASSIC.units)}]"


@dataclass(frozen=True, slots=True)
class Founded(Built):
    """An army was begun. What was bought for it comes next."""

    is_new = False

    def words(self, names: Names) -> str:
        return f"{names.unit(self.unit)} is founded at {names.tile(self.at)}"


@dataclass(frozen=True, slots=True)
class Reinforced(Event):
    """A player bought a unit for an army."""

    unit: UnitRef
    kind: str
    hp: int  # the army's, afterwards

    @property
    def added_kind(self) -> str:
        return self.kind

    def seen_by(self, observer: Observer) -> Event | None:
        unit = observer.if_in_sight(self.unit)
        return unit and replace(self, unit=unit)

    def words(self, names: Names) -> str:
        return f"{names.unit(self.unit)} gains one {names.kind(self.kind)}"


@dataclass(frozen=True)
class Scouts(Mechanic):
    """A scout goes alone. It takes nothing, and dies on contact with any enemy."""

    name = "scouts"
    wording = "variant_legions.jinja"
    needs = ("stacks",)
    units: tuple[str, ...] = ("R",)


@dataclass(frozen=True)
class Stacks(Mechanic):
    """Units are bought into armies, in which they stand by defence and die from the front."""

    name = "stacks"
    wording = "variant_legions.jinja"
    needs = ("marches",)
    replaces = ("create_unit", "auto_heal", "units")
    events = (Founded, Reinforced)
    unit_types = (
        UnitType(code=LEGION, name="Legion", cost=0, health=0, movement=0, attack=0, defence=0),
    )
    tags: ClassVar = {STACKS: Tag(("2 W",), True, "{}", pattern=f"{_STACK}(, {_STACK})*")}
    tools: ClassVar = {ENLIST: Tool(("unit_type", "x", "y"))}

    def modify_unit_type(self, unit: UnitType) -> UnitType:
        """Only its numbers count."""
        return replace(unit, near=1, far=1, mountain_range=0, abilities=(), traits=())

    def stats_of(self, rules: Ruleset, unit: Unit) -> UnitType:
        stacks = unit.tag(STACKS)
        return _army_stats(rules, unit.kind, stacks) if stacks else rules.units[unit.kind]

    def sites(self, context: ActionContext, tool: str, kind: str, tiles: int) -> int | Reason:
        state, seat, rules = context.state, context.seat, context.state.rules
        if not (tiles := tiles & state.holdings[seat] & state.board.masks[BUILDING]):
            return Code.NOT_YOUR_BUILDING
        own = state.army(seat)
        armies = sum(1 << unit.tile for unit in own if not is_scout(rules, unit.kind))
        if not (
            tiles := tiles & (context.free if is_scout(rules, kind) else context.free | armies)
        ):
            return Code.OCCUPIED
        if sum(counts(unit).total() for unit in own) >= rules.max_units_per_player:
            return Code.UNIT_LIMIT
        return tiles if kind in affordable(state, seat) else Code.NOT_ENOUGH_GOLD

    def execute(self, state: State, seat: int, action: Action, dice: Dice) -> Stages:
        assert action.choice and action.target
        rules, kind, tile = state.rules, action.choice, state.board.grid.tiles[action.target]
        state.gold[seat] -= rules.units[kind].cost
        if army := state.units.get(tile):
            state.place(army := joined(rules, army, Counter(kind), 0))
            yield [Reinforced(army.ref, kind, army.hp)]
        elif is_scout(rules, kind):
            state.place(scout := add_unit(state, seat, kind, tile).in_phase(READY))
            yield [Built(scout.ref, scout.at)]
        else:
            army = add_unit(state, seat, LEGION, tile).in_phase(READY)
            state.place(army := _made_of(rules, army, Counter(kind), 0))
            yield [Founded(army.ref, army.at), Reinforced(army.ref, kind, army.hp)]

    def action_notes(self, state: State, seat: int, action: Action) -> list[str]:
        return [f"{state.rules.units[action.choice].cost} gold"] if action.choice else []

    def facts(self, state: State, seat: int) -> dict[str, Any]:
        context, everywhere = ActionContext(state, seat), state.board.grid.everywhere
        found = {k: self.sites(context, ENLIST, k, everywhere) for k in state.rules.enabled_units}
        points_in = state.board.grid.points_in
        return {ENLIST: {k: points_in(tiles) for k, tiles in found.items() if type(tiles) is int}}


def is_scout(rules: Ruleset, kind: str) -> bool:
    scouts = rules.in_play.get(Scouts.name)
    return isinstance(scouts, Scouts) and kind in scouts.units


def counts(unit: Unit) -> Counter[str]:
    """A unit's number of each type, front first. One without the tag is a stack of one."""
    return _parsed(unit.tag(STACKS) or f"1 {unit.kind}")


def _parsed(stacks: str) -> Counter[str]:
    return Counter({each[-1]: int(each[:-2]) for each in stacks.split(", ")})


@lru_cache(maxsize=1024)
def _army_stats(rules: Ruleset, kind: str, stacks: str) -> UnitType:
    members = [(rules.units[code], count) for code, count in _parsed(stacks).items()]
    return replace(
        rules.units[kind],
        cost=sum(stats.cost * count for stats, count in members),
        health=sum(stats.health * count for stats, count in members),
        attack=sum(stats.attack * count for stats, count in members),
        movement=min(stats.movement for stats, _ in members),
        defence=members[0][0].defence,
    )


def wound(rules: Ruleset, unit: Unit) -> int:
    """The HP that an army's front unit has lost."""
    return rules.stats(unit).health - unit.hp


def _made_of(rules: Ruleset, unit: Unit, members: Mapping[str, int], lost: int) -> Unit:
    """A unit with those members. Only the front one is wounded, and the wound does not kill it."""
    order = sorted(members, key=lambda code: (-rules.units[code].defence, code))
    army = unit.tagged(STACKS, ", ".join(f"{members[code]} {code}" for code in order))
    return army.with_hp(rules.stats(army).health - min(lost, rules.units[order[0]].health - 1))


def joined(rules: Ruleset, army: Unit, members: Counter[str], lost: int) -> Unit:
    """An army with more members, which have lost that many HP."""
    return _made_of(rules, army, counts(army) + members, wound(rules, army) + lost)


def damaged(rules: Ruleset, army: Unit, damage: int) -> Unit:
    """An army after damage, which kills each unit before it touches the next. It may have 0 HP."""
    if damage >= army.hp:
        return army.with_hp(0)
    members, lost = counts(army), wound(rules, army) + damage
    for code in list(members):
        dead = min(members[code], lost // rules.units[code].health)
        members[code], lost = members[code] - dead, lost - dead * rules.units[code].health
        if members[code]:
            break
    return _made_of(rules, army, +members, lost)
