import pickle
from collections import Counter
from itertools import islice
from random import Random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from llm_arena.players.bots import master
from llm_arena.players.bots.belief import BeliefTracker
from llm_arena.players.bots.greedy import Greedy
from llm_arena.players.bots.master import Master
from llm_arena.players.bots.randomly import Randomly
from llm_arena.players.bots.tactician import Tactician
from llm_arena.players.bots.weights import MASTER
from tactics_engine import Game, SeededDice, generate_map, make_rules, new_state
from tactics_engine.ruleset import CLASSIC
from tests.support.bots import actions_of, one_turn
from tests.support.positions import position
from tests.support.random_games import opening


class HastyMaster(Master):
    effort = Master.effort // 25


upper = pytest.mark.parametrize("bot", [Tactician, HastyMaster])


class GlancingMaster(Master):
    effort = 200


def kinds(actions):
    return [action.kind for action in actions]


@pytest.mark.slow
@settings(max_examples=12)
@given(st.integers(0, 10**6))
def test_every_order_is_legal_under_any_rules_teams_and_fog(seed):
    state = opening(seed)
    state.max_turns = 10
    bots = [GlancingMaster, Tactician, Randomly, Tactician]
    Random(seed).shuffle(bots)
    assert len(list(actions_of(state, bots, seed))) > 10


@upper
@pytest.mark.parametrize(
    "overrides",
    [
        {"enabled_units": ["C"]},
        {"unit_data": {"W": {"cost": 0, "movement": 0, "attack": 0}}},
        {"starting_gold": 0, "headquarters_income": 0, "building_income": 0},
        {"max_units_per_player": 1},
    ],
)
def test_odd_rules_are_played_to_the_end(bot, overrides):
    state = new_state(generate_map(1, 2, 7), make_rules(overrides), fog=True, max_turns=6)
    assert Counter(seat for seat, _ in actions_of(state, [bot, bot])).keys() == {1, 2}


@upper
def test_fire_is_focused_into_a_kill(bot):
    scene = position("""
        .  .  .  W2
        M1 W1 .  .
        .  .  .  W2
    """)
    one_turn(scene, bot)
    assert [unit.hp for unit in scene.state.army(2)] == [15]


@upper
def test_a_knight_takes_the_run_up_that_kills(bot):
    scene = position("""
        .  K1 .  .  .
        .  .  .  A2 .
        w  w  w  w  w
        W2 .  .  .  .
    """).set((3, 1), hp=11)
    one_turn(scene, bot)
    assert [unit.kind for unit in scene.state.army(2)] == ["W"]


@upper
def test_an_archer_climbs_for_the_shot_that_nothing_else_reaches(bot):
    scene = position("A1 m w w w W2")
    assert kinds(one_turn(scene, bot)) == ["move", "attack"]


@upper
def test_a_cleric_heals_the_hurt_and_frees_the_paralyzed(bot):
    assert "heal" in kinds(one_turn(position("C1 W1 . w W2").set((1, 0), hp=4), bot))
    scene = position("C1 B1 A2 w W2").set((1, 0), paralysis=2).set((2, 0), hp=5)
    assert kinds(one_turn(scene, bot))[:2] == ["cure", "attack"]


@upper
def test_a_mage_paralyzes_the_unit_that_would_take_the_hq(bot):
    scene = position("M1 . B2/h1 w W2")
    scene.state.structure_hp[scene.tile((2, 0))] = 10
    assert "paralyze" in kinds(one_turn(scene, bot))


@upper
def test_haste_wins_the_game_a_turn_early(bot):
    scene = position("S1 B1/h2 w w w W2")
    scene.state.structure_hp[scene.tile((1, 0))] = 30
    one_turn(scene, bot)
    assert scene.state.result == ((1,), "hq_capture")


@upper
def test_the_last_enemy_in_sight_is_not_taken_for_the_last_of_all(bot):
    scene = position(
        """
        h1 b1 .  W1 A2 . . . . . . . . .  .
        W1 W1 .  .  .  . . . . . . . . .  .
        .  t  .  .  .  . . . . . . . . W2 h2
        """,
        fog=True,
        gold=1000,
    ).set((4, 0), hp=3)
    assert {"attack", "seize", "create_unit"} <= set(kinds(one_turn(scene, bot)))


@upper
def test_the_last_enemy_of_all_comes_before_a_building(bot):
    scene = position("W1/b2 . W2").set((2, 0), hp=3)
    scene.state.structure_hp[scene.tile((0, 0))] = 10
    one_turn(scene, bot)
    assert scene.state.result == ((1,), "elimination")


