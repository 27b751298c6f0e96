import csv
import io
import json
import shutil
from collections import Counter
from random import Random

import pytest

from llm_arena import leaderboard, play_match
from llm_arena.game.entries import ActionEntry, EndEntry
from llm_arena.records.summary import Summariser
from llm_arena.records.tally import Tally
from llm_arena.results.ratings.rotations import REPEAT, SCOUTED
from llm_arena.results.ratings.spreadsheet import to_csv
from llm_arena.runs.match.setup import set_up
from tactics_engine.actions import END_TURN
from tactics_engine.state import Result
from tests.support.results import game, rated, rotations, warned

GREEDY = "bot:greedy"
MIXED = "WW WL WD LW WW LL "


def rows(boards, board=0):
    return {row.name: row for row in boards.boards[board].players}


@pytest.mark.slow
def test_ratings_hang_on_the_anchor_and_follow_the_scores():
    board = rated(
        rotations("a", GREEDY, "WW WL WW LW " * 50) + rotations("b", GREEDY, "LD DL " * 99)
    )
    a, greedy, b = board.players
    assert (greedy.name, greedy.rating, greedy.low, greedy.high) == (GREEDY, 1000, 1000, 1000)
    assert (a.rating, b.rating) == pytest.approx((1190.8, 809.2), abs=1)  # 75% and 25%
    assert (a.games, a.wins, a.draws, a.losses, b.draws) == (400, 300, 0, 100, 198)
    assert [(row.best_rank, row.worst_rank) for row in board.players] == [(1, 1), (2, 2), (3, 3)]
    _, unmet, met = board.boards[0].differences
    assert (unmet.name, unmet.other, unmet.games, met.wins) == ("a", "b", 0, 198)
    assert unmet.low < unmet.difference == pytest.approx(a.rating - b.rating, abs=0.2)
    assert not board.warnings


def test_the_order_of_the_games_changes_nothing():
    games = rotations("a", GREEDY, MIXED) + rotations("a", "b", MIXED) + rotations("c", "b", "WL")
    assert rated(games).boards == rated(Random(1).sample(games, len(games))).boards


def test_only_complete_rotations_count():
    games = rotations("a", GREEDY, MIXED)
    board = rated([*games, game(["a", GREEDY], [1, 2], 50), game(["c", GREEDY], [1, 2], 0)])
    assert board.boards == rated(games).boards
    assert board.methods["exclusions"] == {"not played from every seat": 2}
    assert warned(board, "No complete rotation has c")


def test_entrants_that_are_not_connected_are_ranked_apart():
    board = rated(rotations("x", "y", MIXED * 3) + rotations("a", GREEDY, MIXED))
    assert [set(rows(board, n)) for n in (0, 1)] == [{"a", GREEDY}, {"x", "y"}]
    assert [each.anchor for each in board.boards] == [GREEDY, None]
    assert sum(row.rating for row in board.boards[1].players) == pytest.approx(2000, abs=0.2)
    assert warned(board, "not connected") and warned(board, "Board 2: No game links")


def test_fingerprints_are_pooled_only_when_asked_and_never_silently():
    games = rotations("a", GREEDY, MIXED) + rotations("a", GREEDY, "LL WL", fingerprint="other")
    apart, pooled = rated(games), rated(games, pool=True)
    assert [board.games for board in apart.boards] == [12, 4] and warned(apart, "rated apart")
    assert [board.games for board in pooled.boards] == [16] and warned(
        pooled, "are pooled, as asked"
    )


def test_games_of_teams_have_a_board_of_their_own():
    teams = [game([*pair] * 2, [1, 2], 0, sides=[[1, 3], [2, 4]]) for pair in ("ab", "ba")]
    games = rotations("a", "b", MIXED) + teams
    titles = [board.title.partition(", relative to")[0] for board in rated(games).boards]
    assert titles == ["classic", "2v2, classic"]
    assert [board.games for board in rated(games, pool=True).boards] == [14]


def test_one_name_with_two_fingerprints_is_two_entrants():
    board = rated(rotations("a@1", GREEDY, MIXED) + rotations("a@2", GREEDY, "LL LW"))
    assert set(rows(board)) == {"a #1@a", "a #2@a", GREEDY} and warned(board, "a names entrants")


