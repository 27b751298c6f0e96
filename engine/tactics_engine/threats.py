"""The tiles that enemies could attack in their next turn, alone or with each other's help.

Only the units of the position count. Those of other sides are taken to stay as they are, structures
to keep their owners, and unexplored tiles to be plain ground. Within that no attack is missed. An
order of play is not searched for, so where helpers get in each other's way a tile may be too many.
"""

from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import reduce
from operator import or_
from typing import NamedTuple

from tactics_engine.board import BUILDING
from tactics_engine.combat import strikable
from tactics_engine.forecasts import hp_after
from tactics_engine.grid import tiles_in
from tactics_engine.movement import hazards_along, move_costs_among
from tactics_engine.routes import routes_from
from tactics_engine.state import State
from tactics_engine.structures import income
from tactics_engine.units import BUILT, Unit

IsReady = Callable[[Unit, str], bool]  # whether a unit may use an ability in its next turn


class Threat(NamedTuple):
    """The masks of the tiles that one enemy could attack. Each includes the one before."""

    alone: int  # if no other unit moves
    with_room: int  # if its friends make way for it
    with_help: int  # if they also haste or cure it


class Threats(NamedTuple):
    of_units: dict[Unit, Threat]
    of_new_units: int  # which can act in the turn in which they are built, if they are hasted


def threatened(state: State, enemy: Unit) -> int:
    """The tiles that a unit could attack in its next turn, if nothing else moved or helped it."""
    if _is_paralyzed(enemy) or _is_held_back(state, enemy):
        return 0
    state = replace(state, board=state.board.filled())
    return _targets(state, enemy, _one_move(state, enemy) & ~sum(state.armies) | 1 << enemy.tile)


def threats_to(state: State, seat: int, is_ready: IsReady) -> Threats:
    """What a seat's enemies could attack. Under fog they are taken to afford any unit."""
    filled = replace(state, board=state.board.filled())
    of_units, of_new_units = {}, 0
    for side in (side for side in state.sides if seat not in side):
        unaided, helped = _Side(filled, side, is_ready), _Side(filled, side, is_ready)
        helped.add_help()
        for unit in helped.units:
            if unit in helped.new:
                of_new_units |= helped.targets(unit)
            else:
                alone = threatened(state, unit)
                of_units[unit] = Threat(alone, unaided.targets(unit), helped.targets(unit))
    return Threats(of_units, of_new_units)


