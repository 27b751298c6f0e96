"""Copies of an Env, and its positions."""

import copy
import pickle

import pytest

from devtools import script
from llm_arena import Env, InputError, PausedError, play_match, positions, verify
from tactics_engine import bundled_map, new_state, save_state
from tests.arena.test_env import GAME, play_out, says
from tests.support.runs import entries

COPIERS = [copy.copy, copy.deepcopy, lambda env: pickle.loads(pickle.dumps(env))]
each_copier = pytest.mark.parametrize("branch_of", COPIERS, ids=["copy", "deepcopy", "pickle"])


def rest_of(env):
    """All that the game's seats are shown from here on, and its rewards."""
    obs, shown = env.observe(), []
    while not obs.done:
        obs = env.step(script.message(obs.messages, script.ending_separately))
        shown.append((obs.action, obs.messages, obs.results, obs.refusals))
    return shown, obs.rewards


@each_copier
@pytest.mark.parametrize(
    ("other", "rules"),
    [("bot:random", "classic"), pytest.param(None, "march", marks=pytest.mark.slow)],
)
def test_a_copy_goes_on_identically_and_leaves_the_game_and_its_records_alone(
    branch_of, other, rules, tmp_path
):
    env = Env([None, other], map="small", max_turns=7, rules=rules, out=tmp_path / "game")
    obs = env.reset(seed=2)
    while obs.turn < 4 or len(obs.messages) == 2:  # into the middle of a turn
        obs = env.step(script.message(obs.messages, script.ending_separately))
    written, (same, resigning) = entries(env.dir), (branch_of(env), branch_of(env))
    assert resigning.step(says("resign")).rewards[obs.seat] == -1
    resigning.reset()
    resigning.close()
    rest = rest_of(branch_of(same))
    assert (same.dir, entries(env.dir), len([*tmp_path.iterdir()])) == (None, written, 1)
    assert len(rest[0]) > 2
    assert rest_of(env) == rest == rest_of(same)
    assert verify(env.dir).finished
    assert branch_of(env).observe().rewards == rest[1]


@each_copier
def test_a_copy_asks_a_model_itself_and_outlives_the_original(branch_of, server, model):
    with Env([None, model("m")], map="small", max_turns=3) as env:
        env.reset(seed=1)
        env.step(says("end_turn"))
        branch, rest = branch_of(env), rest_of(env)
    with branch:
        assert rest_of(branch) == rest


@pytest.mark.slow
def test_copies_share_the_budget_and_a_pickle_is_refused(server, model):
    priced = model("m", "price_in=3", "price_out=15", "max_tokens=1000")
    with Env([None, priced], budget=0.15, **GAME) as env:
        env.reset(seed=1)
        with pytest.raises(InputError, match="budget cannot be pickled"):
            pickle.dumps(env)
        with pytest.raises(PausedError, match=r"budget of \$0.15 is reached"):
            for _ in range(100):
                with copy.deepcopy(env) as branch:
                    branch.step(says("end_turn"))
        assert len(server.requests) > 1


def test_a_save_needs_no_file(tmp_path):
    state = new_state(bundled_map("ford"), max_turns=2)
    state.gold[1] = 777
    assert Env([None, None], start_from=save_state(state)).reset().view.gold(1) == 777
    match = play_match(["bot:random"] * 2, start_from=save_state(state), out=tmp_path)
    assert verify(match.dir).finished
    for wrong, cause in [
        ({}, "not a save"),
        (save_state(state) | {"players": 1}, "damaged"),
        (state, "start_from takes a path, or what save_state gives"),
    ]:
        with pytest.raises(InputError, match=cause):
            Env([None, None], start_from=wrong)


def test_an_observation_has_the_refusals_and_the_number_that_at_takes(tmp_path):
    with Env([None, "bot:greedy"], out=tmp_path / "game", **GAME) as env:
        assert env.reset(seed=1).action == 0
        obs = env.step(says("move W9 1 1", "end_turn"))
        assert obs.refusals == {obs.results[0]["tool_call_id"]: "unknown_unit"}
        obs = env.step(says("end_turn"))
        env.step(says("end_turn"))
    assert (obs.refusals, obs.action > 1) == ({}, True)
    again = Env([None, "bot:greedy"], start_from=env.dir, at=obs.action).reset()
    assert again.messages == obs.messages


@pytest.mark.slow
def test_a_positions_reward_is_minus_the_loss_that_the_command_finds(server, model, tmp_path):
    result = positions([model("m")], count=3, out=tmp_path / "run", workers=1)
    losses = [row["loss"] for row in result.tables["losses"]]
    assert any(losses)
    shipped, own = Env(positions=True, out=tmp_path / "turn"), Env(positions=result.dir)
    assert own.positions == 3 < shipped.positions
    for number, loss in enumerate(losses, 1):
        obs = shipped.reset(position=number)
        assert own.reset(seed=number - 1).messages == obs.messages
        for env in (pickle.loads(pickle.dumps(shipped)), shipped):
            end = play_out(env, obs)
            assert end.rewards == {obs.seat: -loss, 3 - obs.seat: 0}
        assert verify(shipped.dir).finished


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (lambda: Env(positions=True, puzzles=True), "either"),
        (lambda: Env([None, None], positions=True), "own positions"),
        (lambda: Env(positions=True).reset(position=0), "position takes 1 to"),
        (lambda: Env(positions="nowhere"), "nowhere"),
        (lambda: Env(puzzles=True).reset(position=1), "positions=True"),
    ],
)
def test_bad_input_is_named(make, cause):
    with pytest.raises(InputError, match=cause):
        make()
