import json

import numpy as np
import pytest

from benchmarks.stopping import DESIGNS, share, verdicts
from llm_arena import verify
from llm_arena.results.stats.verdicts import ConfidenceSequence, decide
from llm_arena.runs.planning.roster import told_apart
from tests.support.server import Say, error
from tests.support.tournaments import PRICED

QUICK = ("--map", "small", "--max-turns", 2, "--workers", 1)


@pytest.fixture
def compare(cli, server):
    """The player called quitter resigns."""
    server.hook = lambda body: Say([("resign", {})]) if body["model"] == "quitter" else None

    def run(*arguments):
        status, out, errors = cli("compare", *arguments, *QUICK, "--json")
        return status, json.loads(out) if out else errors

    return run


@pytest.mark.slow
def test_the_interval_holds_at_every_step_at_once():
    random, missed = np.random.default_rng(0), 0
    for _ in range(200):
        sequence, bounds = ConfidenceSequence(), []
        for value in (random.random(100) < 0.2).tolist():
            sequence.add(value)
            bounds.append(sequence.interval)
        missed += any(not low < 0.2 < high for low, high in bounds)
    assert missed <= 10 and bounds[-1][1] - bounds[-1][0] < 0.3


@pytest.mark.slow
def test_equal_players_are_seldom_called_different_and_a_gap_is_found():
    noisiest, _ = DESIGNS["Head to head, the map decides both games"]
    assert share(verdicts(noisiest, 0, 0, 150, runs=200, seed=1), "better", "worse") <= 0.05
    assert share(verdicts(*DESIGNS["Head to head"], 150, 100, runs=100, seed=1), "better") >= 0.8


def test_it_stops_at_the_first_pair_that_settles_it():
    assert decide([1] * 9 + [0] * 99, 0.1)[:2] == ("better", 8)
    words = [decide([value] * 99, 0.1).word for value in (1, 0, 0.5)]
    assert words == ["better", "worse", "equivalent"]
    assert decide([1, 1], 0.1).word == decide([], 0.1).word == "inconclusive"


@pytest.mark.slow
def test_head_to_head_stops_early_at_any_concurrency(compare, model, cli):
    status, result = compare(model("a"), model("quitter"), "--out", "run")
    assert (status, result["verdict"], result["games"]) == (0, "better", 16) and result[
        "pairs"
    ] == 8
    assert result["low"] >= 0 and result["effect"] is result["high"] is None
    assert [player["score"] for player in result["players"]] == [1, 0]
    _, flipped = compare(model("quitter"), model("a"), "--concurrency", 1)
    assert (flipped["verdict"], flipped["pairs"]) == ("worse", result["pairs"])
    assert "a is better than quitter." in cli("resume", "run")[1] and verify("run").games == 16


@pytest.mark.slow
def test_both_play_the_opponent_on_the_same_seeds(compare, model, tmp_path):
    _, result = compare(
        model("a"), model("b"), "--against", model("quitter"), "--min-effect", 50, "--out", "run"
    )
    assert (result["verdict"], result["effect"], result["unit"]) == (
        "equivalent",
        0,
        "percentage points",
    )
    assert "end of the scale" in result["warnings"][0]
    first = sorted(path.name for path in tmp_path.glob("run/games/0001*"))
    assert first == ["0001-a-quitter", "0001-b-quitter", "0001-quitter-a", "0001-quitter-b"]


@pytest.mark.slow
def test_it_is_inconclusive_at_the_budget_and_more_money_goes_on(compare, model, cli):
    players = model("a", *PRICED), model("quitter", *PRICED)
    status, result = compare(*players, "--budget", 40, "--out", "run")
    assert (status, result["verdict"]) == (0, "inconclusive") and 0 < result["cost"] <= 40
    assert "resume run --budget DOLLARS" in cli("resume", "run")[1]
    assert json.loads(cli("resume", "run", "--budget", 500, "--json")[1])["verdict"] == "better"


@pytest.mark.slow
def test_a_comparison_on_puzzles_can_be_lengthened_and_notices_an_unchanged_pack(cli, server):
    cli("prompts", "new", "mine")
    players = server.player("chat", "prompt=mine"), server.player("chat")
    status, out, errors = cli("compare", *players, "--puzzles", "--max-pairs", 1, "--out", "run")
    assert status == 0 and "--max-pairs N" in out and "gave the same prompts" in errors
    result = json.loads(cli("resume", "run", "--max-pairs", 2, "--json")[1])
    assert (result["pairs"], result["games"], result["stopped_by"]) == (2, 4, "max_pairs")
    assert verify("run").games == 4


def test_a_stuck_game_leaves_the_later_pairs_counted(compare, model, server, cli):
    server.queue.append(error(401))
    status, result = compare(model("a"), model("quitter"), "--concurrency", 1, "--out", "run")
    assert (status, result["verdict"], result["unfinished"]) == (3, "better", 1)
    assert [player["stalled"] for player in result["players"]] == [1, 0]
    resumed = json.loads(cli("resume", "run", "--json")[1])
    assert (resumed["verdict"], resumed["pairs"], resumed["unfinished"]) == ("better", 8, 0)
    assert result["pairs"] + 1 > resumed["pairs"]  # the stuck game had counted as a loss


def test_one_pair_repeated_on_a_fixed_map_gives_no_verdict(cli, model, compare):
    status, out, _ = cli(
        "compare", model("a"), model("quitter"), *QUICK, "--map", "ford", "--out", "r"
    )
    result = json.loads(cli("resume", "r", "--json")[1])
    assert (status, result["verdict"], result["stopped_by"]) == (0, "inconclusive", "repeats")
    assert (result["pairs"], result["repeats"]) == (1, 7) and "same games" in out


def test_one_map_shows_only_a_gap_beyond_what_it_could_account_for():
    slight, large = [1, 0.5, 0.5] * 200, [1] * 200
    assert decide(slight, 0.1).word == decide(large, 0.1, allowance=0.25).word == "better"
    on_one_map = decide(slight, 0.1, allowance=0.25)
    assert on_one_map.word == "inconclusive" and on_one_map.hopeless and on_one_map.pairs < 100


def test_unfinished_pairs_give_no_verdict_that_their_outcome_could_undo():
    lost, won = [1, 1, 0] * 5, [1] * 15
    assert (decide(lost, 0.1, at_best=won).word, decide(won, 0.1).word) == (
        "inconclusive",
        "better",
    )
    assert decide([0] * 15, 0.1, at_best=won)[2:4] == (0, 1)


def test_players_with_one_name_are_told_apart():
    def names(*players):
        return [each.name for each in told_apart(players)]

    assert names("chat:m,prompt=terse", "chat:m") == [
        "chat:m prompt=terse",
        "chat:m prompt=standard",
    ]
    assert names("chat:m,memory=none", "chat:m") == ["chat:m memory=none", "chat:m memory=notes"]
    assert names("chat:m,temperature=0", "bot:greedy,name=chat:m")[0].endswith("temperature=0.0")
    assert names("bot:greedy", "bot:greedy", "chat:m") == ["bot:greedy 1", "bot:greedy 2", "chat:m"]


@pytest.mark.parametrize(
    "wrong", [["--puzzles"], ["--min-effect", 0], ["--max-pairs", 0], ["--budget", -1]]
)
def test_wrong_options_are_refused(compare, wrong):
    status, errors = compare("bot:greedy", "bot:random", *wrong)
    assert status == 2 and wrong[0] in errors
