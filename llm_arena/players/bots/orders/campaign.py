"""Where each of the tactician's regiments is bound: for a structure, the enemy, or its own HQ."""

from statistics import median_low
from typing import NamedTuple

from llm_arena.players.bots.movement import move_costs_to
from llm_arena.players.bots.orders.skirmish import Regiment, Skirmish
from tactics_engine import View
from tactics_engine.board import HQ
from tactics_engine.grid import UNREACHABLE, distance, steps_to, tiles_in
from tactics_engine.structures import structure_hp

_PRESS = 125  # percent of the enemy's strength, from which it seeks a fight
_RAID = 200  # and from which its fastest regiment goes for the HQ
_DETOUR = 5  # steps from the army, within which one regiment takes a structure alone
_MEMORY = 3  # turns for which it goes by where an enemy was last seen
_SLACK = 3  # turns that it keeps in hand to save its HQ


class Task(NamedTuple):
    steps: list[int]  # from each tile to the goal
    urgency: int = 1
    alone: bool = False  # whether it may leave the army
    seizes: bool = True  # whether it may stop for a structure that takes more than a turn


class _Enemy(NamedTuple):
    kind: str
    tile: int
    hp: int
    fresh: bool = True  # whether it is likely to be near that tile still


class Campaign:
    """One turn's tasks, from the View and a guess at the unexplored part of the map."""

    def __init__(self, view: View, model: Skirmish, holdings: list[int]) -> None:
        self._view, self._model, self._board = view, model, model.board
        state, board = view.position, model.board
        self._own = {n: each for n, each in enumerate(model.regiments) if each.owner == view.seat}
        self._enemies = [_Enemy(unit.kind, unit.tile, unit.hp) for unit in view.enemy_units] + [
            _Enemy(
                each.unit.kind,
                board.grid.tiles[each.at],
                each.hp,
                state.turn - each.turn <= _MEMORY,
            )
            for each in view.last_seen
        ]
        units = view.own_units
        centre = min(units, key=lambda unit: sum(distance(unit.at, each.at) for each in units))
        self._from_army = self._steps(1 << centre.tile)
        held = sum(holdings[seat] for seat in state.teams[view.seat])
        allies = state.friends(view.seat) ^ state.armies[view.seat]
        prizes = tiles_in(board.structures & ~board.masks[HQ] & ~held & ~allies)
        self._prizes = [tile for tile in prizes if self._from_army[tile] < UNREACHABLE]
        self.hqs = held & board.masks[HQ]
        self.their_hqs = sum(holdings[seat] for seat in state.foes(view.seat)) & board.masks[HQ]

    def tasks(self) -> dict[int, Task]:
        """By the index of each of the player's regiments."""
        tasks, odds = self._guards(), self._odds()
        idle = [index for index in self._own if index not in tasks]
        if odds >= _RAID and idle[1:] and self.their_hqs:
            fastest = max(idle, key=lambda index: self._own[index].stats.movement)
            tasks[fastest] = self.task(fastest, self.their_hqs, alone=True)
        if odds >= _PRESS or not self._prizes:
            front = self._quarry()
        else:
            home = self._steps(self.hqs)
            front = 1 << min(self._prizes, key=lambda tile: 2 * self._from_army[tile] + home[tile])
            self._share_prizes(tasks)
        return {index: tasks.get(index) or self.task(index, front) for index in self._own}

    def task(self, index: int, goals: int, urgency: int = 1, *, alone: bool = False) -> Task:
        kind = self._own[index].stats.code
        return Task(move_costs_to(self._view.rules, self._board, kind, goals), urgency, alone)

    def _steps(self, goals: int) -> list[int]:
        return steps_to(self._board.grid, self._board.walkable, goals)

    def _nearest(self, regiment: Regiment, steps: list[int]) -> int:
        return min(steps[self._model.units[unit].tile] for unit in regiment.members)

    def _worth(self, kind: str, hp: int) -> int:
        stats = self._view.rules.units[kind]
        return 1 + stats.cost * (stats.health + 2 * hp) // (3 * stats.health)

    def _odds(self) -> int:
        """Its side's strength, as a percentage of the enemy's. Unseen armies are taken as whole."""
        view, state = self._view, self._view.position
        ours = sum(self._worth(u.kind, u.hp) for u in (*view.own_units, *view.allied_units))
        theirs = sum(self._worth(each.kind, each.hp) for each in self._enemies)
        if state.fog:
            others = [seat for seat in state.seats if seat != view.seat]
            share, own = sum(state.odds.get(s, 100) for s in others), state.odds.get(view.seat, 100)
            expected = max(1, state.built[view.seat] * share // own)
            unmet = max(0, expected - state.built[others[0]])  # a View counts the units it has met
            points = sum(state.odds.get(seat, 100) for seat in state.foes(view.seat))
            theirs += view.rules.starting_gold * points * unmet // (100 * expected)
        return 100 * ours // max(1, theirs)

    def _quarry(self) -> int:
        """The nearest enemy, or else an enemy HQ."""
        tiles = [each.tile for each in self._enemies if each.fresh] + tiles_in(self.their_hqs)
        return 1 << min(tiles, key=self._from_army.__getitem__) if tiles else self.hqs

    def _share_prizes(self, tasks: dict[int, Task]) -> None:
        """Give each structure near the army to the nearest regiment that has no task."""
        near = [tile for tile in self._prizes if self._from_army[tile] <= _DETOUR]
        pairs = sorted(
            (self._nearest(regiment, self._steps(1 << tile)), index, tile)
            for tile in near
            for index, regiment in self._own.items()
        )
        for _, index, tile in pairs:
            if index not in tasks and tile in near:
                tasks[index] = self.task(index, 1 << tile, alone=True)
                near.remove(tile)

    def _guards(self) -> dict[int, Task]:
        """Send back the nearest regiments, if enemies have got between the army and an HQ."""
        tasks: dict[int, Task] = {}
        for hq in tiles_in(self.hqs):
            steps = self._steps(1 << hq)
            away = {
                index: -(-self._nearest(regiment, steps) // regiment.stats.movement)
                for index, regiment in self._own.items()
            }
            line = median_low(steps[unit.tile] for unit in self._view.own_units)
            if line == UNREACHABLE:
                continue
            raiders = [e for e in self._enemies if e.fresh and steps[e.tile] <= max(2, line)]
            soonest = min((self._turns_to_take(e, hq, steps) for e in raiders), default=UNREACHABLE)
            if soonest > median_low(away.values()) + _SLACK:
                continue
            needed = sum(self._worth(each.kind, each.hp) for each in raiders) * _RAID // 100
            for index in sorted(away, key=away.__getitem__):
                if needed > 0 and index not in tasks:
                    task = self.task(index, 1 << hq, urgency=5, alone=True)
                    tasks[index] = task._replace(seizes=False)
                    units = [self._model.units[unit] for unit in self._own[index].members]
                    if self._own[index].stats.far == 1:  # shots do not stop a seizure
                        needed -= sum(self._worth(unit.kind, unit.hp) for unit in units)
        return tasks

    def _turns_to_take(self, enemy: _Enemy, hq: int, steps: list[int]) -> int:
        walk = -(-steps[enemy.tile] // max(1, self._view.rules.most_steps[enemy.kind]))
        return max(0, walk - 1) + -(-structure_hp(self._view.position, hq) // enemy.hp)
