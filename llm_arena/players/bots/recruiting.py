"""What to build, and where."""

from collections import Counter
from functools import cache
from random import Random

from llm_arena.players.bots.situation import Situation
from tactics_engine import Action
from tactics_engine.board import BUILDING
from tactics_engine.grid import tiles_in
from tactics_engine.legality import site_mask
from tactics_engine.sieves import Outlook

_MOST_RECRUITS = 8  # weighed together; any more are chosen once these are built


class Recruiter:
    def __init__(self, situation: Situation, unclaimed: int, random: Random) -> None:
        self._situation = situation
        rules, weights = situation.rules, situation.weights
        army = [unit for unit in situation.friends if unit.owner == situation.seat]
        self._have, self._size = Counter(unit.kind for unit in army), len(army) + 2
        lacking = sum(rules.units[u.kind].health - u.hp + 8 * u.paralysis for u in army)
        sight = max([3, *(rules.units[unit.kind].vision for unit in army)])
        state, board = situation.start, situation.board
        yards = state.holdings[situation.seat] & board.masks[BUILDING]
        enemies = sum(1 << unit.tile for unit in situation.enemies + situation.ghosts)
        to_enemy = situation.steps_to(enemies | situation.theirs)
        march = min([16, *(to_enemy[tile] for tile in tiles_in(yards))]) if len(army) > 5 else 0
        self._appeal = {}
        for kind in rules.enabled_units:
            stats, worth = rules.units[kind], situation.armoury.worth[kind]
            worth += int(worth * weights.whim * (random.random() - 0.5)) // 50
            worth += weights.racing * min(3, unclaimed) * stats.health * stats.movement // 300
            worth += weights.crowding * (stats.far - 1) * min(len(army), 24) // 12
            worth += weights.marching * (stats.movement - 3) * max(0, march - 4) // 8
            if not self._have[kind]:
                worth += worth * weights.novelty * min(len(army), 12) // 1200
            if situation.fog and stats.vision > sight:
                worth += weights.scouting
            if "heal" in stats.abilities:
                worth += weights.nursing * min(lacking, 60)
            self._appeal[kind] = worth
        # Gold is worth keeping only while there are sites enough to spend it on.
        dearest = max(rules.units[kind].cost for kind in rules.enabled_units)
        rich = state.gold[situation.seat] > 3 * yards.bit_count() * dearest // 2
        ending = state.max_turns is not None and state.turn + 1 >= state.max_turns
        self._saving = 0 if rich or ending else weights.saving
        self._basket = cache(self._best_basket)
        self._to_front = situation.steps_to(enemies | situation.board.structures & ~situation.ours)

    def builds(self, outlook: Outlook) -> list[Action]:
        state = outlook.state
        if state.result or state.mover in state.eliminated:
            return []
        sites = sorted(tiles_in(site_mask(outlook)), key=self._to_front.__getitem__)
        room = state.rules.max_units_per_player - state.armies[state.mover].bit_count()
        kinds = self._basket(0, state.gold[state.mover], min(len(sites), room, _MOST_RECRUITS))[1]
        # The sturdiest go nearest to the enemy.
        ranked = sorted(kinds, key=lambda kind: -state.rules.units[kind].health)
        points = state.board.grid.points
        return [
            Action("create_unit", None, points[site], kind)
            for site, kind in zip(sites, ranked, strict=False)
        ]

    def _best_basket(self, first: int, gold: int, sites: int) -> tuple[int, tuple[str, ...]]:
        """The best purchase among the types from the `first` on, and its gain over saving."""
        rules, weights = self._situation.rules, self._situation.weights
        if not sites or first == len(rules.enabled_units):
            return 0, ()
        kind = rules.enabled_units[first]
        stats = rules.units[kind]
        supports = bool(set(stats.abilities) - {"paralyze"})
        glut = weights.glut_of_support if supports else weights.glut
        best, gain = self._basket(first + 1, gold, sites), 0
        for count in range(1, sites + 1):
            if count * stats.cost > gold:
                break
            share = 100 * (self._have[kind] + count - 1) // self._size
            worth = self._appeal[kind] * (10_000 - glut * share) // 10_000
            gain += worth - stats.cost * self._saving // 100
            rest, kinds = self._basket(first + 1, gold - count * stats.cost, sites - count)
            if gain + rest > best[0]:
                best = gain + rest, (kind,) * count + kinds
        return best
