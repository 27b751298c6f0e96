"""The facts that stay fixed while a turn is planned: the sides, and what each thing is worth."""

from collections.abc import Iterable
from dataclasses import dataclass

from llm_arena.players.bots.belief import Belief
from llm_arena.players.bots.combat import (
    CHARGE,
    FLANK,
    CombatProfile,
    VariantForecasts,
    combat_tables,
)
from llm_arena.players.bots.movement import move_costs_to
from llm_arena.players.bots.weights import BotWeights
from tactics_engine import State, View
from tactics_engine.board import BUILDING, HQ, MOUNTAIN
from tactics_engine.grid import Lazy, steps_to, tiles_in
from tactics_engine.mechanics.dormancy import dormant
from tactics_engine.units import Unit

_LONGEST_WAIT = 16  # turns, beyond which a gain is not discounted further
_BESIEGED_HQ_FACTOR = 3  # times its worth, for an HQ of its own that is being seized


@dataclass(slots=True)
class Fighter:
    """A unit with its combat profile and its value at each HP."""

    unit: Unit
    profile: CombatProfile
    values: Lazy[int, int]  # by HP, including the capture that it is placed to make
    base_values: Lazy[int, int]  # by HP, of the unit alone


class TurnContext:
    """One View and Belief, preprocessed for planning. All values are in gold."""

    def __init__(self, view: View, belief: Belief, weights: BotWeights) -> None:
        self.seat, self.rules, self.weights = view.seat, view.rules, weights
        self.fog = view.position.fog
        self.board, self.grid = belief.board, belief.board.grid
        self.hidden_enemies = belief.hidden_enemies
        self.tables = combat_tables(self.rules, self.grid, weights)

        self.start = state = view.hypothetical()
        state.board = view.position.board  # no order may enter an unexplored tile
        self.forecasts = VariantForecasts(state) if self.rules.mechanics else None
        self.dormant = sum(1 << self.grid.tiles[at] for at in dormant(state))
        self.side = state.teams[self.seat]
        self.friends = [unit for unit in state.units.values() if unit.owner in self.side]
        self.enemies = [unit for unit in state.units.values() if unit.owner not in self.side]
        playing = [seat for seat in state.seats if seat not in state.eliminated]
        # Masks of the structures that each side holds.
        self.ours = sum(belief.holdings[seat] for seat in playing if seat in self.side)
        self.theirs = sum(belief.holdings[seat] for seat in playing if seat not in self.side)
        self.army = [unit for unit in self.friends if unit.owner == self.seat]
        self.all_enemies = self.enemies + self.hidden_enemies
        self.hostile = sum(1 << unit.tile for unit in self.all_enemies)  # as a mask

        # Under fog, killing the last enemy in sight need not end anything: each gets a unit
        # that is off the board, and so out of reach.
        for seat in playing if self.fog else []:
            if seat not in self.side:
                tile = self.grid.stride * (self.grid.height + 1) + seat
                state.place(Unit(seat, self.rules.enabled_units[0], 0, tile, (-1, -1), 1))

        self._discounts = [10_000]
        for _ in range(_LONGEST_WAIT):
            self._discounts.append(self._discounts[-1] * weights.discount // 100)
        self.full_hp: dict[int, int] = {}
        # What taking each structure would gain: for the bot's side, and for its enemies.
        self.capture_gains: dict[int, int] = {}
        self.capture_losses: dict[int, int] = {}
        for tile in tiles_in(self.board.structures):
            self._value_structure(tile)
        self._values: Lazy[tuple[str, int, int], Lazy[int, int]] = Lazy(self._value_table)

    def _value_structure(self, tile: int) -> None:
        kind, weights = self.rules.structures[self.board.terrain(tile)], self.weights
        self.full_hp[tile] = kind.health
        worth = kind.income * weights.income_turns + (
            weights.building if kind.code == BUILDING else 0
        )
        if (self.ours | self.theirs) >> tile & 1:
            worth = 2 * worth + (weights.hq if kind.code == HQ else 0)
        if not self.ours >> tile & 1:
            self.capture_gains[tile] = worth
        if not self.theirs >> tile & 1:
            besieged = kind.code == HQ and self.ours >> tile & 1 and tile in self.start.structure_hp
            self.capture_losses[tile] = worth * _BESIEGED_HQ_FACTOR if besieged else worth

    def discounted(self, worth: int, turns: int) -> int:
        """The present value of a gain that comes this many turns later."""
        return worth * self._discounts[min(turns, _LONGEST_WAIT)] // 10_000

    def capture_value(self, worth: int, structure_hp: int, unit_hp: int) -> int:
        """The present value of a structure to a unit that seizes it every turn until it falls."""
        if structure_hp <= 0:
            return worth
        return self.discounted(worth, -(-structure_hp // unit_hp)) if unit_hp > 0 else 0

    def hp_left(self, state: State, tile: int) -> int:
        return state.structure_hp.get(tile) or self.full_hp[tile]

    def values(self, kind: str, worth: int = 0, structure_hp: int = 0) -> Lazy[int, int]:
        """A unit type's value by HP, plus that of capturing a structure of this worth and HP."""
        return self._values[kind, worth, structure_hp]

    def _value_table(self, key: tuple[str, int, int]) -> Lazy[int, int]:
        kind, worth, structure_hp = key
        return Lazy(
            lambda hp: self.tables.value(kind, hp) + self.capture_value(worth, structure_hp, hp)
        )

    def fighter(self, state: State, unit: Unit) -> Fighter:
        tile = unit.tile
        values = base_values = self._values[unit.kind, 0, 0]
        worth = (self.capture_gains if unit.owner in self.side else self.capture_losses).get(tile)
        if worth and state.owner(tile) not in state.teams[unit.owner]:
            values = self._values[unit.kind, worth, self.hp_left(state, tile)]
        return Fighter(unit, self.tables.profile(unit), values, base_values)

    def material(self, units: Iterable[Unit]) -> int:
        return sum(self.values(unit.kind)[unit.hp] for unit in units)

    def paralysis_value(self, target: Fighter, hp: int) -> int:
        """What paralyzing the target gains, over the whole duration."""
        return self.lost_turn_value(target, hp) * self.rules.abilities["paralyze"].duration

    def lost_turn_value(self, target: Fighter, hp: int) -> int:
        """What one turn of paralysis costs a unit: its action, and the delay to its capture."""
        turn = self.tables.worth[target.unit.kind] * self.weights.paralysis // 100
        seizure = target.values[hp] - target.base_values[hp]
        return turn + seizure // 4

    def tiles_meeting(self, needs: int, origin: int, target: int, helpers: int) -> int:
        """A mask of the tiles from which an attack meets its condition: CHARGE, FLANK or HEIGHT."""
        if needs == CHARGE:
            return ~self.grid.ring(origin, 0, self.rules.charge_tiles - 1)
        if needs == FLANK:
            return -1 if self.grid.ring(target, 1, 1) & helpers else 0
        return self.board.masks[MOUNTAIN]

    def steps_to(self, goals: int) -> list[int]:
        return steps_to(self.grid, self.board.walkable, goals)

    def move_costs_to(self, goals: int, unit: Unit) -> list[int]:
        return move_costs_to(self.rules, self.board, unit.kind, goals)
