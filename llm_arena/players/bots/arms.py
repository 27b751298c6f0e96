"""What each kind of unit is worth and can do to each other kind, asked of the engine once."""

from dataclasses import dataclass, replace
from functools import lru_cache
from math import isqrt
from typing import NamedTuple

from llm_arena.players.bots.prospects import mean_blow
from llm_arena.players.bots.weights import Weights
from tactics_engine import Ruleset, State
from tactics_engine.board import MOUNTAIN, PLAIN, Board
from tactics_engine.grid import Grid, Lazy
from tactics_engine.ruleset import CLASSIC
from tactics_engine.units import Trip, Unit

# A unit as far as a blow depends on it: its type, its two buffs, and its HP if wounds weaken it.
Profile = tuple[str, bool, bool, int]

CHARGE, FLANK, HEIGHT, MOVE = 1, 2, 3, 4


class Strike(NamedTuple):
    stands: Lazy[int, int]  # for each tile of the target, where the blow can come from
    needs: int  # CHARGE, FLANK, HEIGHT or 0
    damage: int
    counter: int  # on average, if the target survives and is not paralyzed


@dataclass(slots=True, eq=False)
class Arm:
    """One profile, ready for the loops of a search."""

    profile: Profile
    walk: Lazy[int, int]  # for each tile, those within its movement on open ground
    zone: Lazy[int, int]  # and those that it could then hit
    range: int
    stuns: bool
    strikes: Lazy["Arm", tuple[Strike, ...]]  # against each other arm, best first


class Armoury:
    def __init__(self, rules: Ruleset, grid: Grid, weights: Weights) -> None:
        self._rules, self._grid = rules, grid
        self.arms = Lazy(self._arm)
        self.worth = {kind: _worth(rules, kind, weights) for kind in rules.units}
        self._alive = weights.alive
        self._wounds_weaken = rules.damage_model == "hp_scaled" or "weakened" in rules.in_play

    def arm(self, unit: Unit) -> Arm:
        hp = unit.hp if self._wounds_weaken else 0
        return self.arms[unit.kind, unit.attack_buff > 0, unit.defence_buff > 0, hp]

    def value(self, kind: str, hp: int) -> int:
        health = self._rules.units[kind].health
        share = self._alive * health + (100 - self._alive) * hp
        return self.worth[kind] * share // (100 * health) if hp else 0

    def _arm(self, profile: Profile) -> Arm:
        stats, steps = self._rules.units[profile[0]], self._rules.most_steps[profile[0]]
        far, rings = stats.far + stats.mountain_range, self._grid.rings
        strikes: Lazy[Arm, tuple[Strike, ...]] = Lazy(lambda at: self._strikes(profile, at.profile))
        return Arm(
            profile,
            rings[0, steps],
            rings[0, steps + far],
            far,
            "paralyze" in stats.abilities,
            strikes,
        )

    def _strikes(self, striker: Profile, victim: Profile) -> tuple[Strike, ...]:
        stats = self._rules.units[striker[0]]
        boosts = [need for need, trait in _BOOSTS.items() if trait in stats.traits]
        spans: dict[tuple[int, int, int], list[int]] = {}
        for apart in range(stats.near, stats.far + stats.mountain_range + 1):
            for need in [HEIGHT] if apart > stats.far else [0, *boosts]:
                blow = _blow(self._rules, striker, victim, apart, need)
                spans.setdefault((need, *blow), []).append(apart)
        strikes = [Strike(self._grid.rings[each[0], each[-1]], *key) for key, each in spans.items()]
        return tuple(sorted(strikes, key=lambda strike: strike.counter - strike.damage))


armoury = lru_cache(maxsize=16)(Armoury)

_BOOSTS = {CHARGE: "charge", FLANK: "flank"}


def _worth(rules: Ruleset, kind: str, weights: Weights) -> int:
    """The classic worth, scaled by what the rules in play do to the unit's HP and attack."""
    stats, classic = rules.units[kind], CLASSIC.units[kind]
    scale = 50 * stats.health // classic.health + 50 * (stats.attack + 5) // (classic.attack + 5)
    if rules.shuffle_percent:
        scale += 4 * (stats.defence - classic.defence) + 6 * (stats.movement - classic.movement)
    if any(step.shift for each in rules.mechanics for step in each.damage_steps) or rules.roller:
        scale = scale * _prowess(rules, kind) // _prowess(replace(rules, mechanics=()), kind)
    return int(getattr(weights, classic.name.lower())) * scale // 100


def _prowess(rules: Ruleset, kind: str) -> int:
    """What a type deals to a Warrior after moving, against what a Warrior deals to it."""
    own, usual = (kind, False, False, 0), ("W", False, False, 0)
    stats = rules.units[kind]
    dealt = _blow(rules, own, usual, min(2, stats.far), MOVE)[0]
    taken = _blow(rules, usual, own, 1, MOVE)[0]
    return isqrt(10_000 * (dealt + 1) // (taken + 1))


def _blow(
    rules: Ruleset, striker: Profile, victim: Profile, apart: int, need: int
) -> tuple[int, int]:
    """Stages the attack on a strip of land, so that the engine's own forecast gives the numbers."""
    board = Board.from_rows([[MOUNTAIN if need == HEIGHT else PLAIN] + [PLAIN] * (apart + 1)])
    state = State(
        rules, board, False, None, ((), (1,), (2,)), 0, 1, [], [], {}, [0, 0, 0], [], {}, {}
    )

    def stand(owner: int, profile: Profile, tile: int) -> Unit:
        kind, attack_buff, defence_buff, hp = profile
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
    return mean_blow(state, attacker, target)
