"""Which players are one entrant, and what `resume` may change about one."""

import json
from functools import partial

import pytest

from llm_arena import leaderboard, play_match, resume_match, resume_tournament, verify
from llm_arena.providers.servers import server_at
from llm_arena.runs.match import lineup
from llm_arena.support.errors import InputError
from tests.support.runs import entries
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
    status, _, errors = cli("resume", run.dir, "--base-url", f"http://nowhere={other.url}")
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
def remote(other, monkeypatch):
    """The address of the other server, which passes for one on another machine."""
    monkeypatch.setattr(lineup, "is_loopback", lambda url: not url.startswith(other.url))
    return f"{other.url}/v1"


@pytest.fixture(params=["match", "run"])
def free_and_paused(request, server, tourney, tmp_path):
    """Gives the function that resumes a game whose server on this machine has gone."""
    server.hook = lambda body: error(401) if len(server.requests) > 1 else None
    players = [server.player("chat", "max_tokens=300"), GREEDY]
    if request.param == "run":
        return partial(resume_tournament, tourney(players).dir, workers=1)
    return partial(resume_match, play_match(players, max_turns=2, out=tmp_path / "m").dir)


def test_a_free_server_that_moves_away_is_free_no_longer(free_and_paused, server, other, remote):
    move = {server.url: remote}
    with pytest.raises(InputError, match="price_in=0,price_out=0"):
        free_and_paused(base_url=move, budget=1)
    assert not other.requests
    other.hook = lambda body: error(401)
    assert free_and_paused(base_url=move).status == "paused"
    with pytest.raises(InputError, match="needs to know"):
        free_and_paused(budget=1)
    other.hook = lambda body: None
    folder = free_and_paused().dir
    assert costs(folder).count(None) == len(costs(folder)) - 1 and verify(folder).finished


def test_a_price_for_the_new_address_is_held_to_the_budget(free_and_paused, server, other, remote):
    move = {server.url: f"{remote},price_in=10,price_out=10"}
    assert free_and_paused(base_url=move, budget=0.001).status == "paused" and not other.requests
    folder = free_and_paused(budget=100).dir
    assert sum(map(bool, costs(folder))) == len(other.requests) and verify(folder).finished


def test_a_new_address_may_be_free_too(free_and_paused, server, remote):
    result = free_and_paused(base_url={server.url: f"{remote},price_in=0,price_out=0"}, budget=1)
    assert (result.status, result.cost) == ("finished", 0)
    with pytest.raises(InputError, match="Only prices"):
        free_and_paused(base_url={remote: f"{remote},temperature=1"})


def test_paused_games_take_the_price_of_a_run_that_is_asked_for_again(
    server, other, remote, model, tourney
):
    server.hook = lambda body: error(401) if len(server.requests) > 1 else None
    run = tourney([model("m"), GREEDY])
    moved = f"chat:m,base_url={remote},name=m,price_in=10,price_out=10"
    assert tourney([moved, GREEDY], {"out": run.dir}).status == "finished"
    assert sum(map(bool, costs(run.dir))) == len(other.requests) and verify(run.dir).finished


def costs(folder):
    games = (path.parent for path in folder.rglob("transcript.jsonl"))
    return [reply["cost"] for game in games for reply in entries(game, "reply")]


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
