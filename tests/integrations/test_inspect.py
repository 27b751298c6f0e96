"""Inspect's own command, with its own client, against a scripted server."""

import json
import os
import subprocess
import sys
from importlib.util import find_spec

import pytest

from devtools import script
from llm_arena import Env, leaderboard, verify
from llm_arena.runs.positions.sets import frozen_positions, references
from tests.arena.test_env import play_out
from tests.conftest import missing
from tests.support import protocols
from tests.support.runs import entries
from tests.support.server import Say

pytestmark = pytest.mark.slow
MODEL = "openai-api/scripted/m"


@pytest.fixture
def evaluate(server, tmp_path, monkeypatch):
    if not find_spec("inspect_ai"):
        missing("the inspect extra is not installed")
    monkeypatch.setattr(
        protocols, "check_tool", lambda *a, **k: None
    )  # Inspect writes those itself
    server.demands_reasoning = False  # and sends reasoning back within the content

    def run(task, *options):
        command = [sys.executable, "-m", "inspect_ai", "eval", f"llm_arena/{task}", *options]
        command += ["--model", MODEL, "-T", f"out={task}", "--max-samples", "1"]
        command += ["--log-format", "json", "--log-dir", f"{task}-logs", "--display", "plain"]
        variables = {"SCRIPTED_BASE_URL": f"{server.url}/v1", "SCRIPTED_API_KEY": "dummy"}
        variables |= {"XDG_DATA_HOME": str(tmp_path)}
        done = subprocess.run(
            command, cwd=tmp_path, env=os.environ | variables, capture_output=True, text=True
        )
        assert done.returncode == 0, done.stdout + done.stderr
        (log,) = (json.loads(p.read_text()) for p in tmp_path.glob(f"{task}-logs/*_*.json"))
        assert log["status"] == "success", log.get("error")
        return log

    return run


def test_games_are_scored_and_recorded_and_the_model_is_told_what_a_match_tells_it(
    evaluate, server, tmp_path
):
    server.brain = script.ending_separately
    server.queue += [Say(text="Hm."), Say([("move", {"unit": "W9", "x": 0, "y": 0})])]
    options = ["opponent=bot:random", "seeds=1", "map=small", "max_turns=3"]
    log = evaluate("games", *(word for each in options for word in ("-T", each)))
    (row,) = (each for each in leaderboard(tmp_path / "games").players if each.name == MODEL)
    assert (row.games, row.input_tokens > 0) == (2, True)
    assert log["results"]["scores"][0]["metrics"]["mean"]["value"] == (row.wins + row.draws / 2) / 2
    first = tmp_path / log["samples"][0]["scores"]["score"]["metadata"]["dir"]
    assert verify(first).finished
    texts = [each["text"] for each in entries(first, "message")]
    third = server.requests[2]["messages"]
    assert [each["content"] for each in third if each["role"] != "assistant"] == texts[:4]
    # Its signed reasoning goes back. The server puts the same signature in its calls' ids.
    assert third[-2]["tool_calls"][0]["id"][1:-1] in third[-2]["content"]
    assert third[-1]["tool_call_id"] == third[-2]["tool_calls"][0]["id"]
    assert sum(len(each["messages"]) == 2 for each in server.requests) == 6  # one for each turn


def test_a_positions_score_is_its_loss_or_if_a_limit_cuts_it_the_whole_chance(evaluate, server):
    env = Env(positions=True)
    obs = env.reset(position=1)
    reward = play_out(env, obs).rewards[obs.seat]
    first = obs.messages[1]["content"]
    limit = len(env.observe().messages) + 1
    server.hook = lambda body: (
        body["messages"][1]["content"] != first and Say([("threats", {})] * limit)
    )
    log = evaluate("positions", "-T", "count=2", "--message-limit", str(limit))
    scores = [sample["scores"]["loss"] for sample in log["samples"]]
    assert [(each["value"], each["explanation"]) for each in scores] == [
        (-reward, "one_turn"),
        (references(frozen_positions(1, 2))[0].chance, "unfinished"),
    ]