@upper
def test_saving_the_hq_comes_before_a_building(bot):
    scene = position("""
        B2/h1 .  . . . . W2
        .     W1 . . . . .
        W1/b2 .  . . . . .
    """).set((0, 0), hp=18)
    scene.state.structure_hp.update({scene.tile((0, 0)): 8, scene.tile((0, 2)): 10})
    one_turn(scene, bot)
    assert scene.unit((0, 0)) is None


def test_master_makes_room_for_the_unit_that_can_finish_the_capture():
    scene = position("W1 W1/h2 . . .\nB1 . . . W2").set((1, 0), hp=3)
    scene.state.structure_hp[scene.tile((1, 0))] = 18
    one_turn(scene, HastyMaster)
    assert scene.state.result == ((1,), "hq_capture")


@upper
@pytest.mark.slow
def test_whole_games_use_every_unit_and_the_common_abilities(bot):
    used = set()
    for seed in range(4):
        rules = make_rules({"building_income": 300} if seed % 2 else {})
        state = new_state(generate_map(seed, 2, 15), rules, fog=True, max_turns=24)
        for seat, action in actions_of(state, [bot, Tactician], seed):
            used |= {action.choice, action.kind} if seat == 1 else set()
    assert used >= {*CLASSIC.units, "heal", "haste", "attack_buff", "defence_buff"}


def test_master_declines_a_blow_that_the_reply_would_punish():
    def after(bot):
        scene = position("""
            .  .  .  .  .  .  .  .  .  M2 .
            .  .  .  K1 .  .  .  .  W2 W2 .
            C1 .  .  .  .  .  .  .  .  M2 .
        """)
        return kinds(one_turn(scene, bot))

    assert "attack" in after(Greedy)
    assert "attack" not in after(HastyMaster)


def test_master_keeps_its_distance_from_enemies_that_have_left_its_sight():
    def advance(remembers):
        scene = position(
            """
            .  .  .  .  .  .  .  .  .  .  .
            .  .  .  .  W1 .  .  B2 .  .  .
            .  .  .  .  .  .  .  B2 .  .  .
            W1 .  .  .  .  .  .  B2 .  .  h2
            """,
            fog=True,
            explored=True,
            gold=0,
        )
        bot = HastyMaster(Random(0))
        if remembers:
            bot.next_action(scene.view(1))
        scene.end()
        for y in (1, 2, 3):
            scene.do("move", (7, y), (9, y))
        scene.end()
        assert not scene.sees(1)
        return bot.next_action, scene

    def furthest(remembers):
        next_action, scene = advance(remembers)
        while (action := next_action(scene.view(1))).kind != "end_turn":
            scene.play(action, SeededDice(0))
        return max(unit.at[0] for unit in scene.state.army(1))

    assert furthest(remembers=True) < furthest(remembers=False)


def test_the_far_side_of_a_symmetric_map_is_guessed_and_of_another_is_not():
    state = new_state(generate_map(5), fog=True)
    view = Game(state).view(1)
    belief = BeliefTracker().belief(view, MASTER)
    assert view.position.holdings[2] != state.holdings[2] == belief.holdings[2]
    assert belief.board.structures & ~state.board.structures == 0

    view = position("h1 b1 t . . . . . . . . . . h2 . .", fog=True).view(1)
    assert BeliefTracker().belief(view, MASTER).board.structures == view.position.board.structures


def test_effort_is_counted_in_positions(monkeypatch):
    searches = []

    class Counted(master._Search):
        def __init__(self, *args):
            super().__init__(*args)
            searches.append(self)

    monkeypatch.setattr(master, "_Search", Counted)
    rows = "W1 . . . W2\nM1 . . . M2\nS1 . . . S2\nK1 . . . K2\nC1 . . . C2"
    one_turn(position(rows), HastyMaster)
    assert 0.8 < sum(search.positions for search in searches) / HastyMaster.effort < 1.05


@pytest.mark.sample(3)
@pytest.mark.parametrize("strategy", [Randomly, Greedy, Tactician, GlancingMaster])
def test_a_bot_plays_the_same_when_it_is_pickled_after_every_action(strategy):
    class Travelling:
        def __init__(self, random):
            self.packed = pickle.dumps(strategy(random))

        def next_action(self, view):
            bot = pickle.loads(self.packed)
            action = bot.next_action(pickle.loads(pickle.dumps(view)))
            self.packed = pickle.dumps(bot)
            return action

    def game(bot):
        return list(islice(actions_of(opening(4, fog=True), [bot] * 4), 150))

    assert game(Travelling) == game(strategy)
