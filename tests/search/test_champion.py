import json

import pytest

from llm_arena import InputError, play_match, resume_match, verify
from llm_arena.players.bots import BOTS, Bot
from llm_arena.players.bots.champion import Champion, Skill
from tactics_engine.maps.catalog import bundled_map, map_names
from tests.search.test_kernel_rules import RULES
from tests.support.runs import replay

FOG_RULES = [{"forest_concealment": True, "hq_always_visible": True}, {"enabled_units": ["A"]}]


@pytest.fixture
def quick(monkeypatch):
    bot = Bot(1, lambda random: Champion(random, Skill(4000)), slow=True, searches=True)
    monkeypatch.setitem(BOTS, "champion", bot)


@pytest.mark.sample(2)
@pytest.mark.parametrize("rules", [*RULES[:-1], *FOG_RULES])
def test_it_beats_the_tactician_under_any_numbers(rules, quick, tmp_path):
    (path := tmp_path / "rules.json").write_text(json.dumps({"starting_gold": 300, **rules}))
    result = play_match(["bot:tactician", "bot:champion"], rules=path, seed=1, out=tmp_path / "m")
    assert result.winners == (2,)


@pytest.mark.sample(1)
@pytest.mark.parametrize("name", [n for n in map_names() if bundled_map(n).players == 2])
def test_it_beats_greedy_on_every_map_for_two(name, quick, tmp_path):
    assert play_match(["bot:champion", "bot:greedy"], map=name, seed=1, out=tmp_path).winners == (
        1,
    )


@pytest.mark.parametrize(
    ("settings", "lacking"),
    [
        ({"rules": "heights"}, "the mechanics of these rules"),
        ({"teams": "2v2"}, "a game of 4 players"),
    ],
)
def test_it_refuses_other_games_and_names_master_with_odds(settings, lacking, tmp_path):
    players = ["bot:champion", "bot:greedy"] * (2 if "teams" in settings else 1)
    with pytest.raises(InputError, match=f"no model of {lacking}.*bot:master,odds=150"):
        play_match(players, **settings, out=tmp_path / "m")
    assert not (tmp_path / "m").exists()


def test_a_tournament_is_refused_before_it_starts(tourney, tmp_path):
    with pytest.raises(InputError, match="bot:master,odds=150"):
        tourney(["bot:champion", "bot:greedy"], rules="march")
    assert not (tmp_path / "run0").exists()


def test_it_resumes_in_mid_turn_into_the_same_game(quick, tmp_path):
    whole = play_match(["bot:champion", "bot:tactician"], seed=3, max_turns=9, out=tmp_path / "a")
    lines = (whole.dir / "transcript.jsonl").read_text().splitlines(keepends=True)
    moves = [n for n, line in enumerate(lines) if '"kind":"move"' in line and '"seat":1' in line]
    (tmp_path / "b").mkdir()
    (tmp_path / "b/transcript.jsonl").write_text("".join(lines[: moves[-3] + 1]))
    assert replay(resume_match(tmp_path / "b").dir) == replay(whole.dir)


@pytest.mark.slow
def test_it_plays_in_a_tournament_as_it_does_in_a_match(tourney):
    run = tourney(["bot:champion", "bot:tactician"], max_turns=8)
    assert verify(run.dir, bots=True).games == 2
