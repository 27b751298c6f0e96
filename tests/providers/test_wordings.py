"""Every row of the table of wordings, sent by a server, gets its verdict."""

import json

import pytest

from llm_arena import resume_match, verify
from llm_arena.providers.failures import judge
from llm_arena.providers.wordings import WORDINGS
from tests.support.server import ADAPTERS, PLAYERS, Http, Say, error

BUILD = Say([("create_unit", {"unit_type": "W", "x": 1, "y": 0})])
FAULTS = ("context_full", "malformed", "declined", "cut_off")
SERVERS = (
    "OpenAI", "Anthropic", "Gemini", "Azure", "Bedrock", "OpenRouter", "Groq", "xAI", "Together",
    "Mistral", "vLLM", "SGLang", "Ollama", "LM Studio", "llama.cpp",
)  # fmt: skip
ERRORS = [row for row in WORDINGS if row.status.isdigit()]
STOPS = [row for row in WORDINGS if row.status == "stop"]


def response(row):
    return error(int(row.status), row.example)


def test_each_server_has_a_source_for_each_kind_or_says_that_none_was_found():
    kinds = ("context_full", "malformed", "declined", "no_money")
    listed = {(row.server, row.verdict) for row in WORDINGS}
    assert {(server, kind) for server in SERVERS for kind in kinds} <= listed
    for row in WORDINGS:
        assert row.source and (row.source == "none found") == (not row.example), row


@pytest.mark.parametrize("row", ERRORS, ids=lambda row: f"{row.server} {row.example[:30]}")
def test_an_error_has_its_verdict_in_any_envelope(row):
    for body in (response(row).body, {"message": row.example}, [{"error": row.example}]):
        assert judge(int(row.status), json.dumps(body)).kind == row.verdict


@pytest.mark.slow
@pytest.mark.parametrize("kind", PLAYERS)
def test_every_error_has_its_verdict_through_every_adapter(kind, play, server):
    for row in ERRORS:
        server.queue.extend([BUILD, response(row)])
        result = play(kind, "retries=0")
        if row.verdict in FAULTS:
            assert (result.status, result.players[0].faults) == ("finished", {row.verdict: 1}), row
        else:
            assert (result.code, result.players[0].faults) == (row.verdict, {}), row


@pytest.mark.sample(1)
@pytest.mark.parametrize("row", STOPS, ids=lambda row: row.example)
@pytest.mark.parametrize("kind", ["chat", "anthropic", "litellm"])
def test_every_stop_reason_has_its_verdict(kind, row, play, server):
    def edit(body):
        if kind == "anthropic":
            body["stop_reason"] = row.example
        else:
            body["choices"][0]["finish_reason"] = row.example

    server.queue.append(Say(text="Well.", edit=edit))
    assert play(kind).players[0].faults == {row.verdict: 1}


def test_a_filtered_reply_needs_no_message(play, server):
    server.queue.append(Http(200, {"choices": [{"finish_reason": "content_filter: SAFETY"}]}))
    assert play("chat").players[0].faults == {"declined": 1}


@pytest.mark.slow
def test_stop_reasons_that_litellm_drops(play, server):
    server.queue.append(Say(stop="UNEXPECTED_TOOL_CALL"))
    assert play("litellm-gemini").players[0].faults == {"malformed": 1}


@pytest.mark.parametrize(
    ("status", "body", "kind"),
    [
        (400, {"code": "tool_use_failed", "failed_generation": "insufficient_quota"}, "malformed"),
        (200, {"choices": [{"message": {"content": "out of credits"}, "error": {}}]}, "outage"),
        (200, {"error": {"code": 402, "message": "Pay."}}, "no_money"),
        (200, {"choices": [{"error": {"message": "Prompt too long"}}]}, "context_full"),
        (500, {"content_filter_results": {}}, "outage"),
        (504, {"error": "context deadline exceeded"}, "timeout"),
        (400, {"error": "max_tokens is too large"}, "rejected"),
        (429, {"error": "Rate limit reached on tokens per minute (TPM)"}, "rate_limit"),
    ],
)
def test_only_the_servers_own_words_for_it_decide(status, body, kind):
    assert judge(status, json.dumps(body)).kind == kind


@pytest.mark.parametrize("kind", ADAPTERS)
def test_a_prompt_that_outgrows_the_context_in_a_later_turn_loses_after_a_resume(
    kind, play, server
):
    server.queue.extend([Say([("end_turn", {"notes": ""})]), error(401)])
    paused = play(kind, max_turns=6)
    server.hook = lambda body: error(400, "prompt is too long")
    result = resume_match(paused.dir)
    assert (result.reason, result.winners) == ("forfeit", (2,))
    assert result.players[0].faults == {"context_full": 3}
    assert verify(result.dir).finished


def test_a_context_too_small_for_the_first_prompt_stays_a_pause(play, server):
    server.hook = lambda body: error(400, "prompt is too long")
    paused = play("chat")
    assert (paused.code, resume_match(paused.dir).code) == ("context_full", "context_full")


def test_a_request_over_a_minutes_limit_is_not_tried_again(play, server):
    server.queue.append(error(413, code="rate_limit_exceeded"))
    result = play("chat")
    assert (len(server.requests), "lower max_tokens" in result.reason) == (1, True)
