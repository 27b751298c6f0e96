"""Which players are one entrant, and what `resume` may change about one."""

import json

import pytest

from llm_arena import leaderboard, play_match, resume_match, resume_tournament, verify
from llm_arena.providers.servers import server_at
from llm_arena.support.errors import InputError
from tests.support.server import Say, Server, error

GREEDY = "bot:greedy"
FAILS_ON_A_NOTE = """{% extends "standard/turn.jinja" %}
{% block closing %}{% if notes == 'retreat' %}{{ game.units[99].name }}{% endif %}{% endblock %}
"""
CORRECTED = '{% extends "standard/turn.jinja" %}{% block closing %}Corrected.{% endblock %}'


@pytest.fixture
def other():
    with Server() as running:
        yield running


def names(board):
    return {row.name for row in board.players} - {GREEDY}


def test_namesakes_on_two_servers_are_two_entrants(server, other, tourney):
    expected = {f"chat:scripted @{server_at(each.url)}" for each in (server, other)}
    runs = [tourney([each.player("chat"), GREEDY]).dir for each in (server, other)]
    assert names(leaderboard(*runs)) == expected
    assert names(leaderboard(runs[0])) == {"chat:scripted"}
    together = tourney([server.player("chat"), other.player("chat"), GREEDY])
    assert names(together.leaderboard) == names(leaderboard(together.dir, *runs)) == expected


def test_a_name_makes_them_one(server, other, tourney):
    runs = [
        tourney([each.player("chat", "name=mine"), GREEDY], first_seed=seed).dir
        for seed, each in enumerate((server, other))
    ]
    assert [row.games for row in leaderboard(*runs).players] == [4, 4]


@pytest.mark.parametrize(
    "url",
    ["http://localhost:8000/v1/", "HTTP://127.0.0.1:8000", "http://u:p@127.0.0.1:8000/v1?k=1"],
)
def test_spellings_of_an_address_are_one_server(url):
    assert server_at(url) == "127.0.0.1:8000"


def test_a_run_follows_a_server_that_moved(server, other, tourney, cli):
    server.hook = lambda body: error(503) if len(server.requests) > 3 else None
    run = tourney([server.player("chat"), GREEDY], seeds=2)
    status, _, errors = cli("resume", run.dir, "--base-url", f"http://nowhere=/{other.url}")
    assert (run.status, status) == ("paused", 2) and server.url in errors
    move = f"{server.url}/v1={other.url}/v1"
    assert [cli("resume", run.dir, "--base-url", move)[0] for _ in "12"] == [0, 0]
    assert [row.games for row in leaderboard(run.dir).players] == [4, 4]
    assert other.requests and verify(run.dir).finished


def test_a_match_remembers_the_move(server, other, tmp_path):
    server.hook = other.hook = lambda body: error(503)
    match = play_match(
        [server.player("chat"), GREEDY], map="small", max_turns=2, out=tmp_path / "m"
    )
    assert resume_match(match.dir, base_url={server.url: f"{other.url}/v1"}).status == "paused"
    other.hook = lambda body: None
    assert resume_match(match.dir).status == "finished" and verify(match.dir).finished


@pytest.fixture
def faulty(cli, server, tmp_path):
    """A pack that fails once a model has left a note, as the first reply does."""
    cli("prompts", "new", "mine")
    (tmp_path / "mine/turn.jinja").write_text(FAILS_ON_A_NOTE)
    server.queue.append(Say([("end_turn", {"notes": "retreat"})]))
    server.brain = lambda *arguments: [("end_turn", {})]
    return tmp_path / "mine"


def test_a_corrected_pack_words_only_what_the_first_could_not(faulty, server, tourney):
    run = tourney([server.player("chat", "prompt=mine"), GREEDY], {"concurrency": 1}, seeds=2)
    assert (run.games, run.codes) == (3, ("bad_pack",)) and not verify(run.dir).finished
    assert resume_tournament(run.dir).status == "paused"
    (faulty / "turn.jinja").write_text(CORRECTED)
    done = resume_tournament(run.dir)
    assert done.games == 4 and verify(run.dir).finished
    assert sum("Corrected." in json.dumps(request) for request in server.requests) == 1
    assert any("was corrected" in warning for warning in done.leaderboard.warnings)


def test_a_match_takes_a_corrected_pack_from_elsewhere(faulty, server, tmp_path):
    match = play_match([server.player("chat", "prompt=mine"), GREEDY], map="small", max_turns=2)
    (faulty.rename(tmp_path / "better") / "turn.jinja").write_text(CORRECTED)
    assert resume_match(match.dir, pack="better").status == "finished"
    assert verify(match.dir).finished
    with pytest.raises(InputError, match="nothing to correct"):
        resume_match(match.dir, pack="better")


def test_a_game_stuck_on_its_pack_can_be_forfeited(faulty, server):
    match = play_match([server.player("chat", "prompt=mine"), GREEDY], map="small", max_turns=2)
    done = resume_match(match.dir, forfeit=True)
    assert (done.winners, done.reason) == ((2,), "forfeit") and verify(match.dir).finished
