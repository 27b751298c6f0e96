import json
import pickle
from collections import Counter
from random import Random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tactics_engine import (
    Action,
    Game,
    IllegalActionError,
    SeededDice,
    apply,
    legal_actions,
    load_state,
    save_state,
)
from tactics_engine.dice import LoadedDice
from tactics_engine.sieves import SIEVES
from tactics_engine.state import Phase
from tests.support.random_games import opening, random_game, some_action

seeds = st.integers(0, 10**6)


def candidates(state, random):
    """Actions near the legal ones, and some nonsense."""
    grid = state.board.grid
    units = [unit.at for unit in state.units.values()]
    tiles = [*random.sample(list(grid.tiles), 12), (-1, 0), (grid.width, 0), *units]
    for source in [*random.sample(units, min(4, len(units))), tiles[0], None]:
        for kind in [*SIEVES, "end_turn", "resign", "fly"]:
            yield from (Action(kind, source, target) for target in [None, *tiles])
        yield Action("wait", source, None, "W")
    for target in [None, *tiles, *grid.points_in(state.board.structures)]:
        yield from (Action("create_unit", None, target, kind) for kind in ["W", "B", "X", None])


@settings(max_examples=10)
@given(seeds)
def test_listed_actions_are_accepted_and_all_others_are_refused_without_a_change(seed):
    random = Random(seed)
    for index, game in enumerate(random_game(seed, 300)):
        if index % 23:
            continue
        state, view = game.state.copy(), game.view(game.state.mover)
        legal = legal_actions(state)
        assert len(set(legal)) == len(legal)
        for action in legal:
            apply(state.copy(), action, SeededDice(0))
        for action in set(candidates(state, random)) - set(legal):
            with pytest.raises(IllegalActionError) as refused:
                apply(state, action, SeededDice(0))
            assert view.check(action) == refused.value.refusal
        assert state == game.state


@settings(max_examples=16)
@given(seeds)
def test_a_view_lists_what_the_game_accepts_and_a_save_rebuilds_the_state(seed):
    for index, game in enumerate(random_game(seed, 300)):
        assert game.view(game.state.mover).legal_actions() == legal_actions(game.state)
        if index % 5 == 0:
            assert load_state(json.loads(json.dumps(save_state(game.state)))) == game.state


@settings(max_examples=25)
@given(seeds, st.sampled_from([1, 3, 17]))
def test_a_listing_that_is_brought_up_to_date_equals_one_made_from_nothing(seed, every):
    random, dice, state = Random(seed), SeededDice(seed), opening(seed)
    for index in range(400):
        if state.result:
            break
        if index % every == 0:
            assert legal_actions(state) == legal_actions(state.copy())
        apply(state, some_action(state.copy(), random), dice)


def test_a_listing_follows_edits_to_the_position_and_stays_out_of_pickles():
    state = opening(3, fog=False)
    apply(state, legal_actions(state)[0], LoadedDice())
    (unit,) = state.units.values()
    assert all(action.source is None for action in legal_actions(state))
    state.place(unit._replace(phase=Phase.READY))
    state.gold[1] = 0
    legal_actions(state).clear()
    assert {action.kind for action in legal_actions(state)} >= {"move", "wait"}
    assert legal_actions(state) == legal_actions(state.copy())
    assert pickle.dumps(state) == pickle.dumps(state.copy())


@settings(max_examples=16)
@given(seeds)
def test_the_steps_rebuild_the_state_and_everyones_knowledge(seed):
    *_, game = random_game(seed, 400)
    again = Game(game.start)
    for step in game.steps:
        assert again.play(step.action, LoadedDice(step.rolls)) == step
    again.state.undo = game.state.undo = None  # an erased move leaves an earlier one the latest
    assert again.state == game.state


@settings(max_examples=15)
@given(seeds)
def test_options_are_what_moving_and_acting_really_allow_and_do(seed):
    for index, game in enumerate(random_game(seed, 300, fog=False)):
        view = game.view(game.state.mover)
        for unit in view.own_units if index % 29 == 0 else []:
            options = {option.action: option for option in view.options(unit)}
            real = set()
            for stand in [unit.at, *view.destinations(unit)]:
                there = Game(game.state)
                if stand != unit.at:
                    there.play(Action("move", unit.at, stand), LoadedDice())
                for action in legal_actions(there.state):
                    if action.source == stand and action.kind not in ("move", "wait", "cancel"):
                        real.add(action)
                        forecast = options[action].forecast
                        for roll, outcome in enumerate(forecast.outcomes if forecast else []):
                            hit = apply(there.state.copy(), action, LoadedDice([roll]))[0]
                            assert outcome[1:5] == (
                                hit.damage,
                                hit.target_hp,
                                hit.counter,
                                hit.unit_hp,
                            )
            assert real == set(options)


@settings(max_examples=15)
@given(seeds)
def test_threats_name_exactly_the_units_that_the_next_player_can_hit(seed):
    for game in random_game(seed, 400, fog=False):
        if not game.steps or game.steps[-1].action.kind != "end_turn":
            continue
        seat, mover = game.steps[-1].seat, game.state.mover
        before = game.state.copy()
        for unit in before.army(mover):  # as it was before its owner's turn began
            before.place(unit._replace(paralysis=unit.paralysis and unit.paralysis + 1))
        own = {unit.at for unit in before.army(seat)}
        attacker = game.view(mover)
        for enemy, tiles in Game(before).view(seat).threats().items():
            if enemy.owner == mover:
                options = attacker.options(attacker.unit_at(enemy.at))
                assert {o.target.at for o in options if o.kind == "attack"} & own == own & set(
                    tiles
                )


def test_the_random_games_reach_every_kind_of_action_and_event():
    seen = Counter()
    for seed in range(30):
        *_, game = random_game(seed, 400)
        seen.update(step.action.kind for step in game.steps)
        seen.update(event.type for step in game.steps for event in step.events)
    rare = {"ambushed", "refreshed", "eliminated", "recovered", "auto_healed", "game_ended"}
    assert {*SIEVES, *rare} <= set(seen)
