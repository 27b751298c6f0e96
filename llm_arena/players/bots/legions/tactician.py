"""`bot:tactician` under `legions`: it takes on only the fights that it expects to win.

An army guards the HQ if that is in danger, or else goes for the best structure or army that it can
beat and hold. One that has nothing to beat joins a stronger army. It counts in integers, so that a
seed gives the same game on every machine.
"""

from random import Random

from llm_arena.players.bots.legions.greedy import armies, prizes, steps_from
from tactics_engine import Action, Ruleset, View
from tactics_engine.actions import END_TURN
from tactics_engine.board import BUILDING, HQ
from tactics_engine.dice import pick
from tactics_engine.grid import UNREACHABLE, Point, tiles_in
from tactics_engine.mechanics.legions.fights import fights_of, is_prize
from tactics_engine.mechanics.legions.marches import MARCH
from tactics_engine.mechanics.legions.marching import is_at_home, path_of, planned_route
from tactics_engine.mechanics.legions.stacks import is_scout
from tactics_engine.units import READY, Unit, UnitType

_PACE = 4  # tiles in a turn, over a mixture of roads and rough ground
_DANGER = 4  # an enemy within so many tiles can come before a structure has paid
_SLOWEST = 2  # of the units that it buys, since one slows a whole army
_HQ_WORTH = 600
_AT_ONCE = 10**9  # the score of an HQ that falls in this turn
_ODDS = 150  # the percentage of an army's power above which it keeps away from an enemy
_SITE_WORTH = 400  # besides its income
_SPREAD = 30  # the percentage off a structure for which a stronger army is bound
_SOON = 2
_GUARD = 7  # an enemy within so many tiles threatens the HQ


class Tactician:
    def __init__(self, random: Random) -> None:
        self._random = random

    def next_action(self, view: View) -> Action:
        return self._purchase(view) or _Paths(view).next_change() or END_TURN

    def _purchase(self, view: View) -> Action | None:
        """One of the best buys, for the strongest army that is on a Building."""
        rules = view.rules
        offers = {k: each for k, each in view.type_actions().items() if not is_scout(rules, k[1])}
        kinds = [rules.units[k] for k in rules.enabled_units if not is_scout(rules, k)]
        pace = min(_SLOWEST, max((each.movement for each in kinds), default=0))
        values = {each.code: _value(each) * (each.movement >= pace) for each in kinds}
        best = max(values.values(), default=0)
        if not (liked := [key for key in offers if 10 * values[key[1]] >= 8 * best]):
            return None
        tool, kind = key = pick(self._random, liked)
        hqs = view.position.board.masks[HQ] & ~view.position.holdings[view.seat]
        front = steps_from(view, tiles_in(hqs)[0]) if hqs else None
        tiles = view.position.board.grid.tiles

        def merit(at: Point) -> tuple[int, int]:
            army = view.unit_at(at)
            return _power(rules, army) if army else 0, -front[tiles[at]] if front else 0

        return Action(tool, None, max(offers[key], key=merit), kind)


def _value(stats: UnitType) -> int:
    """Strength and speed over the price squared, since numbers count twice in a fight."""
    toughness = stats.health * 2000 // max(2, 20 - stats.defence)
    return 1000 * toughness * stats.attack * (1 + stats.movement) // max(1, stats.cost) ** 2


def _power(rules: Ruleset, army: Unit) -> int:
    stats = rules.stats(army)
    return stats.attack * army.hp * 20 // max(2, 20 - stats.defence)