def test_repeats_and_copies_count_once():
    steady = rated(rotations("a", GREEDY, "WL WL WL", start="fixed", terrain="t", play="same"))
    once = rated(rotations("a", GREEDY, "WL"))
    assert steady.players == once.players and steady.methods["exclusions"] == {REPEAT: 4}
    copied = rated(game for _ in "12" for game in rotations("a", GREEDY, MIXED, play="same"))
    assert copied.players[0].games == 12 and copied.methods["exclusions"] == {REPEAT: 12}


def test_many_seeds_on_one_map_say_little_more_than_one_seed():
    def width(results, **facts):
        row = rows(rated(rotations("a", GREEDY, results, **facts)))["a"]
        return row.high - row.low

    assert width("WL LW " * 50, terrain="t") > 0.9 * width("WL") > 3 * width("WL LW " * 50)
    assert warned(rated(rotations("a", GREEDY, MIXED, terrain="t")), "6 seeds are on 1 map")


def test_a_record_with_losses_is_not_called_perfect():
    games = rotations("a", GREEDY, "LL " * 11) + rotations("a", "b", "WW " * 4)
    board = rated(games + rotations("c", GREEDY, MIXED))
    assert (rows(board)["a"].wins, rows(board)["a"].losses) == (8, 22)
    assert warned(board, "no lower limit for a and b") and not warned(board, "perfect")


def test_an_anchor_that_everyone_sweeps_leaves_open_ends():
    games = rotations("a", GREEDY, "WW " * 6) + rotations("a", "b", MIXED)
    board = rated(games + rotations("bot:random", GREEDY, "LL " * 6))
    assert warned(board, "no upper limit for a and b")
    assert rows(board)["b"].open_above and rows(board)["bot:random"].open_below
    assert not warned(rated(games + rotations("b", GREEDY, MIXED)), "limit")


def test_a_ranking_that_rests_on_adjudication_is_warned_of():
    judged = rotations("a", GREEDY, "WW " * 6, unadjudicated_places=[1.5, 1.5])
    fought = rotations("a", GREEDY, "LL", start="another")
    assert warned(rated(judged + fought), "without adjudication: bot:greedy passes a")
    assert not warned(rated(judged + rotations("a", GREEDY, "WW", start="x")), "adjudication")


def test_usage_is_given_in_all_and_for_a_game_and_an_unknown_cost_stays_unknown():
    tally = Tally(requests=4, input_tokens=900, cost=0.5, known_cost=0.5, seconds=8)
    tally.faults = Counter(illegal=2)
    games = rotations("a", "b", "WL LW", tallies=[tally, tally])
    games += rotations("b", "c", "WL", tallies=[Tally(cost=None)] * 2)
    a, b = (rows(rated(games))[name] for name in "ab")
    assert (a.cost, a.cost_a_game, a.input_tokens_a_game, a.seconds_a_game) == (2, 0.5, 900, 8)
    assert (a.faults, b.cost, b.cost_a_game) == ({"illegal": 8}, None, None)


def test_a_free_for_all_gets_placings():
    worth = {"a": 1, "b": 2.5, "c": 2.5}
    seatings = ("abc", "bca", "cab")
    games = [
        game(names, [worth[n] for n in names], seed) for names in seatings for seed in range(9)
    ]
    board = rated([*games, game("acb", [3, 2, 1], 0)])
    assert [(row.name, row.place, row.rating, row.wins) for row in board.players] == [
        ("a", 1, None, 27), ("b", 2.5, None, 0), ("c", 2.5, None, 0),
    ]  # fmt: skip
    assert board.players[0].place_high < board.players[1].place_low


@pytest.mark.parametrize(
    ("out", "winners", "scores", "places", "unadjudicated"),
    [
        ([2, 4, 1], [3], None, [2, 4, 1, 3], [2, 4, 1, 3]),
        ([1], [4], [0, 500, 520, 900], [4, 2.5, 2.5, 1], [4, 2, 2, 2]),
        ([], [], [1000, 950, 500, 100], [1.5, 1.5, 3, 4], [2.5] * 4),
    ],
)
def test_places_follow_survival_and_then_adjudication(out, winners, scores, places, unadjudicated):
    fallen = [{"type": "eliminated", "seat": seat} for seat in out]
    entries = [
        ActionEntry(0, 1, 0, END_TURN, [], fallen, None),
        EndEntry(winners, "", 9, Result(() if scores else tuple(winners), ""), scores),
    ]
    summary = Summariser(set_up([GREEDY] * 4, seed=1), entries).summary()
    assert (summary.places, summary.unadjudicated_places) == (places, unadjudicated)


