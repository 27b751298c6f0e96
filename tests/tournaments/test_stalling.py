"""A game that a player does not finish never helps it, and `resume --forfeit` settles it."""

import io
import json

import pytest

from llm_arena import leaderboard, play_match, resume_match, resume_tournament, verify
from llm_arena.game.journal import STALLED
from llm_arena.results.stats.intervals import wilson
from tests.support.results import game, rated, rotations, warned
from tests.support.server import Say, error
from tests.support.tournaments import PRICED

GREEDY = "bot:greedy"
RESIGN, TIMEOUT = Say([("resign", {})]), error(504)


def row(board, name):
    return next(each for each in board.players if each.name == name)


def unfinished(seed, stalled=True):
    """Both games of a rotation, in which it is a's turn."""
    return [
        game(
            names,
            places,
            seed,
            finished=False,
            stalled_by=names.index("a") + 1 if stalled else None,
        )
        for names, places in ((["a", GREEDY], [2, 1]), ([GREEDY, "a"], [1, 2]))
    ]


def test_stalling_rates_no_higher_than_losing_and_the_interval_covers_winning():
    played = "WW WL WW LW "
    lost, won = (
        row(rated(rotations("a", GREEDY, played + end * 2)), "a") for end in ("LL ", "WW ")
    )
    board = rated([*rotations("a", GREEDY, played), *unfinished(4), *unfinished(5)])
    stalled = row(board, "a")
    assert (stalled.rating, stalled.low) == (lost.rating, lost.low) and stalled.high >= won.high
    assert (stalled.games, stalled.unfinished, stalled.stalled) == (8, 4, 4)
    assert (row(board, GREEDY).unfinished, row(board, GREEDY).stalled) == (4, 0)
    assert warned(board, "a stalled 4")


def test_an_interruption_blames_nobody_but_widens_the_interval():
    games = rotations("a", GREEDY, "WW WL WW LW")
    before = row(rated(games), "a")
    after = row(rated([*games, *unfinished(4, stalled=False)]), "a")
    assert after.rating == before.rating and after.low < before.low and after.high > before.high


@pytest.fixture
def shaky(server, model, tourney):
    """Plays a run in which `shaky` wins on its first maps, and does `then` in the other games."""

    def run(then):
        def answer(body):
            return RESIGN if body["model"] == "steady" else None

        server.hook = answer
        first = tourney([model("shaky"), model("steady")], seeds=3)
        server.hook = lambda body: then if body["model"] == "shaky" else None
        second = tourney([model("shaky"), model("steady")], seeds=1, first_seed=7)
        return first.dir, second.dir

    return run


@pytest.mark.parametrize("failure", [TIMEOUT, error(500), error(400)], ids=str)
@pytest.mark.sample(1)
def test_a_forfeit_gives_the_board_that_resigning_would(shaky, failure, cli, server):
    honest, folders = row(leaderboard(*shaky(RESIGN)), "shaky"), shaky(failure)
    stalled = row(leaderboard(*folders), "shaky")
    assert (stalled.rating, stalled.stalled) == (honest.rating, 2)
    assert "2, 2 stalled" in cli("leaderboard", *folders)[1]
    asked = len(server.requests)
    assert cli("resume", folders[1], "--forfeit")[0] == 0 and len(server.requests) == asked
    settled = row(leaderboard(*folders), "shaky")
    assert (settled.low, settled.high, settled.losses) == (honest.low, honest.high, 2)
    assert verify(folders[1]).finished


def test_forfeit_settles_games_that_had_not_begun_too(server, model, tourney):
    server.hook = lambda body: TIMEOUT
    run = tourney([model("slow"), GREEDY], {"concurrency": 1}, seeds=4)
    assert len(list(run.dir.glob("games/*"))) == 3
    done = resume_tournament(run.dir, forfeit=True)
    assert (done.status, row(done.leaderboard, "slow").losses) == ("finished", 8)


def test_forfeit_spares_a_game_that_nobody_stalled(model, tmp_path):
    priced = model("a", *PRICED)
    paused = play_match([priced, GREEDY], map="small", max_turns=2, budget=1e-6, out=tmp_path / "m")
    assert paused.code == "budget"
    done = resume_match(paused.dir, forfeit=True, budget=1e6)
    assert done.status == "finished" and done.reason != "forfeit"


def test_the_others_play_on_after_a_forfeit(server, model, tmp_path):
    server.hook = lambda body: TIMEOUT
    paused = play_match(
        [GREEDY, model("slow"), "bot:random"], max_turns=3, seed=1, out=tmp_path / "m"
    )
    done = resume_match(paused.dir, forfeit=True)
    actions = json.loads((done.dir / "replay.json").read_text())["actions"]
    assert [each["seat"] for each in actions if each.get("forced_by") == STALLED] == [2]
    assert (done.status, done.turns) == ("finished", 3) and verify(done.dir).finished


def test_a_person_who_leaves_a_game_is_charged_with_it(cli, monkeypatch):
    def play(seed, seat, lines):
        monkeypatch.setattr("sys.stdin", io.StringIO(lines))
        players = ["human", "bot:random"][:: 1 if seat == 1 else -1]
        cli(
            "match",
            *players,
            "--map",
            "small",
            "--max-turns",
            1,
            "--seed",
            seed,
            "--out",
            f"g/{seed}{seat}",
        )

    for seed, seat, lines in ((1, 1, "end\n"), (1, 2, "end\n"), (2, 1, "end\n"), (2, 2, "")):
        play(seed, seat, lines)
    assert row(leaderboard("g"), "human").stalled == 1
    status, _, errors = cli("leaderboard", "g", "--html", "site")
    assert status == 2 and "--forfeit" in errors
    assert json.loads(cli("resume", "g/22", "--forfeit", "--json")[1])["winners"] == [1]
    assert cli("leaderboard", "g", "--html", "site")[0] == 0


@pytest.mark.parametrize(("seat", "max_turns"), [(1, 5), (4, 5), (3, 1), (4, 1)])
def test_a_forfeit_loses_the_game_for_the_whole_team(server, model, tmp_path, seat, max_turns):
    server.hook = lambda body: TIMEOUT
    players = [GREEDY if n % 2 == seat % 2 else "bot:random" for n in range(1, 5)]
    players[seat - 1] = model("slow")
    paused = play_match(players, teams="2v2", max_turns=max_turns, seed=1, out=tmp_path / "m")
    done = resume_match(paused.dir, forfeit=True)
    assert (done.winners, done.reason) == ((2, 4) if seat % 2 else (1, 3), "forfeit")
    assert verify(done.dir).finished


def test_stalling_raises_no_puzzle_score(server, model, cli):
    server.hook = lambda body: TIMEOUT if len(server.requests) > 1 else RESIGN
    _, out, _ = cli(
        "puzzles", model("slow"), "--count", 3, "--concurrency", 1, "--out", "p", "--json"
    )
    (row,) = json.loads(out)["players"]
    assert (row["puzzles"], row["unfinished"], row["score"]) == (3, 2, 0)
    assert row["high"] == round(wilson(2, 3)[1], 4) and "2 unfinished" in cli("resume", "p")[1]
