import json
from random import Random

import pytest

from llm_arena import verify
from tests.support import script
from tests.support.runs import entries, replay
from tests.support.server import ADAPTERS, PLAYERS, Http, error


@pytest.mark.sample(1)
@pytest.mark.parametrize("kind", PLAYERS)
def test_each_adapter_plays_a_whole_game_and_keeps_its_protocol(kind, play, server):
    server.brain = script.ending_separately
    result = play(kind, max_turns=30)
    tally = result.players[0]
    assert (result.status, result.scores) == ("finished", None), result.reason
    assert tally.requests == len(server.requests) > result.turns > 3
    assert not {"no_call", "malformed"} & set(tally.faults)
    assert {reply["thinking"] for reply in entries(result.dir, "reply")} == {"A thought."}
    per_request = [
        getattr(tally, f"{part}_tokens") / tally.requests for part in ("input", "cached", "output")
    ]
    assert per_request == [3000, 2000, 200]
    assert verify(result.dir).finished


@pytest.mark.slow
def test_the_adapter_makes_no_difference_to_the_game(play, server):
    server.brain = script.one_at_a_time
    games = [replay(play(kind, max_turns=4).dir)["actions"] for kind in ADAPTERS]
    assert games[1:] == games[:-1]


def test_a_batching_model_needs_one_request_a_turn_unless_it_must_react(play):
    result = play("chat", max_turns=12, fog=False)
    held = [entry for entry in entries(result.dir, "result") if entry["status"] == "held"]
    turns = [entry for entry in entries(result.dir, "message") if entry["role"] == "user"]
    assert result.players[0].requests == len(turns) + len(held)
    assert len(held) < len(turns) / 2


@pytest.mark.parametrize("kind", ADAPTERS)
def test_nothing_is_sent_that_was_not_asked_for(kind, play, server):
    play(kind)
    needed = {
        "openai": {"instructions", "input", "store", "prompt_cache_key"},
        "anthropic": {"system", "messages", "max_tokens", "cache_control"},
    }
    assert set(server.requests[0]) == {"model", "tools", *needed.get(kind, {"messages"})}


@pytest.mark.parametrize(
    ("kind", "sent"),
    [
        (
            "openai",
            {"reasoning": {"effort": "high", "summary": "auto"}, "max_output_tokens": 50000},
        ),
        (
            "anthropic",
            {
                "thinking": {"type": "adaptive", "display": "summarized"},
                "output_config": {"effort": "high"},
                "max_tokens": 50000,
            },
        ),
        ("chat", {"reasoning_effort": "high", "max_tokens": 50000}),
        ("litellm-claude", {"output_config": {"effort": "high"}, "max_tokens": 50000}),
    ],
)
def test_settings_reach_the_wire(kind, sent, play, server):
    extra = (
        'extra={"metadata": {"user_id": "a,b"}}'
        if kind != "litellm-claude"
        else 'extra={"user": "a"}'
    )
    result = play(kind, "effort=high", extra, "max_tokens=50000", "temperature=1")
    assert result.status == "finished", result.reason
    assert (sent | {"temperature": 1}).items() <= server.requests[0].items()
    assert "user_id" in server.requests[0]["metadata"]


def test_the_cache_key_and_the_prefix_stay_the_same(play, server):
    play("openai", max_turns=5)
    prefixes = {
        json.dumps([r["prompt_cache_key"], r["instructions"], r["tools"]]) for r in server.requests
    }
    assert len(prefixes) == 1


@pytest.mark.sample(1)
@pytest.mark.parametrize("kind", ADAPTERS)
def test_thirty_percent_of_requests_failing_changes_nothing(kind, play, server):
    clean = play(kind, max_turns=8)
    random = Random(1)
    failures = [
        error(500),
        error(529),
        error(429, headers={"retry-after-ms": "1"}),
        Http(None),
        Http(200, "<html>"),
    ]
    server.hook = lambda body: random.choice(failures) if random.random() < 0.3 else None
    rough = play(kind, max_turns=8)
    assert (rough.dir / "replay.json").read_bytes() == (clean.dir / "replay.json").read_bytes()
    assert rough.players[0].failures.total() >= 3
    for field in ("requests", "calls", "refused", "faults", "input_tokens"):
        assert getattr(rough.players[0], field) == getattr(clean.players[0], field)
    assert verify(rough.dir).finished


@pytest.mark.parametrize("kind", ["openai", "anthropic", "chat"])
def test_the_server_rejects_what_real_services_reject(kind, play, server):
    server.brain = script.one_at_a_time
    play(kind)
    path = {"openai": "responses", "anthropic": "messages", "chat": "chat/completions"}[kind]
    key, good = "input" if kind == "openai" else "messages", json.dumps(server.requests[-1])

    def status(change):
        body = json.loads(good)
        return server.answer(path, change(body) or body).status

    assert status(lambda body: None) == 200
    assert status(lambda body: json.loads(good.replace("Turn 1", "Turn 2"))) == 400
    assert status(lambda body: body.update({key: body[key][:-1]})) == 400
    assert status(lambda body: body[key].append({"role": "user", "content": []})) == 400
    assert status(lambda body: json.loads(good.replace('"integer"', '"array"'))) == 400
    server.rejections.clear()