class _Side:
    """Where each of a side's units could stand for an action in its next turn."""

    def __init__(self, state: State, side: Iterable[int], is_ready: IsReady) -> None:
        self._state, self._is_ready, self._seats = state, is_ready, tuple(side)
        self.units = [unit for seat in self._seats for unit in state.army(seat)]
        self._paralyzed = {unit for unit in self.units if _is_paralyzed(unit)}
        self._friends = state.friends(self._seats[0])
        self._heals = any("heal" in state.rules.units[u.kind].abilities for u in self.units)
        self._moves: dict[tuple[int, str, int, int], int] = {}
        self.new: set[Unit] = set()
        self._stands = {unit: self._stands_with(unit, {}) for unit in self.units}

    def targets(self, unit: Unit) -> int:
        return _targets(self._state, unit, self._stands[unit])

    def add_help(self) -> None:
        """Add all that haste and cure allow. A unit that they help may then help another."""
        for seat in {caster.owner for caster in self._casters("haste")}:
            self.new.update(_purchases(self._state, seat))
        self.units += self.new
        self._stands |= dict.fromkeys(self.new, 0)
        while True:
            cures, hastes = self._zones("cure"), self._zones("haste")
            cured = {u for u in self._paralyzed if any(z >> u.tile & 1 for z in cures.values())}
            self._paralyzed -= cured
            stands = {u: self._stands[u] | self._stands_with(u, hastes) for u in self.units}
            if stands == self._stands and not cured:
                return
            self._stands = stands

    def _casters(self, ability: str) -> list[Unit]:
        types = self._state.rules.units
        able = (unit for unit in self.units if ability in types[unit.kind].abilities)
        return [unit for unit in able if self._is_ready(unit, ability)]

    def _zones(self, ability: str) -> dict[Unit, int]:
        """For each unit that has an ability ready, the tiles on which it could use it."""
        zones = dict.fromkeys(self._casters(ability), 0)
        for caster in zones:
            stats = self._state.rules.abilities[ability]
            for tile in tiles_in(self._stands[caster]):
                zones[caster] |= self._state.board.grid.ring(tile, stats.near, stats.far)
        return zones

    def _stands_with(self, unit: Unit, zones: dict[Unit, int]) -> int:
        """Where a unit could act from, given the tiles on which each caster could haste."""
        if unit in self._paralyzed or _is_held_back(self._state, unit):
            return 0
        haste = self._state.rules.abilities["haste"]
        zones = {
            caster: zone
            for caster, zone in zones.items()
            if caster.owner == unit.owner and (caster != unit or not haste.near)
        }
        # A caster that is new spends another's haste in order to act.
        most = sum(c.owner == unit.owner and c not in self.new for c in self._casters("haste"))
        # Without a cooldown, casters can keep each other or themselves going.
        endless = not haste.cooldown and (most > 1 or not haste.near)
        origins, hastes = 1 << unit.tile, 0  # where its latest action could begin
        stands = 0 if unit in self.new else self._moved(unit, origins)
        while near := [zone for zone in zones.values() if zone & (origins | stands)]:
            if hastes >= min(len(near), most) and not endless:
                break
            before, zone = (origins, stands), reduce(or_, near)
            if stands:  # it is hasted before an action or after it
                origins |= self._moved(unit, origins & zone) | stands & zone
            stands, hastes = stands | self._moved(unit, origins), hastes + 1
            if (origins, stands) == before:
                break
        return stands

    def _moved(self, unit: Unit, origins: int) -> int:
        """Where a unit could stand after a move from any of those tiles, or none."""
        state, reach = self._state, 0
        may_heal = self._heals or state.holdings[unit.owner] >> unit.tile & 1
        hp = state.rules.units[unit.kind].health if may_heal else unit.hp
        for tile in tiles_in(origins):
            if (key := (unit.owner, unit.kind, hp, tile)) not in self._moves:
                self._moves[key] = _one_move(state, unit._replace(tile=tile, hp=hp))
            reach |= self._moves[key]
        stuck = sum(state.armies) & ~self._friends | sum(1 << u.tile for u in self._paralyzed)
        return reach & ~stuck | origins


def _purchases(state: State, seat: int) -> list[Unit]:
    """Each unit that a seat could build in its next turn, wherever it could."""
    gold, rules = state.gold[seat] + income(state, seat), state.rules
    others = sum(state.armies) & ~state.friends(seat)
    return [
        Unit(seat, kind, 0, tile, state.board.grid.points[tile], rules.units[kind].health, BUILT)
        for tile in tiles_in(state.holdings[seat] & state.board.masks[BUILDING] & ~others)
        for kind in rules.enabled_units
        if state.fog or rules.units[kind].cost <= gold
    ]


def _is_paralyzed(unit: Unit) -> bool:
    return unit.paralysis > 1  # the count falls as its turn begins


def _is_held_back(state: State, unit: Unit) -> bool:
    return any(mechanic.prevents_attack(unit) for mechanic in state.rules.mechanics)


def _one_move(state: State, unit: Unit) -> int:
    """The tiles, free or not, that a unit could walk to and perhaps live."""
    others = sum(state.armies) & ~state.friends(unit.owner)
    costs = move_costs_among(state, unit, others, state.holdings)
    routes = routes_from(costs, unit.tile, state.board.walkable & ~others)
    reach = routes.reach
    for tile in tiles_in(routes.harmful):
        hazards = hazards_along(state, unit, routes.to(tile))
        if hazards and not max(hp_after(unit.hp, hazards)):
            reach &= ~(1 << tile)
    return reach


def _targets(state: State, unit: Unit, stands: int) -> int:
    mask = 0
    for tile in tiles_in(stands):
        mask |= strikable(state, unit.kind, tile, state.board.walkable & ~mask)
    return mask
