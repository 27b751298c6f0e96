import asyncio
import json
import socket
from email.utils import formatdate

import pytest

from llm_arena import play_match, resume_match
from llm_arena.game.turns.turn import TurnRunner
from llm_arena.providers import client
from llm_arena.providers.failures import judge
from tests.support.runs import entries, replay
from tests.support.server import ADAPTERS, PLAYERS, Http, Say, error

BUILD = Say([("create_unit", {"unit_type": "W", "x": 1, "y": 0})])


def gemini_quota(period):
    details = [
        {"violations": [{"quotaId": f"GenerateRequests{period}PerProjectPerModel-FreeTier"}]},
        {"retryDelay": "0.01s"},
    ]
    return error(
        429, "You exceeded your current quota.", status_="RESOURCE_EXHAUSTED", details=details
    )


@pytest.mark.parametrize("kind", PLAYERS)
def test_passing_failures_are_retried_once_each(kind, play, server):
    failures = [error(status) for status in (408, 409, 429, 500, 502, 503, 529)] + [Http(None)]
    server.queue.extend(failures)
    result = play(kind)
    assert (result.status, result.players[0].faults) == ("finished", {}), result.reason
    assert len(server.requests) == len(failures) + 1
    assert result.players[0].failures == {"timeout": 1, "rate_limit": 1, "outage": 6}


@pytest.mark.parametrize(
    ("kinds", "response", "cause"),
    [
        (PLAYERS, error(401), "key is refused"),
        (PLAYERS, error(403), "key is refused"),
        (PLAYERS, error(404, "No such model."), "No such model"),
        (PLAYERS, error(400, "Unknown parameter."), "rejected"),
        *(
            (["openai", "chat", "litellm"], error(429, code=code), "out of credit")
            for code in ("insufficient_quota", "credit_balance_exhausted",
                         "project_spend_limit_exceeded", "organization_usage_limit_exceeded")
        ),
        *(
            (["anthropic", "litellm-claude"], response, "out of credit")
            for response in (
                error(402),
                error(429, details={"error_code": "enforced_spend_limit_reached"}),
                error(429, details={"error_code": "contract_spend_limit_reached"}),
                error(400, "Your credit balance is too low to access the API."),
            )
        ),
        (["litellm-gemini", "chat"], gemini_quota("PerDay"), "out of credit or quota"),
        (ADAPTERS, error(429, headers={"Retry-After": "3600"}), "wait of 3600 s"),
    ],
)  # fmt: skip
def test_what_is_not_retried_pauses_at_once(kinds, response, cause, play, server):
    for kind in kinds:
        server.requests.clear()
        server.queue.append(response)
        result = play(kind)
        assert (result.status, result.winners, len(server.requests)) == ("paused", (), 1), kind
        assert cause in result.reason, kind
        assert (result.players[0].faults, replay(result.dir)["result"]) == ({}, None)


@pytest.mark.parametrize("kind", ["litellm-gemini", "chat"])
def test_geminis_limit_for_a_minute_is_waited_out(kind, play, server):
    server.queue.append(gemini_quota("PerMinute"))
    result = play(kind)
    assert (result.status, entries(result.dir, "failure")[0]["wait"]) == ("finished", 0.01)


@pytest.mark.parametrize(
    "response",
    [
        error(402, metadata={"reason": "in_flight_budget_exhausted"}),
        error(402, "Too much is reserved.", {"retry-after-ms": "1"}),
        Http(200, {"error": {"code": 402, "metadata": {"reason": "in_flight_budget_exhausted"}}}),
    ],
)
@pytest.mark.parametrize("kind", ["chat", "litellm"])
def test_money_that_is_tied_up_in_other_requests_is_waited_for(kind, response, play, server):
    server.queue.append(response)
    result = play(kind)
    assert (result.status, result.players[0].failures) == ("finished", {"rate_limit": 1})


