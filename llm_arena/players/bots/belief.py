"""A bot's belief about what fog hides, built only from the Views that it has had."""

from typing import NamedTuple

from llm_arena.players.bots.weights import BotWeights
from llm_arena.search.symmetry import mirrored
from tactics_engine import View
from tactics_engine.board import BUILDING, HQ, Board
from tactics_engine.grid import UNREACHABLE, steps_to, tiles_in
from tactics_engine.structures import income
from tactics_engine.units import Unit, UnitRef

_UNSEEN_TYPES = "WMWK"  # the types that unseen units are taken to be, in turn
_MAX_UNSEEN = 6  # for each enemy


class Belief(NamedTuple):
    """A best guess at the whole position: terrain, who holds what, and enemies out of sight."""

    board: Board  # with nothing unexplored
    holdings: list[int]
    hidden_enemies: list[Unit]  # enemies that may be standing out of sight


class BeliefTracker:
    """Remembers sightings through one game, and turns them into a Belief."""

    def __init__(self) -> None:
        self._seen: dict[UnitRef, tuple[Unit, int]] = {}  # and in which turn, latest
        self._costs: dict[UnitRef, int] = {}  # and what each cost
        self._earned = 0  # by the bot itself: its estimate of what any enemy has earned
        self._turn = -1

    def observe(self, view: View) -> None:
        """Update the sightings and the estimate of enemy income. Call it with every View."""
        state = view.position
        if not state.fog:
            return
        if state.turn != self._turn:
            self._turn = state.turn
            self._earned += income(state, view.seat) if self._earned else state.gold[view.seat]
        spotted = state.knowledge[view.seat].spotted
        present = {unit.ref: unit for unit in state.units.values() if view.is_enemy(unit.owner)}
        for ref, (unit, turn) in list(self._seen.items()):
            # Enemies stand still during the bot's turn, so one that has vanished in it is dead.
            died = turn == state.turn and ref not in present and spotted >> unit.tile & 1
            if died or ref.owner in state.eliminated:
                del self._seen[ref]
        for ref, unit in present.items():
            self._seen[ref] = unit, state.turn
            self._costs[ref] = state.rules.units[unit.kind].cost

    def belief(self, view: View, weights: BotWeights) -> Belief:
        """Guess the unexplored map, and place enemies that left sight or were never seen."""
        state = view.position
        if not state.fog:
            return Belief(state.board, state.holdings, [])
        board, holdings = mirrored(view)
        board = board.filled()
        hidden = board.walkable & ~state.knowledge[view.seat].spotted & ~sum(state.armies)
        present = {unit.ref for unit in state.units.values()}
        hidden_enemies = []
        for ref, (unit, turn) in self._seen.items():
            if ref not in present and state.turn - turn <= weights.memory_turns:
                tile = _nearest(board, hidden, unit.tile, state.rules.most_steps[unit.kind] + 1)
                if tile is not None:
                    hidden ^= 1 << tile
                    hidden_enemies.append(Unit(*ref, tile, board.grid.points[tile], unit.hp))
        for seat in state.foes(view.seat):
            inferred = self._never_seen(view, board, seat, hidden, weights)
            hidden ^= sum(1 << unit.tile for unit in inferred)
            hidden_enemies += inferred
        return Belief(board, holdings, hidden_enemies)

    def _never_seen(
        self, view: View, board: Board, seat: int, hidden: int, weights: BotWeights
    ) -> list[Unit]:
        """Units that an enemy could have bought unseen, placed between its HQ and the bot."""
        state, rules, grid = view.position, view.rules, board.grid
        kinds = [kind for kind in _UNSEEN_TYPES if kind in rules.enabled_units] or [
            *rules.enabled_units
        ]
        unseen = self._earned - sum(cost for ref, cost in self._costs.items() if ref.owner == seat)
        price = max(1, sum(rules.units[kind].cost for kind in kinds) // len(kinds))
        count = min(_MAX_UNSEEN, max(0, unseen * weights.unseen_share // (100 * price)))
        home = steps_to(grid, board.walkable, state.holdings[seat] & board.masks[HQ])
        ours = state.friends(view.seat) | state.holdings[view.seat] & board.masks[BUILDING]
        us = steps_to(grid, board.walkable, ours)
        walked = min(UNREACHABLE - 1, state.turn * rules.most_steps[kinds[0]])
        tiles = [tile for tile in tiles_in(hidden) if home[tile] <= walked]
        tiles.sort(key=lambda tile: home[tile] + 2 * us[tile])
        inferred = []
        for index, tile in enumerate(tiles[: 2 * count : 2]):
            kind = kinds[index % len(kinds)]
            inferred.append(Unit(seat, kind, 0, tile, grid.points[tile], rules.units[kind].health))
        return inferred


def _nearest(board: Board, tiles: int, start: int, most_steps: int) -> int | None:
    """The one of `tiles` that is fewest steps from `start`, if any is within `most_steps`."""
    reached = 1 << start
    for _ in range(most_steps + 1):
        if found := tiles_in(reached & tiles):
            return found[len(found) // 2]
        reached = board.grid.spread(reached) & board.walkable
    return None
