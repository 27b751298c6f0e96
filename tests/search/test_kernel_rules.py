"""The kernel and the engine play the same random orders, and must agree on every one."""

from random import Random

import numpy as np
import pytest

from llm_arena.game.outcome import Adjudication, decide
from llm_arena.search.kernel import layout
from llm_arena.search.kernel.jit import entry_point
from llm_arena.search.kernel.orders import NO_UNIT, order_of, parts_of
from llm_arena.search.kernel.policy import choose_order
from llm_arena.search.kernel.rules import drop_the_dead, end_turn, is_legal, play
from llm_arena.search.packing import KIND_CODES, VERBS, Workspace
from tactics_engine import Action, apply, generate_map, make_rules, new_state, shuffled
from tactics_engine.actions import END_TURN
from tactics_engine.board import BUILDING
from tactics_engine.grid import tiles_in
from tactics_engine.legality import act_masks, check, move_mask
from tactics_engine.opening import with_odds
from tactics_engine.state import ActionContext
from tactics_engine.units import READY

RULES = [
    {},
    {"extends": "shuffled"},
    {"extends": "shuffled", "damage_model": "hp_scaled", "begin_first_turn": True},
    {"charge_distance": "path", "enabled_units": ["K", "R", "S"], "max_units_per_player": 6},
    {"charge_distance": "path", "terrain_move_cost": {"r": "1/2", "f": 2, "m": "3/2"}},
    {"terrain_move_cost": {"p": "2/3", "b": 3}, "tower_health": 7, "building_income": 35},
    {"unit_data": {"W": {"movement": 0}, "A": {"attack": 0}, "M": {"cost": 0, "defence": 30}}},
    {"unit_data": {"B": {"health": 1_000_000, "attack": 900_000, "movement": 200}}},
]


class NoEvasion:
    def roll(self, chances):
        return 0


@entry_point
def play_turn(k, orders, legal):
    s = k.game
    for index in range(len(orders)):
        legal[index] = is_legal(k, s, orders[index])
        if legal[index]:
            play(k, s, orders[index])
    end_turn(k, s)
    drop_the_dead(s)


@entry_point
def list_options(k, index):
    k.choice.recording = k.fields.stale = 1
    choose_order(k, k.game, index, 0)


def opening(seed):
    random = Random(seed)
    settings = {"starting_gold": random.choice([250, 900, 4000]), **RULES[seed % len(RULES)]}
    rules = shuffled(make_rules(settings), seed)
    state = new_state(generate_map(seed, size=random.randint(7, 11)), rules, max_turns=30)
    return with_odds(state, {1: random.choice([100, 137, 300]), 2: random.choice([60, 100, 300])})


def essentials(s, tiles):
    units, sites = s["units"][: s["unit_count"]], s["sites"][: s["site_count"]]
    fields = ("tile", "hp", "kind", "side", "paralysis", "attack_buff", "defence_buff", "cooldowns")
    return (
        [int(s["mover"]), int(s["turn"]), *s["gold"].tolist(), *s["alive"].tolist()],
        sorted(zip(*(units[name].tolist() for name in fields), strict=True)),
        sites.tolist(),
        np.flatnonzero(s["unit_at"][:tiles] >= 0).tolist(),
    )


