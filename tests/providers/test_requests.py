"""What goes out, where services differ in what they take."""

import json
import socket

import psutil
import pytest

from llm_arena import InputError, play_match
from llm_arena.providers import client
from llm_arena.runs.match.lineup import resolve
from tests.support.runs import entries
from tests.support.server import PLAYERS, Http, Say, error

BUILD = ("create_unit", {"unit_type": "W", "x": 1, "y": 0})
THREATS = ("threats", {})


@pytest.fixture
def play_as(server, tmp_path):
    def run(player):
        players = [player.format(server.url), "bot:random"]
        return play_match(players, map="courtyard", seed=1, max_turns=1, out=tmp_path)

    return run


@pytest.mark.parametrize("kind", PLAYERS)
def test_a_waiting_request_has_tcp_keepalive(kind, play, server):
    port, options = int(server.url.rpartition(":")[2]), []

    def look(body):
        for each in psutil.Process().net_connections():
            if each.raddr and each.raddr.port == port:
                with socket.fromfd(each.fd, socket.AF_INET, socket.SOCK_STREAM) as connection:
                    on = connection.getsockopt(socket.SOL_SOCKET, socket.SO_KEEPALIVE)
                    idle = connection.getsockopt(socket.IPPROTO_TCP, socket.TCP_KEEPIDLE)
                    options.append(on and idle <= 60)

    server.hook = look
    play(kind)
    assert options and all(options)


def test_the_timeout_allows_for_the_output_limit():
    options = ("", ",max_tokens=128000", ",max_tokens=128000,timeout=5")
    timeouts = [resolve(f"anthropic:m{each}").settings.timeout for each in options]
    assert timeouts == [900, 3600, 5]


def test_the_recorded_schemas_keep_what_groq_is_not_sent(play, server):
    recorded = entries(play("chat").dir, "message")[0]["tools"]
    sent = [tool["function"] for tool in server.requests[0]["tools"]]
    changed = [ours["name"] for ours, theirs in zip(recorded, sent, strict=True) if ours != theirs]
    assert sorted(changed) == ["resign", "threats"]
    assert all("required" in tool["parameters"] for tool in recorded)


@pytest.mark.parametrize("model", ["litellm:cerebras/gpt-oss-120b", "litellm:openrouter/a/b"])
@pytest.mark.parametrize(
    "own", [{"content": None, "reasoning": "Hm."}, {"content": "<think>Hm.</think>Go."}]
)
def test_reasoning_goes_back_under_the_servers_own_name(model, own, play_as, server):
    def edit(body):
        message = body["choices"][0]["message"]
        del message["reasoning_content"], message["reasoning_details"]
        message |= own

    server.demands_reasoning = False
    server.queue.append(Say([BUILD], edit=edit))
    play_as(model + ",base_url={}/v1")
    sent = {"content": None} | server.requests[1]["messages"][2]
    assert sent == own | {"role": "assistant", "tool_calls": sent["tool_calls"]}


@pytest.mark.parametrize("kind", ["anthropic", "litellm-claude"])
def test_thinking_between_calls_stays_between_them(kind, play, server):
    written = []

    def edit(body):
        body["content"].insert(3, {"type": "thinking", "thinking": "More.", "signature": "s"})
        written.extend(body["content"])

    server.queue.append(Say([BUILD, THREATS], text="First.", edit=edit))
    play(kind)
    assert server.requests[1]["messages"][1]["content"] == written


@pytest.mark.parametrize(
    ("kind", "asked"),
    [("litellm-claude", '"display": "summarized"'), ("litellm-gemini", '"includeThoughts": true')],
)
def test_summaries_are_asked_for_without_an_effort(kind, asked, play, server):
    play(kind)
    assert asked in json.dumps(server.requests[0])


@pytest.mark.parametrize("kind", ["chat", "litellm"])
def test_a_template_that_needs_an_empty_required_list_gets_one(kind, play, server, monkeypatch):
    answer, refused = server.answer, []

    def render(path, body):
        if not all("required" in tool["function"]["parameters"] for tool in body["tools"]):
            refused.append(body)
            return error(400, "In the template: {{ tool.function.parameters.required | tojson }}")
        return answer(path, {key: body[key] for key in body if key != "tools"})

    monkeypatch.setattr(server, "answer", render)
    result = play(kind, max_turns=3)
    assert (result.status, result.players[0].failures, len(refused)) == ("finished", {}, 1)


def test_mistrals_thinking_is_recorded(play, server):
    thought = {"type": "thinking", "thinking": [{"type": "text", "text": "Hm."}]}
    message = {"content": [thought, {"type": "text", "text": "Go."}]}
    server.queue.append(Http(200, {"choices": [{"message": message}]}))
    reply = entries(play("chat").dir, "reply")[0]
    assert (reply["thinking"], reply["text"]) == ("Hm.", "Go.")


