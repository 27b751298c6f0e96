"""Paused games and runs as the first release wrote them. Never make these files again."""

import io
import json

import pytest

from llm_arena import leaderboard, resume_match, resume_tournament, run_tournament, verify
from llm_arena.game.entries import ReplyEntry
from llm_arena.records.transcript import read_transcript
from tests.support import script
from tests.support.examples import EXAMPLES
from tests.support.records import VERSION_1, copy_for
from tests.support.runs import entries, replay
from tests.support.server import Say


@pytest.fixture
def stored(server, tmp_path):
    return lambda name: copy_for(server.url, VERSION_1 / name, tmp_path / name)


@pytest.mark.parametrize("name", ["paused-match", "paused-person", "paused-run"])
def test_each_is_of_version_1_and_verifies(name):
    paths = list((VERSION_1 / name).rglob("transcript.jsonl"))
    assert paths
    for path in paths:
        assert entries(path.parent)[0]["version"] == 1
        assert len(set(read_transcript(path).numbers)) == len(entries(path.parent)) - 1
    verified = verify(VERSION_1 / name, bots=True)
    assert verified.actions and not verified.finished


def test_a_model_game_paused_in_mid_turn_goes_on_to_the_unbroken_game(stored, server):
    folder, server.brain = stored("paused-match"), script.one_at_a_time
    before, bought = (folder / "transcript.jsonl").read_bytes(), len(entries(folder, "reply"))
    result = resume_match(folder)
    unbroken = json.loads((VERSION_1 / "unbroken-replay.json").read_text())
    assert (result.status, replay(folder)["result"]) == ("finished", unbroken["result"])
    assert [each["action"] for each in replay(folder)["actions"]] == [
        each["action"] for each in unbroken["actions"]
    ]
    assert (folder / "transcript.jsonl").read_bytes().startswith(before)
    assert result.players[0].requests == bought + len(server.requests)
    assert verify(folder, bots=True).finished


def test_its_budget_still_counts_what_was_spent(stored, server):
    folder = stored("paused-match")
    spent = sum(each["cost"] for each in entries(folder, "reply"))
    result = resume_match(folder, budget=spent)
    assert (result.code, server.requests) == ("budget", [])


@pytest.mark.parametrize(
    ("name", "resume"), [("paused-match", resume_match), ("paused-run", resume_tournament)]
)
def test_a_price_recorded_without_tiers_gains_them(name, resume, stored, server):
    folder = stored(name)
    server.hook = lambda body: Say(
        [("resign", {})], edit=lambda reply: reply.update(service_tier="priority")
    )
    resume(folder)
    shares = [
        each.reply.cost / transcript.header.players[each.seat - 1].price.cost(each.reply.usage)
        for transcript in map(read_transcript, folder.rglob("transcript.jsonl"))
        for each in transcript.of(ReplyEntry)
        if each.reply.raw.get("service_tier") == "priority"
    ]
    assert shares and shares == pytest.approx([2] * len(server.requests))
    assert verify(folder).finished


def test_a_persons_game_goes_on(stored, cli, monkeypatch):
    folder = stored("paused-person")
    monkeypatch.setattr("sys.stdin", io.StringIO("resign\n"))
    assert cli("resume", folder)[0] == 0
    assert verify(folder).finished


@pytest.mark.slow
def test_a_paused_run_resumes_and_gains_a_player_on_the_same_board(stored, server, model):
    folder, server.brain = stored("paused-run"), script.ending_separately
    resumed = resume_tournament(folder, workers=1)
    assert (resumed.status, resumed.games) == ("finished", 4)
    late = model("late", "price_in=1", "price_out=1", "max_tokens=100")
    (board,) = run_tournament(folder, add=[late], workers=1).leaderboard.boards
    games = {row.name: row.games for row in board.players}
    assert games == {"chat:scripted": 8, "bot:greedy": 8, "late": 8}
    assert verify(folder).finished


def test_old_games_share_a_board_with_new_ones(tourney):
    config = json.loads((EXAMPLES / "tournament/tournament.json").read_text())["course"]
    new = tourney(["bot:greedy", "bot:tactician"], max_turns=config["max_turns"])
    (board,) = leaderboard(EXAMPLES / "tournament", new.dir).boards
    assert len(board.players) == 3


@pytest.mark.slow
def test_the_games_that_a_model_played_verify(shared):
    games = sorted(path.parent for path in (shared / "model-games").glob("*/transcript.jsonl"))
    assert len(games) >= 4
    assert all(verify(game).finished for game in games)
