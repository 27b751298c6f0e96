"""`view` as a server, and `replay` on a run. `test_view_live.py` has the browsers."""

import html
import io
import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path
from urllib.parse import urlencode

import pytest

from llm_arena import play_match, run_tournament
from llm_arena.records.folder import locked
from llm_arena.results.ratings import wording
from llm_arena.results.ratings.assemble import assemble
from llm_arena.results.ratings.gather import gather
from llm_arena.ui.replay.loading import load_review
from llm_arena.ui.viewer import app, index, serving, table
from llm_arena.ui.viewer.rows import Cost, GameRow, SeatRow
from llm_arena.ui.viewer.table import Query, make_table
from tests.support.hostile import SPELT_OUT, is_inert
from tests.support.orders import secret_options
from tests.support.server import Say, Server
from tests.support.viewer import served, viewing

ROOT = Path(__file__).parents[2]
GAMES = ["0001-bot_greedy-m", "0001-m-bot_greedy", "0002-bot_greedy-m", "0002-m-bot_greedy"]


@pytest.fixture(autouse=True)
def cache(monkeypatch, tmp_path):
    monkeypatch.setattr(index, "user_cache_path", lambda name: tmp_path / ".cache")
    return tmp_path / ".cache"


@pytest.fixture(scope="module")
def played(tmp_path_factory):
    """A run in which a scripted player makes one illegal call."""
    with Server() as server:
        server.queue.append(Say([("move", {"unit": "W9", "x": 0, "y": 0})]))
        players = [server.player("chat", "name=m", "price_in=3", "price_out=15"), "bot:greedy"]
        settings = {"players": players, "seeds": 2, "max_turns": 2, "maps": ["small"]}
        return run_tournament(settings, out=tmp_path_factory.mktemp("view") / "run", workers=1)


@pytest.fixture
def root(played, tmp_path):
    return shutil.copytree(played.dir, tmp_path / "root/run").parent


@pytest.fixture
def viewer(root):
    with served(root) as running:
        yield running


def snapshot(folder):
    return {path: path.lstat().st_mtime_ns for path in [folder, *folder.rglob("*")]}


def test_a_run_is_listed_with_its_standings_cost_and_games(viewer, played):
    ((name, players, games, cost, _),) = viewer.rows("/", "runs")
    assert (name, players, games) == ("run tournament", "m and bot:greedy", "4 of 4 finished")
    assert cost == f"${played.cost:.4f}"
    _, standings = wording.standing_table(played.leaderboard.boards[0])
    assert [row[:-1] for row in viewer.rows("/runs/run", "standings")[:2]] == standings
    assert viewer.names("/runs/run") == GAMES
    (faulty,) = viewer.rows("/runs/run?fault=illegal")
    assert faulty[4] == "1" and not viewer.rows("/runs/run?fault=illegal&player=bot:greedy")


def test_a_game_leads_back_to_the_table_as_it_was(viewer):
    page = viewer.settled("/runs/run?player=m&sort=cost")
    link = html.unescape(re.search(r'href="(/games/[^"]*)"', page)[1])
    assert 'href="/runs/run?player=m&amp;sort=cost#games"' in viewer.get(link).text


def test_a_game_can_be_played_on_from_any_folder(viewer, root):
    page = viewer.get(f"/games/run/games/{GAMES[0]}").text
    assert f'data-record="{root.resolve()}/run/games/{GAMES[0]}"' in page


def test_the_folder_may_be_a_run_or_a_game(root):
    with served(root / "run") as viewer:
        assert viewer.names(viewer.get("/").location) == GAMES
        assert viewer.get(f"/games/games/{GAMES[0]}").status == 200
    with served(root / "run/games" / GAMES[0]) as viewer:
        assert 'id="board"' in viewer.get(viewer.get("/").location).text
        assert viewer.get("/runs/").status == 404


def row(name, state="finished", **seats):
    seats = tuple(SeatRow(player, *facts) for player, facts in seats.items())
    players = " vs ".join(seat.name for seat in seats)
    return GameRow(name, name, state, state, "", players, seats, turns=len(seats) or None)


