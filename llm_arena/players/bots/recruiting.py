"""What to build, and where."""

from collections import Counter
from random import Random

from llm_arena.players.bots.situation import Situation
from tactics_engine import Action
from tactics_engine.board import BUILDING
from tactics_engine.grid import Lazy, tiles_in
from tactics_engine.legality import site_mask
from tactics_engine.state import ActionContext

_BATCH = 6  # recruits that are weighed together
_USUAL = 3  # vision and movement
_LARGE = 12  # units in an army
_SHORT_MARCH, _LONG_MARCH = 4, 16  # steps

# Its gain over keeping the gold, and the types in it.
Basket = tuple[int, tuple[str, ...]]


class Recruiter:
    def __init__(self, situation: Situation, unclaimed: int, random: Random) -> None:
        self._situation = situation
        rules, state = situation.rules, situation.start
        self._have = Counter(unit.kind for unit in situation.army)
        yards = tiles_in(state.holdings[situation.seat] & situation.board.masks[BUILDING])
        to_enemy = situation.steps_to(situation.hostile | situation.theirs)
        march = min([_LONG_MARCH, *(to_enemy[tile] for tile in yards)])
        self._appeal = {
            kind: self._appeal_of(kind, unclaimed, march, random) for kind in rules.enabled_units
        }
        self._to_front = situation.steps_to(
            situation.hostile | situation.board.structures & ~situation.ours
        )
        # Gold is worth keeping only while there are sites and turns enough to spend it.
        dearest = max(rules.units[kind].cost for kind in rules.enabled_units)
        rich = 2 * state.gold[situation.seat] > 3 * len(yards) * dearest
        ending = state.max_turns is not None and state.turn + 1 >= state.max_turns
        self._saving = 0 if rich or ending else situation.weights.saving
        self._baskets: Lazy[tuple[int, int, int], Basket] = Lazy(lambda key: self._basket(*key))

    def builds(self, outlook: ActionContext) -> list[Action]:
        state = outlook.state
        if state.result or state.mover in state.eliminated:
            return []
        stats, points = state.rules.units, state.board.grid.points
        room = state.rules.max_units_per_player - state.armies[state.mover].bit_count()
        sites = sorted(tiles_in(site_mask(outlook)), key=self._to_front.__getitem__)[:room]
        kinds: list[str] = []
        for first in range(0, len(sites), _BATCH):
            gold = state.gold[state.mover] - sum(stats[kind].cost for kind in kinds)
            kinds += self._baskets[0, gold, min(_BATCH, len(sites) - first)][1]
        kinds.sort(key=lambda kind: -stats[kind].health)  # the sturdiest go nearest to the enemy
        return [
            Action("create_unit", None, points[site], kind)
            for site, kind in zip(sites, kinds, strict=False)
        ]

    def _appeal_of(self, kind: str, unclaimed: int, march: int, random: Random) -> int:
        """A type's worth, and what it would add to this army in this position."""
        situation, weights, army = self._situation, self._situation.weights, self._situation.army
        units = situation.rules.units
        stats, worth = units[kind], situation.armoury.worth[kind]
        worth += int(worth * weights.whim * (2 * random.random() - 1)) // 100
        worth += weights.racing * min(3, unclaimed) * stats.health * stats.movement // 300
        worth += weights.crowding * (stats.far - 1) * min(len(army), 2 * _LARGE) // _LARGE
        if len(army) >= _LARGE // 2:
            worth += (
                weights.marching * (stats.movement - _USUAL) * max(0, march - _SHORT_MARCH) // 8
            )
        if not self._have[kind]:
            worth += worth * weights.novelty * min(len(army), _LARGE) // (100 * _LARGE)
        if situation.fog and stats.vision > max([_USUAL, *(units[u.kind].vision for u in army)]):
            worth += weights.scouting
        if "heal" in stats.abilities:
            lacking = sum(units[u.kind].health - u.hp + 8 * u.paralysis for u in army)
            worth += weights.nursing * min(lacking, 60)
        return worth

    def _basket(self, first: int, gold: int, sites: int) -> Basket:
        """The best purchase among the types from the `first` on."""
        rules, weights = self._situation.rules, self._situation.weights
        if not sites or first == len(rules.enabled_units):
            return 0, ()
        kind = rules.enabled_units[first]
        stats = rules.units[kind]
        supports = any(ability != "paralyze" for ability in stats.abilities)
        glut = weights.glut_of_support if supports else weights.glut
        best, gain = self._baskets[first + 1, gold, sites], 0
        for count in range(1, sites + 1):
            if count * stats.cost > gold:
                break
            share = 100 * (self._have[kind] + count - 1) // (len(self._situation.army) + 2)
            worth = self._appeal[kind] * (10_000 - glut * share) // 10_000
            gain += worth - stats.cost * self._saving // 100
            rest, kinds = self._baskets[first + 1, gold - count * stats.cost, sites - count]
            if gain + rest > best[0]:
                best = gain + rest, (kind,) * count + kinds
        return best
