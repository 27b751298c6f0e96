"""An Env in a forked process. Each case is a program of its own, so that it can fork and exit."""

import subprocess
import sys

import pytest

from llm_arena import verify
from tests.support.runs import entries

pytestmark = pytest.mark.slow

PRELUDE = """
import gc, multiprocessing, os, signal, sys, llm_arena
call = {"id": "1", "function": {"name": "end_turn", "arguments": "{}"}}
def finish(obs):
    while not obs.done:
        obs = env.step({"tool_calls": [call]})
def in_child(work):
    if not os.fork():
        signal.alarm(60)
        work()
        sys.exit(0)
    assert os.wait()[1] == 0, "the child did not finish"
"""


@pytest.fixture
def run(model, tmp_path):
    def running(program, budget=None):
        player = model("m", "price_in=3", "price_out=15", "max_tokens=1000")
        options = f"map='small', max_turns=3, out='game', budget={budget}"
        source = f"{PRELUDE}env = llm_arena.Env([None, {player!r}], {options})\n{program}"
        done = subprocess.run(
            [sys.executable, "-c", source],
            cwd=tmp_path,
            capture_output=True,
            text=True,
            timeout=300,
        )
        assert (done.returncode, done.stderr) == (0, "")
        return sorted(tmp_path.glob("game*"))

    return running


def test_whatever_a_child_does_in_mid_game_leaves_the_parents_game_alone(run):
    folders = run("""
env.reset(seed=1)
obs = env.step({"tool_calls": [call]})
written = open("game/transcript.jsonl").read()
def drop():
    del globals()["env"]
    gc.collect()
for work in (lambda: None, env.close, lambda: finish(obs), lambda: finish(env.reset(seed=2))):
    in_child(work)
in_child(drop)
assert open("game/transcript.jsonl").read() == written
try:
    llm_arena.resume_match("game")
except llm_arena.InputError as error:
    assert "Another process" in str(error), error
finish(obs)
""")
    assert [each.name for each in folders] == ["game", "game-2", "game-3"]
    assert all(verify(each).finished and not entries(each, "pause") for each in folders)
    assert entries(folders[0], "action") == entries(folders[1], "action")


POOL = """
def episode(seed):
    try:
        finish(env.reset(seed=seed))
    except llm_arena.PausedError as pause:
        assert pause.code == "budget"
        env.close()
{first}
with multiprocessing.get_context("fork").Pool(3) as pool:
    pool.map(episode, range({games}), 1)
"""


@pytest.mark.parametrize(("first", "games"), [("", 4), ("episode(9)", 5)])
def test_the_processes_of_a_pool_each_keep_their_own_records(run, first, games):
    folders = run(POOL.format(first=first, games=4))
    assert [verify(each).finished for each in folders] == [True] * games


def test_they_share_the_budget(run):
    folders = run(POOL.format(first="", games=30), budget=0.15)
    costs = [reply["cost"] or 0 for each in folders for reply in entries(each, "reply")]
    assert 0.05 < sum(costs) <= 0.15