@pytest.mark.parametrize("model", ["litellm:bedrock/converse/us.amazon.nova-pro-v1:0"])
def test_bedrocks_own_stop_reason_is_read(model, play_as, server, monkeypatch):
    for name in ("ACCESS_KEY_ID", "SECRET_ACCESS_KEY"):
        monkeypatch.setenv(f"AWS_{name}", "dummy")
    monkeypatch.setenv("AWS_REGION_NAME", "us-east-1")
    monkeypatch.setenv("AWS_EC2_METADATA_DISABLED", "true")
    body = {
        "output": {"message": {"role": "assistant", "content": [{"text": "Hm."}]}},
        "stopReason": "malformed_tool_use",
        "usage": {"inputTokens": 3000, "outputTokens": 9, "totalTokens": 3009},
    }
    monkeypatch.setattr(server, "answer", lambda path, request: Http(200, body))
    assert play_as(model + ",base_url={}").players[0].faults == {"malformed": 5}


def test_refused_summaries_are_left_out_from_then_on(play, server):
    refusal = error(400, "Verify your organisation.", param="reasoning.summary")
    server.hook = lambda body: refusal if "summary" in body["reasoning"] else None
    result = play("openai", "effort=high", "retries=0", max_turns=2)
    assert (result.status, result.players[0].failures) == ("finished", {"rejected": 1})
    assert server.requests[-1]["reasoning"] == {"effort": "high"}
    assert [each["kind"] for each in entries(result.dir, "warning")] == ["option_refused"]


@pytest.mark.parametrize(
    ("kind", "extra", "sent"),
    [
        ("openai", {"reasoning": {"summary": None}}, {"effort": "high", "summary": None}),
        ("anthropic", {"output_config": {"format": None}}, {"effort": "high", "format": None}),
        ("anthropic", {"thinking": {"type": "disabled"}}, {"type": "disabled"}),
    ],
)
def test_extra_adds_to_an_object_that_the_options_make(kind, extra, sent, play, server):
    play(kind, "effort=high", f"extra={json.dumps(extra)}")
    assert server.requests[0][next(iter(extra))] == sent


@pytest.mark.parametrize(
    "extra",
    [{"reasoning": {"effort": "low"}}, {"reasoning": None}, {"reasoning_effort": "low"},
     {"output_config": {"effort": "low"}}, {"temperature": 0}],
)  # fmt: skip
def test_extra_cannot_replace_an_option(extra):
    resolve(f"openai:m,extra={json.dumps(extra)}")
    with pytest.raises(InputError, match="would replace"):
        resolve(f"openai:m,effort=high,temperature=1,extra={json.dumps(extra)}")


def test_an_older_claude_gets_a_budget_for_an_effort_and_v1_is_not_doubled(play_as, server):
    answer, paths = server.answer, []
    server.answer = lambda path, body: paths.append(path) or answer(path, body)
    play_as("anthropic:claude-haiku-4-5,effort=high,base_url={}/v1")
    assert server.requests[0]["thinking"] == {"type": "enabled", "budget_tokens": 4096}
    assert ("output_config" in server.requests[0], paths[0]) == (False, "/v1/messages")


def test_claude_on_a_router_is_asked_to_cache(play_as, server):
    server.demands_reasoning = False
    server.queue.append(Say([BUILD]))
    play_as("chat:anthropic/claude-sonnet-5.5,base_url={}/v1")
    marked = ["cache_control" in json.dumps(each) for each in server.requests[1]["messages"]]
    assert marked == [True, False, False, True]


@pytest.mark.parametrize("name", ["create_unit<|channel|>commentary", "functions.create_unit"])
def test_what_a_parser_leaves_on_a_name_is_a_slip(name, play, server):
    server.queue.append(Say([(name, BUILD[1])]))
    tally = play("chat").players[0]
    assert (tally.slips, tally.refused) == (1, 0)


@pytest.mark.parametrize("kind", PLAYERS)
def test_a_server_that_says_not_to_retry_is_believed(kind, play, server):
    server.queue.append(error(500, headers={"x-should-retry": "false"}))
    assert (play(kind).code, len(server.requests)) == ("outage", 1)


def test_a_wait_of_zero_is_no_advice(play, server, monkeypatch):
    monkeypatch.setattr(client, "backoff", lambda waits, flex: 0.001 * 2**waits)
    server.queue.extend([error(429, headers={"retry-after-ms": "0"})] * 3)
    assert [each["wait"] for each in entries(play("chat").dir, "failure")] == [0.001, 0.002, 0.004]
