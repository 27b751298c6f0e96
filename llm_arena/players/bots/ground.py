"""How good each tile is for each unit to end its turn on."""

from functools import partial

from llm_arena.players.bots.goals import courses
from llm_arena.players.bots.prospects import exposure
from llm_arena.players.bots.situation import Situation
from tactics_engine.board import BUILDING
from tactics_engine.grid import Lazy, distance
from tactics_engine.movement import reach
from tactics_engine.units import Unit

# Towards the unit's goals, for the structure under it, and what the enemy could take from it.
Appeal = tuple[int, int, int]

_FRIENDS, _ENEMIES = 4, 7  # the distances within which each count as around a unit
_MOST_ATTACKERS = 4


class Ground:
    def __init__(self, situation: Situation) -> None:
        self._situation = situation
        self._courses, self.unclaimed = courses(situation)
        self._own = {unit.number: unit for unit in situation.army}
        self._zones = [(each, self._zone(each)) for each in situation.feared if each.paralysis < 2]
        self._blows = Lazy(self._blows_against)
        self._caution = Lazy(self._caution_of)
        self._appeal: Lazy[int, Lazy[int, Appeal]] = Lazy(
            lambda number: Lazy(partial(self._appraise, self._own[number]))
        )

    def appeal(self, number: int) -> Lazy[int, Appeal]:
        return self._appeal[number]

    def hp_after_reply(self, unit: Unit, tile: int) -> int:
        caution = min(100, self._caution[unit.number])
        return unit.hp - self._damage(unit.number, tile) * caution // 100

    def _zone(self, enemy: Unit) -> int:
        """The tiles that an enemy could hit, with nobody in its way."""
        situation = self._situation
        board = situation.board
        walk = reach(situation.rules, board, enemy, board.walkable, hostile=situation.ours)
        return situation.grid.around(walk, situation.rules.units[enemy.kind].far)

    def _blows_against(self, number: int) -> list[tuple[int, int, Unit]]:
        armoury, unit = self._situation.armoury, self._own[number]
        arm = armoury.arm(unit)
        blows = [
            (armoury.arm(enemy).strikes[arm][0].damage, zone, enemy)
            for enemy, zone in self._zones
            if zone & arm.walk[unit.tile]
        ]
        return sorted(blows, key=lambda blow: blow[:2], reverse=True)

    def _damage(self, number: int, tile: int) -> int:
        bit = 1 << tile
        hits = [blow for blow in self._blows[number] if blow[1] & bit][:_MOST_ATTACKERS]
        state, unit = self._situation.start, self._own[number]
        if not state.rules.own_steps:
            return sum([hit for hit, _, _ in hits])
        return round(sum(hit * exposure(state, enemy, unit, tile) for hit, _, enemy in hits))

    def _caution_of(self, number: int) -> int:
        """Among stronger friends a unit risks less: the enemy has other targets, and an answer."""
        situation, at = self._situation, self._own[number].at
        ours, theirs = (
            situation.material(u for u in units if distance(u.at, at) <= near and u.paralysis < 2)
            for units, near in ((situation.friends, _FRIENDS), (situation.feared, _ENEMIES))
        )
        weights = situation.weights
        return min(weights.most_caution, weights.caution * theirs // max(1, ours))

    def _appraise(self, unit: Unit, tile: int) -> Appeal:
        situation, state = self._situation, self._situation.start
        pull = sum(
            [rate * (steps[unit.tile] - steps[tile]) for steps, rate in self._courses[unit.number]]
        )
        values, holding = situation.values(unit.kind), 0
        loss = values[unit.hp] - values[max(0, unit.hp - self._damage(unit.number, tile))]
        if state.holdings[unit.owner] >> tile & 1:
            if unit.hp < situation.rules.units[unit.kind].health:
                pull += situation.weights.resting
            if state.board.masks[BUILDING] >> tile & 1:
                holding = -situation.weights.blocking
        elif situation.dormant >> tile & 1:
            holding = situation.later(situation.prizes.get(tile, 0), 1 + (tile != unit.tile))
        elif worth := situation.prizes.get(tile):
            left, hp = situation.hp_left(state, tile), self.hp_after_reply(unit, tile)
            afresh = situation.promise(situation.later(worth, 1), situation.full_hp[tile], hp)
            holding = situation.promise(worth, left, hp) - afresh
        return pull, holding, loss * self._caution[unit.number] // 100
