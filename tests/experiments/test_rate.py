import json
import shutil
import subprocess
import time
from statistics import fmean, median

import pytest

from benchmarks.rating import LADDER, WORLDS, simulate
from llm_arena import InputError, MismatchError, OwnPlayer, leaderboard, rate, verify
from llm_arena.players.bots.greedy import Greedy
from llm_arena.results.stats.placement import (
    Pair,
    estimate,
    opponents_after,
    pairs_to_begin,
    round_of,
)
from tests.support.runs import command
from tests.support.server import Say, error
from tests.support.tournaments import PRICED, replays


def test_three_wins_in_four_are_worth_191_points():
    rating = estimate(LADDER, [Pair(9, (1, 1)), Pair(9, (1, 0))] * 100)
    assert rating.estimate == pytest.approx(LADDER[9] + 191, abs=1)


def test_rounds_grow_and_leave_no_pair_out():
    rounds = list(dict.fromkeys(map(round_of, range(40))))
    assert [len(each) for each in rounds[:6]] == [1, 1, 2, 3, 5, 8]
    assert [pair for each in rounds for pair in each][:40] == list(range(40))


def test_opponents_follow_the_results():
    (first,) = opponents_after(LADDER, [])
    assert first in (12, 13)
    assert opponents_after(LADDER, [Pair(first, (1, 1))])[0] > first + 3
    assert opponents_after(LADDER, [Pair(first, (0, 0))])[0] < first - 3
    assert set(opponents_after(LADDER, [Pair(3, (1, 0))] * 83)) == {3}


def test_it_stops_at_the_margin_or_far_off_the_ladder():
    even = [Pair(5, (1, 1)), Pair(5, (0, 0)), Pair(5, (1, 0)), Pair(5, (0, 1))]
    assert pairs_to_begin(LADDER, even * 4, 100) and not pairs_to_begin(LADDER, even * 8, 100)
    lost = [Pair(0, (0, 0))]
    assert pairs_to_begin(LADDER, lost * 2, 100) and not pairs_to_begin(LADDER, lost * 8, 100)


@pytest.mark.slow
def test_it_takes_under_sixty_games_and_covers_the_truth():
    world = WORLDS["As between the levels"]
    runs = [simulate(world, LADDER[0], LADDER[-1], seed) for seed in range(100)]
    assert median(games for games, _, _ in runs) <= 60
    assert fmean(covered for _, _, covered in runs) >= 0.93


@pytest.fixture(scope="module")
def greedy(tmp_path_factory):
    own = OwnPlayer("mine", Greedy)
    return rate(own, margin=350, out=tmp_path_factory.mktemp("rate") / "run", workers=1)


@pytest.fixture
def quitter(server, model):
    server.hook = lambda body: Say([("resign", {})])
    return model("quitter", *PRICED)


@pytest.mark.slow
@pytest.mark.xdist_group("rate")
def test_a_known_player_is_found(greedy):
    found = greedy.to_dict()
    assert (found["status"], found["name"], found["stopped_by"]) == ("finished", "mine", "margin")
    assert found["low"] < 1000 < found["high"] <= found["low"] + 700
    assert found["scale"] == json.loads((greedy.dir / "tournament.json").read_text())["scale"]
    assert (
        verify(greedy.dir).games
        == greedy.games
        == sum(each["wins"] + each["draws"] + each["losses"] for each in found["opponents"])
    )


@pytest.mark.slow
@pytest.mark.xdist_group("rate")
def test_runs_that_share_no_opponent_share_a_board(greedy, quitter, tmp_path):
    other = rate(quitter, out=tmp_path / "other", workers=1, seed=7)
    (board,) = leaderboard(greedy.dir, other.dir).boards
    together = [(row.name, row.rating) for row in board.players if not row.fixed]
    assert together == [
        (each["name"], each["rating"]) for each in (greedy.to_dict(), other.to_dict())
    ]


