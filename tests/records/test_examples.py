"""What a release stored must keep opening. Add examples here, and never make one again."""

import json
import shutil
from pathlib import Path

import pytest

from llm_arena import verify
from llm_arena.runs.verification import find_records
from tactics_engine import load_state, save_state
from tests.support.examples import EXAMPLES
from tests.support.runs import replay

GAMES = sorted(path.parent for path in EXAMPLES.rglob("transcript.jsonl"))


def name(path):
    return str(path.relative_to(EXAMPLES))


def test_every_format_has_an_example():
    stored = {path.name for path in EXAMPLES.rglob("*.json*")}
    formats = ("replay", "save", "tournament", "result", "leaderboard", "report")
    assert stored == {"transcript.jsonl", *(f"{each}.json" for each in formats)}


@pytest.mark.parametrize("path", find_records(EXAMPLES), ids=name)
def test_each_verifies(path):
    assert verify(path).finished == path.is_dir()


@pytest.mark.parametrize("game", GAMES, ids=name)
def test_each_game_is_replayed_to_its_end(game, cli):
    for record in ("transcript.jsonl", "replay.json"):
        status, out, _ = cli("replay", game / record)
        assert status == 0
        assert len(out.splitlines()) > len(replay(game)["actions"])


@pytest.mark.parametrize("run", ["tournament", "puzzles", "comparison"])
def test_a_finished_run_resumes_without_playing(run, cli):
    shutil.copytree(EXAMPLES / run, run)
    assert cli("resume", run)[0] == 0
    paths = list((EXAMPLES / run).glob("games/*/*"))
    assert len(paths) >= 6
    for path in paths:
        was, now = path.read_bytes(), Path(name(path)).read_bytes()
        if path.name == "result.json":  # a cache, which is brought up to date
            was, now = (
                [json.loads(each)[key] for key in ("winners", "places")] for each in (was, now)
            )
        assert now == was
    assert verify(run).finished


def test_the_save_opens_whole():
    save = json.loads((EXAMPLES / "save.json").read_text())
    assert save_state(load_state(save)).items() >= save.items()