ROWS = [
    row("9-x", a=("win", {"illegal": 2}, 0, Cost(3, True)), b=("loss", {}, 2, Cost(1, True))),
    row("10-x", b=("win", {"malformed": 1}, 0, Cost(5, True)), a=("loss", {}, 0, Cost(0, True))),
    row("11-x", a=("draw", {}, None, Cost(2, False)), c=("draw", {}, None, Cost(0, True))),
    row("12-x", "paused", b=("", {}, None, Cost(0, False)), c=("", {}, None, Cost(0, True))),
    row("13-x", "withheld"),
    row("14-x", "damaged"),
]


@pytest.mark.parametrize(
    ("query", "games"),
    [
        ({}, [9, 10, 11, 12, 13, 14]),
        ({"player": "a"}, [9, 10, 11]),
        ({"player": "a", "result": "loss"}, [10]),
        ({"result": "draw"}, [11]),
        ({"result": "unfinished"}, [12, 13]),
        ({"result": "damaged"}, [14]),
        ({"fault": "any"}, [9, 10]),
        ({"fault": "malformed"}, [10]),
        ({"player": "a", "fault": "none"}, [10, 11]),
        ({"blunder": "any"}, [9]),
        ({"player": "a", "blunder": "none"}, [9, 10]),
        ({"blunder": "unjudged"}, [11, 12]),
        ({"min_cost": 2}, [9, 10, 11]),
        ({"max_cost": 4}, [9]),  # what is partly unknown may be more
        ({"player": "b", "min_cost": 2}, [10]),
        ({"sort": "cost"}, [11, 9, 10, 12, 13, 14]),
        ({"sort": "cost", "descending": True}, [10, 9, 11, 12, 13, 14]),
        ({"sort": "cost", "player": "a"}, [10, 11, 9]),
        ({"sort": "faults", "descending": True}, [9, 10, 11, 12, 13, 14]),
        ({"sort": "blunders"}, [10, 9, 11, 12, 13, 14]),
        ({"sort": "players"}, [9, 11, 10, 12, 13, 14]),
        ({"sort": "result", "player": "a"}, [9, 11, 10]),
    ],
)
def test_the_table_filters_and_sorts(query, games):
    shown = make_table(ROWS[::-1], Query(**query)).rows
    assert [each.name for each, _ in shown] == [f"{number}-x" for number in games]


def test_a_long_table_has_pages(viewer, monkeypatch):
    monkeypatch.setattr(table, "PAGE_ROWS", 3)
    assert [viewer.names(f"/runs/run?page={n}") for n in (1, 2, 9)] == [GAMES[:3], *[GAMES[3:]] * 2]
    for query in ("page=0", "sort=x", "min_cost=nan"):
        status, page, _ = viewer.get(f"/runs/run?{query}")
        assert status == 400 and f"a bad {query.partition('=')[0]}" in page


@pytest.mark.slow
def test_blunders_are_counted_once_a_game_is_analysed(root, blundered):
    shutil.copytree(blundered, root / "game", ignore=shutil.ignore_patterns("analysis.json"))
    with served(root) as viewer:
        assert viewer.names("/?blunder=unjudged") == ["game"]
        shutil.copy(blundered / "analysis.json", root / "game")
        assert viewer.names("/?blunder=any") == ["game"]
        assert not viewer.names("/?blunder=any&player=bot:tactician")


def test_a_team_game_names_its_teams(tmp_path):
    players = ["bot:greedy,name=A", "bot:random,name=B", "bot:greedy,name=B2", "bot:random,name=A2"]
    out = tmp_path / "game"
    game = play_match(players, map="crossfire", teams="2v2", seed=2, max_turns=5, out=out)
    with served(tmp_path) as viewer:
        [[_, teams, result, *_]] = viewer.rows("/")
    assert teams == "Team 1 (A, B2) vs Team 2 (B, A2)"
    assert [*game.winners] == [1, 3] and result.startswith("Team 1 (A, B2) won")


