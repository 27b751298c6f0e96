import json
import os
import runpy
import shutil
import signal
import subprocess
import threading
import time
from collections import Counter
from pathlib import Path

import psutil
import pytest

from llm_arena import InputError, OwnPlayer, play_match, resume_tournament, run_tournament, verify
from tactics_engine import Action
from tests.support.runs import command, entries
from tests.support.server import error
from tests.support.tournaments import ratings, replays, write_file

EXAMPLES = Path(__file__).parents[2] / "examples"


def asked(server):
    return Counter(body["model"] for body in server.requests)


@pytest.mark.slow
def test_a_tournament_game_is_the_match_of_that_seed(tourney, tmp_path):
    """So bots play in worker processes exactly as their pinned versions do."""
    players = ["bot:tactician", "bot:master", "bot:greedy", "bot:random"]
    result = tourney(players, mode="free-for-all", max_turns=5, first_seed=7)
    alone = play_match(players, map="small", seed=7, max_turns=5, out=tmp_path / "alone")
    assert (alone.dir / "replay.json").read_bytes() in replays(result.dir).values()
    assert (result.status, result.games, result.leaderboard.boards[0].sides) == ("finished", 4, 4)


def test_teams_are_rated_as_one(tourney, model):
    result = tourney([[model("a"), model("b")], model("c")], mode="2v2", max_turns=1)
    assert {row.name: row.games for row in result.leaderboard.players} == {"a + b": 4, "c": 4}
    assert verify(result.dir).games == 4


@pytest.mark.slow
def test_the_games_do_not_depend_on_concurrency_or_finishing_order(tourney, model, server):
    players = [model("a"), model("b"), "bot:greedy"]
    alone = tourney(players, seeds=2, max_turns=4, concurrency=1)
    server.hook = lambda body: time.sleep(len(server.requests) * 7 % 5 / 100)
    together = tourney(players, {"workers": 2}, seeds=2, max_turns=4)
    assert replays(alone.dir) == replays(together.dir) and len(replays(alone.dir)) == 12
    assert ratings(alone.dir) == ratings(together.dir)


def test_a_providers_limit_holds_across_games_and_spares_other_providers(tourney, model, server):
    lock, now, most = threading.Lock(), Counter(), Counter()

    def count(body):
        with lock:
            now[body["model"]] += 1
            most[body["model"]] = max(most[body["model"]], now[body["model"]])
        time.sleep(0.1)
        with lock:
            now[body["model"]] -= 1

    server.hook, host = count, server.url.removeprefix("http://")
    players = [model("held"), model("free").replace("127.0.0.1", "localhost")]
    tourney(players, seeds=5, max_turns=1, providers={host: {"concurrency": 2}})
    assert most["held"] == 2 < most["free"]


@pytest.mark.slow
def test_one_failing_entrant_pauses_only_its_own_games(tourney, model, server):
    players = [model("a"), model("b"), model("broke")]
    clean = tourney(players, seeds=3)
    server.requests.clear()
    server.hook = lambda body: error(401) if body["model"] == "broke" else None
    result = tourney(players, seeds=3, concurrency=1)
    assert (result.status, result.games, result.unfinished) == ("paused", 6, 12)
    assert "broke: the key is refused" in result.reasons[0] and asked(server)["broke"] == 3
    assert {row.name for row in result.leaderboard.players} == {"a", "b"}
    assert not verify(result.dir).finished
    server.hook = lambda body: None
    assert resume_tournament(result.dir).status == "finished"
    assert replays(result.dir) == replays(clean.dir)
    assert len(server.requests) == 3 + sum(row.requests for row in clean.leaderboard.players)


@pytest.mark.parametrize("stop", [signal.SIGKILL, signal.SIGINT, signal.SIGTERM])
@pytest.mark.slow
def test_a_run_stopped_half_way_resumes_to_the_clean_result(stop, model, server, tmp_path, cli):
    players = [model("a"), model("b"), "bot:greedy", "bot:random"]  # the bots' games need workers
    file = write_file(tmp_path / "t.toml", players=players, seeds=2, max_turns=4, concurrency=4)
    clean = run_tournament(file, out=tmp_path / "clean", workers=1)
    whole, once, family = len(server.requests), threading.Lock(), []

    def strike(body):
        if len(server.requests) >= whole * 1.5 and once.acquire(blocking=False):
            family.extend(process.children(recursive=True))
            # A terminal sends Ctrl-C to the workers too.
            (os.killpg if stop == signal.SIGINT else os.kill)(process.pid, stop)
            time.sleep(0.3)

    server.hook = strike
    arguments = command("tournament", file, "--out", "run", "--workers", 2)
    process = psutil.Popen(arguments, start_new_session=True, stderr=subprocess.PIPE, text=True)
    assert "Traceback" not in process.communicate(timeout=120)[1]  # and the workers have let go
    assert family and process.returncode == (-stop if stop == signal.SIGKILL else 3)
    assert 0 < len(replays(tmp_path / "run")) < 24
    status, out, _ = cli("resume", "run", "--json", "--workers", 1)
    assert (status, json.loads(out)["games"]) == (0, 24)
    assert replays(tmp_path / "run") == replays(clean.dir)
    assert ratings(tmp_path / "run") == ratings(clean.dir)
    lost = len(server.requests) - 2 * whole
    assert lost == 0 if stop == signal.SIGINT else 1 <= lost <= 4


