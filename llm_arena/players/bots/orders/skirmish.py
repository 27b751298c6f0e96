"""A quick model of a round of `orders`, for trying many sets of orders in one turn.

Every blow does its mean damage, and every step costs the same. It has no tests of discipline,
healing, hazards, flanking, heights or fog.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import lru_cache
from typing import NamedTuple

from tactics_engine import Ruleset, State, new_state, parse_map
from tactics_engine.board import FOREST, HQ, MOUNTAIN, PLAIN, Board
from tactics_engine.combat import damage_odds
from tactics_engine.grid import Lazy, distance, tiles_in
from tactics_engine.mechanic import Hit
from tactics_engine.mechanics.discipline import ROUTED
from tactics_engine.mechanics.orders.regiments import ADVANCE, CHARGE, RETREAT, SUPPORT, regiments
from tactics_engine.mechanics.orders.secret_orders import SecretOrders
from tactics_engine.mechanics.orders.special import CHARGING, Sturdy, charge_bonus
from tactics_engine.units import Trip, Unit, UnitType

PARTS = 16  # of an HP, in which the model counts


class Order(NamedTuple):
    kind: str
    aim: int = 0  # the tile of an advance, or the index of the regiment that is charged


HOLD, FLEE = Order(SUPPORT), Order(RETREAT)


class Regiment(NamedTuple):
    """What stays the same about a regiment. Its members are indexes into a Skirmish's lists."""

    owner: int
    side: int  # the first seat of its team
    stats: UnitType
    members: range
    initiative: int
    bonus: int  # of its charge
    sturdy: bool
    routed: bool


class Blow(NamedTuple):
    """What decides the damage of a blow or a shot."""

    striker: str
    victim: str
    apart: int = 1
    charging: bool = False
    moved: bool = False
    weakened: bool = False
    in_forest: bool = False  # the victim


