"""The bots' estimates of damage, and of what each type of unit is worth.

Every number comes from the engine. Under the classic rules damage depends on little but the two
units, so `CombatTables` caches it by type. A variant's mechanics make it depend on the tiles too,
so `VariantForecasts` asks tile by tile.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import lru_cache
from math import isqrt
from typing import NamedTuple

from llm_arena.players.bots.weights import BotWeights
from tactics_engine import Ruleset, State
from tactics_engine.board import MOUNTAIN, PLAIN, Board
from tactics_engine.combat import counterattacks, damage_odds, in_range, multipliers, unblocked
from tactics_engine.grid import Grid, Lazy, distance, tiles_in
from tactics_engine.lookahead import hazards_to
from tactics_engine.mechanic import Hit
from tactics_engine.movement import known_routes
from tactics_engine.ruleset import CLASSIC
from tactics_engine.units import Trip, Unit

# All of a unit that damage depends on: its type, its two buffs, and its HP if wounds weaken it.
ProfileKey = tuple[str, bool, bool, int]

# Conditions that an attack may need: a run-up, a friend by the target, a mountain, any move.
CHARGE, FLANK, HEIGHT, MOVE = 1, 2, 3, 4
_BONUS_TRAITS = {CHARGE: "charge", FLANK: "flank"}


class AttackPattern(NamedTuple):
    """One way for a unit to attack another: from where, on what condition, and to what effect."""

    stands: Lazy[int, int]  # for each tile of the target, where the attack can come from
    needs: int  # CHARGE, FLANK, HEIGHT or 0
    damage: int
    counter: int  # on average, if the target survives and is not paralyzed


@dataclass(slots=True, eq=False)
class CombatProfile:
    """Precomputed reach and attacks, shared by all units with the same `ProfileKey`."""

    key: ProfileKey
    walk: Lazy[int, int]  # for each tile, those within its movement on open ground
    zone: Lazy[int, int]  # and those that it could then hit
    range: int
    stuns: bool
    strikes: Lazy["CombatProfile", tuple[AttackPattern, ...]]  # by target, best first


class CombatTables:
    """Lazy lookup tables of combat profiles and unit values, for one rule set and board size."""

    def __init__(self, rules: Ruleset, grid: Grid, weights: BotWeights) -> None:
        self._rules, self._grid = rules, grid
        self.profiles = Lazy(self._build_profile)
        self.worth = {kind: _worth(rules, kind, weights) for kind in rules.units}
        self._survival_share = weights.survival_share
        self._wounds_weaken = rules.damage_model == "hp_scaled" or "weakened" in rules.in_play

    def profile(self, unit: Unit) -> CombatProfile:
        hp = unit.hp if self._wounds_weaken else 0
        return self.profiles[unit.kind, unit.attack_buff > 0, unit.defence_buff > 0, hp]

    def value(self, kind: str, hp: int) -> int:
        """What a unit of this type is worth at this HP, in gold."""
        health = self._rules.units[kind].health
        share = self._survival_share * health + (100 - self._survival_share) * hp
        return self.worth[kind] * share // (100 * health) if hp else 0

    def _build_profile(self, key: ProfileKey) -> CombatProfile:
        stats, steps = self._rules.units[key[0]], self._rules.most_steps[key[0]]
        far, rings = stats.far + stats.mountain_range, self._grid.rings
        strikes: Lazy[CombatProfile, tuple[AttackPattern, ...]] = Lazy(
            lambda at: self._strikes(key, at.key)
        )
        return CombatProfile(
            key,
            rings[0, steps],
            rings[0, steps + far],
            far,
            "paralyze" in stats.abilities,
            strikes,
        )

    def _strikes(self, striker: ProfileKey, victim: ProfileKey) -> tuple[AttackPattern, ...]:
        stats = self._rules.units[striker[0]]
        bonuses = [need for need, trait in _BONUS_TRAITS.items() if trait in stats.traits]
        spans: dict[tuple[int, int, int], list[int]] = {}
        for apart in range(stats.near, stats.far + stats.mountain_range + 1):
            for need in [HEIGHT] if apart > stats.far else [0, *bonuses]:
                result = _measure_attack(self._rules, striker, victim, apart, need)
                spans.setdefault((need, *result), []).append(apart)
        strikes = [
            AttackPattern(self._grid.rings[each[0], each[-1]], *key) for key, each in spans.items()
        ]
        return tuple(sorted(strikes, key=lambda strike: strike.counter - strike.damage))


combat_tables = lru_cache(maxsize=16)(CombatTables)  # shared between turns and games


def _worth(rules: Ruleset, kind: str, weights: BotWeights) -> int:
    """A type's value at full HP: its tuned weight, scaled by how the rules change the unit."""
    stats, classic = rules.units[kind], CLASSIC.units[kind]
    scale = 50 * stats.health // classic.health + 50 * (stats.attack + 5) // (classic.attack + 5)
    if rules.shuffle_percent:
        scale += 4 * (stats.defence - classic.defence) + 6 * (stats.movement - classic.movement)
    if any(step.shift for each in rules.mechanics for step in each.damage_steps) or rules.roller:
        scale = (
            scale * _damage_ratio(rules, kind) // _damage_ratio(replace(rules, mechanics=()), kind)
        )
    return int(getattr(weights, classic.name.lower())) * scale // 100


