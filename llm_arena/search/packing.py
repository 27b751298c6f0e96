"""Translating between the engine's objects and the kernel's records."""

from collections.abc import Mapping
from math import log
from typing import Any

import numpy as np
from numpy.typing import NDArray

from llm_arena.game.outcome import Adjudication
from llm_arena.search.kernel import layout
from llm_arena.search.kernel.intrinsics import LANES
from llm_arena.search.kernel.layout import NEUTRAL, NONE, ONE, Kernel, dtype_of
from llm_arena.search.limits import MAX_TILES
from tactics_engine import State
from tactics_engine.board import BUILDING, FOREST, HQ, MOUNTAIN, TOWER, Board
from tactics_engine.grid import Point, grid_of, tiles_in
from tactics_engine.opening import MAX_TURNS
from tactics_engine.ruleset import CLASSIC, Ruleset
from tactics_engine.structures import structure_hp
from tactics_engine.units import READY, Unit, UnitType

Weights = Mapping[str, NDArray[Any]]

KIND_CODES = CLASSIC.enabled_units
SITE_CODES = (HQ, BUILDING, TOWER)
VERBS = (
    "heal", "cure", "paralyze", "haste", "attack_buff", "defence_buff", "attack", "seize", "wait",
    "create_unit",
)  # fmt: skip
# A save can hold more than these. The search looks too few turns ahead to tell the difference.
_MOST_TURNS, _MOST_RUN_UP, _MOST_HP = 2**7 - 1, 2**15 - 1, 2**31 - 1
_GUMBEL = [round(-ONE * log(-log((index + 0.5) / 256))) for index in range(256)]


