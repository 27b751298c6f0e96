"""Attacks. The same two functions give a forecast its exact outcomes, and a hit its choices."""

from collections.abc import Callable, Sequence
from fractions import Fraction
from functools import cache

from tactics_engine.board import FOREST, MOUNTAIN
from tactics_engine.dice import Dice
from tactics_engine.elimination import wound
from tactics_engine.events import Attacked, Event
from tactics_engine.forecasts import CERTAIN, Forecast, Harm, Outcome
from tactics_engine.grid import distance, tiles_in
from tactics_engine.mechanic import Blow, DamageStep, Ratio
from tactics_engine.state import State
from tactics_engine.units import Unit

Answer = tuple[Fraction, int, bool]  # its chance, the counter's damage, and whether it was evaded
_UNANSWERED: tuple[Answer, ...] = ((CERTAIN, 0, False),)


def attack_range(state: State, kind: str, tile: int) -> tuple[int, int]:
    """The least and greatest distance at which a unit on that tile can strike one level with it."""
    stats = state.rules.units[kind]
    if stats.mountain_range and state.board.masks[MOUNTAIN] >> tile & 1:
        return stats.near, stats.far + stats.mountain_range
    return stats.near, stats.far


def height_bonus(state: State, kind: str, tile: int, target: int) -> int:
    above = state.board.height(tile) - state.board.height(target)
    return state.rules.extra_range(state.rules.units[kind], above)


def in_range(state: State, kind: str, tile: int, targets: int) -> int:
    """Those of the targets that are near enough to attack."""
    rules, grid = state.rules, state.board.grid
    near, far = span = attack_range(state, kind, tile)
    found = targets & grid.rings[span][tile]
    if rules.aimers:
        for target in tiles_in(targets & grid.ring(tile, near, rules.longest_range[kind]) ^ found):
            apart = distance(grid.points[tile], grid.points[target])
            found |= (apart <= far + height_bonus(state, kind, tile, target)) << target
    return found


def unblocked(state: State, explored: int, kind: str, tile: int, targets: int) -> int:
    """Those of the targets that nothing stands in the way of."""
    for mechanic in state.rules.aimers:
        for target in tiles_in(targets):
            targets ^= mechanic.blocks(state.board, explored, kind, tile, target) << target
    return targets


def strikable(state: State, kind: str, tile: int, targets: int) -> int:
    """Those of the targets that a unit could attack, had its player explored everything."""
    found = in_range(state, kind, tile, targets)
    return unblocked(state, -1, kind, tile, found) if state.rules.aimers else found


def _wounds(blow: Blow) -> Ratio | None:
    return blow.striker.hp, blow.state.rules.units[blow.striker.kind].health


def _counter(blow: Blow) -> Ratio | None:
    return (blow.state.rules.counter_percent, 100) if blow.is_counter else None


def _charge(blow: Blow) -> Ratio | None:
    rules, trip = blow.state.rules, blow.striker.trip
    if blow.is_counter or "charge" not in rules.units[blow.striker.kind].traits:
        return None
    return (100 + rules.charge_percent, 100) if trip and trip.run_up >= rules.charge_tiles else None


def _flank(blow: Blow) -> Ratio | None:
    state, striker = blow.state, blow.striker
    if blow.is_counter or "flank" not in state.rules.units[striker.kind].traits:
        return None
    helpers = state.friends(striker.owner) & ~(1 << striker.tile)
    flanked = helpers & state.board.grid.ring(blow.victim.tile, 1, 1)
    return (100 + state.rules.flank_percent, 100) if flanked else None


def _attack_buff(blow: Blow) -> Ratio | None:
    if not blow.striker.attack_buff:
        return None
    return 100 + blow.state.rules.abilities["attack_buff"].amount, 100


def _defence(blow: Blow) -> Ratio | None:
    rules = blow.state.rules
    absorbed = rules.defence_percent * rules.units[blow.victim.kind].defence
    return 100 - min(rules.max_defence_percent, absorbed), 100


def _defence_buff(blow: Blow) -> Ratio | None:
    if not blow.victim.defence_buff:
        return None
    return 100 - blow.state.rules.abilities["defence_buff"].amount, 100


