"""Choosing which units the tactician and the master build, and where."""

from collections import Counter
from random import Random

from llm_arena.players.bots.context import TurnContext
from tactics_engine import Action
from tactics_engine.board import BUILDING
from tactics_engine.grid import Lazy, tiles_in
from tactics_engine.legality import site_mask
from tactics_engine.state import ActionContext

_BATCH = 6  # recruits that are weighed together
_USUAL = 3  # vision and movement
_LARGE = 12  # units in an army
_SHORT_MARCH, _LONG_MARCH = 4, 16  # steps

# A set of recruits: its gain over keeping the gold, and their types.
_Purchase = tuple[int, tuple[str, ...]]


class Recruiter:
    """Values each unit type for this turn, and buys the best set that the gold allows."""

    def __init__(self, context: TurnContext, unclaimed: int, random: Random) -> None:
        self._context = context
        rules, state = context.rules, context.start
        self._owned = Counter(unit.kind for unit in context.army)
        buildings = tiles_in(state.holdings[context.seat] & context.board.masks[BUILDING])
        to_enemy = context.steps_to(context.hostile | context.theirs)
        march = min([_LONG_MARCH, *(to_enemy[tile] for tile in buildings)])
        self._type_values = {
            kind: self._type_value(kind, unclaimed, march, random) for kind in rules.enabled_units
        }
        self._to_front = context.steps_to(
            context.hostile | context.board.structures & ~context.ours
        )
        # Gold is worth keeping only while there are sites and turns enough to spend it.
        dearest = max(rules.units[kind].cost for kind in rules.enabled_units)
        rich = 2 * state.gold[context.seat] > 3 * len(buildings) * dearest
        ending = state.max_turns is not None and state.turn + 1 >= state.max_turns
        self._saving = 0 if rich or ending else context.weights.saved_gold
        self._purchases: Lazy[tuple[int, int, int], _Purchase] = Lazy(
            lambda key: self._best_purchase(*key)
        )

    def builds(self, action_context: ActionContext) -> list[Action]:
        """The purchases to make in this position, once all units have had their orders."""
        state = action_context.state
        if state.result or state.mover in state.eliminated:
            return []
        stats, points = state.rules.units, state.board.grid.points
        room = state.rules.max_units_per_player - state.armies[state.mover].bit_count()
        sites = sorted(tiles_in(site_mask(action_context)), key=self._to_front.__getitem__)[:room]
        kinds: list[str] = []
        for first in range(0, len(sites), _BATCH):
            gold = state.gold[state.mover] - sum(stats[kind].cost for kind in kinds)
            kinds += self._purchases[0, gold, min(_BATCH, len(sites) - first)][1]
        kinds.sort(key=lambda kind: -stats[kind].health)  # the sturdiest go nearest to the enemy
        return [
            Action("create_unit", None, points[site], kind)
            for site, kind in zip(sites, kinds, strict=False)
        ]

    def _type_value(self, kind: str, unclaimed: int, march: int, random: Random) -> int:
        """A type's worth, adjusted for what this army needs in this position."""
        context, weights, army = self._context, self._context.weights, self._context.army
        units = context.rules.units
        stats, worth = units[kind], context.tables.worth[kind]
        worth += int(worth * weights.recruit_noise * (2 * random.random() - 1)) // 100
        worth += weights.capture_speed * min(3, unclaimed) * stats.health * stats.movement // 300
        worth += weights.range_bonus * (stats.far - 1) * min(len(army), 2 * _LARGE) // _LARGE
        if len(army) >= _LARGE // 2:
            worth += (
                weights.mobility * (stats.movement - _USUAL) * max(0, march - _SHORT_MARCH) // 8
            )
        if not self._owned[kind]:
            worth += worth * weights.variety * min(len(army), _LARGE) // (100 * _LARGE)
        if context.fog and stats.vision > max([_USUAL, *(units[u.kind].vision for u in army)]):
            worth += weights.scouting
        if "heal" in stats.abilities:
            lacking = sum(units[u.kind].health - u.hp + 8 * u.paralysis for u in army)
            worth += weights.healer_need * min(lacking, 60)
        return worth

    def _best_purchase(self, first: int, gold: int, sites: int) -> _Purchase:
        """Solve the knapsack of gold and sites, over the unit types from index `first` on."""
        rules, weights = self._context.rules, self._context.weights
        if not sites or first == len(rules.enabled_units):
            return 0, ()
        kind = rules.enabled_units[first]
        stats = rules.units[kind]
        supports = any(ability != "paralyze" for ability in stats.abilities)
        penalty = weights.support_duplicate_penalty if supports else weights.duplicate_penalty
        best, gain = self._purchases[first + 1, gold, sites], 0
        for count in range(1, sites + 1):
            if count * stats.cost > gold:
                break
            share = 100 * (self._owned[kind] + count - 1) // (len(self._context.army) + 2)
            worth = self._type_values[kind] * (10_000 - penalty * share) // 10_000
            gain += worth - stats.cost * self._saving // 100
            rest, kinds = self._purchases[first + 1, gold - count * stats.cost, sites - count]
            if gain + rest > best[0]:
                best = gain + rest, (kind,) * count + kinds
        return best
