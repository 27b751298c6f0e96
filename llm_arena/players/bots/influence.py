"""An influence map: how good each tile is for each unit to end its turn on.

Each unit is first assigned a goal: a structure to capture, an intruder to stop, or else the front.
A tile then scores by progress towards that goal, by the structure on it, and by the threats to it.
"""

from dataclasses import dataclass
from functools import partial

from llm_arena.players.bots.combat import damage_multiplier
from llm_arena.players.bots.context import TurnContext
from tactics_engine.board import BUILDING, HQ
from tactics_engine.grid import UNREACHABLE, Lazy, distance
from tactics_engine.movement import reach
from tactics_engine.units import Unit

# A tile's pull towards the unit's goals, the value of holding it, and the risk of standing on it.
TileScore = tuple[int, int, int]

_FRIEND_RADIUS, _ENEMY_RADIUS = 4, 7  # the distances within which each count as around a unit
_MOST_ATTACKERS = 4

# For each goal, the steps to it from every tile, and what a step is worth.
_Goals = list[tuple[list[int], int]]

_DEFENDERS = 3  # for one intruder
_INTRUDER_STEPS = 4  # steps from a structure


class InfluenceMap:
    """The scores of tiles for each of the bot's units, worked out when first asked for."""

    def __init__(self, context: TurnContext) -> None:
        self._context = context
        self._goals, self.unclaimed = _assign_goals(context)
        self._own = {unit.number: unit for unit in context.army}
        self._zones = [
            (each, self._threat_zone(each)) for each in context.all_enemies if each.paralysis < 2
        ]
        self._threats = Lazy(self._threats_to)
        self._caution = Lazy(self._caution_of)
        self._scores: Lazy[int, Lazy[int, TileScore]] = Lazy(
            lambda number: Lazy(partial(self._score_tile, self._own[number]))
        )

    def tile_scores(self, number: int) -> Lazy[int, TileScore]:
        """The score of each tile for the unit with this number."""
        return self._scores[number]

    def hp_after_reply(self, unit: Unit, tile: int) -> int:
        """The HP that a unit can expect to have left after the enemy's turn on this tile."""
        caution = min(100, self._caution[unit.number])
        return unit.hp - self._damage(unit.number, tile) * caution // 100

    def _threat_zone(self, enemy: Unit) -> int:
        """The tiles that an enemy could hit, with nobody in its way."""
        context = self._context
        board = context.board
        walk = reach(context.rules, board, enemy, board.walkable, hostile=context.ours)
        return context.grid.around(walk, context.rules.units[enemy.kind].far)

    def _threats_to(self, number: int) -> list[tuple[int, int, Unit]]:
        """The damage, zone and unit of each enemy that might hit this unit, hardest first."""
        tables, unit = self._context.tables, self._own[number]
        profile = tables.profile(unit)
        threats = [
            (tables.profile(enemy).strikes[profile][0].damage, zone, enemy)
            for enemy, zone in self._zones
            if zone & profile.walk[unit.tile]
        ]
        return sorted(threats, key=lambda threat: threat[:2], reverse=True)

    def _damage(self, number: int, tile: int) -> int:
        bit = 1 << tile
        hits = [threat for threat in self._threats[number] if threat[1] & bit][:_MOST_ATTACKERS]
        state, unit = self._context.start, self._own[number]
        if not state.rules.own_steps:
            return sum([hit for hit, _, _ in hits])
        return round(
            sum(hit * damage_multiplier(state, enemy, unit, tile) for hit, _, enemy in hits)
        )

    def _caution_of(self, number: int) -> int:
        """The percentage of a threat that a unit should count, from the local balance of forces.

        It is lower among stronger friends, since the enemy has other targets and must fear an
        answer.
        """
        context, at = self._context, self._own[number].at
        ours, theirs = (
            context.material(u for u in units if distance(u.at, at) <= near and u.paralysis < 2)
            for units, near in (
                (context.friends, _FRIEND_RADIUS),
                (context.all_enemies, _ENEMY_RADIUS),
            )
        )
        weights = context.weights
        return min(weights.max_caution, weights.caution * theirs // max(1, ours))

    def _score_tile(self, unit: Unit, tile: int) -> TileScore:
        context, state = self._context, self._context.start
        pull = sum(
            [rate * (steps[unit.tile] - steps[tile]) for steps, rate in self._goals[unit.number]]
        )
        values, holding = context.values(unit.kind), 0
        loss = values[unit.hp] - values[max(0, unit.hp - self._damage(unit.number, tile))]
        if state.holdings[unit.owner] >> tile & 1:
            if unit.hp < context.rules.units[unit.kind].health:
                pull += context.weights.resting
            if state.board.masks[BUILDING] >> tile & 1:
                holding = -context.weights.blocking
        elif context.dormant >> tile & 1:
            holding = context.discounted(
                context.capture_gains.get(tile, 0), 1 + (tile != unit.tile)
            )
        elif worth := context.capture_gains.get(tile):
            left, hp = context.hp_left(state, tile), self.hp_after_reply(unit, tile)
            afresh = context.capture_value(context.discounted(worth, 1), context.full_hp[tile], hp)
            holding = context.capture_value(worth, left, hp) - afresh
        return pull, holding, loss * self._caution[unit.number] // 100


@dataclass
class _Task:
    """A tile that units can be sent to: a structure to capture, or an intruder to stop."""

    tile: int
    places: int  # for units, still open


def _assign_goals(context: TurnContext) -> tuple[dict[int, _Goals], int]:
    """Hand out tasks greedily, the most valuable first.

    Returns each unit's goals by its number, and how many neutral structures nobody was sent to.
    """
    weights, defaults = context.weights, _default_goals(context)
    captures = [_Task(tile, 1) for tile in context.capture_gains if not _ally_on(context, tile)]
    bids = [
        (_capture_priority(context, unit, task.tile), unit.number, task)
        for unit in context.army
        for task in captures
    ]
    for enemy, threat in _intruders(context):
        task, steps = _Task(enemy.tile, _DEFENDERS), context.steps_to(1 << enemy.tile)
        bids += [
            (context.discounted(threat, _turns_to_reach(context, unit, steps)), unit.number, task)
            for unit in context.army
        ]
    found, units = defaults.copy(), {unit.number: unit for unit in context.army}
    for value, number, task in sorted(bids, key=lambda bid: -bid[0]):
        if value >= weights.min_task_value and found[number] is defaults[number] and task.places:
            task.places -= 1
            steps = context.move_costs_to(1 << task.tile, units[number])
            found[number] = [(steps, weights.to_front + value * weights.task_pull // 100)]
    return found, sum(task.places for task in captures if task.tile in context.capture_losses)


def _ally_on(context: TurnContext, tile: int) -> bool:
    unit = context.start.units.get(tile)
    return unit is not None and unit.owner != context.seat and unit.owner in context.side


def _turns_to_reach(context: TurnContext, unit: Unit, steps: list[int]) -> int:
    """Whole turns that pass before the unit can act there."""
    return max(0, steps[unit.tile] - 1) // max(1, context.rules.units[unit.kind].movement)


def _capture_priority(context: TurnContext, unit: Unit, tile: int) -> int:
    """The value of sending this unit to capture a structure, allowing for time and guards."""
    state, steps = context.start, context.move_costs_to(1 << tile, unit)
    if steps[unit.tile] == UNREACHABLE or unit.paralysis:
        return 0
    left = context.hp_left(state, tile) if tile == unit.tile else context.full_hp[tile]
    value = context.capture_value(context.capture_gains[tile], left, unit.hp)
    # Near ones first, even among those reached in the same turn.
    value = context.discounted(value, _turns_to_reach(context, unit, steps)) - steps[unit.tile]
    within = max(_INTRUDER_STEPS, steps[unit.tile] + 1)
    guards = sum(steps[each.tile] <= within for each in context.all_enemies)
    guards += 2 * (tile not in context.capture_losses)  # more will be built
    supporters = sum(steps[each.tile] <= within for each in context.friends)
    return value * supporters * supporters // max(supporters, guards) ** 2


def _intruders(context: TurnContext) -> list[tuple[Unit, int]]:
    """Enemies at the side's own structures, and what each threatens to take."""
    state, found = context.start, []
    held = [tile for tile in context.capture_losses if tile not in context.capture_gains]
    for enemy in context.enemies:
        threats = [0]
        for tile in held:
            steps = context.steps_to(1 << tile)
            if steps[enemy.tile] <= _INTRUDER_STEPS:
                left = context.hp_left(state, tile)
                capture_value = context.capture_value(context.capture_losses[tile], left, enemy.hp)
                threats.append(context.discounted(capture_value, 2 * (tile != enemy.tile)))
        if threat := max(threats) * context.weights.home_defence // 100:
            found.append((enemy, threat))
    return found


def _default_goals(context: TurnContext) -> dict[int, _Goals]:
    """For each unit by number, its goals if it gets no task: the front, the enemy HQ, the army."""
    weights, army = context.weights, context.army
    if not army:
        return {}
    centre = min(army, key=lambda unit: sum(distance(unit.at, other.at) for other in army))
    pulls = [
        (context.hostile | context.theirs, weights.to_front),
        (context.theirs & context.board.masks[HQ], weights.to_hq),
        (1 << centre.tile, weights.to_army),
    ]
    return {
        u.number: [(context.move_costs_to(goals, u), rate) for goals, rate in pulls] for u in army
    }
