"""The OpenEnv server and OpenEnv's own client, each in the environment that `make` builds."""

import json
import socket
import subprocess
from pathlib import Path

import pytest

from llm_arena import Env, verify
from tests.conftest import missing
from tests.support.runs import entries

pytestmark = pytest.mark.slow
PYTHON = Path(__file__).parents[2] / ".venv/openenv/bin/python"

CLIENT = """
import json, sys, httpx
from openenv import GenericEnvClient
from websockets.exceptions import InvalidStatus
from websockets.sync.client import connect

url, actions = sys.argv[1], json.loads(sys.argv[2])
with GenericEnvClient(base_url=url).sync() as one, GenericEnvClient(base_url=url).sync() as other:
    results = [one.reset(seed=1)]
    other.reset(seed=2)
    other.step({"tool_calls": [{"name": "resign"}]})
    results += map(one.step, actions)
try:
    connect(url.replace("http", "ws") + "/ws", origin="http://127.0.0.1:1").close()
    to_a_page = 101
except InvalidStatus as refusal:
    to_a_page = refusal.response.status_code
schema = httpx.get(url + "/schema").json()["action"]
print(json.dumps([[(r.observation, r.reward, r.done) for r in results], schema, to_a_page]))
"""


@pytest.fixture
def url(tmp_path):
    if not PYTHON.exists():
        missing("there is no environment for OpenEnv: make install-integrations")
    with socket.create_server(("127.0.0.1", 0)) as spare:
        port = spare.getsockname()[1]
    options = ["--port", str(port), "--map", "small", "--name", "mine", "--out", tmp_path]
    command = [PYTHON, "-m", "llm_arena.integrations.openenv", *options]
    with subprocess.Popen(command, cwd=tmp_path, stderr=subprocess.PIPE, text=True) as server:
        try:
            assert any("running on http://127.0.0.1:" in line for line in server.stderr)
            yield f"http://127.0.0.1:{port}"
        finally:
            server.terminate()
            server.communicate()


def test_a_client_is_told_what_an_env_tells_whatever_form_its_model_writes(url, tmp_path):
    passing = {"id": "a", "function": {"name": "end_turn", "arguments": '{"notes": "Wait."}'}}
    wrong = {"name": "move", "arguments": {"unit": "W9", "x": 0, "y": 0}}
    actions = [
        {"tool_calls": "I wonder."},  # as verifiers sends a reply that is not JSON
        {"tool_calls": [wrong], "plan": "Advance."},
        {"role": "assistant", "content": None, "tool_calls": [passing]},
        {"tool_calls": [{"name": "resign", "arguments": {}}]},
    ]
    done = subprocess.run(
        [PYTHON, "-c", CLIENT, url, json.dumps(actions)], capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
    results, schema, to_a_page = json.loads(done.stdout)
    seen, rewards, ends = zip(*results, strict=True)

    env = Env([None, "bot:greedy"], map="small")
    first = env.reset(seed=1)
    nudged = env.step({"content": "I wonder."})
    refused = env.step({"tool_calls": [{"function": wrong}]})
    passed = env.step({"tool_calls": [passing]})
    assert (seen[0]["messages"], seen[0]["tools"]) == (first.messages, first.tools)
    assert [each["messages"] for each in seen[1:4]] == [
        nudged.messages[-1:],
        refused.results,
        [*passed.results, passed.messages[1]],
    ]
    assert [*seen[2]["refusals"].values()] == ["unknown_unit"]
    assert [each["new_turn"] for each in seen] == [True, False, False, True, False]
    assert (rewards, ends) == ((0, 0, 0, 0, -1), (False, False, False, False, True))
    assert (schema["required"], to_a_page) == (["tool_calls"], 403)
    assert [verify(each).finished for each in tmp_path.glob("game*")] == [True, True]
    assert entries(tmp_path / "game")[0]["players"][0]["name"] == "mine"