def test_an_unknown_rejection_may_be_resumed_and_says_so(play, server):
    server.queue.append(error(400))
    paused = play("chat")
    assert "try resuming" in paused.reason
    assert resume_match(paused.dir).status == "finished"


@pytest.mark.slow
def test_gemini_is_told_how_long_the_client_waits(play, server):
    play("litellm-gemini", "timeout=700")
    assert server.headers[0]["x-server-timeout"] == "700"


@pytest.mark.parametrize("kind", ADAPTERS)
def test_the_wait_that_a_server_asks_for_is_kept(kind, play, server, monkeypatch):
    waits, sleep = [], asyncio.sleep
    monkeypatch.setattr(client, "sleep", lambda seconds: waits.append(seconds) or sleep(0))
    both = {"retry-after-ms": "1500", "Retry-After": "9"}
    server.queue.extend([error(429, headers=both), error(503, headers={"Retry-After": "7"})])
    assert (play(kind).status, waits) == ("finished", [1.5, 7])


@pytest.mark.parametrize("response", [error(413, code="rate_limit_exceeded"), Http(413, "<html>")])
def test_a_size_limit_of_an_account_or_a_proxy_is_not_the_models_fault(response, play, server):
    server.queue.extend([BUILD, response, response])
    result = play("chat", "retries=1")
    assert (result.status, result.players[0].faults) == ("paused", {})


def test_retry_after_may_be_a_date_or_nonsense():
    assert judge(429, "", {"Retry-After": formatdate(0, usegmt=True)}).wait == 0
    assert [judge(429, "", {"Retry-After": text}).wait for text in ("soon", "nan")] == [None, None]


@pytest.mark.sample(1)
@pytest.mark.parametrize("kind", ADAPTERS)
def test_timeouts_are_counted_and_soon_pause_the_game(kind, play, server):
    play(kind)  # LiteLLM does work of its own in a first call
    server.queue.extend([Http(200, delay=1.5)] * 3)
    result = play(kind, "timeout=0.3")
    assert (result.status, result.players[0].failures) == ("paused", {"timeout": 3})
    server.queue.clear()
    assert resume_match(result.dir, timeout=60).status == "finished"


@pytest.mark.parametrize("kind", ADAPTERS)
def test_a_server_that_is_not_there(kind, tmp_path):
    with socket.socket() as unlistening:
        unlistening.bind(("127.0.0.1", 0))
        player = PLAYERS[kind].format(f"http://127.0.0.1:{unlistening.getsockname()[1]}")
        result = play_match([player, "bot:random"], out=tmp_path)
    assert (result.status, result.players[0].failures) == ("paused", {"unreachable": 4})


@pytest.mark.slow
def test_an_outage_shows_its_waits_then_pauses_with_the_command_that_resumes(cli, server):
    server.queue.extend([BUILD, *[error(503, "Overloaded.")] * 3])
    player = server.player("chat", "retries=2")
    status, out, err = cli(
        "match",
        player,
        "bot:random",
        "--max-turns",
        2,
        "--map",
        "courtyard",
        "--out",
        "my run",
        "--json",
    )
    assert (status, json.loads(out)["status"]) == (3, "paused")
    assert err.count("HTTP 503: Overloaded; trying again in") == 2
    assert err.endswith("llm-arena resume 'my run'\n")
    assert "unfinished" in cli("verify", "my run")[1]
    status, out, _ = cli("resume", "my run", "--json")
    assert (status, json.loads(out)["status"]) == (0, "finished")
    assert cli("verify", "my run")[0] == 0


def test_a_bug_of_ours_pauses_the_game_and_loses_no_reply(play, server, monkeypatch):
    with monkeypatch.context() as broken:
        broken.setattr(TurnRunner, "run_reply", lambda self, reply: 1 / 0)
        result = play("chat")
    assert (result.status, "ZeroDivisionError" in result.reason) == ("paused", True)
    assert (resume_match(result.dir).status, len(server.requests)) == ("finished", 1)
