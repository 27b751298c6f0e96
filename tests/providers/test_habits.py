"""What users expect from other tools: `.env`, servers by name, and calls written as text."""

import asyncio
import json
import os
from dataclasses import replace
from pathlib import Path

import pytest

from llm_arena import Agent, InputError, play_match, resume_match, verify
from llm_arena.game.messages import Reply, Request, ToolSpec
from llm_arena.providers.base import Settings
from llm_arena.providers.registry import HOSTED
from llm_arena.providers.text_calls import with_calls
from llm_arena.records.transcript import read_transcript
from llm_arena.results.export.chat import examples
from llm_arena.runs.match.lineup import resolve
from tests.support.server import ADAPTERS, Say, error

KEY = "sk-from-the-file-0123456789"
END = ("end_turn", {"notes": ""})
SHORT = ("bot:random", "--max-turns", 1, "--out", "m")
USUAL = {
    "ollama": ("http://127.0.0.1:11434/v1", None),
    "vllm": ("http://127.0.0.1:8000/v1", "VLLM_API_KEY"),
    "lmstudio": ("http://127.0.0.1:1234/v1", "LM_API_TOKEN"),
    "openrouter": ("https://openrouter.ai/api/v1", "OPENROUTER_API_KEY"),
    "gemini": ("https://generativelanguage.googleapis.com/v1beta/openai", "GEMINI_API_KEY"),
}


@pytest.mark.parametrize("kind", USUAL)
def test_the_usual_key_goes_to_the_usual_address_alone(kind, cli, server, monkeypatch):
    url, variable = USUAL[kind]
    entrant = resolve(f"{kind}:qwen3:8b")
    assert (entrant.model, entrant.settings.base_url, entrant.server) == ("qwen3:8b", url, None)
    Path(".env").write_text(f"{variable or 'UNUSED'}={KEY}\nOPENAI_API_KEY=sk-of-another\n")
    assert cli("doctor", f"{kind}:m,base_url={server.url}/v1")[0] == 0
    monkeypatch.setitem(HOSTED, kind, replace(HOSTED[kind], url=f"{server.url}/v1"))
    assert cli("doctor", f"{kind}:m")[0] == 0
    sent = [each["authorization"].removeprefix("Bearer ") for each in server.headers]
    assert sent == ["no-key"] * 2 + [KEY if variable else "no-key"] * 2


def test_only_keys_are_taken_from_the_file(cli, server, monkeypatch):
    monkeypatch.setenv("OPENAI_BASE_URL", f"{server.url}/v1")
    monkeypatch.setenv("OTHER", "a secret of another kind")
    others = f"OPENAI_CUSTOM_HEADERS=x-extra: 1\nANTHROPIC_BASE_URL={server.url}/elsewhere\n"
    Path(".env").write_text(f"export OPENAI_API_KEY='{KEY}${{OTHER}}'\n{others}")
    before = dict(os.environ)
    server.queue.append(error(401, f"Wrong key {KEY}${{OTHER}}"))
    _, *outputs = cli("match", "chat:m", *SHORT)
    assert server.headers[0]["authorization"] == f"Bearer {KEY}${{OTHER}}"
    assert "x-extra" not in server.headers[0] and dict(os.environ) == before
    assert KEY not in "".join([*outputs, Path("m/transcript.jsonl").read_text()])
    monkeypatch.setenv("OPENAI_API_KEY", "sk-exported")
    assert cli("resume", "m")[0] == 0
    assert server.headers[-1]["authorization"] == "Bearer sk-exported"


@pytest.mark.parametrize(
    ("written", "meant"),
    [
        ("olama:qwen3:8b", "ollama:qwen3:8b"),
        ("llama3:8b", "ollama:llama3:8b"),
        ("qwen3:0.6b", "ollama:qwen3:0.6b"),
        ("ollama/qwen3:8b", "ollama:qwen3:8b"),
        ("lm_studio/m", "lmstudio:m"),
        ("open-router:a/b", "openrouter:a/b"),
        ("google:gemini-9", "gemini:gemini-9"),
        ("claude-haiku-5-5", "anthropic:claude-haiku-5-5"),
        ("groq/llama", "litellm:groq/llama"),
        ("together:a/b", "litellm:together_ai/a/b"),
        ("llama.cpp:m", "chat:m,base_url=URL"),
        ("sglang/m", "chat:m,base_url=URL"),
        ("greedy", "bot:greedy"),
        ("bot:level12", "bot:level-12"),
    ],
)
def test_a_near_miss_is_told_its_spelling(written, meant):
    with pytest.raises(InputError, match=rf"Did you mean {meant}\?"):
        resolve(written)


def test_a_server_on_loopback_is_free_unless_it_has_a_price(play, server):
    server.queue.append(Say([("end_turn", {"notes": ""})], edit=lambda body: body.pop("usage")))
    result = play("chat", budget=0.01, max_turns=2)
    assert (result.status, result.cost) == ("finished", 0) and verify(result.dir)
    assert play("chat", "price_in=1", "price_out=1").cost > 0
    assert resolve("ollama:m").is_free
    assert resolve("ollama:m,base_url=http://gpu.example.invalid/v1").price is None
    assert not resolve(f"openai:gpt-5,base_url={server.url}").is_free  # a proxy