class Workspace:
    """The memory of one search, with the rules, the map and the weights in place.

    `k` is the record that the kernel's functions take.
    """

    def __init__(self, weights: Weights) -> None:
        self.k: Any = np.zeros(1, dtype_of(Kernel))[0]
        for name, values in weights.items():
            self.k["weights"][name] = values
        self.k["noise"] = _GUMBEL
        self._grid, self._offset = grid_of(1, 1), 0

    def set_game(self, state: State) -> None:
        """Take the rules and the terrain from a State whose board has nothing unexplored."""
        _pack_rules(self.k["rules"], state)
        self._grid, self._offset = state.board.grid, state.board.grid.stride
        self._pack_board(state.rules, state.board)

    def _pack_board(self, rules: Ruleset, board: Board) -> None:
        k, stride = self.k, board.grid.stride
        count = -(-(board.grid.height + 2) * stride // LANES) * LANES
        k["stride"], k["tile_count"] = stride, count
        k["walk_slots"] = min(count, layout.WALK_BYTES // count - 1)
        k["y"][:count], k["x"][:count] = np.divmod(np.arange(count), stride)
        k["walk_rows"][:count] = k["walk_tiles"][: count + 1] = k["walk_newest"] = 0
        k["terrain"][:count] = k["step_costs"][:, :count] = 0
        k["terrain"][self.tiles(board.masks[FOREST])] = layout.FOREST
        k["terrain"][self.tiles(board.masks[MOUNTAIN])] = layout.MOUNTAIN
        for code, cost in rules.step_costs.items():
            k["step_costs"][:, self.tiles(board.masks[code])] = cost

    def tiles(self, mask: int) -> list[int]:
        """The kernel's numbers for the tiles of a mask."""
        return tiles_in(mask << self._offset)

    def has(self, point: Point) -> bool:
        return point in self._grid.tiles

    def tile(self, point: Point) -> int:
        return self._grid.tiles[point] + self._offset

    def point(self, tile: int) -> Point:
        return self._grid.points[tile - self._offset]

    def pack(self, state: State, s: Any, last: int = 0) -> list[Unit]:
        """Write a State into a Position, and return its units in the order of their indices.

        Those on the tiles of `last` come after the others.
        """
        count = self.k["tile_count"]
        s["mover"], s["turn"], s["winner"], s["fogged"] = state.mover - 1, state.turn, NONE, 0
        s["gold"] = state.gold[1:]
        s["alive"] = [army.bit_count() for army in state.armies[1:]]
        s["unit_at"][:count] = s["site_at"][:count] = NONE
        units = sorted(state.units.values(), key=lambda u: (last >> u.tile & 1, u.owner, u.number))
        s["unit_count"] = len(units)
        for index, unit in enumerate(units):
            s["units"][index] = self._unit(unit)
            s["unit_at"][unit.tile + self._offset] = index
        sites = tiles_in(state.board.structures)
        s["site_count"] = len(sites)
        for index, tile in enumerate(sites):
            s["sites"][index] = (
                min(structure_hp(state, tile), _MOST_HP),
                tile + self._offset,
                SITE_CODES.index(state.board.terrain(tile)),
                (NEUTRAL, 0, 1)[state.owner(tile)],
                tile in state.vacated,
                state.regenerating >> tile & 1,
                0,
            )
            s["site_at"][tile + self._offset] = index
        return units

    def _unit(self, unit: Unit) -> tuple[object, ...]:
        phase = layout.DONE if unit.phase is not READY else layout.MOVED if unit.trip else 0
        return (
            unit.hp,
            unit.tile + self._offset,
            min(unit.trip.run_up, _MOST_RUN_UP) if unit.trip else 0,
            KIND_CODES.index(unit.kind),
            unit.owner - 1,
            phase,
            unit.hasted,
            min(unit.paralysis, _MOST_TURNS),
            min(unit.attack_buff, _MOST_TURNS),
            min(unit.defence_buff, _MOST_TURNS),
            layout.SEEN,
            [min(unit.cooldown(verb), _MOST_TURNS) for verb in VERBS[: layout.ABILITIES]],
        )


def _fill(record: Any, **fields: int) -> None:
    for name, value in fields.items():
        record[name] = value


def _pack_rules(record: Any, state: State) -> None:
    rules, adjudication = state.rules, Adjudication()
    hp_scale = _scale(sum(_hit(u) for u in CLASSIC.unit_types), sum(map(_hit, _usual(rules))))
    gold_scale = _scale(sum(u.cost for u in CLASSIC.unit_types), sum(u.cost for u in _usual(rules)))
    _fill(
        record,
        highest_cost=max((rules.units[code].cost for code in rules.enabled_units), default=0),
        max_units=rules.max_units_per_player,
        max_turns=state.max_turns or 2 * MAX_TURNS + state.turn,
        regeneration_percent=rules.regeneration_percent,
        counter_percent=rules.counter_percent,
        charge_percent=rules.charge_percent,
        charge_tiles=rules.charge_tiles,
        flank_percent=rules.flank_percent,
        charge_by_path=rules.charge_distance == "path",
        hp_scaled=rules.damage_model == "hp_scaled",
        even_ground=rules.even_ground,
        step_scale=rules.step_scale,
        income_multiple=adjudication.income_multiple,
        lead_percent=adjudication.lead_percent,
        hp_scale=hp_scale,
        gold_scale=gold_scale,
    )
    record["income_percent"] = [state.odds.get(seat, 100) for seat in state.seats]
    for each, code in zip(record["kinds"], KIND_CODES, strict=True):
        _pack_kind(each, rules, rules.units[code], hp_scale, gold_scale)
    for each, verb in zip(record["abilities"], VERBS, strict=False):
        _fill(each, **{name: getattr(rules.abilities[verb], name) for name in each.dtype.names})
    for each, code in zip(record["site_kinds"], SITE_CODES, strict=True):
        _fill(each, **{name: getattr(rules.structures[code], name) for name in each.dtype.names})


def _usual(rules: Ruleset) -> tuple[UnitType, ...]:
    return rules.unshuffled or rules.unit_types


def _hit(unit: UnitType) -> int:
    return max(unit.attack, unit.ranged_attack or 0)


def _scale(classic: int, here: int) -> int:
    return max(1, (classic << 16) // max(1, here))


def _unabsorbed(rules: Ruleset, unit: UnitType) -> int:
    return 100 - min(rules.max_defence_percent, rules.defence_percent * unit.defence)


def _pack_kind(record: Any, rules: Ruleset, unit: UnitType, hp_scale: int, gold_scale: int) -> None:
    classic, unabsorbed = CLASSIC.units[unit.code], _unabsorbed(rules, unit)
    # Lanchester's square law: strength goes as attack times HP, over the price squared.
    here = _hit(unit) * unit.health * hp_scale**2 * _unabsorbed(CLASSIC, classic) * classic.cost**2
    usual = _hit(classic) * classic.health * gold_scale**2 * unabsorbed * unit.cost**2
    _fill(
        record,
        cost=unit.cost,
        health=unit.health,
        movement=unit.movement,
        budget=unit.movement * rules.step_scale,
        steps=min(rules.most_steps[unit.code], MAX_TILES),
        attack=unit.attack,
        ranged_attack=unit.attack_at(2),
        unabsorbed=unabsorbed,
        near=unit.near,
        far=unit.far,
        mountain_range=unit.mountain_range,
        abilities=sum(1 << VERBS.index(name) for name in unit.abilities),
        charges="charge" in unit.traits,
        flanks="flank" in unit.traits,
        enabled=unit.code in rules.enabled_units,
        hp_value=unit.cost * ONE // unit.health,
        power=_hit(unit) * hp_scale >> 16,
        armour=min(4, (100 - unabsorbed) // 10),
        worth=sum(
            100 * here >= percent * usual for percent in (33, 50, 67, 88, 114, 150, 200, 300)
        ),
    )