def test_it_only_reads_and_keeps_its_index_elsewhere(root, cache, monkeypatch):
    (root / "run/games" / GAMES[0] / "result.json").unlink()
    before = snapshot(root)
    with served(root) as viewer:
        first = viewer.settled("/runs/run")
        assert viewer.get(f"/games/run/games/{GAMES[0]}").status == 200
        assert viewer.get("/runs/run", "POST").status == 405
    assert snapshot(root) == before
    with monkeypatch.context() as patch, served(root) as viewer:
        patch.setattr(index, "read_row", None)  # no game is read again
        assert viewer.get("/runs/run").text == first
    (saved,) = cache.glob("view/*")
    saved.write_text(saved.read_text()[:500])
    with served(root) as viewer:
        assert viewer.settled("/runs/run") == first
    shutil.rmtree(cache)
    cache.touch()  # now there is nowhere to save it
    with served(root) as viewer:
        assert viewer.settled("/runs/run") == first


def test_a_large_run_is_shown_while_it_is_read(viewer, monkeypatch):
    monkeypatch.setattr(app, "_READING", -1)
    page = viewer.get("/runs/run").text
    assert "Still to read</small>3 games" in page and "being worked out" in page
    assert viewer.names("/runs/run") == GAMES
    assert viewer.rows("/", "runs")[0][2] == "4 of 4 finished"


@pytest.mark.slow
def test_positions_are_never_judged_by_the_viewer(cli, tmp_path):
    assert cli("positions", "bot:greedy", "--count", 2, "--out", "root/run")[0] == 0
    next(tmp_path.glob("root/run/games/*/analysis.json")).unlink()
    before = snapshot(tmp_path / "root")
    with served(tmp_path / "root") as viewer:
        assert "leave out 1 turn that the run has yet to judge" in viewer.settled("/runs/run")
        assert viewer.rows("/runs/run", "standings")
    assert snapshot(tmp_path / "root") == before


def test_it_answers_only_to_its_own_name(viewer):
    port = viewer.url.rpartition(":")[2]
    names = {"localhost": 200, "127.0.0.1": 200, "other.test": 400, "localhost.other.test": 400}
    for path in ("/", "/runs/run", f"/games/run/games/{GAMES[0]}?since="):
        assert {name: viewer.get(path, Host=f"{name}:{port}").status for name in names} == names


def test_nothing_outside_the_folder_is_served(root, tmp_path):
    outside = tmp_path / "outside"
    play_match(["bot:greedy,name=unseen", "bot:random"], max_turns=1, out=outside)
    shutil.copytree(outside, root / ".hidden")
    (root / "linked").symlink_to(outside)
    (root / "run/games/0003-linked").symlink_to(outside)
    (root / "files").mkdir()
    (root / "files/transcript.jsonl").symlink_to(outside / "transcript.jsonl")
    (root / "run/games" / GAMES[0] / "analysis.json").symlink_to(outside / "result.json")
    (root / "other").mkdir()
    (root / "other/tournament.json").symlink_to(shutil.copy(root / "run/tournament.json", outside))
    (root / "other/games").symlink_to(tmp_path)
    paths = [
        "../outside",
        "%2e%2e/outside",
        "run/..%2f..%2foutside",
        str(outside),
        ".hidden",
        "%00",
    ]
    paths += ["linked", "run/games/0003-linked", "other/games/outside", "run/tournament.json"]
    with served(root) as viewer:
        for start in ("/games/{}", "/games/{}?since=", "/boards/{}", "/runs/{}", "/{}"):
            assert {viewer.get(start.format(path)).status for path in paths} == {404}
        for path in ("files", "files?since=", f"run/games/{GAMES[0]}"):
            status, page, _ = viewer.get(f"/games/{path}")
            assert status == 422 and "a link that leads out" in page
        assert "a link that leads out" in viewer.settled("/runs/other")
        assert all("unseen" not in viewer.settled(p) for p in ("/", "/runs/run", "/runs/other"))


