"""What a variant's mechanics make of one order, asked of the engine tile by tile.

Under the classic rules a blow depends on little but the two units, and `arms` has it in tables.
"""

from collections.abc import Iterator
from fractions import Fraction

from tactics_engine import State
from tactics_engine.combat import counterattacks, damage_odds, in_range, multipliers, unblocked
from tactics_engine.grid import distance, tiles_in
from tactics_engine.lookahead import hazards_to
from tactics_engine.mechanic import Hit
from tactics_engine.movement import known_routes
from tactics_engine.units import Trip, Unit


def mean_blow(state: State, attacker: Unit, target: Unit) -> tuple[int, int]:
    """The average damage, and the average counter should the target survive that."""
    apart = distance(attacker.at, target.at)
    amounts = damage_odds(Hit(state, attacker, target, apart, False)).amounts
    damage = round(sum(chance * amount for chance, amount in amounts))
    replies = counterattacks(state, attacker, target, max(1, target.hp - damage))
    return damage, round(sum(chance * counter for chance, counter, _ in replies))


class Prospects:
    """For one plan, in which the board and the mechanics' ledger stay as they are."""

    def __init__(self, start: State) -> None:
        self._explored = start.board.explored
        self._stands: dict[tuple[str, int], int] = {}
        self._blows: dict[tuple[Unit, int, Unit, bool], tuple[int, int]] = {}
        self._tolls: dict[tuple[Unit, int], dict[int, int]] = {}

    def blows(
        self, state: State, unit: Unit, stands: int, target: Unit
    ) -> Iterator[tuple[int, int, int]]:
        """Each of the stands from which a unit can strike, with the damage and the counter."""
        grid = state.board.grid
        helpers = (state.friends(unit.owner) ^ 1 << unit.tile) & grid.ring(target.tile, 1, 1)
        for stand in tiles_in(stands & self._in_range_of(state, unit.kind, target.tile)):
            key = unit, stand, target, bool(helpers)
            if key not in self._blows:
                there, at = state.copy(), grid.points[stand]
                trip = Trip(unit.tile, distance(unit.at, at), 0, False, False)
                there.remove(unit)
                there.place(unit if stand == unit.tile else unit.moved(stand, at, trip))
                self._blows[key] = mean_blow(there, there.units[stand], target)
            yield stand, *self._blows[key]

    def in_sight(self, state: State, kind: str, stands: int, target: int) -> int:
        """Those of the stands from which nothing blocks the way to a target."""
        clear = (unblocked(state, self._explored, kind, t, 1 << target) for t in tiles_in(stands))
        return sum(bool(seen) << stand for stand, seen in zip(tiles_in(stands), clear, strict=True))

    def tolls(self, state: State, unit: Unit) -> dict[int, int]:
        """The HP that a unit can expect to lose on its way to each tile that has no safe route."""
        if not state.rules.perilous or unit.trip:
            return {}
        routes = known_routes(state, unit)
        key = unit, routes.costs.enemies
        if key not in self._tolls:
            self._tolls[key] = {
                tile: expected_toll(state, unit, tile) for tile in tiles_in(routes.harmful)
            }
        return self._tolls[key]

    def _in_range_of(self, state: State, kind: str, target: int) -> int:
        if (kind, target) not in self._stands:
            near = state.board.grid.ring(target, 1, state.rules.longest_range[kind])
            stands = sum(bool(in_range(state, kind, t, 1 << target)) << t for t in tiles_in(near))
            self._stands[kind, target] = self.in_sight(state, kind, stands, target)
        return self._stands[kind, target]


def expected_toll(state: State, unit: Unit, tile: int) -> int:
    """Rounded up, so that no risk counts for nothing."""
    return -(-sum(peril.chance * peril.damage for peril in hazards_to(state, unit, tile)) // 1)


def exposure(state: State, enemy: Unit, unit: Unit, tile: int) -> Fraction:
    """What the ground and the like do to an enemy's blow against a unit on a tile."""
    there = unit._replace(tile=tile, at=state.board.grid.points[tile], tags=())
    share = Fraction(1)
    for step, ratio in multipliers(Hit(state, enemy, there, 1, False)):
        if step.name in state.rules.own_steps and not step.shift:
            share *= Fraction(*ratio)
    return share
