import pytest

from llm_arena import play_match, verify
from tactics_engine.maps.catalog import bundled_map, map_names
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


@pytest.mark.parametrize("bot", ["bot:random", "bot:greedy"])
def test_the_seed_decides_the_game(bot, tmp_path):
    def play(seed, name):
        return replay(
            play_match([bot, bot], map="ford", seed=seed, max_turns=8, out=tmp_path / name).dir
        )

    first = play(1, "a")
    assert first == play(1, "b")
    assert first["actions"] != play(2, "c")["actions"]


@pytest.mark.parametrize("name", map_names())
def test_bots_play_every_map(name, tmp_path):
    players = (["bot:greedy", "bot:random"] * 2)[: bundled_map(name).players]
    result = play_match(players, map=name, seed=1, max_turns=7, out=tmp_path)
    assert verify(result.dir).finished


def test_a_team_wins_together(tmp_path):
    result = play_match(["bot:random", "bot:greedy"] * 2, teams="2v2", seed=1, out=tmp_path)
    assert result.winners == (2, 4)