@pytest.mark.sample(1)
@pytest.mark.parametrize("secret", ["fog", "army", "orders"])
def test_every_path_says_the_same_whatever_a_persons_opponent_did(
    secret, cli, root, cache, monkeypatch, tmp_path_factory
):
    """The seed decides what the random bot does in its first turn, which is hidden."""
    options = secret_options(tmp_path_factory.mktemp("start"))[secret]
    answers, games = [], ("game", "agent", "run/games/0003-game")
    for seed in (1, 2):
        for game in games:
            shutil.rmtree(root / game, ignore_errors=True)
        monkeypatch.setattr("sys.stdin", io.StringIO(""))
        match = f"match bot:random human {options} --seed {seed} --out"
        assert cli(*match.split(), root / "game")[0] == 3
        shutil.copytree(root / "game", root / games[2])
        (root / "agent").mkdir()
        (root / "agent/in-progress").write_text("0" * 32)
        with served(root) as viewer:
            lists = [viewer.settled(p) for p in ("/", "/runs/run", "/?sort=turns", "/?min_cost=0")]
            pages = [
                viewer.get(f"/{kind}/{game}{query}")
                for kind in ("games", "boards")
                for game in games
                for query in ("", "?since=")
            ]
            assert [row[2][:9] for row in viewer.rows("/")] == ["Kept back"] * 2
        assert {page.status for page in pages} == {403}
        answers.append([lists, pages, cli("replay", root / "run")])
    assert answers[0] == answers[1]
    assert all("0003-game" not in saved.read_text() for saved in cache.glob("view/*"))
    with served(root) as viewer:
        assert viewer.get("/games/game").status == 403
        monkeypatch.setattr("sys.stdin", io.StringIO("resign\n"))
        assert cli("resume", root / "game")[0] == 0
        assert viewer.get("/games/game").status == 200


def test_torn_and_damaged_games_leave_the_rest_as_they_are(viewer, root):
    assert viewer.names("/runs/run") == GAMES
    torn, damaged, empty, edited = (root / "run/games" / n / "transcript.jsonl" for n in GAMES)
    torn.write_bytes(torn.read_bytes()[:-2000])
    damaged.write_text(damaged.read_text().replace("\n", "\nnonsense\n", 1))
    empty.write_text('{"type": "hea')
    edited.write_text(edited.read_text().replace('"type":"built"', '"type":"made"', 1))
    with locked(root / "run"):
        results = {row[0].split()[0]: row[2] for row in viewer.rows("/runs/run")}
    assert [*results] == [GAMES[0], GAMES[1], GAMES[3]] and results[GAMES[0]] == "Playing"
    assert results[GAMES[1]].startswith("Cannot be read transcript.jsonl, line 2,")
    assert "leave out 1 game that cannot be read" in viewer.settled("/runs/run")
    assert [viewer.get(f"/games/run/games/{name}").status for name in GAMES] == [200, 422, 422, 422]
    assert viewer.rows("/runs/run")[0][2] == "Stopped"  # as soon as nobody holds the lock
    assert json.loads(viewer.get(f"/games/run/games/{GAMES[0]}?since=").text)["state"] == "Stopped"
    assert f"llm-arena resume {root / 'run'}<" in viewer.settled("/runs/run")
    (root / "run/.lock").unlink()
    os.utime(torn)
    assert viewer.rows("/runs/run")[0][2] == "Playing"
    os.utime(torn, (1, 1))
    (root / "run/tournament.json").write_text("{")
    assert viewer.rows("/runs/run")[0][2] == "Stopped"
    assert "tournament.json is not valid JSON" in viewer.rows("/", "runs")[0][0]


@pytest.mark.slow
@pytest.mark.parametrize("folder", ["transcripts/examples", "tests/records/version-1"])
def test_the_records_of_earlier_releases_open(folder):
    before = snapshot(ROOT / folder)
    with served(ROOT / folder) as viewer:
        runs = re.findall(r'href="(/runs/[^"]*)"', viewer.settled("/"))
        assert len(runs) == len([*ROOT.glob(f"{folder}/*/tournament.json")]) > 0
        for path in ("/", *runs):
            page = viewer.settled(path)
            assert not re.search("annot be (read|worked out)", page)
            assert viewer.get(re.search(r'href="(/games/[^"]*)"', page)[1]).status == 200
        if "/runs/tournament" in runs:
            (board,) = assemble(gather([ROOT / folder / "tournament"])).boards
            shown = viewer.rows("/runs/tournament", "standings")[: len(board.players)]
            assert [row[:-1] for row in shown] == wording.standing_table(board)[1]
    assert snapshot(ROOT / folder) == before