class Sampler:
    async def play_turn(self, turn):
        asks = [turn.generate(turn.messages, tools=turn.tools) for _ in range(4)]
        turn.step((await asyncio.gather(*asks))[0])


def charging(dollars):
    return lambda body: Say([END], edit=lambda reply: reply["usage"].update(cost=dollars))


def test_a_budget_stops_a_free_server_at_the_first_cost_that_it_reports(server, tmp_path):
    server.hook = charging(0.6)
    players = [Agent("sampler", Sampler, model=server.player("chat")), "bot:random"]
    result = play_match(players, budget=1, max_turns=5, out=tmp_path)
    assert (result.code, result.cost) == ("budget", 0.6) and "price_in=" in result.reason
    assert resume_match(tmp_path, players=players).code == "budget"
    assert len(server.requests) == 1


def test_the_games_of_a_run_wait_to_see_whether_a_server_is_free(server, cli):
    server.hook = charging(0.6)
    players = json.dumps([server.player("chat"), "bot:random"])
    Path("t.toml").write_text(f"players = {players}\nseeds = 2\nbudget = 1\nmax_turns = 2\n")
    for command in ("tournament", "t.toml", "--out", "run"), ("resume", "run"):
        assert "taken to be free" in " ".join(str(cli(*command, "--yes")).split())
        assert len(server.requests) == 1


def test_a_server_that_proves_free_is_sent_requests_together(server, tmp_path):
    server.hook = charging(0)
    players = [Agent("sampler", Sampler, model=server.player("chat")), "bot:random"]
    assert play_match(players, budget=1, max_turns=1, out=tmp_path).status == "finished"
    entries = read_transcript(tmp_path / "transcript.jsonl").entries
    order = [each.type for each in entries if each.type in ("request", "reply")]
    assert order == ["request", "reply", *["request"] * 3, *["reply"] * 3]


@pytest.mark.parametrize("kind", ADAPTERS)
def test_calls_can_be_written_as_text(kind, play, server):
    def write(body):
        history = body.get("messages") or body["input"]
        calls = [("create_unit", {"unit_type": "W", "x": 99, "y": 0}), ("end_turn", {"notes": ""})]
        name, arguments = calls[any(each.get("role") == "assistant" for each in history)]
        written = json.dumps({"name": name, "arguments": arguments})
        return Say(text=f"So.\n<tool_call>{written}</tool_call>")

    server.hook = write
    result = play(kind, "tools=text")
    tally = result.players[0]
    assert (result.status, tally.calls, tally.refused) == ("finished", 2, 1)
    first, second = map(json.dumps, server.requests)
    assert "- create_unit: " in first and "So." in second and verify(result.dir)
    assert not any(mark in second for mark in ('"tools"', "tool_call_id", "tool_use", "call_id"))
    assert (
        resolve(server.player(kind, "tools=text")).fingerprint
        != resolve(server.player(kind)).fingerprint
    )


def test_calls_as_text_are_exported_as_they_were_sent(play, server):
    calls = ['{"name": "threats"}', '{"name": "end_turn", "arguments": {"notes": ""}}']
    server.queue += [Say(text=f"<tool_call>{each}</tool_call>") for each in calls]
    transcript = read_transcript(play("chat", "tools=text").dir / "transcript.jsonl")
    ((_, example),) = examples(transcript.header, transcript.turns(), None, [True, False])
    sent = [(each["role"], each["content"]) for each in server.requests[1]["messages"]]
    assert [(each["role"], each["content"]) for each in example["messages"][:-1]] == sent
    assert not example["tools"] and "tool_calls" not in str(example)


@pytest.mark.parametrize(
    ("text", "calls"),
    [
        ('<tool_call>{"name": "a"}</tool_call> <tool_call>\n{"name":"b"}', ["a {}", "b {}"]),
        ('<think><tool_call>{"name": "a"}</tool_call></think>No.', []),
        ('<tool_call>{"name": "a", x}</tool_call>', ['a {"name": "a", x}']),
        ("<tool_call>[1]</tool_call>", [" [1]"]),
    ],
)
def test_reading_calls_from_text(text, calls):
    request = Request(system="", tools=(ToolSpec("a", "", {}),), messages=())
    reply = with_calls(request, Reply(text=text, raw={"id": 1}))
    assert [call.written for call in reply.calls] == calls


@pytest.mark.slow
def test_litellm_is_given_its_key_from_the_file_and_nothing_else(tmp_path, monkeypatch, server):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(os, "environ", dict(os.environ))
    Path(".env").write_text(f"GROQ_API_KEY={KEY}\nGROQ_API_BASE={server.url}\n")
    HOSTED["litellm"].check_access("groq/m", Settings())
    assert os.environ["GROQ_API_KEY"] == KEY and "GROQ_API_BASE" not in os.environ
