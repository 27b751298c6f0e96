"""Every row of the table of wordings, sent by a server, gets its verdict."""

import json

import pytest

from llm_arena import resume_match
from llm_arena.providers import reasoning
from llm_arena.providers.failures import judge
from llm_arena.providers.wordings import WORDINGS
from tests.support.server import PLAYERS, Http, Say, error

BUILD = Say([("create_unit", {"unit_type": "W", "x": 1, "y": 0})])
FAULTS = ("context_full", "malformed", "declined", "cut_off")
ERRORS = [row for row in WORDINGS if row.status.isdigit()]
STOPS = [row for row in WORDINGS if row.status == "stop"]


def response(row):
    return error(int(row.status), row.example)


@pytest.mark.parametrize("row", ERRORS, ids=lambda row: f"{row.server} {row.example[:30]}")
def test_an_error_has_its_verdict_in_any_envelope(row):
    for body in (response(row).body, {"message": row.example}, [{"error": row.example}]):
        assert judge(int(row.status), json.dumps(body)).kind == row.verdict


@pytest.mark.slow
@pytest.mark.parametrize("kind", PLAYERS)
def test_every_error_has_its_verdict_through_every_adapter(kind, play, server):
    for row in ERRORS:
        if reasoning.is_refusal(judge(int(row.status), json.dumps(response(row).body))):
            continue  # play goes on, as test_refused_reasoning shows
        server.queue.append(BUILD)
        if row.verdict == "context_full":  # which is sent again in other ways
            server.hook = lambda body, row=row: None if server.queue else response(row)
        else:
            server.hook = lambda body: None
            server.queue.append(response(row))
        result = play(kind, "retries=0")
        if row.verdict == "context_full":  # whose fault it is depends on the numbers in it
            assert list(result.players[0].failures) == [row.verdict], row
        elif row.verdict in FAULTS:
            assert (result.status, result.players[0].faults) == ("finished", {row.verdict: 1}), row
        else:
            assert (result.code, result.players[0].faults) == (row.verdict, {}), row


@pytest.mark.sample(1)
@pytest.mark.parametrize("row", STOPS, ids=lambda row: row.example)
@pytest.mark.parametrize("kind", ["chat", "anthropic", "litellm"])
def test_every_stop_reason_has_its_verdict(kind, row, play, server):
    def edit(body):
        body["usage"].update(output_tokens=3000, completion_tokens=3000)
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
        (402, {"error": {"metadata": {"reason": "in_flight_budget_exhausted"}}}, "rate_limit"),
        (402, {"error": "Out of credits, given your in-flight requests."}, "rate_limit"),
        (504, {"error": "context deadline exceeded"}, "timeout"),
        (400, {"error": "max_tokens is too large"}, "rejected"),
        (429, {"error": "Rate limit reached on tokens per minute (TPM)"}, "rate_limit"),
    ],
)
def test_only_the_servers_own_words_for_it_decide(status, body, kind):
    assert judge(status, json.dumps(body)).kind == kind


def test_a_context_too_small_for_the_first_prompt_stays_a_pause(play, server):
    server.hook = lambda body: error(400, "prompt is too long")
    paused = play("chat")
    assert (paused.code, resume_match(paused.dir).code) == ("context_full", "context_full")


def test_a_request_over_a_minutes_limit_is_not_tried_again(play, server):
    server.queue.append(error(413, code="rate_limit_exceeded"))
    result = play("chat")
    assert (len(server.requests), "lower max_tokens" in result.reason) == (1, True)
