"""Where each unit is heading: to a structure, at an intruder, or to the front with the rest."""

from llm_arena.players.bots.distances import FAR
from llm_arena.players.bots.situation import Situation
from tactics_engine.board import HQ
from tactics_engine.state import Unit

# For each goal, the steps to it from every tile, and what a step is worth.
Course = list[tuple[list[int], int]]

_DEFENDERS = 3  # for one intruder
_INTRUSION = 4  # steps from a structure


def courses(situation: Situation) -> tuple[dict[int, Course], int]:
    """Each own unit's course, by number, and how many neutral structures nobody is sent to."""
    weights = situation.weights
    units = [unit for unit in situation.friends if unit.owner == situation.seat]
    front = _front(situation, units)
    found = dict.fromkeys((unit.number for unit in units), front)
    places = {tile: 1 for tile in situation.prizes if not _ally_on(situation, tile)}
    offers = [
        (_capture(situation, unit, tile), unit.number, tile) for unit in units for tile in places
    ]
    for enemy, threat in _intruders(situation):
        places[~enemy.tile] = _DEFENDERS
        steps = situation.steps_to(1 << enemy.tile)
        offers += [
            (situation.later(threat, _turns(situation, unit, steps)), unit.number, ~enemy.tile)
            for unit in units
        ]
    for promise, number, place in sorted(offers, key=lambda offer: -offer[0]):
        if promise >= weights.errand and found[number] is front and places[place]:
            places[place] -= 1
            steps = situation.steps_to(1 << max(place, ~place))
            found[number] = [(steps, weights.to_front + promise * weights.urge // 100)]
    unclaimed = sum(
        free for tile, free in places.items() if tile >= 0 and tile in situation.stakes
    )
    return found, unclaimed


def _ally_on(situation: Situation, tile: int) -> bool:
    unit = situation.start.units.get(tile)
    return unit is not None and unit.owner != situation.seat and unit.owner in situation.side


def _turns(situation: Situation, unit: Unit, steps: list[int]) -> int:
    """Whole turns that pass before the unit can act there."""
    return max(0, steps[unit.tile] - 1) // max(1, situation.rules.units[unit.kind].movement)


def _capture(situation: Situation, unit: Unit, tile: int) -> int:
    state, steps = situation.start, situation.steps_to(1 << tile)
    if steps[unit.tile] == FAR or unit.paralysis:
        return 0
    left = situation.hp_left(state, tile) if tile == unit.tile else situation.full_hp[tile]
    promise = situation.promise(situation.prizes[tile], left, unit.hp)
    # Near ones first, even among those reached in the same turn.
    promise = situation.later(promise, _turns(situation, unit, steps)) - steps[unit.tile]
    within = max(_INTRUSION, steps[unit.tile] + 1)
    guards = sum(steps[each.tile] <= within for each in situation.enemies + situation.ghosts)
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


def _front(situation: Situation, units: list[Unit]) -> Course:
    weights, board = situation.weights, situation.board
    enemies = sum(1 << unit.tile for unit in situation.enemies + situation.ghosts)
    course = [
        (situation.steps_to(enemies | situation.theirs), weights.to_front),
        (situation.steps_to(situation.theirs & board.masks[HQ]), weights.to_hq),
    ]
    if units:
        centre = min(
            units,
            key=lambda a: sum(abs(a.at[0] - b.at[0]) + abs(a.at[1] - b.at[1]) for b in units),
        )
        course.append((situation.steps_to(1 << centre.tile), weights.to_army))
    return course
