"""Running the kernel's search on a View, and turning its orders into the engine's actions."""

import threading
from collections.abc import Sequence
from functools import cache
from importlib.resources import files
from math import exp, isqrt
from typing import Any

import numpy as np

from llm_arena.search.history import History
from llm_arena.search.kernel import layout
from llm_arena.search.kernel.minimax import think
from llm_arena.search.kernel.orders import NO_UNIT, order_of, parts_of
from llm_arena.search.limits import MAX_UNITS
from llm_arena.search.packing import KIND_CODES, VERBS, Weights, Workspace
from llm_arena.search.results import Style, Turn
from llm_arena.search.worlds import GuessedWorld, sample_worlds
from tactics_engine import Action, View
from tactics_engine.actions import END_TURN
from tactics_engine.dice import stream
from tactics_engine.grid import Point

WEIGHTS = "weights.npz"
_EFFORT_A_WORLD = 13_000  # times the square of their number
_threads = threading.local()


@cache
def shipped_weights() -> Weights:
    with files("llm_arena.search").joinpath(WEIGHTS).open("rb") as file:
        return dict(np.load(file))


def workspace() -> Workspace:
    """This thread's. Nothing that a search leaves in it affects the next."""
    if not hasattr(_threads, "space"):
        _threads.space = Workspace(shipped_weights())
    space: Workspace = _threads.space
    return space


def search_turn(
    view: View, effort: int, seed: int, history: History, hint: Sequence[Action], style: Style
) -> Turn:
    space, count = workspace(), min(layout.MAX_WORLDS, isqrt(1 + effort // _EFFORT_A_WORLD))
    worlds = sample_worlds(view, history, stream(seed, "worlds"), count, guesses=style.guesses)
    stands = _set_up(space, view, worlds)
    k = space.k
    k["random"] = int(stream(seed, f"search:{view.position.turn}").random() * 2**53)
    k["positions"] = 0
    plan, orders = k["best"]["plan"], orders_of(space, stands, hint)
    plan["length"], plan["orders"][: len(orders)] = len(orders), orders
    value = think(k, effort, style.replies, style.temperature)
    actions = actions_of(space, stands, plan["orders"][: plan["length"]].tolist())
    ending = [END_TURN] if k["after_turn"]["winner"] == layout.NONE else []
    return Turn((*actions, *ending), 1 / (1 + exp(-value / layout.LOGIT)), int(k["positions"]))


def _set_up(space: Workspace, view: View, worlds: Sequence[GuessedWorld]) -> list[Point | None]:
    """Pack the worlds, and return where each of the first one's units stands, by its index."""
    k, known = space.k, view.position.knowledge[view.seat]
    space.set_game(worlds[0].state)
    unexplored = view.position.board.grid.everywhere & ~known.explored
    k["step_costs"][1, space.tiles(unexplored)] = 0
    k["world_count"] = len(worlds)
    attackable = -1
    for unit in view.own_units:
        attackable &= unit.trip.enemies_in_view if unit.trip else -1
    # All get the same number of units, so that a recruit has one index in all.
    count = max(len(world.state.units) for world in worlds)
    stands: list[Point | None] = []
    for (state, hidden), packed in zip(worlds, k["worlds"], strict=False):
        s: Any = packed["start"]
        units = space.pack(state, s, last=hidden)
        s["units"]["hp"][len(units) : count], s["unit_count"], s["fogged"] = 0, count, 1
        s["units"]["sighting"][: len(units)] = [
            layout.HIDDEN if hidden >> unit.tile & 1
            else layout.SEEN if attackable >> unit.tile & 1
            else layout.NEWLY_SEEN
            for unit in units
        ]  # fmt: skip
        stands = stands or [None if hidden >> unit.tile & 1 else unit.at for unit in units]
    return stands + [None] * (count - len(stands))


def actions_of(
    space: Workspace, stands: Sequence[Point | None], orders: Sequence[int]
) -> list[Action]:
    """The actions that carry out some orders. `stands` says where the units are at first."""
    actions, stands = [], list(stands)
    for number, order in enumerate(orders, 1):
        index, tile, verb, aim = parts_of(order)
        stand = space.point(tile)
        if verb == layout.BUILD:
            if aim != layout.KINDS:
                actions.append(Action("create_unit", target=stand, choice=KIND_CODES[aim]))
                stands.append(stand)
            continue
        if stand != stands[index]:
            actions.append(Action("move", stands[index], stand))
            stands[index] = stand
        if verb <= layout.ATTACK:
            actions.append(Action(VERBS[verb], stand, stands[aim]))
        # A unit that does not wait can still act if fog lifts. One that is hasted must.
        elif verb == layout.SEIZE or any(parts_of(o)[0] == index for o in orders[number:]):
            actions.append(Action(VERBS[verb], stand))
    return actions


def orders_of(
    space: Workspace, stands: Sequence[Point | None], actions: Sequence[Action]
) -> list[int]:
    """The reverse of `actions_of`. It leaves out actions that name no known unit."""
    indices = {at: index for index, at in enumerate(stands) if at}
    orders: list[int] = []
    count, moved = len(stands), None
    for kind, source, target, choice in actions[: layout.MAX_ORDERS // 2]:
        if kind == "create_unit":
            if target and choice in KIND_CODES and space.has(target) and count < MAX_UNITS:
                aim = KIND_CODES.index(choice)
                orders.append(order_of(NO_UNIT, space.tile(target), layout.BUILD, aim))
                indices[target], count, moved = count, count + 1, None
        elif source not in indices:
            continue
        elif kind == "move" and target and space.has(target):
            moved = indices[target] = indices.pop(source)
            orders.append(order_of(moved, space.tile(target), layout.WAIT, 0))
        elif kind in VERBS and (target is None or target in indices):
            if moved == indices[source]:
                orders.pop()
            aim, moved = indices[target] if target else 0, None
            orders.append(order_of(indices[source], space.tile(source), VERBS.index(kind), aim))
    return orders