@pytest.mark.parametrize(
    "name", ["=1+1", "+1", "-1", "\t=1", " =1", "007", "1e5", "3/4", "TRUE", "Mar-1", "\uff1d1"]
)
def test_names_stay_text_in_a_spreadsheet(name):
    text = to_csv(rated(rotations(name, 'gpt;=2,"x"', "WW WL")))
    first, second = csv.DictReader(io.StringIO(text.removeprefix("\ufeff")))
    assert first["name"] == "'" + name.replace("\t", r"\t") and second["name"] == 'gpt;=2,"x"'
    assert float(first["rating"]) > 1000


def test_the_command_rates_plain_matches_and_keeps_the_contract(cli, tmp_path):
    for seed in (1, 2):
        for players in ([GREEDY, "bot:random"], ["bot:random", GREEDY]):
            play_match(players, seed=seed, map="small", max_turns=8)
    play_match([GREEDY, GREEDY], seed=1, map="small", max_turns=8)
    status, out, errors = cli(
        "leaderboard", "transcripts", "transcripts", "--json", "--csv", "t.csv"
    )
    best, worst = json.loads(out)["players"]
    assert (status, best["name"], best["rating"], best["games"]) == (0, GREEDY, 1000, 4)
    assert worst["low"] < worst["rating"] < worst["high"] and "against itself" in errors
    assert (tmp_path / "t.csv").read_text("utf-8-sig").startswith('"name","rating","low","high"')
    assert "4-0-0" in cli("leaderboard", "transcripts")[1]
    (tmp_path / "empty").mkdir()
    assert [cli("leaderboard", name)[0] for name in ("empty", "absent")] == [2, 2]


@pytest.mark.parametrize("edit", [{"winners": [2], "places": [2, 1]}, {"fingerprint": "other"}])
def test_an_edited_result_changes_no_rating(tourney, cli, edit):
    run = tourney([GREEDY, "bot:random"], seeds=2, max_turns=4)
    for path in run.dir.glob("games/*/result.json"):
        path.write_text(json.dumps(json.loads(path.read_text()) | edit))
    assert leaderboard(run.dir).boards == run.leaderboard.boards
    assert cli("leaderboard", run.dir, "--html", "site")[0] == cli("verify", "site")[0] == 0
    status, out, errors = cli("verify", run.dir)
    assert (status, errors) == (1, "") and "result.json" in out


def test_games_copied_out_of_a_run_are_said_to_be(tourney, tmp_path):
    run = tourney([GREEDY, "bot:random"], seeds=2, name="spring")
    for number, folder in enumerate(run.dir.glob("games/0001*")):
        shutil.copytree(folder, tmp_path / f"chosen/{number}")
    assert warned(leaderboard(tmp_path / "chosen"), "2 rated games came out of the run spring")
    assert not warned(leaderboard(run.dir), "came out")
    assert not warned(leaderboard(tmp_path / "chosen", run.dir), "came out")


@pytest.mark.parametrize(
    ("fog", "to", "scouted"),
    [("--fog", "2 3", True), ("--fog", "3 2", False), ("--no-fog", "2 3", False)],
)
def test_a_person_who_scouts_by_undoing_a_move_is_not_rated(cli, monkeypatch, fog, to, scouted):
    first = f"build W 1 1\nend\nmove W1 {to}\ncancel W1\nend\n"
    for players, lines in (
        (["human", "bot:random"], first),
        (["bot:random", "human"], "end\n" * 2),
    ):
        monkeypatch.setattr("sys.stdin", io.StringIO(lines))
        assert cli("match", *players, "--map", "ford", "--seed", 1, "--max-turns", 2, fog)[0] == 0
    board = leaderboard("transcripts")
    assert (not board.boards, warned(board, SCOUTED)) == (scouted, scouted)


def test_scouting_neither_gains_a_win_nor_erases_a_loss():
    def record(results, scouted):
        games = rotations("a", GREEDY, results)
        games[-2].summary = games[-2].summary.model_copy(update={"scouted": [1] * scouted})
        row = rows(rated(games))["a"]
        return row.wins, row.losses

    assert record("WL LL", scouted=True) == record("WL LL", scouted=False) == (1, 3)
    assert record("WL WL", scouted=True) == (1, 2)
