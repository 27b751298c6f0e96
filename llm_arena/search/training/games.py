"""Self-play games, on generated maps and under varied rules, and the examples that they give."""

from collections.abc import Sequence
from random import Random
from typing import Any, NamedTuple

import numpy as np
from scipy.special import expit

from llm_arena.search.kernel.features import ACT_FEATURES, ENTITY_FEATURES, STAND_FEATURES
from llm_arena.search.kernel.layout import DRAW, LOGIT, NONE, TOTALS
from llm_arena.search.kernel.minimax import think
from llm_arena.search.kernel.selfplay import Array, play_best, read_examples, take_position
from llm_arena.search.packing import KIND_CODES, Weights, Workspace
from tactics_engine import State, generate_map, make_rules, new_state, shuffled
from tactics_engine.board import BUILDING, HQ
from tactics_engine.dice import pick, stream
from tactics_engine.grid import distance, tiles_in
from tactics_engine.units import Unit

_SIZES = (13,) * 12 + (7, 9, 9, 10, 11, 12, 14, 15, 17, 19)
_SLIP_RATE = 0.12  # of turns that are spoilt on purpose, so that the network sees mistakes too
_LAMBDA = 0.5  # how far a position's target rests on later turns, as in TD(lambda)
_DISCOUNT = 0.995  # a turn, so that a won game is finished
_RESIGNING, _SETTLED = 0.75, 0.94  # the share of games that stop once a side is so sure to win
_TAUGHT_EVERY = 6  # turns. The policy is small, and needs far fewer examples than the network.
_MOST_OPTIONS = 100_000  # of one game

TURN = np.dtype([("seed", "i4"), ("length", "i2"), ("slipped", "?"), ("target", "f4")])


class StoredGames(NamedTuple):
    """Games as they are stored: every turn, and all their orders end to end."""

    turns: Array
    orders: Array


class Examples(NamedTuple):
    entities: Array
    entity_counts: Array  # for each position
    totals: Array
    targets: Array
    options: Array
    option_counts: Array  # for each decision

    def without_policy(self) -> "Examples":
        return self._replace(options=self.options[:0].copy(), option_counts=self.option_counts[:0])


def opening(seed: int) -> State:
    """The start of a training game: the default game, often with something varied."""
    random = stream(seed, "training")
    settings: dict[str, Any] = {}
    if random.random() < 0.15:
        settings["extends"] = "shuffled"
    if random.random() < 0.15:
        settings["enabled_units"] = [code for code in KIND_CODES if random.random() < 0.5] or ["W"]
    if random.random() < 0.2:
        settings["starting_gold"] = pick(random, range(200, 900, 50))
    if random.random() < 0.02:
        settings["damage_model"] = "hp_scaled"
    rules = shuffled(make_rules(settings), seed)
    limit = pick(random, (30, 30, 30, 30, 8, 12, 20, 45))
    state = new_state(generate_map(seed, size=pick(random, _SIZES)), rules, max_turns=limit)
    if random.random() < 0.1:
        _give_second_buildings(state)
    if random.random() < 0.35:
        _give_armies(state, random)
    if random.random() < 0.65:  # the second seat is the stronger, and even games teach most
        state.gold[1] += pick(random, (50, 50, 100, 100, 100, 150, 150, 200, 250, 400))
    return state


def _give_second_buildings(state: State) -> None:
    points, masks = state.board.grid.points, state.board.masks
    for seat in state.seats:
        (hq,) = tiles_in(state.holdings[seat] & masks[HQ])
        if free := tiles_in(masks[BUILDING] & ~sum(state.holdings)):
            state.holdings[seat] |= 1 << min(free, key=lambda t: distance(points[t], points[hq]))


