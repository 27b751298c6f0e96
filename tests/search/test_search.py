import subprocess
import sys
from random import Random

import pytest

from llm_arena import InputError
from llm_arena.players.bots.tactician import Tactician
from llm_arena.search import EFFORT, History, best_turn
from llm_arena.search.worlds import sample_worlds
from tactics_engine import Game, SeededDice, generate_map, make_rules, new_state, shuffled
from tactics_engine.actions import END_TURN
from tactics_engine.fog import update_knowledge
from tactics_engine.grid import tiles_in
from tactics_engine.opening import with_odds
from tests.support.positions import position


def play_best(scene, effort=EFFORT, seed=0):
    found = best_turn(scene.view(scene.state.mover), effort, seed=seed)
    for action in found.actions:
        scene.play(action, SeededDice(0))
    return found


def game_in_progress(seed, turns, **rules):
    start = new_state(generate_map(seed), shuffled(make_rules(rules), seed), fog=True, max_turns=30)
    game, bots = Game(start), {seat: Tactician(Random(seat)) for seat in start.seats}
    while game.state.turn < turns:
        seat = game.state.mover
        game.play(bots[seat].next_action(game.view(seat)), SeededDice(seed))
    return game


@pytest.mark.parametrize("seed", range(3))
def test_it_finds_a_capture_that_takes_several_orders(seed):
    """It takes both hastes and three seizures, and the first two gain nothing."""
    scene = position(
        """
        .  S1 .  .  . . . . . .
        S1 W1 h2 .  . . . . . W2
        .  B1 .  .  . . . . . W2
        """
    )
    found = play_best(scene, seed=seed)
    assert scene.state.result == ((1,), "hq_capture")
    assert found.chance > 0.999 and END_TURN not in found.actions


@pytest.mark.parametrize("seed", range(3))
def test_it_sees_a_reply_that_needs_haste(seed):
    """The Warrior must give up a capture to guard the HQ, which a hasted Barbarian could take."""
    scene = position(
        """
        h1 .  . . . . . . B2 S2 h2
        .  .  . . . . . . .  .  .
        .  W1/b . . . . . . .  .  .
        """
    )
    scene.state.structure_hp |= {0: 20, scene.unit((1, 2)).tile: 5}
    play_best(scene, seed=seed)
    play_best(scene)
    assert not scene.state.result


def test_the_chance_follows_the_material():
    def chance(ours, theirs):
        row = [
            "h1",
            "b1",
            *["W1"] * ours,
            *["."] * (14 - ours - theirs),
            *["W2"] * theirs,
            "b2",
            "h2",
        ]
        return best_turn(position(" ".join(row) + "\n" + ". " * 18).view(1), 5000).chance

    assert chance(1, 4) < 0.2 < 0.8 < chance(4, 1)
    assert chance(1, 4) < chance(2, 2) < chance(4, 1)


def test_effort_is_counted_in_positions():
    view = game_in_progress(1, 8).view(1)
    for effort in (5000, 50_000):
        assert effort <= best_turn(view, effort).positions < 1.2 * effort


def test_a_search_leaves_nothing_that_changes_the_next():
    view = game_in_progress(1, 8).view(1)
    first = best_turn(view, 5000)
    best_turn(game_in_progress(2, 9, extends="shuffled").view(1), 5000)
    assert best_turn(view, 5000) == first != best_turn(view, 5000, seed=1)


def test_what_is_hidden_changes_nothing():
    game = game_in_progress(3, 7)
    before, state = best_turn(game.view(1), 5000), game.state
    hidden = tiles_in(state.armies[2] & ~state.knowledge[1].spotted)
    for tile in hidden[1:]:
        state.remove(state.units[tile])
    state.gold[2] += 5000
    update_knowledge(state, state.seats)
    assert hidden[1:] and best_turn(game.view(1), 5000) == before


