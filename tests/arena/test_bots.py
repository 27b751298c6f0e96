import json
import threading

import pytest

from llm_arena import play_match, resume_match, verify
from llm_arena.players.bots import BOTS
from llm_arena.players.bots.greedy import Greedy
from llm_arena.players.bots.master import Master
from tactics_engine.actions import END_TURN
from tactics_engine.maps.catalog import bundled_map, map_names
from tests.support import pins
from tests.support.runs import replay


def test_greedy_builds_captures_fights_and_finishes(tmp_path):
    events = set()
    for seed in range(8):
        seat = seed % 2 + 1
        players = ["bot:greedy", "bot:random"][:: 1 if seat == 1 else -1]
        result = play_match(players, seed=seed, fog=seed < 4, out=tmp_path / str(seed))
        assert (result.winners, result.scores) == ((seat,), None)
        events |= {
            "captured" if event.get("captured") else event["type"]
            for action in replay(result.dir)["actions"]
            for event in action["events"]
            if action["seat"] == seat
        }
    assert {"built", "captured", "attacked", "died"} <= events


@pytest.mark.parametrize("bot", [f"bot:{name}" for name in [*BOTS][:6]])
def test_the_seed_decides_the_game(bot, tmp_path):
    def play(seed, name):
        return replay(
            play_match([bot, bot], map="ford", seed=seed, max_turns=4, out=tmp_path / name).dir
        )

    first = play(1, "a")
    assert first == play(1, "b")
    assert first["actions"] != play(2, "c")["actions"]


@pytest.mark.sample(5)
@pytest.mark.parametrize("name", map_names())
def test_bots_play_every_map(name, tmp_path):
    players = (["bot:greedy", "bot:tactician", "bot:random"] * 2)[: bundled_map(name).players]
    result = play_match(players, map=name, seed=1, max_turns=7, out=tmp_path)
    assert verify(result.dir).finished


def test_a_team_wins_together(tmp_path):
    result = play_match(["bot:random", "bot:greedy"] * 2, teams="2v2", seed=1, out=tmp_path)
    assert result.winners == (2, 4)


@pytest.mark.parametrize(
    ("name", "turn", "start"),
    [
        pytest.param(name, turn, at, marks=[pytest.mark.slow] * bool(number or BOTS[name].searches))
        for name, turn in pins.STRATEGIES
        for number, at in enumerate(pins.starts_of(name, turn))
    ],
)
def test_a_version_never_changes_its_play(name, turn, start):
    """If this fails, undo the change, or give the bot a new version and pin that."""
    pinned = json.loads(pins.path_of(name, turn).read_text(encoding="utf-8"))
    assert pins.play(name, start) == pinned[start]


@pytest.mark.slow
def test_master_resumes_in_mid_turn_into_the_same_game(tmp_path):
    whole = play_match(
        ["bot:master", "bot:tactician"], map="courtyard", seed=3, max_turns=5, out=tmp_path / "a"
    )
    lines = (whole.dir / "transcript.jsonl").read_text().splitlines(keepends=True)
    moves = [n for n, line in enumerate(lines) if '"kind":"move"' in line and '"seat":1' in line]
    (tmp_path / "b").mkdir()
    (tmp_path / "b/transcript.jsonl").write_text("".join(lines[: moves[-3] + 1]))
    assert replay(resume_match(tmp_path / "b").dir) == replay(whole.dir)


def test_master_thinks_away_from_the_event_loop(monkeypatch, tmp_path):
    threads = {}

    def note(bot, view):
        threads[type(bot)] = threading.get_ident()
        return END_TURN

    monkeypatch.setattr(Master, "next_action", note)
    monkeypatch.setattr(Greedy, "next_action", note)
    play_match(["bot:master", "bot:greedy"], max_turns=1, out=tmp_path)
    assert threads[Master] != threads[Greedy]