@pytest.mark.slow
@pytest.mark.xdist_group("rate")
def test_verify_refuses_opponents_that_were_chosen_by_hand(greedy, tmp_path):
    run = shutil.copytree(greedy.dir, tmp_path / "run")
    plan = json.loads((run / "tournament.json").read_text())
    plan["stages"][0]["picks"][-1] = 0
    (run / "tournament.json").write_text(json.dumps(plan))
    with pytest.raises(MismatchError, match="not those that the earlier results call for"):
        verify(run)


@pytest.mark.slow
def test_the_command_reports_and_writes_the_page(cli, quitter, tmp_path):
    status, out, _ = cli("rate", quitter, "--out", "run", "--workers", 1, "--json")
    result = json.loads(out)
    assert (status, result["stopped_by"], result["level"]) == (0, "off_ladder", "bot:level-1")
    assert result["open_below"] and result["high"] < LADDER[0]
    assert result["turns"] == result["games"] <= 24 and result["cost"] > 0
    assert "on the ladder-v1 scale" in (tmp_path / result["page"]).read_text()
    status, out, errors = cli("resume", "run")
    assert f"quitter is rated below {result['high']:.0f}" in out and "entrant-" in out
    assert "Warning" not in errors and verify("run").games == result["games"]
    assert "has its own players" in cli("tournament", "run", "--add", "bot:greedy")[2]


@pytest.mark.slow
def test_a_run_that_is_killed_resumes_to_the_same_rating(cli, tmp_path):
    asked = ("rate", "bot:level-3", "--workers", 1, "--json", "--margin")
    whole = json.loads(cli(*asked, 350, "--out", "whole")[1])
    with subprocess.Popen(command(*asked, 500, "--out", "cut"), stderr=subprocess.DEVNULL) as run:
        while run.poll() is None and not list(tmp_path.glob("cut/games/0003*/transcript.jsonl")):
            time.sleep(0.02)
        run.kill()
    assert not (tmp_path / "cut/report.json").exists()
    resumed = json.loads(cli("resume", "cut", "--margin", 350, "--json")[1])
    keys = ("name", "rating", "low", "high", "games", "turns")
    assert [resumed[key] for key in keys] == [whole[key] for key in keys]
    assert replays(tmp_path / "cut") == replays(tmp_path / "whole")
    assert whole["name"] == "bot:level-3 (rated)" and whole["low"] < whole["high"]


@pytest.mark.slow
def test_a_budget_ends_it_between_pairs(cli, quitter):
    status, out, _ = cli("rate", quitter, "--budget", 60, "--workers", 1, "--json")
    result = json.loads(out)
    assert (status, result["stopped_by"], result["unfinished"]) == (0, "budget", 0)
    assert 0 < result["cost"] <= 60


@pytest.mark.slow
def test_an_outage_pauses_it(cli, quitter, server):
    server.hook = lambda body: error(401)
    status, out, errors = cli("rate", quitter, "--workers", 1, "--out", "run")
    assert status == 3 and "no rating yet" in out and "llm-arena resume run" in errors


@pytest.mark.slow
def test_a_dry_run_foresees_the_likely_games(cli, quitter, server):
    usual, narrow, poor = (
        json.loads(cli("rate", quitter, "--dry-run", "--json", *more)[1])
        for more in ([], ["--margin", 50], ["--budget", 5000])
    )
    assert 46 <= usual["games"] <= 60 and narrow["games"] > 3 * usual["games"]
    assert [each["name"] for each in usual["players"]] == ["quitter"] and not server.requests
    assert poor["games"] < usual["games"] and "The budget should rate it" in poor["outlook"]


@pytest.mark.parametrize("margin", [0, -5, float("nan"), float("inf")])
def test_a_margin_that_cannot_be_reached_is_refused(margin):
    with pytest.raises(InputError, match="margin"):
        rate("bot:greedy", margin=margin)
