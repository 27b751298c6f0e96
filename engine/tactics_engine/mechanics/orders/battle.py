"""One round of `orders`, from the revealing of the orders to the tests of discipline."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from fractions import Fraction
from itertools import groupby

from tactics_engine.combat import damage_odds, strikable
from tactics_engine.dice import Dice
from tactics_engine.elimination import set_unit_hp
from tactics_engine.events import Attacked, Event, Moved, Names, Observer
from tactics_engine.grid import distance, steps_to, tiles_in
from tactics_engine.mechanic import Hit, JointStage, Stages
from tactics_engine.mechanics.discipline import ROUTED, THIS_TURN, Discipline, fails, failure_chance
from tactics_engine.mechanics.orders import manoeuvres as go
from tactics_engine.mechanics.orders import special
from tactics_engine.mechanics.orders.regiments import (
    ADVANCE,
    CHARGE,
    ORDER,
    ORDERS,
    RETREAT,
    REVEALED,
    SUPPORT,
    RegimentEvent,
    order_of,
    regiment_of,
    regiments,
    tiles_of,
)
from tactics_engine.mechanics.penalties import is_weakened
from tactics_engine.movement import apply_hazards, hazards_along, resolve_move
from tactics_engine.state import State
from tactics_engine.structures import recover, seize, structure_type
from tactics_engine.units import READY, Trip, Unit, UnitRef

_D6 = (Fraction(1, 6),) * 6


@dataclass(frozen=True, slots=True)
class Revealed(RegimentEvent):
    """A regiment's order became known. Its goal or target did not."""

    order: str

    def words(self, names: Names) -> str:
        return f"{self.subject(names)} has the order to {self.order}"


@dataclass(frozen=True, slots=True)
class FellShort(RegimentEvent):
    """Units that charged did not reach their target: it was too far, or had no free side."""

    def seen_by(self, observer: Observer) -> Event | None:
        return self if self.units[0].owner == observer.seat else None

    def words(self, names: Names) -> str:
        return f"the charge of {' and '.join(map(names.unit, self.units))} falls short"


@dataclass(frozen=True, slots=True)
class RegimentTested(RegimentEvent):
    """A regiment whose side lost a melee took a test of discipline."""

    by_luck = True
    passed: bool

    def words(self, names: Names) -> str:
        return f"{self.subject(names)} {'stands firm' if self.passed else 'is routed'}"


@dataclass(eq=False)
class _Regiment:
    """A regiment in the course of a round."""

    owner: int
    refs: tuple[UnitRef, ...]
    order: str
    goal: int  # the mask of the tile in its order
    quarry: tuple[UnitRef, ...]  # the regiment that it charges
    initiative: int
    discipline: int
    chargers: set[UnitRef] = field(default_factory=set)  # its units that have the charge bonus
    lost: int = 0  # HP, in the melee


