"""Damage decided by pools of six-sided dice, attack against defence."""

from dataclasses import dataclass
from fractions import Fraction
from functools import lru_cache
from math import comb

from tactics_engine.combat import multipliers
from tactics_engine.errors import RulesError
from tactics_engine.forecasts import DamageOdds, add_up
from tactics_engine.mechanic import Hit, Mechanic, number
from tactics_engine.ruleset import Ruleset

MOST_DICE = 40
HP_A_WOUND = 3


@dataclass(frozen=True)
class DicePools(Mechanic):
    """Units roll a die for each point of attack or defence. Each unblocked success is a wound."""

    name = "dice_pools"
    wording = "variant_wartiles.jinja"
    success: int = number(4, 2, 6)  # the least roll that succeeds, before bonuses
    wound: int = number(HP_A_WOUND, 1)  # in HP

    def check_rules(self, rules: Ruleset) -> None:
        for unit in rules.unit_types:
            dice = max(unit.attack, unit.ranged_attack or 0, unit.defence)
            if not rules.unshuffled:  # as many as a seed could make it
                dice = (dice * (100 + rules.shuffle_percent) + 50) // 100
            if dice > MOST_DICE:
                raise RulesError(
                    f"A {unit.name} would roll {dice} dice, and the most is {MOST_DICE}. Lower its "
                    "attack and defence, or switch dice_pools off."
                )

    def roll(self, hit: Hit) -> DamageOdds:
        units = hit.state.rules.units
        dice = units[hit.striker.kind].attack_at(hit.distance)
        bonus = guard = 0
        times, over = self.wound, 1
        applied = multipliers(hit)
        for step, (numerator, denominator) in applied:
            if step.shift or step.guard:
                bonus, guard = bonus + step.shift, guard + step.guard
            elif step.name == "counter":
                dice = dice * numerator // denominator
            elif step.name != "defence":
                times, over = times * numerator, over * denominator
        defence = units[hit.victim.kind].defence
        amounts = _pool_odds(dice, self.faces(bonus), defence, self.faces(guard), times, over)
        return DamageOdds(amounts, tuple(step.name for step, _ in applied))

    def faces(self, bonus: int) -> int:
        """How many faces of a die succeed. A 6 always does, and a 1 never."""
        return min(5, max(1, 7 - self.success + bonus))


@lru_cache(maxsize=4096)
def _pool_odds(
    attack: int, hitting: int, defence: int, saving: int, times: int, over: int
) -> tuple[tuple[Fraction, int], ...]:
    """The chance of each damage, for `attack` dice against `defence` dice.

    `hitting` and `saving` are the faces that succeed, and a wound costs `times / over` HP.
    """
    ways = [0] * (attack + 1)  # of each number of wounds
    for hits, hit_ways in enumerate(_successes(attack, hitting)):
        for saves, save_ways in enumerate(_successes(defence, saving)):
            ways[max(0, hits - saves)] += hit_ways * save_ways
    odds = add_up(
        (wounds and max(1, wounds * times // over), Fraction(count, 6 ** (attack + defence)))
        for wounds, count in enumerate(ways)
    )
    return tuple((chance, damage) for damage, chance in odds)


def _successes(dice: int, faces: int) -> list[int]:
    """For each number of successes, how many of the possible rolls give it."""
    return [comb(dice, n) * faces**n * (6 - faces) ** (dice - n) for n in range(dice + 1)]
