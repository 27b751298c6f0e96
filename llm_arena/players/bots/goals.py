"""Where each unit is heading: to a structure, at an intruder, or to the front with the rest."""

from dataclasses import dataclass

from llm_arena.players.bots.distances import FAR
from llm_arena.players.bots.situation import Situation
from tactics_engine.board import HQ
from tactics_engine.grid import distance
from tactics_engine.units import Unit

# For each goal, the steps to it from every tile, and what a step is worth.
Course = list[tuple[list[int], int]]

_DEFENDERS = 3  # for one intruder
_INTRUSION = 4  # steps from a structure


@dataclass
class _Errand:
    tile: int
    places: int  # for units, still open


def courses(situation: Situation) -> tuple[dict[int, Course], int]:
    """Each own unit's course, by number, and how many neutral structures nobody is sent to."""
    weights, fronts = situation.weights, _fronts(situation)
    captures = [_Errand(tile, 1) for tile in situation.prizes if not _ally_on(situation, tile)]
    offers = [
        (_capture(situation, unit, errand.tile), unit.number, errand)
        for unit in situation.army
        for errand in captures
    ]
    for enemy, threat in _intruders(situation):
        errand, steps = _Errand(enemy.tile, _DEFENDERS), situation.steps_to(1 << enemy.tile)
        offers += [
            (situation.later(threat, _turns(situation, unit, steps)), unit.number, errand)
            for unit in situation.army
        ]
    found, units = fronts.copy(), {unit.number: unit for unit in situation.army}
    for promise, number, errand in sorted(offers, key=lambda offer: -offer[0]):
        if promise >= weights.errand and found[number] is fronts[number] and errand.places:
            errand.places -= 1
            steps = situation.march_to(1 << errand.tile, units[number])
            found[number] = [(steps, weights.to_front + promise * weights.urge // 100)]
    return found, sum(errand.places for errand in captures if errand.tile in situation.stakes)


def _ally_on(situation: Situation, tile: int) -> bool:
    unit = situation.start.units.get(tile)
    return unit is not None and unit.owner != situation.seat and unit.owner in situation.side


def _turns(situation: Situation, unit: Unit, steps: list[int]) -> int:
    """Whole turns that pass before the unit can act there."""
    return max(0, steps[unit.tile] - 1) // max(1, situation.rules.units[unit.kind].movement)


def _capture(situation: Situation, unit: Unit, tile: int) -> int:
    state, steps = situation.start, situation.march_to(1 << tile, unit)
    if steps[unit.tile] == FAR or unit.paralysis:
        return 0
    left = situation.hp_left(state, tile) if tile == unit.tile else situation.full_hp[tile]
    promise = situation.promise(situation.prizes[tile], left, unit.hp)
    # Near ones first, even among those reached in the same turn.
    promise = situation.later(promise, _turns(situation, unit, steps)) - steps[unit.tile]
    within = max(_INTRUSION, steps[unit.tile] + 1)
    guards = sum(steps[each.tile] <= within for each in situation.feared)
    guards += 2 * (tile not in situation.stakes)  # more will be built
    mates = sum(steps[each.tile] <= within for each in situation.friends)
    return promise * mates * mates // max(mates, guards) ** 2


def _intruders(situation: Situation) -> list[tuple[Unit, int]]:
    """Enemies at the side's own structures, and what each threatens to take."""
    state, found = situation.start, []
    held = [tile for tile in situation.stakes if tile not in situation.prizes]
    for enemy in situation.enemies:
        threats = [0]
        for tile in held:
            steps = situation.steps_to(1 << tile)
            if steps[enemy.tile] <= _INTRUSION:
                left = situation.hp_left(state, tile)
                promise = situation.promise(situation.stakes[tile], left, enemy.hp)
                threats.append(situation.later(promise, 2 * (tile != enemy.tile)))
        if threat := max(threats) * situation.weights.defence // 100:
            found.append((enemy, threat))
    return found


def _fronts(situation: Situation) -> dict[int, Course]:
    """Each own unit's course if it has no errand, by number."""
    weights, army = situation.weights, situation.army
    if not army:
        return {}
    centre = min(army, key=lambda unit: sum(distance(unit.at, other.at) for other in army))
    pulls = [
        (situation.hostile | situation.theirs, weights.to_front),
        (situation.theirs & situation.board.masks[HQ], weights.to_hq),
        (1 << centre.tile, weights.to_army),
    ]
    return {u.number: [(situation.march_to(goals, u), rate) for goals, rate in pulls] for u in army}