class _Paths:
    """The goal of each army, the strongest first, as the position stands."""

    def __init__(self, view: View) -> None:
        self._view, self._rules, self._state = view, view.rules, view.position
        self._armies = sorted(armies(view), key=lambda army: -_power(view.rules, army))
        self._enemies = [u for u in view.enemy_units if not is_scout(view.rules, u.kind)]
        self._taken: set[int] = set()

    def next_change(self) -> Action | None:
        points = self._state.board.grid.points
        for army in self._armies:
            current = [self._state.board.grid.tiles[at] for at in path_of(army)[:1]]
            goal = self._goal(army, current) if army.phase is READY else next(iter(current), None)
            if goal is not None:
                self._taken.add(goal)
                if army.phase is READY and [goal] != (current or [army.tile]):
                    return Action(MARCH, army.at, points[goal])
        return None

    def _goal(self, army: Unit, current: list[int]) -> int:
        steps = steps_from(self._view, army.tile)
        scores = {t: self._score(army, t, steps[t], t in current) for t in self._targets()}
        ranked = sorted((t for t in scores if scores[t]), key=lambda tile: -scores[tile])
        best = next((tile for tile in ranked if self._is_open(army, tile)), None)
        if best is not None and scores[best] >= _AT_ONCE:
            return best
        if (
            current
            and not is_at_home(self._state, army)
            and self._may_go_on(army, current[0], scores)
        ):
            return current[0]  # a new path would cost it a turn
        hq = self._threatened_hq(army, steps)
        if hq is not None and self._is_open(army, hq):
            return hq
        if best is not None:
            return best
        stronger = [each.tile for each in self._armies[: self._armies.index(army)]]
        havens = sorted(stronger or self._buildings(), key=steps.__getitem__)
        return next((tile for tile in havens if self._is_open(army, tile)), army.tile)

    def _may_go_on(self, army: Unit, goal: int, scores: dict[int, int]) -> bool:
        return scores.get(goal) != 0 and self._is_open(army, goal)

    def _is_open(self, army: Unit, goal: int) -> bool:
        """Whether the way to a tile leads through no enemy army."""
        route = planned_route(self._state, army, goal)
        return route is not None and not any(enemy.tile in route[:-1] for enemy in self._enemies)

    def _buildings(self) -> list[int]:
        board = self._state.board
        return tiles_in(self._state.holdings[self._view.seat] & board.masks[BUILDING])

    def _targets(self) -> list[int]:
        return [*prizes(self._view), *(enemy.tile for enemy in self._enemies)]

    def _threatened_hq(self, army: Unit, steps: list[int]) -> int | None:
        """An HQ that enemies near it could take, unless stronger armies already see to it."""
        state, rules = self._state, self._rules
        for hq in tiles_in(state.holdings[army.owner] & state.board.masks[HQ]):
            near = steps_from(self._view, hq)
            threat = max(
                (_power(rules, u) for u in self._enemies if near[u.tile] <= _GUARD), default=0
            )
            earlier = self._armies[: self._armies.index(army)]
            guards = sum(
                _power(rules, u) for u in earlier if near[u.tile] <= _PACE or hq in self._taken
            )
            if threat > guards and steps[hq] <= _GUARD:
                return hq
        return None

    def _score(self, army: Unit, tile: int, steps: int, is_current: bool) -> int:
        """What going for a tile gains in each turn that it takes, or 0 if it is not safe."""
        state, rules, seat = self._state, self._rules, army.owner
        is_structure = (
            bool(state.board.structures >> tile & 1) and state.owner(tile) not in state.teams[seat]
        )
        delay = not is_current and not is_at_home(state, army)
        # An army in the open will have moved on, unless it can be reached at once.
        if steps >= UNREACHABLE or not (is_structure or (steps <= _PACE and not delay)):
            return 0
        fights = fights_of(state)
        end = fights.outcome(state, army, tile, besieges=is_prize(state, seat, tile))
        if not end.is_won:
            return 0
        is_hq = is_structure and state.board.masks[HQ] >> tile & 1 and state.owner(tile)
        near, beaten = steps_from(self._view, tile), {each.ref for each in end.opponents}
        rivals = [u for u in self._enemies if u.ref not in beaten and near[u.tile] <= _DANGER]
        if is_hq and steps <= _PACE and end.rounds <= fights.rounds and not delay:
            return _AT_ONCE
        if any(100 * _power(rules, u) > _ODDS * _power(rules, end.attacker) for u in rivals):
            return 0
        gain = sum(rules.stats(state.units[each.tile]).cost for each in end.opponents)
        gain -= rules.stats(army).cost - rules.stats(end.attacker).cost
        if is_structure:
            income = rules.structures[state.board.terrain(tile)].income
            gain += (
                (_HQ_WORTH if is_hq else _SITE_WORTH + income)
                * (100 - _SPREAD * (tile in self._taken))
                // 100
            )
        # Squared, since what lies far ahead is seldom still there.
        time = _PACE * (2 * delay + 2 * end.rounds // fights.rounds) + 2 * steps
        return 10_000 * max(0, gain) // (_SOON + time) ** 2