_MULTIPLIERS: dict[str, Callable[[Blow], Ratio | None]] = {
    "wounds": _wounds,
    "counter": _counter,
    "charge": _charge,
    "flank": _flank,
    "attack_buff": _attack_buff,
    "defence": _defence,
    "defence_buff": _defence_buff,
}


def multipliers(blow: Blow) -> list[tuple[DamageStep, Ratio]]:
    """The steps that apply to a blow."""
    rules, applied = blow.state.rules, []
    for step in rules.damage_steps:
        name = step.name
        if name in _MULTIPLIERS:
            ratio = _MULTIPLIERS[name](blow)
        else:
            ratio = rules.own_steps[name].multiplier(name, blow)
        if ratio is not None:
            applied.append((step, ratio))
    return applied


def fixed_damage(blow: Blow) -> tuple[int, tuple[str, ...]]:
    """The damage where no dice decide it, and the names of the steps that apply."""
    value, divisor = blow.state.rules.units[blow.striker.kind].attack_at(blow.distance), 1
    names = []
    for step, ratio in multipliers(blow):
        names.append(step.name)
        value, divisor = value * ratio[0], divisor * ratio[1]
        if step.rounded:
            value, divisor = max(step.at_least, value // divisor), 1
    return value // divisor, tuple(names)


def harm(blow: Blow) -> Harm:
    if roller := blow.state.rules.roller:
        return roller.roll(blow)
    damage, modifiers = fixed_damage(blow)
    return Harm(((CERTAIN, damage),), modifiers)


def answers(state: State, attacker: Unit, target: Unit, left: int) -> Sequence[Answer]:
    """What the target can do in return, when a blow has left it that many HP."""
    # Range alone keeps melee units from countering an Archer, which never strikes from beside them.
    if not left or target.paralysis:
        return _UNANSWERED
    if not strikable(state, target.kind, target.tile, 1 << attacker.tile):
        return _UNANSWERED
    rules, apart = state.rules, distance(attacker.at, target.at)
    counters = harm(Blow(state, target.with_hp(left), attacker, apart, True)).amounts
    if "evade" not in rules.units[attacker.kind].traits:
        return [(chance, counter, False) for chance, counter in counters]
    in_forest = state.board.masks[FOREST] >> attacker.tile & 1
    evade, caught = _odds(rules.forest_evade_percent if in_forest else rules.evade_percent)
    return [
        *((_both(each, caught), counter, False) for each, counter in counters),
        (evade, 0, True),
    ]


def forecast(state: State, attacker: Unit, target: Unit) -> Forecast:
    apart = distance(attacker.at, target.at)
    amounts, modifiers = harm(Blow(state, attacker, target, apart, False))
    outcomes = []
    for chance, damage in amounts:
        left = max(0, target.hp - damage)
        for odds, counter, evaded in answers(state, attacker, target, left):
            hp = max(0, attacker.hp - counter)
            outcomes.append(Outcome(_both(chance, odds), damage, left, counter, hp, evaded))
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
    # Most blows are certain, and multiplying fractions is slow.
    return second if first is CERTAIN else first if second is CERTAIN else first * second


@cache
def _odds(percent: int) -> tuple[Fraction, Fraction]:
    return Fraction(percent, 100), Fraction(100 - percent, 100)


def attack(state: State, attacker: Unit, target: Unit, dice: Dice) -> list[Event]:
    """One roll for the blow and one for the answer, where there is a choice."""
    apart = distance(attacker.at, target.at)
    amounts, modifiers = harm(Blow(state, attacker, target, apart, False))
    _, damage = amounts[dice.roll([each[0] for each in amounts]) if len(amounts) > 1 else 0]
    left = max(0, target.hp - damage)
    replies = answers(state, attacker, target, left)
    _, counter, evaded = replies[dice.roll([each[0] for each in replies]) if replies[1:] else 0]
    hp = max(0, attacker.hp - counter)
    attacked = Attacked(attacker.ref, target.ref, damage, left, counter, hp, evaded, modifiers)
    events: list[Event] = [attacked, *wound(state, target, left)]
    return events + wound(state, attacker, hp) if counter else events
