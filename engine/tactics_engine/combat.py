"""Attacks: their range, their damage and the counterattack.

`forecast` lists every outcome of an attack and `attack` draws one. Both take them from
`damage_odds` and `counterattacks`, so a forecast is exact.
"""

from collections.abc import Callable, Sequence
from fractions import Fraction
from functools import cache

from tactics_engine.board import FOREST, MOUNTAIN
from tactics_engine.dice import Dice
from tactics_engine.elimination import set_unit_hp
from tactics_engine.events import Attacked, Event
from tactics_engine.forecasts import CERTAIN, AttackOutcome, DamageOdds, Forecast
from tactics_engine.grid import distance, tiles_in
from tactics_engine.mechanic import DamageStep, Hit, Ratio
from tactics_engine.state import State
from tactics_engine.units import Unit

Counterattack = tuple[Fraction, int, bool]  # its chance, its damage, and whether it was evaded
_NO_COUNTERATTACK: tuple[Counterattack, ...] = ((CERTAIN, 0, False),)


def attack_range(state: State, kind: str, tile: int) -> tuple[int, int]:
    """The least and greatest distance at which a unit on that tile can attack on level ground."""
    stats = state.rules.units[kind]
    if stats.mountain_range and state.board.masks[MOUNTAIN] >> tile & 1:
        return stats.near, stats.far + stats.mountain_range
    return stats.near, stats.far


def height_bonus(state: State, kind: str, tile: int, target: int) -> int:
    """The range that a unit gains by standing above its target."""
    above = state.board.height(tile) - state.board.height(target)
    return state.rules.extra_range(state.rules.units[kind], above)


def in_range(state: State, kind: str, tile: int, targets: int) -> int:
    """Filter a mask of targets down to those within a unit's attack range."""
    rules, grid = state.rules, state.board.grid
    near, far = limits = attack_range(state, kind, tile)
    found = targets & grid.rings[limits][tile]
    if rules.aimers:
        for target in tiles_in(targets & grid.ring(tile, near, rules.longest_range[kind]) ^ found):
            apart = distance(grid.points[tile], grid.points[target])
            found |= (apart <= far + height_bonus(state, kind, tile, target)) << target
    return found


def unblocked(state: State, explored: int, kind: str, tile: int, targets: int) -> int:
    """Filter a mask of targets down to those to which a unit has a line of sight."""
    for mechanic in state.rules.aimers:
        for target in tiles_in(targets):
            targets ^= mechanic.blocks_shot(state.board, explored, kind, tile, target) << target
    return targets


def strikable(state: State, kind: str, tile: int, targets: int) -> int:
    """Filter targets by both range and line of sight, as if the whole board were explored."""
    found = in_range(state, kind, tile, targets)
    return unblocked(state, -1, kind, tile, found) if state.rules.aimers else found


def _hp_scaling(hit: Hit) -> Ratio | None:
    return hit.striker.hp, hit.state.rules.units[hit.striker.kind].health


def _counter(hit: Hit) -> Ratio | None:
    return (hit.state.rules.counter_percent, 100) if hit.is_counter else None


def _charge(hit: Hit) -> Ratio | None:
    rules, trip = hit.state.rules, hit.striker.trip
    if hit.is_counter or "charge" not in rules.units[hit.striker.kind].traits:
        return None
    return (100 + rules.charge_percent, 100) if trip and trip.run_up >= rules.charge_tiles else None


def _flank(hit: Hit) -> Ratio | None:
    state, striker = hit.state, hit.striker
    if hit.is_counter or "flank" not in state.rules.units[striker.kind].traits:
        return None
    helpers = state.friends(striker.owner) & ~(1 << striker.tile)
    flanked = helpers & state.board.grid.ring(hit.victim.tile, 1, 1)
    return (100 + state.rules.flank_percent, 100) if flanked else None


def _attack_buff(hit: Hit) -> Ratio | None:
    if not hit.striker.attack_buff:
        return None
    return 100 + hit.state.rules.abilities["attack_buff"].amount, 100


def _defence(hit: Hit) -> Ratio | None:
    rules = hit.state.rules
    absorbed = rules.defence_percent * rules.units[hit.victim.kind].defence
    return 100 - min(rules.max_defence_percent, absorbed), 100


def _defence_buff(hit: Hit) -> Ratio | None:
    if not hit.victim.defence_buff:
        return None
    return 100 - hit.state.rules.abilities["defence_buff"].amount, 100


_MULTIPLIERS: dict[str, Callable[[Hit], Ratio | None]] = {
    "wounds": _hp_scaling,
    "counter": _counter,
    "charge": _charge,
    "flank": _flank,
    "attack_buff": _attack_buff,
    "defence": _defence,
    "defence_buff": _defence_buff,
}


