import asyncio
import json
import subprocess
import sys
import threading
import warnings
from types import SimpleNamespace

import numpy as np
import pytest
from openai.types.chat import ChatCompletionMessage

from llm_arena import Env, InputError, OwnPlayer, PausedError, leaderboard, play_match, verify
from llm_arena.game.puzzles.making import make_puzzle
from llm_arena.players.bots.greedy import Greedy
from tactics_engine import save_state
from tests.support import script
from tests.support.examples import EXAMPLES
from tests.support.positions import position
from tests.support.runs import entries, replay
from tests.support.server import error
from tests.support.tables import call

GAME = {"map": "courtyard", "max_turns": 5}


def says(*calls):
    written = [
        {"id": c.id, "function": {"name": c.name, "arguments": c.arguments}}
        for c in map(call, calls)
    ]
    return {"role": "assistant", "content": None, "tool_calls": written}


def play_out(env, obs, brain=script.batching):
    while not obs.done:
        assert not any(obs.rewards.values())
        obs = env.step(script.message(obs.messages, brain))
    return obs


@pytest.mark.sample(2)
@pytest.mark.parametrize(
    ("others", "options"),
    [
        (["bot:tactician"], GAME),
        ([None], {"map": "small", "max_turns": 5, "rules": "march"}),
        (["bot:greedy", None, "bot:random"], {"teams": "2v2", "max_turns": 2}),
    ],
)
def test_the_same_replies_give_the_replay_and_the_prompts_of_a_match(
    others, options, server, tmp_path
):
    server.brain, seats = script.ending_separately, [None, *others]
    players = [each or server.player("chat") for each in seats]
    match = play_match(players, seed=4, out=tmp_path / "match", **options)
    env = Env(seats, out=tmp_path / "env", **options)
    obs = play_out(env, env.reset(seed=4), server.brain)
    assert replay(env.dir) | {"players": None} == replay(match.dir) | {"players": None}
    ours, theirs = ([e["text"] for e in entries(each, "message")] for each in (env.dir, match.dir))
    assert ours == theirs
    assert [seat for seat, reward in obs.rewards.items() if reward == 1] == list(match.winners)
    assert (verify(env.dir).finished, verify(env.dir).prompts_unchecked) == (True, 0)


def test_a_model_would_be_sent_the_same_messages_and_tools(server, tmp_path):
    play_match([server.player("chat"), "bot:greedy"], seed=1, out=tmp_path, **GAME)
    obs = Env([None, "bot:greedy"], **GAME).reset(seed=1)
    assert (obs.messages, obs.tools) == (
        server.requests[0]["messages"],
        server.requests[0]["tools"],
    )


