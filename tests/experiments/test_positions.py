import json
from pathlib import Path
from random import Random

import pytest

from llm_arena import InputError, MismatchError, leaderboard, verify
from llm_arena.results.stats.verdicts import NormalisedSequence, decide
from llm_arena.runs.positions.sets import FROZEN, frozen_positions, refer, shipped_references
from tests.support.runs import entries
from tests.support.server import Say, error


def test_the_frozen_set_is_whole_and_has_its_references():
    positions = frozen_positions()
    assert len(positions) == FROZEN and [*shipped_references()] == [p.digest for p in positions]
    for position in positions[::20]:
        assert position.game().state.mover == position.seat


@pytest.mark.slow
@pytest.mark.parametrize("number", [0, 7])
def test_the_references_are_what_todays_judge_gives(number):
    (position,) = frozen_positions(number, number + 1)
    assert refer(position) == shipped_references()[position.digest]


@pytest.mark.slow
def test_a_bot_gets_its_reference_and_the_run_verifies(cli, tmp_path):
    players = ("bot:greedy", "bot:random")
    status, out, _ = cli("positions", *players, "--count", 3, "--out", "run", "--json")
    result = json.loads(out)
    greedy, random = result["players"]
    assert (status, greedy["name"], greedy["positions"]) == (0, "bot:greedy", 3)
    assert greedy["low"] < greedy["loss"] == result["references"][0]["loss"] < greedy["high"]
    assert random["loss"] > result["references"][2]["loss"] and "level" not in greedy
    page = (tmp_path / "run/report.html").read_text()
    assert "champion" in page and "replay.html#turn=" in page
    assert verify("run", bots=True).games == 6
    with pytest.raises(InputError, match="no ratings"):
        leaderboard("run")
    assert cli("export", "run", "--out", "data")[0] == 0

    report = tmp_path / "run/report.json"
    report.write_text(report.read_text().replace(f'"loss": {random["loss"]}', '"loss": 0.5'))
    with pytest.raises(MismatchError, match=r"report\.json"):
        verify("run")


@pytest.mark.slow
def test_a_model_plays_one_turn_of_the_real_game(cli, server, model):
    server.hook = lambda body: Say([("end_turn", {"notes": ""})])
    status, out, _ = cli("positions", model("idle"), "--count", 2, "--out", "run")
    assert status == 0 and "greedy" in out and "master" in out and "idle, position" in out
    assert len(server.requests) == 2
    assert all(" of 30" in each["messages"][1]["content"] for each in server.requests)
    for folder in Path("run/games").iterdir():
        assert len(entries(folder, "action")) == 1


@pytest.mark.slow
def test_a_stalled_turn_gives_away_the_whole_chance(cli, server, model):
    server.hook = lambda body: error(500)
    status, out, _ = cli("positions", model("hanging"), "--count", 1, "--json")
    (player,) = json.loads(out)["players"]
    chance = next(iter(shipped_references().values())).chance
    assert (status, player["loss"], player["unfinished"], player["low"]) == (3, chance, 1, 0)


@pytest.mark.slow
def test_comparing_stops_once_it_is_clear(cli):
    status, out, _ = cli(
        "compare", "bot:level-19", "bot:random", "--positions", "--max-pairs", 24, "--json"
    )
    result = json.loads(out)
    assert (status, result["verdict"], result["design"]) == (0, "better", "positions")
    assert 0 < result["low"] < result["effect"] and result["games"] < 48


@pytest.mark.slow
def test_another_seed_gives_fresh_positions(cli):
    status, out, _ = cli("positions", "bot:greedy", "--count", 1, "--seed", 5, "--json")
    result = json.loads(out)
    plan = json.loads(Path(result["dir"], "tournament.json").read_text())
    (fresh,) = plan["config"]["positions"]
    assert status == 0 and fresh["seed"] not in [each.seed for each in frozen_positions()]
    assert result["players"][0]["loss"] == result["references"][0]["loss"]


def test_a_dry_run_counts_one_turn_for_each_position(cli, model, server):
    status, out, _ = cli("positions", model("m"), "--count", 10, "--dry-run", "--json")
    foreseen = json.loads(out)
    assert (status, foreseen["games"], server.requests) == (0, 10, [])
    assert 10 * 4000 < foreseen["input_tokens"] < 10 * 40_000


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["positions", "bot:greedy", "--count", 0], "1 to 2,000 positions"),
        (["compare", "bot:greedy", "bot:random", "--positions", "--puzzles"], "either"),
        (["compare", "bot:greedy", "bot:random", "--positions", "--no-fog"], "its own positions"),
    ],
)
def test_bad_options_are_refused(cli, arguments, words):
    status, _, errors = cli(*arguments)
    assert status == 2 and words in errors


def test_small_differences_between_equals_seldom_give_a_verdict():
    random = Random(1)
    words = [
        decide([random.gauss(0.5, 0.05) for _ in range(40)], 0, sequence=NormalisedSequence).word
        for _ in range(100)
    ]
    assert words.count("inconclusive") >= 95
    lead = [random.gauss(0.53, 0.05) for _ in range(200)]
    assert decide(lead, 0, sequence=NormalisedSequence).pairs < decide(lead, 0).pairs / 2