class RandomTurn:
    """Plays a turn on the engine, mostly legal orders, and notes each with the engine's verdict."""

    def __init__(self, space, state, random):
        self.space, self.state, self.random = space, state, random
        game = space.k["game"]
        self.count = int(game["unit_count"])
        self.indices = {u.ref: int(game["unit_at"][space.tile(u.at)]) for u in state.units.values()}
        self.orders, self.legal = [], []
        while not state.result:
            army = state.army(state.mover)
            ready = [unit for unit in army if unit.phase is READY and not unit.paralysis]
            if random.random() < 0.15 or not ready:
                self.buy()
                if not ready and random.random() < 0.5:
                    apply(state, END_TURN, NoEvasion())
                    return
            else:
                self.command(random.choice(army if random.random() < 0.05 else ready))

    def note(self, order, legal):
        self.orders.append(order)
        self.legal.append(legal)

    def buy(self):
        state, random = self.state, self.random
        own = state.holdings[state.mover] & state.board.masks[BUILDING]
        sites = own if own and random.random() < 0.9 else state.board.structures
        at, kind = random.choice(state.board.grid.points_in(sites)), random.randrange(8)
        action = Action("create_unit", target=at, choice=KIND_CODES[kind])
        self.note(
            order_of(NO_UNIT, self.space.tile(at), layout.BUILD, kind), not check(state, action)
        )
        if self.legal[-1]:
            apply(state, action, NoEvasion())
            self.indices[state.unit_on(at).ref], self.count = self.count, self.count + 1

    def command(self, unit):
        state, random, grid = self.state, self.random, self.state.board.grid
        stands = move_mask(ActionContext(state, unit.owner), unit) | 1 << unit.tile
        enemies = sum(state.armies) ^ state.armies[unit.owner]
        wanted = [stands, stands & state.board.structures, stands & grid.spread(enemies)]
        stands = (
            grid.ring(unit.tile, 0, 6) if random.random() < 0.1 else random.choice(wanted) or stands
        )
        stand = grid.points[random.choice(tiles_in(stands))]
        move = Action("move", unit.at, stand)
        if stand != unit.at and check(state, move):
            self.note(
                order_of(self.indices[unit.ref], self.space.tile(stand), layout.WAIT, 0), False
            )
            return
        there = state.copy()
        if stand != unit.at:
            apply(there, move, NoEvasion())
        masks = act_masks(ActionContext(there, unit.owner), there.unit_on(stand))
        verbs = [verb for verb in masks if verb not in ("wait", "cancel")] or ["wait"]
        verb = random.choice(VERBS[:-1] if random.random() < 0.15 else verbs)
        aims = masks.get(verb, 0) if random.random() < 0.9 else 0
        aim = grid.points[random.choice(tiles_in(aims or sum(there.armies)))]
        action = Action(verb, stand, None if verb in ("wait", "seize") else aim)
        target = self.indices[there.unit_on(aim).ref] if action.target else 0
        order = order_of(self.indices[unit.ref], self.space.tile(stand), VERBS.index(verb), target)
        self.note(order, not check(there, action))
        for each in ([move] * (stand != unit.at) + [action]) * self.legal[-1]:
            apply(state, each, NoEvasion())


def compare_game(space, seed):
    """Returns the verbs of the orders that were played."""
    state, random, k, verbs = opening(seed), Random(seed), space.k, []
    space.set_game(state)
    space.pack(state, k["game"])
    while not state.result:
        turn = RandomTurn(space, state, random)
        legal = np.zeros(len(turn.orders), bool)
        play_turn(k, np.array(turn.orders), legal)
        assert legal.tolist() == turn.legal, (seed, state.turn)
        verbs += [parts_of(o)[2] for o, ok in zip(turn.orders, turn.legal, strict=True) if ok]
        if not state.result:
            space.pack(state, k["after_turn"])
            assert essentials(k["game"], k["tile_count"]) == essentials(
                k["after_turn"], k["tile_count"]
            ), (seed, state.turn)
            assert k["game"]["winner"] == layout.NONE
    winners = decide(state, Adjudication(), None).winners
    assert k["game"]["winner"] == (winners[0] - 1 if winners else layout.DRAW), seed
    return verbs


@pytest.mark.slow
@pytest.mark.parametrize("shard", range(4))
def test_a_million_random_orders_do_what_the_engine_does(shard):
    space, verbs, seed = Workspace({}), [], shard * 100_000
    while len(verbs) < 250_000:
        verbs += compare_game(space, seed := seed + 1)
    assert np.bincount(verbs, minlength=len(VERBS)).min() > 100


@pytest.mark.slow
@pytest.mark.xdist_group("options")
@pytest.mark.parametrize("seed", range(len(RULES)))
def test_the_policy_weighs_every_legal_order_and_no_other(seed):
    state, space, random, compared = opening(seed), Workspace({}), Random(seed), 0
    space.set_game(state)
    while not state.result:
        units = space.pack(state, space.k["game"])
        for index, unit in enumerate(units):
            if unit.owner == state.mover and not unit.paralysis:
                list_options(space.k, index)
                choice = space.k["choice"]
                listed = sorted(
                    parts_of(o)[1:] for o in choice["options"][: choice["count"]].tolist()
                )
                assert listed == sorted(engine_options(space, state, units, unit))
                compared += 1
        RandomTurn(space, state, random)
    assert compared


def engine_options(space, state, units, unit):
    refs, points = [each.ref for each in units], state.board.grid.points
    for tile in tiles_in(move_mask(ActionContext(state, unit.owner), unit) | 1 << unit.tile):
        there = state.copy()
        if tile != unit.tile:
            apply(there, Action("move", unit.at, points[tile]), NoEvasion())
        for verb, targets in act_masks(ActionContext(there, unit.owner), there.units[tile]).items():
            for target in tiles_in(targets) if verb != "cancel" else ():
                aim = 0 if verb in ("wait", "seize") else refs.index(there.units[target].ref)
                yield space.tile(points[tile]), VERBS.index(verb), aim
