"""Building blocks for random candidate positions. Most fail the search and are thrown away."""

from collections.abc import Sequence
from random import Random

from llm_arena.game.puzzles.search import orders
from tactics_engine import Action, State, new_state
from tactics_engine.board import FOREST, HQ, MOUNTAIN, PLAIN, WATER
from tactics_engine.dice import pick
from tactics_engine.fog import update_knowledge
from tactics_engine.grid import Point, distance, tiles_in
from tactics_engine.maps.format import map_from_cells
from tactics_engine.units import Unit

WIDTH, HEIGHT = 7, 6
_TERRAIN_POOL = [PLAIN] * 11 + [WATER] * 5 + [MOUNTAIN] * 2 + [FOREST] * 2
_UNKILLABLE = 999


def between(random: Random, least: int, most: int) -> int:
    """A random integer from `least` to `most`, both included."""
    return pick(random, range(least, most + 1))


def empty_board(random: Random) -> State:
    """An empty board, with seat 1's HQ on the left and the other on the right."""
    cells = [[pick(random, _TERRAIN_POOL) for _ in range(WIDTH)] for _ in range(HEIGHT)]
    for seat, x in ((1, between(random, 0, 1)), (2, WIDTH - between(random, 1, 2))):
        cells[between(random, 0, HEIGHT - 1)][x] = f"{HQ}_{seat}"
    state = new_state(map_from_cells(cells), max_turns=1)
    state.gold[1:] = [0, 0]
    return state


def hq_of(state: State, seat: int) -> int:
    return tiles_in(state.holdings[seat])[0]


def place_unit(
    random: Random, state: State, seat: int, kind: str, near: int, span: tuple[int, int]
) -> Unit | None:
    """Add a unit, perhaps wounded, on a random free tile at a distance in `span` from `near`.

    Returns the unit, or None if no such tile is free.
    """
    grid = state.board.grid
    free = state.board.walkable & grid.ring(near, *span) & ~sum(state.armies)
    if not (tiles := tiles_in(free if span == (0, 0) else free & ~state.board.structures)):
        return None
    tile, health = pick(random, tiles), state.rules.units[kind].health
    state.built[seat] += 1
    hp = min(health, between(random, 3, health + 6))
    state.place(unit := Unit(seat, kind, state.built[seat], tile, grid.points[tile], hp))
    return unit


def centre_tile(state: State) -> int:
    centre: Point = (WIDTH // 2, HEIGHT // 2)
    return state.board.grid.tiles[centre]


def fit_enemy_hp(random: Random, state: State, steps: Sequence[str]) -> bool:
    """Set the enemies' HP so that a random line with these kinds of action just kills them all.

    Enemies that the line does not hit are removed. Returns whether that left a usable position.
    """
    trial = state.copy()
    for enemy in trial.army(2):
        trial.place(enemy.with_hp(_UNKILLABLE))
    for kind in steps:
        open_orders = [each for each in orders(trial, "win") if each[0][-1].kind == kind]
        if not open_orders:
            return False
        # Taking the better of two draws favours charges, flanks and long shots.
        draws = (pick(random, open_orders) for _ in range(2))
        _, trial = min(draws, key=lambda each: (_enemy_hp(each[1]), -_attack_distance(each[0][-1])))
    for enemy in state.army(2):
        damage = _UNKILLABLE - trial.units[enemy.tile].hp
        if damage > state.rules.units[enemy.kind].health + 2:
            return False
        state.remove(enemy)
        if damage:
            state.place(enemy.with_hp(min(damage, state.rules.units[enemy.kind].health)))
    return bool(state.armies[2])


def finalise(state: State, on_cooldown: Sequence[str]) -> State:
    """Make a candidate ready to play: set cooldowns, number the enemies and update sight."""
    for unit in state.army(1):
        abilities = sorted(set(on_cooldown) & set(state.rules.units[unit.kind].abilities))
        state.place(unit._replace(cooldowns=tuple((name, 1) for name in abilities)))
    for number, enemy in enumerate(state.army(2), 1):  # as the player will number them
        state.place(enemy._replace(number=number))
    update_knowledge(state, state.seats, arrivals=sum(state.armies))
    return state


def _enemy_hp(state: State) -> int:
    return sum(unit.hp for unit in state.army(2))


def _attack_distance(action: Action) -> int:
    _, source, target, _ = action
    return distance(source, target) if source and target else 0
