"""A provider that refuses the reasoning that it issued does not stop the game."""

import json

import pytest

from llm_arena import play_match, resume_match, verify
from tests.support import protocols
from tests.support.runs import entries
from tests.support.server import Say, error

THREATS, END = ("threats", {}), ("end_turn", {"notes": ""})
ENCRYPTED = error(400, "The encrypted content could not be verified.")
SIGNATURE = error(400, "messages.1.content.0: Invalid `signature` in `thinking` block")
THOUGHT = error(400, "Corrupted thought signature.")


@pytest.fixture(autouse=True)
def signatures(monkeypatch, server):
    """Each reply is signed `signedN`, and no signature is checked."""
    monkeypatch.setattr("tests.support.server.sign", lambda _: f"signed{len(server.requests)}")
    monkeypatch.setattr(protocols.Protocol, "check_signature", lambda *_: None)
    server.demands_reasoning = False


def holds(body, number):
    return f'"signed{number}"' in json.dumps(body)


@pytest.mark.parametrize(
    ("kind", "refusal"),
    [
        ("openai", ENCRYPTED),
        ("openai", error(500, "Could not decrypt the provided encrypted_content.")),
        ("openai", error(404, "Item with id 'rs_1' not found.")),
        ("anthropic", SIGNATURE),
        ("anthropic", error(400, "`thinking` blocks in the latest message cannot be modified.")),
        ("chat", THOUGHT),
        ("chat", error(400, "Provider returned error")),
        ("chat", error(403, "Encrypted content is of another organization.")),
        ("chat", error(502, "Failed to decrypt reasoning")),
        ("litellm", SIGNATURE),
        ("litellm-claude", SIGNATURE),
        ("litellm-gemini", error(400, "Unable to decrypt the signature.")),
    ],
)
def test_only_the_refused_reasoning_is_left_out(kind, refusal, play, server):
    server.queue.extend([Say([THREATS]), Say([THREATS]), Say([END])])
    server.hook = lambda body: refusal if holds(body, 1) else None
    result = play(kind, "retries=0")
    assert (result.status, result.players[0].faults) == ("finished", {}), result.reason
    assert (len(server.requests), holds(server.requests[-1], 3)) == (4, True)
    assert [each["kind"] for each in entries(result.dir, "warning")] == ["reasoning_dropped"]
    assert holds(entries(result.dir, "reply")[0], 1)
    assert verify(result.dir).finished


def test_a_resumed_game_gets_past_it_too(play, server):
    server.queue.extend([Say([THREATS]), error(401), Say([END])])
    paused = play("openai")
    server.hook = lambda body: ENCRYPTED if holds(body, 1) else None
    assert resume_match(paused.dir).status == "finished"


def test_gemini_gets_its_placeholder_through_chat_completions(play, server):
    def sign(body):
        (call,) = body["choices"][0]["message"]["tool_calls"]
        call["extra_content"] = {"google": {"thought_signature": "signed1"}}

    server.queue.extend([Say([THREATS], edit=sign), THOUGHT, Say([END])])
    assert play("chat").status == "finished"
    (call,) = server.requests[-1]["messages"][2]["tool_calls"]
    assert call["extra_content"]["google"]["thought_signature"].startswith("skip_thought")


def test_a_claude_that_cannot_think_without_its_earlier_thinking_stops_thinking(server, tmp_path):
    def refuse(body):
        if holds(body, 1):
            return SIGNATURE
        demands = "thinking" in body and len(body["messages"]) > 1
        return demands and error(400, "A final message must start with a thinking block.")

    server.queue.extend([Say([THREATS]), Say([END]), Say([END])])
    server.hook = refuse
    player = f"anthropic:claude-haiku-4-5,base_url={server.url},effort=low"
    result = play_match([player, "bot:random"], max_turns=2, seed=1, out=tmp_path)
    assert result.status == "finished"
    assert ["thinking" in body for body in server.requests] == [True, True, True, False, True]


def test_a_refusal_that_outlasts_the_reasoning_pauses(play, server):
    server.queue.extend([Say([THREATS]), ENCRYPTED, ENCRYPTED])
    assert (play("openai").code, len(server.requests)) == ("rejected", 3)


def test_a_signature_is_found_in_any_field(play, server):
    def sign(body):
        body["choices"][0]["message"]["reasoning_signature"] = "signed1"

    server.queue.extend([Say([THREATS], edit=sign), Say([END])])
    server.hook = lambda body: THOUGHT if holds(body, 1) else None
    assert play("chat").status == "finished"


def test_a_rejection_for_another_cause_is_reported_as_it_came(play, server):
    server.queue.extend([Say([THREATS]), error(400, "First."), error(400, "Second.")])
    paused = play("openai")
    assert ("First" in paused.reason, entries(paused.dir, "warning")) == (True, [])