def test_it_needs_no_disk_and_no_loop_and_works_inside_one(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    async def cell():
        monkeypatch.setattr(threading.Thread, "start", pytest.fail)
        env = Env([None, OwnPlayer("mine", Greedy)], **GAME)
        obs = play_out(env, env.reset())
        monkeypatch.undo()
        return obs

    assert asyncio.run(cell()).done
    assert not list(tmp_path.iterdir())


def test_mistakes_are_answered_and_the_limits_hold():
    env = Env([None, "bot:greedy"], **GAME)
    env.reset(seed=1)
    refused = env.step(says("wait W9"))
    assert [each["role"] for each in refused.messages] == ["system", "user", "assistant", "tool"]
    assert refused.results == refused.messages[-1:] and "W9" in refused.results[0]["content"]
    obs = env.step({"role": "assistant", "content": "Let me think."})
    assert obs.messages[-1]["role"] == "user"
    while not obs.done:
        obs = env.step({"content": ""})
    assert (obs.reason, obs.rewards) == ("forfeit", {1: -1, 2: 1})
    with pytest.raises(InputError, match="over"):
        env.step(says("end_turn"))


def test_a_draw_rewards_nobody():
    env = Env([None, None], map="ford", max_turns=1)
    assert (env.reset().seat, env.step(says("end_turn")).seat) == (1, 2)
    obs = env.step(says("end_turn"))
    assert (obs.done, obs.rewards) == (True, {1: 0, 2: 0})


def test_an_observation_shares_nothing_with_the_game():
    env = Env([None, "bot:greedy"], **GAME)
    obs = env.reset(seed=1)
    before = json.dumps([obs.messages, obs.tools])
    obs.messages.clear(), obs.tools[0]["function"].clear()
    obs.view.position.gold[1] = 9999
    again = env.observe()
    assert (json.dumps([again.messages, again.tools]), again.view.gold(1)) == (before, 250)


def test_messages_may_come_from_the_sdk_or_as_whole_completions():
    env = Env([None, "bot:greedy"], **GAME)
    message = script.message(env.reset(seed=1).messages)
    cut = env.step({"choices": [{"message": message, "finish_reason": "length"}]})
    assert (cut.turn, cut.view.own_units) == (0, [])
    assert env.step(ChatCompletionMessage.model_validate(message)).turn == 1


@pytest.mark.parametrize(
    "message",
    [
        "end_turn",
        None,
        {},
        [says("end_turn")],
        {"role": "user", "content": "x"},
        {"tool_calls": 3},
        {"content": {1}},
    ],
)
def test_a_message_of_the_wrong_form_changes_nothing(message):
    env = Env([None, "bot:greedy"], **GAME)
    before = env.reset(seed=1).messages
    with pytest.raises(InputError, match="step takes"):
        env.step(message)
    assert env.observe().messages == before


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (lambda: Env(["bot:greedy", "bot:random"]), "a seat for you"),
        (lambda: Env(), "2 to 4 players"),
        (lambda: Env([None, "human"]), "llm-arena command"),
        (lambda: Env([None, None], map="nowhere"), "No map"),
        (lambda: Env([None, None], prompt="nothing"), "nothing"),
        (lambda: Env([None, None], memory="all"), "memory takes none, notes or recent"),
        (lambda: Env("bot:greedy"), "players takes a list"),
        (lambda: Env(puzzles=True, map="ford"), "own positions"),
        (lambda: Env([None, None]).step({}), "reset"),
        (lambda: Env([None, None]).reset(seed="1"), "seed takes a whole number"),
        (lambda: Env([None, None]).reset(puzzle=1), "puzzles=True"),
    ],
)
def test_bad_input_is_named(make, cause):
    with pytest.raises(InputError, match=cause):
        make()


def test_each_game_gets_the_next_seed_and_a_folder_of_its_own(tmp_path):
    for seats in ([None, "bot:greedy"], ["bot:greedy", None]):
        with Env(seats, out=tmp_path / "game", name="mine", map="small", max_turns=2) as env:
            play_out(env, env.reset(np.int64(7)))
            env.reset()
    folders = sorted(tmp_path.iterdir())
    assert [each.name for each in folders] == ["game", "game-2", "game-3", "game-4"]
    assert [(replay(each)["seed"], verify(each).finished) for each in folders] == [
        (7, True),
        (8, False),
    ] * 2
    assert {row.name: row.games for row in leaderboard(tmp_path).players} == {
        "mine": 2,
        "bot:greedy": 2,
    }


@pytest.mark.parametrize("number", [1, 2, 3])
def test_puzzles_are_those_of_the_command(number, tmp_path):
    env = Env(puzzles=True, out=tmp_path / "puzzle")
    obs = env.reset(seed=5, puzzle=number)
    for step in (*make_puzzle(5, number - 1).solution, "end_turn"):
        obs = obs if obs.done else env.step(says(step))
    assert (obs.done, obs.rewards[1], verify(env.dir).finished) == (True, 1, True)
    env.reset(seed=5, puzzle=number)
    assert env.step(says("end_turn")).rewards[1] == -1


def test_an_opponent_that_is_a_model_is_budgeted_and_can_be_tried_again(server, model, tmp_path):
    priced = model("m", "price_in=3", "price_out=15", "max_tokens=1000")
    with Env([None, priced], budget=1, out=tmp_path / "game", **GAME) as env:
        env.reset(seed=1)
        server.queue.append(error(401))
        with pytest.raises(PausedError) as paused:
            env.step(says("end_turn"))
        with pytest.raises(InputError, match="observe"):
            env.step(says("end_turn"))
        assert (paused.value.code, play_out(env, env.observe()).done) == ("bad_key", True)
    costs = [e["cost"] for e in entries(env.dir, "reply") if e["seat"] == 2]
    assert verify(env.dir).finished and min(costs) > 0
    with (
        Env([priced, None], budget=0.001, **GAME) as env,
        pytest.raises(PausedError, match="budget"),
    ):
        env.reset()


