"""What stays fixed while a turn is planned: the sides, and what each thing is worth."""

from collections.abc import Iterable
from dataclasses import dataclass

from llm_arena.players.bots.arms import CHARGE, FLANK, Arm, armoury
from llm_arena.players.bots.distances import march_to, steps_to
from llm_arena.players.bots.intel import Guess
from llm_arena.players.bots.prospects import Prospects
from llm_arena.players.bots.weights import Weights
from tactics_engine import State, View
from tactics_engine.board import BUILDING, HQ, MOUNTAIN
from tactics_engine.grid import Lazy, tiles_in
from tactics_engine.mechanics.dormancy import dormant
from tactics_engine.units import Unit

_LONGEST_WAIT = 16  # turns, beyond which a prize is not discounted further
_ALARM = 3  # times its worth, for an HQ of its own that is being seized


@dataclass(slots=True)
class Fighter:
    unit: Unit
    arm: Arm
    values: Lazy[int, int]  # by HP, with what it stands to capture from where it is
    bare: Lazy[int, int]  # without that


class Situation:
    def __init__(self, view: View, guess: Guess, weights: Weights) -> None:
        self.seat, self.rules, self.weights = view.seat, view.rules, weights
        self.fog = view.position.fog
        self.board, self.grid, self.ghosts = guess.board, guess.board.grid, guess.ghosts
        self.armoury = armoury(self.rules, self.grid, weights)

        self.start = state = view.hypothetical()
        state.board = view.position.board  # no order may enter an unexplored tile
        self.prospects = Prospects(state) if self.rules.mechanics else None
        self.dormant = sum(1 << self.grid.tiles[at] for at in dormant(state))
        self.side = state.teams[self.seat]
        self.friends = [unit for unit in state.units.values() if unit.owner in self.side]
        self.enemies = [unit for unit in state.units.values() if unit.owner not in self.side]
        playing = [seat for seat in state.seats if seat not in state.eliminated]
        self.ours = sum(guess.holdings[seat] for seat in playing if seat in self.side)
        self.theirs = sum(guess.holdings[seat] for seat in playing if seat not in self.side)
        self.army = [unit for unit in self.friends if unit.owner == self.seat]
        self.feared = self.enemies + self.ghosts
        self.hostile = sum(1 << unit.tile for unit in self.feared)

        # Under fog, killing the last enemy in sight need not end anything: each gets a unit
        # that is off the board, and so out of reach.
        for seat in playing if self.fog else []:
            if seat not in self.side:
                tile = self.grid.stride * (self.grid.height + 1) + seat
                state.place(Unit(seat, self.rules.enabled_units[0], 0, tile, (-1, -1), 1))

        self._discounts = [10_000]
        for _ in range(_LONGEST_WAIT):
            self._discounts.append(self._discounts[-1] * weights.patience // 100)
        self.full_hp: dict[int, int] = {}
        # What taking each structure would gain: for the bot's side, and for its enemies.
        self.prizes: dict[int, int] = {}
        self.stakes: dict[int, int] = {}
        for tile in tiles_in(self.board.structures):
            self._appraise(tile)
        self._values: Lazy[tuple[str, int, int], Lazy[int, int]] = Lazy(self._value_table)

    def _appraise(self, tile: int) -> None:
        kind, weights = self.rules.structures[self.board.terrain(tile)], self.weights
        self.full_hp[tile] = kind.health
        worth = kind.income * weights.horizon + (weights.yard if kind.code == BUILDING else 0)
        if (self.ours | self.theirs) >> tile & 1:
            worth = 2 * worth + (weights.hq if kind.code == HQ else 0)
        if not self.ours >> tile & 1:
            self.prizes[tile] = worth
        if not self.theirs >> tile & 1:
            besieged = kind.code == HQ and self.ours >> tile & 1 and tile in self.start.structure_hp
            self.stakes[tile] = worth * _ALARM if besieged else worth

    def later(self, worth: int, turns: int) -> int:
        return worth * self._discounts[min(turns, _LONGEST_WAIT)] // 10_000

    def promise(self, worth: int, structure_hp: int, unit_hp: int) -> int:
        """What a structure is worth now to a unit on it that goes on seizing."""
        if structure_hp <= 0:
            return worth
        return self.later(worth, -(-structure_hp // unit_hp)) if unit_hp > 0 else 0

    def hp_left(self, state: State, tile: int) -> int:
        return state.structure_hp.get(tile) or self.full_hp[tile]

    def values(self, kind: str, worth: int = 0, structure_hp: int = 0) -> Lazy[int, int]:
        return self._values[kind, worth, structure_hp]

    def _value_table(self, key: tuple[str, int, int]) -> Lazy[int, int]:
        kind, worth, structure_hp = key
        return Lazy(lambda hp: self.armoury.value(kind, hp) + self.promise(worth, structure_hp, hp))

    def fighter(self, state: State, unit: Unit) -> Fighter:
        tile = unit.tile
        values = bare = self._values[unit.kind, 0, 0]
        worth = (self.prizes if unit.owner in self.side else self.stakes).get(tile)
        if worth and state.owner(tile) not in state.teams[unit.owner]:
            values = self._values[unit.kind, worth, self.hp_left(state, tile)]
        return Fighter(unit, self.armoury.arm(unit), values, bare)

    def material(self, units: Iterable[Unit]) -> int:
        return sum(self.values(unit.kind)[unit.hp] for unit in units)

    def stunning(self, target: Fighter, hp: int) -> int:
        return self.lost_turn(target, hp) * self.rules.abilities["paralyze"].duration

    def lost_turn(self, target: Fighter, hp: int) -> int:
        """What a turn of paralysis costs a unit: its action, and its seizure put off."""
        turn = self.armoury.worth[target.unit.kind] * self.weights.paralysis // 100
        seizure = target.values[hp] - target.bare[hp]
        return turn + seizure // 4

    def meeting(self, needs: int, origin: int, target: int, helpers: int) -> int:
        """The tiles from which a strike's condition holds."""
        if needs == CHARGE:
            return ~self.grid.ring(origin, 0, self.rules.charge_tiles - 1)
        if needs == FLANK:
            return -1 if self.grid.ring(target, 1, 1) & helpers else 0
        return self.board.masks[MOUNTAIN]

    def steps_to(self, goals: int) -> list[int]:
        return steps_to(self.grid, self.board.walkable, goals)

    def march_to(self, goals: int, unit: Unit) -> list[int]:
        return march_to(self.rules, self.board, unit.kind, goals)