def multipliers(hit: Hit) -> list[tuple[DamageStep, Ratio]]:
    """The damage steps that apply to a hit, in the Ruleset's order, each with its ratio."""
    rules, applied = hit.state.rules, []
    for step in rules.damage_steps:
        name = step.name
        if name in _MULTIPLIERS:
            ratio = _MULTIPLIERS[name](hit)
        else:
            ratio = rules.own_steps[name].multiplier(name, hit)
        if ratio is not None:
            applied.append((step, ratio))
    return applied


def fixed_damage(hit: Hit) -> tuple[int, tuple[str, ...]]:
    """A hit's damage without dice, and the names of the damage steps that apply."""
    value, divisor = hit.state.rules.units[hit.striker.kind].attack_at(hit.distance), 1
    names = []
    for step, ratio in multipliers(hit):
        names.append(step.name)
        value, divisor = value * ratio[0], divisor * ratio[1]
        if step.rounded:
            value, divisor = max(step.at_least, value // divisor), 1
    return value // divisor, tuple(names)


def damage_odds(hit: Hit) -> DamageOdds:
    """Each amount of damage that a hit can do, with its chance."""
    if roller := hit.state.rules.roller:
        return roller.roll(hit)
    damage, modifiers = fixed_damage(hit)
    return DamageOdds(((CERTAIN, damage),), modifiers)


def counterattacks(
    state: State, attacker: Unit, target: Unit, left: int
) -> Sequence[Counterattack]:
    """Each way in which the target's counterattack can go, once a hit has left it `left` HP."""
    # Range alone keeps melee units from countering an Archer, which never strikes from beside them.
    if not left or target.paralysis:
        return _NO_COUNTERATTACK
    if not strikable(state, target.kind, target.tile, 1 << attacker.tile):
        return _NO_COUNTERATTACK
    rules, apart = state.rules, distance(attacker.at, target.at)
    counters = damage_odds(Hit(state, target.with_hp(left), attacker, apart, True)).amounts
    if "evade" not in rules.units[attacker.kind].traits:
        return [(chance, counter, False) for chance, counter in counters]
    in_forest = state.board.masks[FOREST] >> attacker.tile & 1
    evade, caught = _odds(rules.forest_evade_percent if in_forest else rules.evade_percent)
    return [
        *((_both(each, caught), counter, False) for each, counter in counters),
        (evade, 0, True),
    ]


def forecast(state: State, attacker: Unit, target: Unit) -> Forecast:
    """Work out every outcome of an attack, without changing the position."""
    apart = distance(attacker.at, target.at)
    amounts, modifiers = damage_odds(Hit(state, attacker, target, apart, False))
    outcomes = []
    for chance, damage in amounts:
        left = max(0, target.hp - damage)
        for odds, counter, evaded in counterattacks(state, attacker, target, left):
            hp = max(0, attacker.hp - counter)
            outcomes.append(AttackOutcome(_both(chance, odds), damage, left, counter, hp, evaded))
    expected = Forecast(tuple(outcomes), modifiers)
    if not state.rules.mechanics:
        return expected
    return expected.followed_by(
        (name, outcome.chance * chance)
        for mechanic in state.rules.mechanics
        for outcome in outcomes
        for name, chance in mechanic.sequels(attacker, target, outcome, state.rules).items()
    )


def _both(first: Fraction, second: Fraction) -> Fraction:
    """The chance that two independent things both happen."""
    # Most hits are certain, and multiplying fractions is slow.
    return second if first is CERTAIN else first if second is CERTAIN else first * second


@cache
def _odds(percent: int) -> tuple[Fraction, Fraction]:
    return Fraction(percent, 100), Fraction(100 - percent, 100)


def attack(state: State, attacker: Unit, target: Unit, dice: Dice) -> list[Event]:
    """Play an attack and its counterattack. Each takes one roll, if it can go more than one way."""
    apart = distance(attacker.at, target.at)
    amounts, modifiers = damage_odds(Hit(state, attacker, target, apart, False))
    _, damage = amounts[dice.roll([each[0] for each in amounts]) if len(amounts) > 1 else 0]
    left = max(0, target.hp - damage)
    counters = counterattacks(state, attacker, target, left)
    _, counter, evaded = counters[dice.roll([each[0] for each in counters]) if counters[1:] else 0]
    hp = max(0, attacker.hp - counter)
    attacked = Attacked(attacker.ref, target.ref, damage, left, counter, hp, evaded, modifiers)
    events: list[Event] = [attacked, *set_unit_hp(state, target, left)]
    return events + set_unit_hp(state, attacker, hp) if counter else events