def _damage_ratio(rules: Ruleset, kind: str) -> int:
    """Rates a type by what it deals to a Warrior after moving, over what a Warrior deals to it."""
    own, usual = (kind, False, False, 0), ("W", False, False, 0)
    stats = rules.units[kind]
    dealt = _measure_attack(rules, own, usual, min(2, stats.far), MOVE)[0]
    taken = _measure_attack(rules, usual, own, 1, MOVE)[0]
    return isqrt(10_000 * (dealt + 1) // (taken + 1))


def _measure_attack(
    rules: Ruleset, striker: ProfileKey, victim: ProfileKey, apart: int, need: int
) -> tuple[int, int]:
    """The mean damage and counter of an attack, measured by staging it on a strip of land."""
    board = Board.from_rows([[MOUNTAIN if need == HEIGHT else PLAIN] + [PLAIN] * (apart + 1)])
    state = State(
        rules, board, False, None, ((), (1,), (2,)), 0, 1, [], [], {}, [0, 0, 0], [], {}, {}
    )

    def stand(owner: int, key: ProfileKey, tile: int) -> Unit:
        kind, attack_buff, defence_buff, hp = key
        state.place(
            Unit(
                owner, kind, tile, tile, (tile, 0), hp or rules.units[kind].health,
                attack_buff=attack_buff, defence_buff=defence_buff,
            )
        )  # fmt: skip
        return state.units[tile]

    attacker, target = stand(1, striker, 0), stand(2, victim, apart)
    if need == FLANK:
        stand(1, striker, apart + 1)
    if need in (CHARGE, MOVE):
        run_up = rules.charge_tiles if need == CHARGE else 1
        attacker = attacker._replace(trip=Trip(apart + 1, run_up, 0, False, False))
    return mean_damage(state, attacker, target)


def mean_damage(state: State, attacker: Unit, target: Unit) -> tuple[int, int]:
    """The average damage, and the average counter should the target survive that."""
    apart = distance(attacker.at, target.at)
    amounts = damage_odds(Hit(state, attacker, target, apart, False)).amounts
    damage = round(sum(chance * amount for chance, amount in amounts))
    replies = counterattacks(state, attacker, target, max(1, target.hp - damage))
    return damage, round(sum(chance * counter for chance, counter, _ in replies))


class VariantForecasts:
    """Cached forecasts of attacks and of harmful routes under a variant's mechanics.

    It is valid for one plan, during which the board and the mechanics' own state do not change.
    """

    def __init__(self, start: State) -> None:
        self._explored = start.board.explored
        self._stands: dict[tuple[str, int], int] = {}
        self._attacks: dict[tuple[Unit, int, Unit, bool], tuple[int, int]] = {}
        self._route_damage: dict[tuple[Unit, int], dict[int, int]] = {}

    def attacks(
        self, state: State, unit: Unit, stands: int, target: Unit
    ) -> Iterator[tuple[int, int, int]]:
        """Each tile in `stands` from which the unit can attack, with its damage and counter."""
        grid = state.board.grid
        helpers = (state.friends(unit.owner) ^ 1 << unit.tile) & grid.ring(target.tile, 1, 1)
        for stand in tiles_in(stands & self._in_range_of(state, unit.kind, target.tile)):
            key = unit, stand, target, bool(helpers)
            if key not in self._attacks:
                there, at = state.copy(), grid.points[stand]
                trip = Trip(unit.tile, distance(unit.at, at), 0, False, False)
                there.remove(unit)
                there.place(unit if stand == unit.tile else unit.moved(stand, at, trip))
                self._attacks[key] = mean_damage(there, there.units[stand], target)
            yield stand, *self._attacks[key]

    def in_sight(self, state: State, kind: str, stands: int, target: int) -> int:
        """The tiles in `stands` that have a line of sight to the target."""
        clear = (unblocked(state, self._explored, kind, t, 1 << target) for t in tiles_in(stands))
        return sum(bool(seen) << stand for stand, seen in zip(tiles_in(stands), clear, strict=True))

    def route_damage(self, state: State, unit: Unit) -> dict[int, int]:
        """The HP that a unit can expect to lose on its way to each tile that has no safe route."""
        if not state.rules.perilous or unit.trip:
            return {}
        routes = known_routes(state, unit)
        key = unit, routes.costs.enemies
        if key not in self._route_damage:
            self._route_damage[key] = {
                tile: expected_route_damage(state, unit, tile) for tile in tiles_in(routes.harmful)
            }
        return self._route_damage[key]

    def _in_range_of(self, state: State, kind: str, target: int) -> int:
        if (kind, target) not in self._stands:
            near = state.board.grid.ring(target, 1, state.rules.longest_range[kind])
            stands = sum(bool(in_range(state, kind, t, 1 << target)) << t for t in tiles_in(near))
            self._stands[kind, target] = self.in_sight(state, kind, stands, target)
        return self._stands[kind, target]


def expected_route_damage(state: State, unit: Unit, tile: int) -> int:
    """The HP that a unit can expect to lose on its way to a tile, rounded up so any risk counts."""
    return -(-sum(hazard.chance * hazard.damage for hazard in hazards_to(state, unit, tile)) // 1)


def damage_multiplier(state: State, enemy: Unit, unit: Unit, tile: int) -> Fraction:
    """The factor by which a variant's mechanics scale an enemy's attack on a unit at this tile."""
    there = unit._replace(tile=tile, at=state.board.grid.points[tile], tags=())
    share = Fraction(1)
    for step, ratio in multipliers(Hit(state, enemy, there, 1, False)):
        if step.name in state.rules.own_steps and not step.shift:
            share *= Fraction(*ratio)
    return share