class Battle:
    """Plays out the orders that the units carry, a stage for each unit's move or blow."""

    def __init__(self, state: State, initiative: Mapping[str, int], dice: Dice) -> None:
        self._state, self._dice, self._grid = state, dice, state.board.grid
        found = state.rules.in_play.get(Discipline.name)
        self._discipline = dict(found.values) if isinstance(found, Discipline) else {}
        armies = [units for seat in state.seats for units in regiments(state, seat)]
        self._regiments = self._ranked([self._regiment(each, initiative) for each in armies])
        self._of = {ref: each for each in self._regiments for ref in each.refs}
        self._have_shot: set[UnitRef] = set()
        self._routed: set[UnitRef] = set()

    def play(self) -> Stages:
        for regiment, unit in self._each(*ORDERS):
            self._state.place(
                unit.in_phase(READY).tagged(ORDER, None).tagged(REVEALED, regiment.order)
            )
        yield JointStage("orders", (Revealed(each.refs, each.order) for each in self._regiments))
        phases = {
            "movement": self._move, "shooting": self._shoot, "charges": self._charge,
            "joining": self._join, "melee": self._melee, "seizing and healing": self._hold,
        }  # fmt: skip
        for name, phase in phases.items():
            for events in () if self._state.result else phase():
                if events:
                    yield JointStage(name, events)
                if self._state.result:
                    break
        for unit in list(self._state.units.values()):
            routed = THIS_TURN if unit.ref in self._routed else None
            self._state.place(unit.in_phase(READY).tagged(REVEALED, None).tagged(ROUTED, routed))

    def _regiment(self, units: list[Unit], initiative: Mapping[str, int]) -> _Regiment:
        first, state = units[0], self._state
        order, at = order_of(first)
        tile = self._grid.tiles.get(at or first.at, first.tile)
        target = state.units.get(tile) if order == CHARGE else None
        quarry = tuple(each.ref for each in regiment_of(state, target)) if target else ()
        refs, discipline = tuple(u.ref for u in units), self._discipline.get(first.kind, 0)
        return _Regiment(
            first.owner, refs, order, 1 << tile, quarry, initiative[first.kind], discipline
        )

    def _ranked(self, found: list[_Regiment]) -> list[_Regiment]:
        """By initiative. Ties go by a die plus discipline, and what is left of them by lot."""
        rolls = {each: self._dice.roll(_D6) + each.discipline for each in found}
        ranked = []
        for _, group in groupby(sorted(found, key=lambda r: -rolls[r]), key=rolls.get):
            tied = list(group)
            while tied[1:]:
                ranked.append(tied.pop(self._dice.roll([Fraction(1, len(tied))] * len(tied))))
            ranked += tied
        self._luck = {each: place for place, each in enumerate(ranked)}
        return sorted(ranked, key=lambda each: -each.initiative)

    def _units(self, regiment: _Regiment) -> list[Unit]:
        army = self._state.army(regiment.owner)
        return sorted((u for u in army if u[:3] in regiment.refs), key=lambda u: u.number)

    def _each(self, *orders: str) -> Iterator[tuple[_Regiment, Unit]]:
        """The units with those orders, by initiative, each as it is when its moment comes."""
        for regiment in self._regiments:
            if regiment.order in orders:
                yield from ((regiment, unit) for unit in self._living(regiment.refs))

    def _living(self, refs: Sequence[UnitRef]) -> Iterator[Unit]:
        return filter(None, map(self._state.find, refs))

    def _nearest_first(self, regiment: _Regiment, goals: int) -> Iterator[Unit]:
        """A regiment's units in the order in which they move, so that none blocks the next."""
        steps = steps_to(self._grid, self._grid.everywhere, goals)
        units = sorted(self._units(regiment), key=lambda unit: steps[unit.tile])
        return self._living([unit.ref for unit in units])

    def _movement(self, unit: Unit) -> int:
        return self._state.rules.units[unit.kind].movement

    def _is_shooter(self, unit: Unit) -> bool:
        return self._state.rules.units[unit.kind].far > 1

    # Moving

    def _move(self) -> Stages:
        state = self._state
        for regiment in self._regiments:
            if regiment.order == RETREAT:
                for unit in self._living(regiment.refs):
                    yield from self._walk(unit, go.away(state, unit), self._movement(unit))
            elif regiment.order == ADVANCE:
                for unit in self._nearest_first(regiment, regiment.goal):
                    if not go.is_engaged(state, unit):
                        goal = go.towards(state, unit, self._movement(unit), regiment.goal)
                        yield from self._walk(unit, goal, self._movement(unit))

    def _charge(self) -> Stages:
        state = self._state
        # Two regiments that charge each other both have the bonus, whichever moves first.
        free = {unit.ref for _, unit in self._each(CHARGE) if not go.is_engaged(state, unit)}
        for regiment in (each for each in self._regiments if each.order == CHARGE):
            for unit in self._nearest_first(regiment, self._quarry(regiment) or regiment.goal):
                if not go.is_engaged(state, unit):
                    quarry, movement = self._quarry(regiment), self._movement(unit)
                    rush = movement + special.charge_bonus(state.rules, unit)
                    if (goal := go.into_contact(state, unit, rush, quarry)) is None:
                        goal, rush = (
                            go.towards(state, unit, movement, quarry or regiment.goal),
                            movement,
                        )
                    yield from self._walk(unit, goal, rush, under_fire=True)
            contact, units = self._grid.spread(self._quarry(regiment)), self._units(regiment)
            regiment.chargers = {u.ref for u in units if contact >> u.tile & 1} & free
            if short := tuple(u.ref for u in units if u.ref in free - regiment.chargers):
                yield [FellShort(short)]

    def _quarry(self, regiment: _Regiment) -> int:
        """The tiles of those units of the regiment that it charges that its player sees."""
        tiles = tiles_of(list(self._living(regiment.quarry)))
        return tiles & go.known_enemies(self._state, regiment.owner)

    def _join(self) -> Stages:
        """Supporters join a melee, and then each regiment in one closes up by a step."""
        state = self._state
        fighting = tiles_of([unit for unit in state.units.values() if go.is_engaged(state, unit)])
        for _, unit in self._each(SUPPORT) if fighting else ():
            yield from self._close_in(unit, (self._movement(unit) + 1) // 2, fighting)
        engaged = {self._of[u.ref] for u in state.units.values() if go.is_engaged(state, u)}
        for regiment, unit in self._each(ADVANCE, SUPPORT, CHARGE):
            if regiment in engaged:
                yield from self._close_in(unit, min(1, self._movement(unit)), -1)

    def _close_in(self, unit: Unit, movement: int, targets: int) -> Stages:
        state = self._state
        if not self._is_shooter(unit) and not go.is_engaged(state, unit):
            enemies = targets & go.known_enemies(state, unit.owner)
            if (goal := go.into_contact(state, unit, movement, enemies)) is not None:
                yield from self._walk(unit, goal, movement)

    def _walk(self, unit: Unit, goal: int, movement: int, *, under_fire: bool = False) -> Stages:
        """Move a unit as far towards a tile as the true position allows."""
        state = self._state
        route = () if goal == unit.tile else resolve_move(state, unit, goal, movement).route
        hazards = hazards_along(state, unit, route)
        for tile in route:
            shooters = self._covering(unit, tile) if under_fire and tile not in state.units else []
            if shooters or tile == route[-1]:
                start, at = unit.at, self._grid.points[tile]
                state.remove(unit)
                unit = unit.moved(tile, at, unit.trip or Trip(unit.tile, 0, 0, False, False))
                state.place(unit)
                yield [Moved(unit.ref, start, at)]
            for shooter in shooters:
                yield self._shot(shooter, unit)
                if tile not in state.units:
                    return
                unit = state.units[tile]
        if hazards:
            yield apply_hazards(state, unit.tile, hazards, self._dice)

    # Fighting

    def _may_shoot(self, unit: Unit) -> bool:
        ready = self._is_shooter(unit) and unit.ref not in self._have_shot
        return ready and not go.is_engaged(self._state, unit)

    def _covering(self, charger: Unit, tile: int) -> list[Unit]:
        """The supporters that shoot at a charger as it enters a tile."""
        state = self._state
        return [
            unit
            for _, unit in self._each(SUPPORT)
            if unit.owner not in state.teams[charger.owner]
            and self._may_shoot(unit)
            and distance(unit.at, self._grid.points[tile]) > 1
            and (not state.fog or state.knowledge[unit.owner].spotted >> tile & 1)
            and strikable(state, unit.kind, unit.tile, 1 << tile)
        ]

    def _shoot(self) -> Stages:
        for _, unit in self._each(ADVANCE, SUPPORT):
            if self._may_shoot(unit) and (target := target_of(self._state, unit)):
                yield self._shot(unit, target)

    def _shot(self, unit: Unit, target: Unit) -> list[Event]:
        self._have_shot.add(unit.ref)
        return self._strike(unit, target)

    def _strike(self, unit: Unit, target: Unit) -> list[Event]:
        """One blow or shot. There is no counterattack: the other strikes in its own moment."""
        hit = Hit(self._state, unit, target, distance(unit.at, target.at), False)
        amounts, modifiers = damage_odds(hit)
        _, damage = amounts[self._dice.roll([each[0] for each in amounts]) if amounts[1:] else 0]
        left = max(0, target.hp - damage)
        attacked = Attacked(unit.ref, target.ref, damage, left, 0, unit.hp, False, modifiers)
        return [attacked, *set_unit_hp(self._state, target, left)]

    def _melee(self) -> Stages:
        state, melees = self._state, self._melees()
        for regiment in sorted(self._regiments, key=lambda r: (-self._speed(r), self._luck[r])):
            for unit in self._living(regiment.refs) if regiment.order != RETREAT else ():
                beside = self._grid.ring(unit.tile, 1, 1)
                if target := target_of(state, unit, beside & self._quarry(regiment) or beside):
                    charging = "yes" if unit.ref in regiment.chargers else None
                    events = self._strike(unit.tagged(special.CHARGING, charging), target)
                    left = state.units.get(target.tile)
                    self._of[target.ref].lost += target.hp - (left.hp if left else 0)
                    yield events
        for melee in melees if self._discipline else ():
            yield self._tests(melee)

    def _speed(self, regiment: _Regiment) -> int:
        """A regiment's initiative in the melee."""
        rules = self._state.rules
        charger, target = (
            next(self._living(r), None) for r in ([*regiment.chargers], regiment.quarry)
        )
        if not charger or not target or special.Sturdy.of(rules, target):
            return regiment.initiative
        return regiment.initiative + special.charge_bonus(rules, charger)

    def _melees(self) -> list[list[_Regiment]]:
        """The groups of regiments that are linked by contact between enemies."""
        state, groups = self._state, {each: {each} for each in self._regiments}
        for unit in state.units.values():
            for other in self._next_to([unit], friendly=False):
                joined = groups[self._of[unit.ref]] | groups[self._of[other.ref]]
                groups |= dict.fromkeys(joined, joined)
        melees = (tuple(r for r in self._regiments if r in groups[each]) for each in groups)
        return [list(each) for each in dict.fromkeys(melees) if each[1:]]

    def _next_to(self, units: Sequence[Unit], *, friendly: bool) -> list[Unit]:
        state = self._state
        friends = state.friends(units[0].owner)
        others = friends if friendly else sum(state.armies) ^ friends
        return [state.units[tile] for tile in tiles_in(self._grid.spread(tiles_of(units)) & others)]

    def _tests(self, melee: list[_Regiment]) -> list[Event]:
        """Test each regiment of a side that lost more HP than one that is still standing."""
        teams, lost, events = self._state.teams, Counter[tuple[int, ...]](), list[Event]()
        for each in melee:
            lost[teams[each.owner]] += each.lost
        standing = {each: units for each in melee if (units := self._units(each))}
        least = min((lost[teams[each.owner]] for each in standing), default=0)
        for regiment, units in standing.items():
            if lost[teams[regiment.owner]] > least:
                refs, failed = tuple(u.ref for u in units), fails(self._failure(units), self._dice)
                self._routed.update(refs if failed else ())
                events.append(RegimentTested(refs, passed=not failed))
        return events

    def _failure(self, units: list[Unit]) -> Fraction:
        rules = self._state.rules
        leaders = [u for u in self._next_to(units, friendly=True) if special.Command.of(rules, u)]
        value = max(self._discipline[unit.kind] for unit in (units[0], *leaders))
        afraid = any(special.Fear.of(rules, u) for u in self._next_to(units, friendly=False))
        weakened = 2 * sum(is_weakened(rules, unit) for unit in units) > len(units)
        return failure_chance(value - afraid - (len(units) == 1), weakened)

    # The end of the round

    def _hold(self) -> Stages:
        """Units seize the structures under them, empty structures recover, and wounds heal."""
        state = self._state
        for _, unit in self._each(ADVANCE, SUPPORT, CHARGE):
            is_prize = state.board.structures >> unit.tile & 1
            is_free = unit.ref not in self._routed and not go.is_engaged(state, unit)
            if is_prize and is_free and state.owner(unit.tile) not in state.teams[unit.owner]:
                yield seize(state, unit)
        empty = sorted(state.structure_hp.keys() - state.units.keys())
        yield [recover(state, tile, structure_type(state, tile).health) for tile in empty]
        yield special.regenerate(state)


def target_of(state: State, unit: Unit, among: int = -1) -> Unit | None:
    """Whom a unit strikes: the nearest enemy that it can, and of those the one with least HP."""
    enemies = go.known_enemies(state, unit.owner) & among
    order = go.home_first(state, unit.owner)
    return min(
        (state.units[tile] for tile in tiles_in(strikable(state, unit.kind, unit.tile, enemies))),
        key=lambda enemy: (distance(unit.at, enemy.at), enemy.hp, order(enemy.tile)),
        default=None,
    )
