"""Drawing candidate positions. Most are thrown away by the search."""

from collections.abc import Sequence
from random import Random

from llm_arena.puzzles.search import orders
from tactics_engine import Action, State, new_state
from tactics_engine.board import FOREST, HQ, MOUNTAIN, PLAIN, WATER
from tactics_engine.dice import pick
from tactics_engine.fog import update_knowledge
from tactics_engine.grid import Point, distance, tiles_in
from tactics_engine.maps.format import map_from_cells
from tactics_engine.units import Unit

WIDTH, HEIGHT = 7, 6
_GROUND = [PLAIN] * 11 + [WATER] * 5 + [MOUNTAIN] * 2 + [FOREST] * 2
_UNKILLABLE = 999


def between(random: Random, least: int, most: int) -> int:
    return pick(random, range(least, most + 1))


def field(random: Random) -> State:
    """An empty board, with seat 1's HQ on the left and the other on the right."""
    cells = [[pick(random, _GROUND) for _ in range(WIDTH)] for _ in range(HEIGHT)]
    for seat, x in ((1, between(random, 0, 1)), (2, WIDTH - between(random, 1, 2))):
        cells[between(random, 0, HEIGHT - 1)][x] = f"{HQ}_{seat}"
    state = new_state(map_from_cells(cells), max_turns=1)
    state.gold[1:] = [0, 0]
    return state


def hq_of(state: State, seat: int) -> int:
    return tiles_in(state.holdings[seat])[0]


def put(
    random: Random, state: State, seat: int, kind: str, near: int, span: tuple[int, int]
) -> Unit | None:
    """A unit, perhaps wounded, on a free tile at that span of distances. None if there is none."""
    grid = state.board.grid
    free = state.board.walkable & grid.ring(near, *span) & ~sum(state.armies)
    if not (tiles := tiles_in(free if span == (0, 0) else free & ~state.board.structures)):
        return None
    tile, health = pick(random, tiles), state.rules.units[kind].health
    state.built[seat] += 1
    hp = min(health, between(random, 3, health + 6))
    state.place(unit := Unit(seat, kind, state.built[seat], tile, grid.points[tile], hp))
    return unit


def middle(state: State) -> int:
    centre: Point = (WIDTH // 2, HEIGHT // 2)
    return state.board.grid.tiles[centre]


def fit_enemies(random: Random, state: State, steps: Sequence[str]) -> bool:
    """Play a line with those kinds of action, and leave each enemy only the HP that it takes."""
    trial = state.copy()
    for enemy in trial.army(2):
        trial.place(enemy.with_hp(_UNKILLABLE))
    for kind in steps:
        open_orders = [each for each in orders(trial, "win") if each[0][-1].kind == kind]
        if not open_orders:
            return False
        # The better of two, which favours charges, flanks and long shots.
        draws = (pick(random, open_orders) for _ in range(2))
        _, trial = min(draws, key=lambda each: (_health(each[1]), -_reach(each[0][-1])))
    for enemy in state.army(2):
        damage = _UNKILLABLE - trial.units[enemy.tile].hp
        if damage > state.rules.units[enemy.kind].health + 2:
            return False
        state.remove(enemy)
        if damage:
            state.place(enemy.with_hp(min(damage, state.rules.units[enemy.kind].health)))
    return bool(state.armies[2])


def finish(state: State, resting: Sequence[str]) -> State:
    for unit in state.army(1):
        abilities = sorted(set(resting) & set(state.rules.units[unit.kind].abilities))
        state.place(unit._replace(cooldowns=tuple((name, 1) for name in abilities)))
    for number, enemy in enumerate(state.army(2), 1):  # as the player will number them
        state.place(enemy._replace(number=number))
    update_knowledge(state, state.seats, arrivals=sum(state.armies))
    return state


def _health(state: State) -> int:
    return sum(unit.hp for unit in state.army(2))


def _reach(action: Action) -> int:
    _, source, target, _ = action
    return distance(source, target) if source and target else 0
