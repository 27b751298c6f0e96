import json
import shutil
from statistics import fmean, median

import pytest

from benchmarks.rating import WORLDS, simulate
from llm_arena import MismatchError, OwnPlayer, leaderboard, rate, verify
from llm_arena.players.bots.greedy import Greedy
from llm_arena.ratings.ladder import ladder
from llm_arena.stats.ladder import Estimate, Level, Played
from tests.support.server import Say, error
from tests.support.tournaments import PRICED

LADDER = [Level(150 * n, 0) for n in range(20)]


def played(level, scores):
    return [Played(level, score, n) for n, score in enumerate(scores)]


def width(estimate):
    return estimate.interval.high - estimate.interval.low


def test_three_wins_in_four_are_worth_191_points():
    middle, low, high, *open_ends = Estimate(LADDER, played(LADDER[9], [1, 1, 1, 0] * 100)).interval
    assert (middle, high - low) == (pytest.approx(1350 + 191, abs=2), pytest.approx(79, abs=3))
    assert open_ends == [False, False]


def test_the_levels_own_error_widens_the_interval_and_ends_a_hopeless_run():
    sure, unsure = (Estimate(LADDER, played(Level(1350, e), [1, 0] * 200)) for e in (0, 50))
    assert width(unsure) == pytest.approx((width(sure) ** 2 + 196**2) ** 0.5, abs=3)
    assert (sure.reason_to_stop(20), unsure.reason_to_stop(20)) == (None, "ladder_error")


def test_games_that_go_together_widen_it():
    apart = Estimate(LADDER, played(LADDER[9], [1, 1, 0, 0] * 50))
    together = [Played(LADDER[9], n // 2 % 2, n // 2) for n in range(200)]
    assert width(Estimate(LADDER, together)) > 1.3 * width(apart)


def test_opponents_follow_the_results():
    assert Estimate(LADDER, []).opponents(1)[0] in (9, 10)
    assert Estimate(LADDER, played(LADDER[9], [1, 1])).opponents(1)[0] > 12
    assert Estimate(LADDER, played(LADDER[9], [0, 0])).opponents(1)[0] < 6
    assert Estimate(LADDER, played(LADDER[3], [1, 0] * 40)).opponents(3) == [3, 3, 3]


@pytest.mark.slow
def test_it_takes_about_sixty_games_and_covers_the_truth():
    ends = ladder()[0].rating, ladder()[-1].rating
    runs = [simulate(WORLDS["As between the levels"], *ends, seed) for seed in range(200)]
    assert median(games for games, _ in runs) <= 60
    assert fmean(covered for _, covered in runs) >= 0.93


@pytest.fixture(scope="module")
def greedy(tmp_path_factory):
    own = OwnPlayer("mine", Greedy)
    return rate(own, margin=300, out=tmp_path_factory.mktemp("rate") / "run", workers=1)


@pytest.fixture
def quitter(server, model):
    server.hook = lambda body: Say([("resign", {})]) if body["model"] == "quitter" else None
    return model("quitter", *PRICED)


def plan_of(folder):
    return json.loads((folder / "tournament.json").read_text())


def test_a_known_player_is_found(greedy):
    row = greedy.leaderboard.players[0]
    assert (greedy.status, row.name, greedy.to_dict()["stopped_by"]) == (
        "finished",
        "mine",
        "margin",
    )
    assert row.low < 1000 < row.high <= row.low + 600
    assert verify(greedy.dir).games == greedy.games <= 24


def test_the_command_reports_and_writes_the_page(cli, quitter, tmp_path):
    status, out, _ = cli("rate", quitter, "--out", "run", "--workers", 1, "--json")
    result = json.loads(out)
    assert (status, result["stopped_by"], result["level"]) == (0, "off_ladder", "bot:level-1")
    assert result["open_below"] and result["low"] < result["rating"] < result["high"]
    assert result["turns"] == result["games"] <= 20 and result["cost"] > 0
    assert "Against the levels" in (tmp_path / result["page"]).read_text()
    status, out, _ = cli("resume", "run")
    assert "has lost every game" in out and "Idle gold" in out and "index.html" in out
    assert verify("run").games == result["games"]


def test_runs_that_share_no_opponent_share_a_board(greedy, quitter, tmp_path):
    other = rate(quitter, out=tmp_path / "other", workers=1)
    (board,) = leaderboard(greedy.dir, other.dir).boards
    alone = [each.leaderboard.players[0] for each in (greedy, other)]
    assert [(r.name, r.rating, r.high) for r in board.players] == [
        (r.name, r.rating, r.high) for r in alone
    ]
    assert [(row.best_rank, row.worst_rank) for row in board.players] == [(1, 1), (2, 2)]


@pytest.mark.slow
def test_a_run_that_is_resumed_to_a_narrower_margin_plays_on(cli):
    first = json.loads(cli("rate", "bot:level-5", "--margin", 400, "--out", "run", "--json")[1])
    second = json.loads(cli("resume", "run", "--margin", 250, "--json")[1])
    assert second["games"] > first["games"] and second["high"] - second["low"] <= 500
    assert (second["name"], verify("run").changes) == ("bot:level-5 (rated)", ())


def test_a_budget_ends_it_between_pairs(cli, quitter):
    status, out, _ = cli("rate", quitter, "--budget", 60, "--workers", 1, "--json")
    result = json.loads(out)
    assert (status, result["stopped_by"], result["unfinished"]) == (0, "budget", 0)
    assert 0 < result["cost"] <= 60


def test_a_stalled_game_holds_up_the_run_and_counts_as_a_loss(cli, server, quitter, tmp_path):
    resigns = server.hook
    server.hook = lambda body: error(400) if len(server.requests) == 3 else resigns(body)
    status, out, _ = cli("rate", quitter, "--out", "run", "--workers", 1, "--json")
    paused = json.loads(out)
    assert (status, paused["stopped_by"], paused["open_below"]) == (3, "pause", True)
    assert len(plan_of(tmp_path / "run")["rating"]["rounds"]) == 2
    done = json.loads(cli("resume", "run", "--json")[1])
    assert done["stopped_by"] == "off_ladder" and done["high"] < paused["high"]


def test_verify_finds_a_game_that_was_left_out(greedy, tmp_path):
    run = shutil.copytree(greedy.dir, tmp_path / "run")
    shutil.rmtree(next(run.glob("games/0001-*")))
    with pytest.raises(MismatchError, match="do not follow"):
        verify(run)


def test_a_dry_run_says_what_a_margin_takes_and_a_budget_buys(cli, quitter, server):
    whole, tight, poor = (
        json.loads(cli("rate", quitter, "--dry-run", "--json", *more)[1])
        for more in ([], ["--margin", 70], ["--budget", 20_000])
    )
    assert poor["games"] < whole["games"] < tight["games"] and 40 < whole["games"] < 70
    assert poor["margin"] > whole["margin"] == 100 and not server.requests


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["rate", "bot:greedy", "--margin", 0], "above 0"),
        (["rate", "bot:greedy", "--margin", "nan"], "above 0"),
        (["rate", "human"], "unattended"),
        (["tournament", "RUN", "--add", "bot:random"], "rates one player"),
        (["resume", "RUN", "--max-pairs", 99], "for comparisons"),
    ],
)
def test_bad_input(arguments, cause, cli, greedy):
    status, _, errors = cli(*(greedy.dir if each == "RUN" else each for each in arguments))
    assert status == 2 and cause in errors
