"""Boards of the default game are on the bots' frozen scale, and others say what they rest on."""

from importlib.resources import files

import pytest

from llm_arena import leaderboard, play_match
from llm_arena.players.bots.ladder import SCALE, ratings
from llm_arena.records.summary import read_summary
from llm_arena.results.ratings import wording
from llm_arena.results.ratings.scale import default_fingerprint
from llm_arena.runs.match.setup import set_up
from llm_arena.support.text import fingerprint
from tests.support.results import game, rated, rotations, warned

EVEN = "WW WL LW LL " * 3
DEFAULT = {"fingerprint": default_fingerprint()}


def default(a, b, results):
    return rotations(a, b, results, **DEFAULT)


def rows(boards):
    (board,) = boards.boards
    return {row.name: row for row in board.players}


def test_the_table_is_frozen():
    table = files("llm_arena.players.bots").joinpath(f"{SCALE}.csv").read_text()
    assert (SCALE, fingerprint(table)) == ("ladder-v1", "7b3170c853b2f0ae")


def test_the_default_game_is_that_of_a_match():
    assert set_up(["bot:greedy"] * 2).fingerprint == default_fingerprint()


def test_a_player_among_levels_is_on_their_scale():
    games = default("a", "bot:level-7", "WW WL " * 5) + default("a", "bot:level-9", "LL WL " * 5)
    board = rated(games)
    assert rows(board)["a"].rating == pytest.approx((103 + 437) / 2, abs=0.2)
    assert (rows(board)["a"].level, board.boards[0].scale) == ("bot:level-8", SCALE)
    assert board.boards[0].title == "classic, on the ladder-v1 scale" and not board.warnings
    fixed = rows(board)["bot:level-9"]
    assert (fixed.rating, fixed.low, fixed.high, fixed.fixed) == (437, 437, 437, True)


def test_games_between_bots_move_nobody():
    games = default("a", "bot:level-7", EVEN)
    more = games + default("bot:greedy", "bot:level-7", "WW LL WW")
    assert rows(rated(more))["a"].rating == rows(rated(games))["a"].rating == 103
    assert rows(rated(more))["a"].high == rows(rated(games))["a"].high


def test_players_that_met_different_bots_share_a_board():
    board = rated(default("a", "bot:level-2", EVEN) + default("b", "bot:master", EVEN))
    assert [rows(board)[name].rating for name in "ab"] == [-694, 1820]
    assert (rows(board)["b"].worst_rank, rows(board)["a"].best_rank) == (2, 3)


def test_a_point_means_what_it_does_in_the_table_whatever_the_seat_is_worth():
    board = rated(default("a", "bot:greedy", "WW " * 21 + "LW " * 9))
    assert rows(board)["a"].rating == pytest.approx(1301, abs=0.5)
    assert board.boards[0].seats.high < 0


def test_other_rules_rest_on_greedy_alone():
    board = rated(rotations("bot:master", "bot:greedy", EVEN))
    assert rows(board)["bot:master"].rating == 1000 != ratings()["master"].rating
    assert (board.boards[0].scale, board.boards[0].title) == (
        None,
        "classic, relative to bot:greedy",
    )


def test_an_open_end_shows_its_bound_alone():
    board = rated(default("a", "bot:level-10", "WW " * 10)).boards[0]
    _, (row, _) = wording.standing_table(board)
    assert row[1:4] == ["a", "", f"above {board.players[0].low:.0f}"]
    assert 603 < board.players[0].low < 900


def test_one_hopeless_entrant_leaves_the_others_their_ratings():
    board = rated(rotations("a", "b", EVEN) + rotations("a", "c", "WW " * 4))
    assert [(row.open_below, row.open_above) for row in board.players] == [
        (False, False), (False, False), (True, False),
    ]  # fmt: skip
    assert board.boards[0].title == "classic, relative to the mean of a and b"
    assert warned(board, "no lower limit for c,") and not warned(board, "no upper limit")


def test_a_game_stalled_against_a_new_level_counts_as_a_loss():
    stalled = game(
        ["a", "bot:level-9"], [2, 1], 99, finished=False, winners=[], stalled_by=1, **DEFAULT
    )
    stalled.planned = True
    row = rows(rated([*default("a", "bot:level-7", EVEN), stalled]))["a"]
    assert row.stalled == 1 and row.rating < 103


@pytest.mark.parametrize(("won", "lost"), [(10, 9), (9, 10), (10, 10)])
def test_a_player_in_a_gap_between_bots_may_be_anywhere_in_it(won, lost):
    games = default("a", "bot:random", "WW " * won) + default("a", "bot:master", "LL " * lost)
    for player in (games, games + default("a", "b", EVEN)):
        row = rows(rated(player))["a"]
        assert -957 < row.low < -600 and 1460 < row.high < 1820


def test_every_copy_of_a_rated_bot_is_fixed():
    games = default("a", "bot:greedy", EVEN)
    for each in games:
        players = [
            p.model_copy(update={"name": p.name.replace("bot:", "my ")})
            for p in each.summary.players
        ]
        each.summary = each.summary.model_copy(update={"players": players})
    board = rated(games + default("b", "bot:greedy", EVEN))
    assert [rows(board)[name].rating for name in ("a", "b", "my greedy")] == [1000] * 3


def test_games_from_a_set_position_are_not_on_the_scale(tmp_path):
    players = ["bot:greedy", "bot:random"]
    first = play_match(players, seed=1, settle=True, out=tmp_path / "first")
    assert not read_summary(first.dir).set_position
    for seating in (players, players[::-1]):
        out = tmp_path / "later" / seating[0][4:]
        play_match(seating, start_from=first.dir, at=20, seed=1, settle=True, out=out)
    (board,) = leaderboard(tmp_path / "later").boards
    assert board.scale is None and board.title.endswith("set positions, relative to bot:greedy")


def test_other_maps_than_the_tables_are_warned_of():
    assert warned(
        rated(rotations("a", "bot:greedy", EVEN, map="mine", **DEFAULT)), "generated maps"
    )


def test_equal_margins_claim_no_certainty():
    margin = rows(rated(rotations("a", "b", "WL WL", margin=100)))["a"].margin
    assert margin.low < -20 and margin.mean == 0 and margin.high > 20


def test_the_order_of_the_folders_changes_nothing(tourney):
    runs = [tourney(["bot:greedy", "bot:random"], name=n, first_seed=ord(n)).dir for n in "ab"]
    assert leaderboard(*runs).to_dict() == leaderboard(*runs[::-1]).to_dict()