@lru_cache(maxsize=16)
def mean_damages(rules: Ruleset) -> Lazy[tuple[str, str, int, bool, bool, bool, bool], int]:
    """The engine's mean damage for each Blow, in PARTS. A plain tuple is a quicker key."""
    state = new_state(parse_map("h_1,p,p,f,h_2"), rules)

    def mean(blow: Blow) -> int:
        hp = rules.units[blow.striker].health
        trip = Trip(0, 0, 0, False, False) if blow.moved else None
        striker = Unit(1, blow.striker, 1, 1, (1, 0), max(1, hp // 2) if blow.weakened else hp)
        striker = striker._replace(trip=trip).tagged(CHARGING, "yes" if blow.charging else None)
        tile = 2 + blow.in_forest
        victim = Unit(2, blow.victim, 1, tile, (tile, 0), rules.units[blow.victim].health)
        amounts = damage_odds(Hit(state, striker, victim, blow.apart, False)).amounts
        return round(PARTS * sum(chance * damage for chance, damage in amounts))

    return Lazy(lambda key: mean(Blow(*key)))


class Skirmish:
    """The known units, as lists that `play` changes. A dead unit has 0 HP."""

    def __init__(self, state: State, board: Board) -> None:
        rules, mechanic = state.rules, state.rules.in_play[SecretOrders.name]
        assert isinstance(mechanic, SecretOrders)
        self.board, self._damages = board, mean_damages(rules)
        self._spread = Lazy(board.grid.spread).__getitem__  # most masks recur from trial to trial
        self.regiments: list[Regiment] = []
        self.units: list[Unit] = []
        for units in (each for seat in state.seats for each in regiments(state, seat)):
            first, members = units[0], range(len(self.units), len(self.units) + len(units))
            stats = replace(rules.units[first.kind], movement=_steps_a_turn(rules, first.kind))
            regiment = Regiment(
                first.owner, state.teams[first.owner][0], stats, members,
                dict(mechanic.initiative)[first.kind], charge_bonus(rules, first),
                Sturdy.of(rules, first), bool(first.tag(ROUTED)),
            )  # fmt: skip
            self.regiments.append(regiment)
            self.units += units
        self._of = [each for each in self.regiments for _ in each.members]
        self._sides = [state.friends(seat) if seat else 0 for seat in range(len(state.teams))]
        # Ties between tiles go towards a side's HQ, as in the engine.
        hqs = [tiles_in(held & board.masks[HQ]) or [0] for held in state.holdings]
        self._home_is_low = [2 * tiles[0] < max(board.grid.points) for tiles in hqs]
        self._everyone = sum(state.armies)
        self.reset()

    def reset(self) -> None:
        """Put every unit back as it is in the position."""
        self.tiles = [unit.tile for unit in self.units]
        self.hp = [unit.hp * PARTS for unit in self.units]
        self._on = {tile: index for index, tile in enumerate(self.tiles)}
        self._friends, self._occupied = self._sides.copy(), self._everyone

    def living(self, regiment: Regiment) -> list[int]:
        return [unit for unit in regiment.members if self.hp[unit]]

    def tiles_of(self, regiment: Regiment) -> int:
        return sum([1 << self.tiles[unit] for unit in regiment.members if self.hp[unit]])

    def enemies(self, regiment: Regiment) -> int:
        return self._occupied ^ self._friends[regiment.side]

    def contact(self, regiment: Regiment) -> int:
        """The tiles on which a unit of the regiment is engaged."""
        return self._spread(self._occupied ^ self._friends[regiment.side])

    def nearest_enemy(self, regiment: Regiment, within: int) -> int | None:
        """The index of the nearest enemy regiment that is at most so far away."""
        around, enemies = self.tiles_of(regiment), self.enemies(regiment)
        for _ in range(within if around else 0):
            around = self._spread(around) & self.board.walkable
            if found := around & enemies:
                return self.regiments.index(self._of[self._on[self._choose(regiment, found)]])
        return None

    def play(self, orders: Sequence[Order], luck: Sequence[int]) -> None:
        """Play a round up to its melee. `luck` lists the regiments in the order that wins ties."""
        ranked = sorted(luck, key=lambda index: -self.regiments[index].initiative)
        given = [(self.regiments[index], orders[index]) for index in ranked]
        starts = self.tiles.copy()
        for regiment, (kind, aim) in given:
            if kind == RETREAT:
                self._retreat(regiment)
            elif kind == ADVANCE:
                for unit in self._free(regiment):
                    self._approach(unit, regiment, 1 << aim)
        loaded = [
            unit
            for regiment, (kind, _) in given
            if regiment.stats.far > 1 and kind in (ADVANCE, SUPPORT)
            for unit in self._free(regiment)
            if not self._shoot(unit, self.tiles[unit] != starts[unit]) and kind == SUPPORT
        ]
        chargers = self._charge(given, loaded)
        self._join(given)
        speeds = [each.initiative for each in self.regiments]
        for index, (kind, aim) in enumerate(orders):
            if kind == CHARGE and not self.regiments[aim].sturdy:
                regiment = self.regiments[index]
                speeds[index] += 0 if chargers.isdisjoint(regiment.members) else regiment.bonus
        for index in sorted(luck, key=lambda index: -speeds[index]):
            regiment, (kind, aim) = self.regiments[index], orders[index]
            if kind != RETREAT and regiment.stats.near == 1:
                quarry = self.tiles_of(self.regiments[aim]) if kind == CHARGE else 0
                self._fight(regiment, quarry, chargers)

    # Moving

    def _free(self, regiment: Regiment) -> list[int]:
        contact, tiles = self.contact(regiment), self.tiles
        return [u for u in regiment.members if self.hp[u] and not contact >> tiles[u] & 1]

    def _stands(self, unit: int, regiment: Regiment, steps: int, wanted: int = 0) -> int:
        """The tiles on which a unit could stop. The search ends at the nearest wanted ones."""
        spread, enemies = self._spread, self._occupied ^ self._friends[regiment.side]
        start = frontier = 1 << self.tiles[unit]
        ground, open_ground = self.board.walkable & ~enemies & ~start, ~spread(enemies)
        reached, wanted = 0, wanted & ~self._occupied
        for _ in range(steps):
            frontier = spread(frontier) & ground & ~reached
            reached |= frontier
            if frontier & wanted:
                break
            frontier &= open_ground
        return reached & ~self._occupied | start

    def _choose(self, regiment: Regiment, tiles: int) -> int:
        return (tiles & -tiles if self._home_is_low[regiment.owner] else tiles).bit_length() - 1

    def _put(self, unit: int, regiment: Regiment, tiles: int) -> None:
        """Move a unit to one of those tiles, unless it is on one."""
        start = self.tiles[unit]
        if not tiles >> start & 1:
            self.tiles[unit] = end = self._choose(regiment, tiles)
            self._on[end] = unit
            change = 1 << start | 1 << end
            self._occupied ^= change
            self._friends[regiment.side] ^= change

    def _approach(self, unit: int, regiment: Regiment, goals: int) -> None:
        stands, walkable = (
            self._stands(unit, regiment, regiment.stats.movement),
            self.board.walkable,
        )
        while not goals & stands:
            if goals == (goals := self._spread(goals) & walkable):
                return
        nearest = goals & stands
        self._put(unit, regiment, nearest & ~self.contact(regiment) or nearest)

    def _engage(self, unit: int, regiment: Regiment, steps: int, beside: int) -> bool:
        """Move a unit to the nearest of those tiles, if any is within so many steps."""
        if not beside & self.board.grid.rings[1, steps][self.tiles[unit]]:
            return False
        if found := self._stands(unit, regiment, steps, beside) & beside:
            self._put(unit, regiment, found)
        return bool(found)

    def _retreat(self, regiment: Regiment) -> None:
        for unit in self.living(regiment):
            stands, near = (
                self._stands(unit, regiment, regiment.stats.movement),
                self.enemies(regiment),
            )
            while near and stands & ~(wider := self._spread(near)):
                near = wider
            self._put(unit, regiment, stands & ~near)

    def _charge(self, given: list[tuple[Regiment, Order]], loaded: list[int]) -> set[int]:
        """Play the charges and the shots at them. Gives the units that have the bonus."""
        charges = [(r, self.regiments[aim]) for r, (kind, aim) in given if kind == CHARGE]
        free = {unit for regiment, _ in charges for unit in self._free(regiment)}
        chargers = set()
        for regiment, target in charges:
            quarry = self.tiles_of(target)
            beside, rush = self._spread(quarry), regiment.stats.movement + regiment.bonus
            for unit in self._free(regiment):
                start = self.tiles[unit]
                if not self._engage(unit, regiment, rush, beside):
                    self._approach(unit, regiment, quarry)
                for shooter in self._covering(unit, start, loaded) if loaded else ():
                    loaded.remove(shooter)
                    self._strike(shooter, unit, self._of[shooter].stats.far)
            chargers |= {u for u in regiment.members if u in free and beside >> self.tiles[u] & 1}
        return chargers

    def _covering(self, charger: int, start: int, loaded: list[int]) -> Iterator[int]:
        """The supporters whose range a charger has entered, for as long as it lives."""
        rings, end = self.board.grid.rings, self.tiles[charger]
        for shooter in loaded.copy() if end != start else ():
            regiment, tile = self._of[shooter], self.tiles[shooter]
            others = self.enemies(regiment) & ~(1 << end)
            if (
                self.hp[charger]
                and regiment.side != self._of[charger].side
                and rings[1, regiment.stats.far][tile] >> end & 1
                and not rings[1, 1][tile] & others
            ):
                yield shooter

    def _join(self, given: list[tuple[Regiment, Order]]) -> None:
        for regiment, (kind, _) in given:
            if regiment.stats.far > 1 or kind == RETREAT:
                continue
            if kind == SUPPORT:
                fighting = self.enemies(regiment) & self._spread(self._friends[regiment.side])
                for unit in self._free(regiment) if fighting else ():
                    steps = (regiment.stats.movement + 1) // 2
                    self._engage(unit, regiment, steps, self._spread(fighting))
            if (contact := self.contact(regiment)) & self.tiles_of(regiment):
                for unit in self._free(regiment):
                    self._engage(unit, regiment, 1, contact)

    # Fighting

    def _shoot(self, unit: int, moved: bool) -> bool:
        """Shoot at the nearest enemy in range. Tells whether the unit has no shot left."""
        regiment, tile = self._of[unit], self.tiles[unit]
        stats, enemies, rings = regiment.stats, self.enemies(regiment), self.board.grid.rings
        far = stats.far + stats.mountain_range * (self.board.masks[MOUNTAIN] >> tile & 1)
        for apart in range(max(2, stats.near), far + 1):
            if targets := rings[apart, apart][tile] & enemies:
                self._strike(unit, self._weakest(targets), apart, moved=moved)
                return True
        return False

    def _fight(self, regiment: Regiment, quarry: int, chargers: set[int]) -> None:
        beside = self.board.grid.rings[1, 1]
        for unit in regiment.members:
            if self.hp[unit] and (targets := beside[self.tiles[unit]] & self.enemies(regiment)):
                self._strike(
                    unit, self._weakest(targets & quarry or targets), 1, charging=unit in chargers
                )

    def _weakest(self, tiles: int) -> int:
        return min([self._on[tile] for tile in tiles_in(tiles)], key=self.hp.__getitem__)

    def _strike(
        self, unit: int, victim: int, apart: int, *, charging: bool = False, moved: bool = False
    ) -> None:
        stats, regiment, tile = self._of[unit].stats, self._of[victim], self.tiles[victim]
        weakened = 2 * self.hp[unit] <= stats.health * PARTS
        in_forest = bool(self.board.masks[FOREST] >> tile & 1)
        blow = stats.code, regiment.stats.code, apart, charging, moved, weakened, in_forest
        self.hp[victim] = left = max(0, self.hp[victim] - self._damages[blow])
        if not left:
            self._occupied ^= 1 << tile
            self._friends[regiment.side] ^= 1 << tile

    def apart(self, first: Regiment, second: Regiment) -> int:
        """The least distance between two regiments in the position."""
        units = self.units
        return min(
            distance(units[a].at, units[b].at) for a in first.members for b in second.members
        )


def _steps_a_turn(rules: Ruleset, kind: str) -> int:
    """How far a unit walks over plain ground."""
    plain = rules.step_costs[PLAIN]
    return max(1, rules.units[kind].movement * rules.step_scale // plain)