def _give_armies(state: State, random: Random) -> None:
    """Units of any type, so that those which the search seldom buys are judged rightly too."""
    rules, grid, purse = state.rules, state.board.grid, pick(random, range(400, 1700, 100))
    for seat in state.seats:
        gold = purse
        while kinds := [code for code in rules.enabled_units if rules.units[code].cost <= gold]:
            free = grid.around(state.holdings[seat], 3) & state.board.walkable & ~sum(state.armies)
            if not free:
                break
            kind, tile = pick(random, kinds), pick(random, tiles_in(free))
            state.built[seat] += 1
            health = rules.units[kind].health
            state.place(Unit(seat, kind, state.built[seat], tile, grid.points[tile], health))
            gold -= rules.units[kind].cost
        state.gold[seat] += gold


def _begin(space: Workspace, seed: int) -> None:
    state = opening(seed)
    space.set_game(state)
    space.pack(state, space.k["game"])
    space.k["random"] = seed


def search_turn(k: Any, game: Any, effort: int, slips: int) -> int:
    """Search a turn of a game and play it, and return the value that the search gave it."""
    take_position(k, game)
    value = think(k, effort, True, 0)
    play_best(k, game, slips)
    return value


def play_games(weights: Weights, seeds: Sequence[int], effort: int) -> StoredGames:
    """Play a game on each seed, without fog or dice."""
    space = Workspace(weights)
    k, turns, orders = space.k, [], []
    game, played = k["game"], k["discarded"]
    for seed in seeds:
        _begin(space, seed)
        random, rows = stream(seed, "slips"), []
        may_resign, lopsided = random.random() < _RESIGNING, 0
        while game["winner"] == NONE and not (may_resign and lopsided > 2):
            slips = pick(random, (1, 2, 3, 5, 8)) if random.random() < _SLIP_RATE else 0
            chance = expit(search_turn(k, game, effort, slips) / LOGIT)
            lopsided = lopsided + 1 if abs(chance - 0.5) > _SETTLED - 0.5 else 0
            rows.append((seed, played["length"], slips > 0, chance))
            orders.append(played["orders"][: played["length"]].copy())
        turns.append(np.array(rows, TURN))
        results = {NONE: chance, DRAW: 0.5, (len(rows) - 1) % 2: 1}
        _look_ahead(turns[-1], results.get(int(game["winner"]), 0))
    return StoredGames(np.concatenate(turns), np.concatenate(orders))


def _look_ahead(turns: Array, result: float) -> None:
    """Mix each turn's searched value with what came of it, unless the turn was spoilt."""
    targets = turns["target"]
    for index in reversed(range(len(turns))):
        if not turns["slipped"][index]:
            targets[index] += _LAMBDA * (result - targets[index])
        result = 0.5 - _DISCOUNT * (targets[index] - 0.5)


def examples_of(games: StoredGames) -> Examples:
    """The features of every position, and of some turns' orders."""
    space, parts, played = Workspace({}), [], 0
    options = np.empty((_MOST_OPTIONS, STAND_FEATURES + ACT_FEATURES), np.int16)
    for turns in np.split(games.turns, np.flatnonzero(np.diff(games.turns["seed"])) + 1):
        seed, count, lengths = int(turns["seed"][0]), len(turns), turns["length"].astype(np.int64)
        _begin(space, seed)
        orders = games.orders[played : (played := played + lengths.sum())]
        undecided = abs(turns["target"] - 0.5) < 0.48
        taught = ~turns["slipped"] & undecided & ((seed + np.arange(count)) % _TAUGHT_EVERY == 0)
        entities = np.empty((count * 200, ENTITY_FEATURES), np.int16)
        counts, totals = np.empty(count, np.int32), np.empty((count, TOTALS), np.int32)
        decisions = np.empty(len(orders), np.int32)
        used = read_examples(
            space.k, orders, lengths, taught, entities, counts, totals, options, decisions
        )
        parts.append(
            Examples(
                entities[: used[0]].copy(), counts, totals, turns["target"],
                options[: used[1]].copy(), decisions[: used[2]],
            )
        )  # fmt: skip
    return joined(parts)


def joined(parts: Sequence[Examples]) -> Examples:
    return Examples(*map(np.concatenate, zip(*parts, strict=True)))
