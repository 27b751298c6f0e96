"""Unit statistics and prices that are drawn for each game, so that none can be known by heart."""

from dataclasses import replace
from random import Random

from tactics_engine.dice import stream
from tactics_engine.ruleset import Ruleset, UnitType
from tactics_engine.settings import LARGEST

SHUFFLE_PERCENT = 40
_PRICE_STEP = 10


def shuffled(rules: Ruleset, seed: int) -> Ruleset:
    """The rules of the game with that seed. They keep no trace of it, since it decides the dice."""
    if not rules.shuffle_percent:
        return rules
    usual, random = rules.unshuffled or rules.unit_types, stream(seed, "rules")
    drawn = {unit.code: _draw(unit, rules.shuffle_percent, random) for unit in usual}
    # Seat 1 starts without income, and must not lose its first turn to the prices.
    cheapest = min((drawn[code] for code in rules.enabled_units), key=lambda unit: unit.cost)
    if any(unit.cost <= rules.starting_gold for unit in usual if unit.code in rules.enabled_units):
        drawn[cheapest.code] = replace(cheapest, cost=min(cheapest.cost, rules.starting_gold))
    return replace(rules, unit_types=tuple(drawn.values()), unshuffled=usual)


def _draw(unit: UnitType, percent: int, random: Random) -> UnitType:
    def factor() -> int:
        return 100 - percent + int(random.random() * (2 * percent + 1))

    def scaled(value: int, by: int, step: int = 1) -> int:
        nearest = (value * by + 50 * step) // (100 * step) * step
        return value and min(LARGEST, max(1, nearest))

    power = factor()  # one draw for both of a Mage's attacks
    return replace(
        unit,
        attack=scaled(unit.attack, power),
        ranged_attack=unit.ranged_attack and scaled(unit.ranged_attack, power),
        cost=scaled(unit.cost, factor(), _PRICE_STEP),
        health=scaled(unit.health, factor()),
        movement=scaled(unit.movement, factor()),
        defence=scaled(unit.defence, factor()),
    )