def test_in_self_play_a_seat_gets_only_its_own_results():
    env = Env([None, None], map="ford")
    env.reset(seed=1)
    second = env.step(says("create_unit W 1 1", "end_turn"))
    assert (second.seat, second.results) == (2, [])
    assert "W1" in env.step(says("end_turn")).results[0]["content"]


def test_a_wrong_seed_leaves_the_game_as_it_was():
    env = Env([None, None], seed=np.int64(1))
    env.reset()
    with pytest.raises(InputError):
        env.reset(seed="2")
    assert env.step(says("end_turn")).seat == 2


def test_the_first_game_goes_where_a_match_would(tmp_path, monkeypatch):
    (tmp_path / "here").mkdir(), (tmp_path / "here/notes.txt").touch()
    monkeypatch.chdir(tmp_path / "here")
    with Env([None, None], out=".") as env:
        env.reset(), env.reset()
    assert sorted(each.parent.name for each in tmp_path.glob("*/*.jsonl")) == ["here", "here-2"]
    with pytest.raises(InputError, match="Cannot write"):
        Env([None, None], out="notes.txt").reset()


@pytest.mark.slow
def test_python_exits_though_an_env_with_a_model_was_not_closed(model, tmp_path):
    code = f"import llm_arena; e = llm_arena.Env([{model('m')!r}, None], out='g'); e.reset()"
    subprocess.run([sys.executable, "-c", code], cwd=tmp_path, check=True, timeout=60)
    assert entries(tmp_path / "g", "pause")


def test_the_view_remembers_the_enemies_that_the_message_lists():
    with Env([None, None], start_from=EXAMPLES / "model-vs-master", at=150) as env:
        obs = env.reset(seed=1)
    listed = [
        line.split()[0] for line in obs.messages[-1]["content"].splitlines() if "was at" in line
    ]
    assert "eS7" in listed and listed == [obs.view.name(each.unit) for each in obs.view.last_seen]


@pytest.mark.parametrize(
    ("players", "options", "said"),
    [
        (2, {"map": "small"}, "(x,y) is like (8-x,8-y)."),
        (2, {"rules": "march+heights"}, "(x,y) is like (12-x,12-y)."),
        (3, {}, "-x,y)."),
        (4, {}, "-y,x)."),
        (2, {"fog": False}, None),
        (2, {"map": "lopsided.csv"}, None),
    ],
)
def test_symmetry_is_told_where_it_is_true_and_hidden(
    players, options, said, tmp_path, monkeypatch
):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "lopsided.csv").write_text("h_1,b_1,p,p\nf,p,p,p\np,p,b_2,h_2\n")
    with Env([None] * players, **options) as env:
        system = env.reset(seed=3).messages[0]["content"]
    told = [line for line in system.splitlines() if "symmetric" in line]
    assert [line.endswith(said) for line in told] == [True] * bool(said)


def test_threats_tell_what_haste_adds(tmp_path):
    state = position("W1" + " ." * 13 + " W2 S2 b2", gold=200, enabled_units=["W", "S"]).state
    (tmp_path / "save.json").write_text(json.dumps(save_state(state)))
    with warnings.catch_warnings(action="ignore"):  # of HQs that water keeps apart
        env = Env([None, None], start_from=tmp_path / "save.json")
        env.reset(seed=1)
    told = env.step(says("threats")).results[0]["content"].splitlines()
    assert told[0] == "eW1 can hit (10-16,0); if hasted or cured, also (7-9,0)"
    assert told[2] == "A new unit, if hasted, can hit (12-16,0)" and "assumes" in told[3]


def test_a_reply_is_timed_from_when_its_question_was_first_shown(tmp_path, monkeypatch):
    clock = SimpleNamespace(monotonic=lambda: now)
    monkeypatch.setattr("llm_arena.runs.envs.game.time", clock)
    with Env([None, "bot:greedy"], out=tmp_path, **GAME) as env:
        now = 100
        env.reset(seed=1)
        now = 102
        env.observe()
        now = 107
        env.step(says("end_turn"))
        now = 110
        env.step(says("resign"))
    assert [each["seconds"] for each in entries(env.dir, "reply")] == [7, 3]