def test_games_cut_off_at_any_point_are_taken_up(tourney, model, server):
    result = tourney([model("a"), model("b")], seeds=2)
    before = replays(result.dir)
    for folder, keep in zip(sorted(result.dir.glob("games/*")), (0, 0.01, 0.9, 1), strict=True):
        (folder / "result.json").unlink(), (folder / "replay.json").unlink()
        text = (folder / "transcript.jsonl").read_bytes()
        (folder / "transcript.jsonl").write_bytes(text[: int(len(text) * keep)])
    assert resume_tournament(result.dir).games == 4 and replays(result.dir) == before
    assert verify(result.dir).finished


def test_a_damaged_result_is_made_again_and_a_missing_game_is_noticed(tourney, model, server, cli):
    result = tourney([model("a"), model("b")], seeds=2)
    first, second, *last = sorted(result.dir.glob("games/*"))
    stored = (first / "result.json").read_bytes()
    (first / "result.json").write_text("")
    assert cli("verify", result.dir)[0] == 2
    assert resume_tournament(result.dir).games == 4
    assert (first / "result.json").read_bytes() == stored
    assert "is one game of a run" in cli("resume", second)[2]
    for folder in last:
        shutil.rmtree(folder)
    assert "2 missing or not begun" in cli("leaderboard", result.dir)[2]


def test_a_used_folder_is_not_written_over(tourney, model):
    result = tourney([model("a"), model("b")])
    with pytest.raises(InputError, match="already holds a tournament"):
        tourney([model("c"), model("d")], {"out": result.dir})


@pytest.mark.slow
def test_an_added_player_plays_only_what_is_new(tourney, model, server):
    old = [model("a"), model("b")]
    result, together = tourney(old, seeds=2), tourney([*old, model("new")], seeds=2)
    before = {path: path.read_bytes() for path in result.dir.glob("games/*/*.json*")}
    assert run_tournament(result.dir, add=[model("new")]).games == 12
    assert {path: path.read_bytes() for path in before} == before
    assert ratings(result.dir) == ratings(together.dir) and verify(result.dir).finished
    server.requests.clear()
    assert run_tournament(result.dir, add=[model("new")]).games == 12 and not server.requests
    with pytest.raises(InputError, match="Give the run's folder"):
        tourney(old, {"add": [model("newer")]})
    with pytest.raises(InputError, match="nothing to add"):
        run_tournament(result.dir, add=old[:1])
    with pytest.raises(InputError, match="Two different players are called a"):
        run_tournament(result.dir, add=[model("a", "temperature=1")])


@pytest.mark.slow
def test_a_reader_adds_a_model_to_a_published_copy(tourney, model, server, cli, monkeypatch):
    monkeypatch.setenv("AUTHORS_KEY", "dummy-key")
    result = tourney([model("old", "key_env=AUTHORS_KEY"), "bot:greedy"])
    assert cli("leaderboard", result.dir, "--html", "site")[0] == 0
    monkeypatch.delenv("AUTHORS_KEY")
    server.requests.clear()
    adding = ("tournament", "site", "--add", model("new"), "--out", "mine", "--workers", 1)
    status, _, errors = cli(*adding)
    assert status == 2 and "AUTHORS_KEY is not set" in errors and "--bots-only" in errors
    assert json.loads(cli(*adding, "--bots-only", "--dry-run", "--json")[1])["games"] == 2
    status, out, _ = cli(*adding, "--bots-only", "--json")
    games = {row["name"]: row["games"] for row in json.loads(out)["players"]}
    assert (status, games) == (0, {"old": 2, "new": 2, "bot:greedy": 4})
    assert set(asked(server)) == {"new"}
    assert (verify("mine").games, verify("site").games) == (4, 2)


@pytest.mark.slow
def test_the_example_enters_a_player_of_its_own(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    runpy.run_path(str(EXAMPLES / "own_player.py"), run_name="__main__")
    names = [line.split()[0] for line in capsys.readouterr().out.splitlines()]
    assert names == ["bot:greedy", "brawler", "bot:random"]
    assert len((EXAMPLES / "own_player.py").read_text().splitlines()) <= 20


@pytest.mark.slow
def test_a_script_thinks_elsewhere_and_its_faults_pause_only_its_games(tourney, tmp_path):
    class Idle:
        def __init__(self, random):
            (tmp_path / str(os.getpid())).touch()

        def next_action(self, view):
            if (tmp_path / "broken").exists():
                raise SystemExit("oops")
            return Action("end_turn")

    class Wild(Idle):
        def next_action(self, view):
            return Action("seize", (0, 0))

    (tmp_path / "broken").touch()
    idle = OwnPlayer("idle", Idle)
    result = tourney([idle, OwnPlayer("wild", Wild), "bot:greedy", "bot:random"])
    reasons = " ".join(result.reasons)
    assert (result.games, result.unfinished) == (2, 10)
    assert "idle: its code raised SystemExit('oops') in next_action, line" in reasons
    assert "wild: it chose an illegal action" in reasons
    assert not (tmp_path / str(os.getpid())).exists()
    (tmp_path / "broken").unlink()
    again = resume_tournament(result.dir, players=[idle, OwnPlayer("wild", Wild, version=2)])
    assert again.games == 6 and "wild: its code or version has changed" in again.reasons[0]
    assert "which no record holds" in resume_tournament(result.dir).reasons[0]


@pytest.mark.slow
def test_a_dead_worker_process_is_replaced(tourney, tmp_path):
    class Fragile:
        def __init__(self, random):
            if not (tmp_path / "died").exists():
                (tmp_path / "died").touch()
                os._exit(1)

        def next_action(self, view):
            return Action("end_turn")

    result = tourney([OwnPlayer("fragile", Fragile), "bot:random"])
    assert result.status == "finished" and (tmp_path / "died").exists()
    assert [entries(folder, "pause") for folder in result.dir.glob("games/*")] == [[], []]