@pytest.mark.sample(3)
@pytest.mark.parametrize("seed", range(12))
def test_a_world_agrees_with_all_that_the_player_knows(seed):
    game = game_in_progress(seed, 3 + seed)
    view = game.view(1)
    known = view.position
    worlds = sample_worlds(view, History(), Random(0), 4)
    assert worlds
    for state, hidden in worlds:
        assert (
            not hidden & (view.visible | sum(known.armies)) and not hidden & ~state.board.walkable
        )
        assert state.armies == [0, known.armies[1], known.armies[2] | hidden]
        assert state.board.within(known.board.explored) == known.board
        assert [held & view.visible for held in state.holdings] == [
            held & view.visible for held in known.holdings
        ]
        assert {each.unit for each in view.last_seen} <= {u.ref for u in state.army(2)}


def test_worlds_differ_where_the_player_cannot_know():
    worlds = sample_worlds(game_in_progress(1, 6).view(1), History(), Random(0), 4)
    assert len({hidden for _, hidden in worlds}) == 4


@pytest.mark.parametrize("first", [0, 4])
def test_a_history_keeps_each_income_under_its_own_turn(first):
    """A game may begin from a saved position, whose earlier turns nobody watched."""
    game, history = Game(new_state(generate_map(1), fog=True, max_turns=30)), History()
    while game.state.turn < 20:
        if game.state.mover == 1 and game.state.turn >= first:
            history.observe(game.view(1))
        game.play(END_TURN, SeededDice(0))
    assert [*history.incomes, *history.glimpses] == [*range(first, 20)]
    (world,) = sample_worlds(game.view(1), history, Random(0), 1)
    assert world.hidden


def test_it_starts_from_a_hint():
    view = game_in_progress(1, 8).view(1)
    found = best_turn(view, 20_000)
    assert best_turn(view, 1, hint=found.actions).actions == found.actions


def test_it_refuses_what_it_has_no_model_of():
    heights = new_state(generate_map(1), make_rules({"extends": "heights"}))
    with pytest.raises(InputError, match="no model of the mechanics"):
        best_turn(Game(heights).view(1))
    with pytest.raises(InputError, match="who is to move"):
        best_turn(Game(new_state(generate_map(1))).view(2))


@pytest.mark.parametrize("effort", [0, -5, 1e4, "many"])
def test_effort_is_a_positive_whole_number(effort):
    with pytest.raises(InputError, match="effort takes"):
        best_turn(Game(new_state(generate_map(1))).view(1), effort)


@pytest.mark.parametrize("odds", [150, 200, 1000])
def test_it_buys_an_army_however_lost_it_thinks_itself(odds):
    rich = make_rules({"starting_gold": 400})
    for seed in range(10):
        game = Game(with_odds(new_state(generate_map(seed), rich, max_turns=30), {2: odds}))
        assert best_turn(game.view(1), 1200).actions[0].kind == "create_unit"


def test_odds_change_the_chance_but_not_the_guess_at_the_hidden_army():
    state = game_in_progress(1, 6).state
    views = [Game(with_odds(state.copy(), {2: odds})).view(1) for odds in (60, 100, 150)]
    chances = [best_turn(view, 3000).chance for view in views]
    assert chances[0] > chances[1] + 0.05 > chances[2] + 0.1
    assert len({sample_worlds(view, History(), Random(0), 1)[0].hidden for view in views}) == 1


def test_it_guesses_few_structures_on_a_large_map():
    view = Game(new_state(generate_map(1, size=41), fog=True)).view(1)
    (world,) = sample_worlds(view, History(), Random(0), 1)
    assert world.state.board.structures.bit_count() < 30


def test_numba_is_loaded_only_for_a_search(tmp_path):
    code = (
        "import sys, llm_arena, llm_arena.search, llm_arena.cli.main;"
        f"llm_arena.play_match(['bot:greedy', 'bot:random'], max_turns=2, out={str(tmp_path)!r});"
        "sys.exit('numba' in sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0