def test_a_live_board_has_the_latest_position_after_a_call_that_changed_nothing(hostile_game, root):
    lines = (hostile_game / "transcript.jsonl").read_text().splitlines(keepends=True)
    until = max(n for n, line in enumerate(lines) if json.loads(line)["type"] == "call")
    (root / "game").mkdir()
    (root / "game/transcript.jsonl").write_text("".join(lines[: until + 1]))
    state = load_review(root / "game").moments[-1].state
    with served(root) as viewer:
        news = json.loads(viewer.get("/boards/game?since=").text)
        drawn = {key for row in news["game"]["views"][0] for key in row[0] if key[0] == "u"}
        assert len(drawn) == len(state.units) > 0
        assert viewer.get(f"/boards/game?{urlencode({'since': news['stamp']})}").status == 204


def test_names_and_replies_stay_text(hostile_game, root):
    folder = root / os.fsdecode(b'<img src=x> "?#%41\xff')
    folder.mkdir()
    lines = (hostile_game / "transcript.jsonl").read_text().splitlines(keepends=True)
    until = next(n for n, line in enumerate(lines) if json.loads(line)["type"] == "result")
    (folder / "transcript.jsonl").write_text("".join(lines[: until + 1]))
    with served(root) as viewer:
        page = viewer.settled("/")
        assert is_inert(page) and "<img" not in page
        assert f"thinking {SPELT_OUT}" in html.unescape(page)
        assert viewer.get(re.search(r'href="(/games/[^"]*)"', page)[1]).status == 200
        assert "<img" not in viewer.settled("/?player=%3Cimg%3E&fault=%22%3E%3Cimg%3E")


@pytest.mark.slow
def test_the_command_prints_its_address_and_opens_a_browser(root, tmp_path):
    os.mkfifo(tmp_path / "opened")
    browser = f"sh -c 'echo $0 > {tmp_path}/opened' %s"
    env = os.environ | {"BROWSER": browser, "XDG_CACHE_HOME": str(tmp_path / ".cache")}
    command = [sys.executable, "-m", "llm_arena", "view", "--port", "0"]
    with viewing(*command, cwd=root, env=env) as viewer:
        assert (tmp_path / "opened").read_text() == f"{viewer.url}/\n"
        assert viewer.names("/runs/run") == GAMES


def test_a_missing_folder_or_a_taken_port_is_refused(cli, monkeypatch):
    status, _, error = cli("view", "nowhere", "--no-open")
    assert status == 2 and "nowhere is not a folder" in error
    with serving.listen(0) as taken:
        host, port = taken.getsockname()
        status, _, error = cli("view", "--port", port, "--no-open")
        assert (host, status) == ("127.0.0.1", 2) and f"Cannot listen on port {port}" in error
        monkeypatch.setattr(serving, "USUAL_PORT", port)
        with serving.listen(None) as other:
            assert other.getsockname()[1] != port


@pytest.mark.slow
def test_other_commands_do_not_load_the_server():
    code = (
        "import sys, llm_arena.cli.main; sys.exit(bool({'starlette', 'uvicorn'} & {*sys.modules}))"
    )
    subprocess.run([sys.executable, "-c", code], check=True)


def test_replay_lists_a_runs_games(cli, root):
    status, out, _ = cli("replay", root / "run")
    assert status == 0 and re.findall(r"^ *(\d{4}\S*) ", out, re.MULTILINE) == GAMES
    assert cli("replay", re.search(r"llm-arena replay (.*)", out)[1])[0] == 0
    status, _, error = cli("replay", root / "run", "--html", "page.html")
    assert status == 2 and "is a run" in error
