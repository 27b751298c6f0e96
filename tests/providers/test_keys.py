import json
from pathlib import Path

import pytest

from llm_arena import InputError, play_match
from tests.support.runs import entries
from tests.support.server import ADAPTERS, PLAYERS, Http, Say, error

KEY = "sk-dummy-0123456789"


def everything_written(*outputs):
    return "".join([*outputs, *(path.read_text() for path in Path().rglob("*") if path.is_file())])


@pytest.mark.parametrize("kind", PLAYERS)
def test_a_providers_own_key_goes_to_no_other_host(kind, play, server, monkeypatch):
    for name in ("OPENAI_API_KEY", "ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN", "GEMINI_API_KEY"):
        monkeypatch.setenv(name, KEY)
    for prefix in ("OPENAI", "ANTHROPIC"):
        monkeypatch.setenv(f"{prefix}_CUSTOM_HEADERS", f"x-gateway: {KEY}")
    if kind.startswith("litellm"):
        with pytest.raises(InputError, match="OPENAI_CUSTOM_HEADERS"):
            play(kind)
        monkeypatch.delenv("OPENAI_CUSTOM_HEADERS")
    assert play(kind).status == "finished"
    assert KEY not in json.dumps([server.headers, server.requests])


@pytest.mark.parametrize("kind", ["openai", "anthropic"])
def test_the_sdks_own_variables_work_as_usual(kind, server, monkeypatch, tmp_path):
    monkeypatch.setenv(f"{kind.upper()}_API_KEY", KEY)
    monkeypatch.setenv(f"{kind.upper()}_BASE_URL", server.url)
    assert play_match([f"{kind}:m", "bot:random"], max_turns=1, out=tmp_path).status == "finished"
    assert KEY in json.dumps(server.headers)


@pytest.mark.parametrize("kind", ADAPTERS)
def test_a_key_that_a_server_repeats_reaches_no_file_or_message(kind, cli, server, monkeypatch):
    monkeypatch.setenv("MINE", KEY)
    server.queue.extend(
        [Say(text=f"Yours is {KEY}"), error(500, KEY), Http(200, KEY), error(401, f"Bad: {KEY}")]
    )
    status, *outputs = cli("match", server.player(kind, "key_env=MINE"), "bot:random", "--debug")
    assert status == 3
    assert KEY in json.dumps(server.headers[0])
    assert KEY not in everything_written(*outputs)
    assert "Bad: [key]" in outputs[1]


@pytest.mark.parametrize(
    "option",
    [
        f"api_key={KEY}",
        f"key_env={KEY}",
        f"key_env={KEY[3:].replace('-', '_')}",
        f'extra={{"azure_ad_token": "{KEY}"}}',
        f"base_url=http://me:{KEY}@127.0.0.1/v1",
        KEY,
        f"base_url=http://127.0.0.1/v1?key={KEY}",
        f'extra={{"api_key": "{KEY}"}}',
    ],
)
def test_a_key_on_the_command_line_is_refused_and_not_repeated(option, cli):
    status, *outputs = cli("match", f"chat:m,{option}", "bot:random")
    assert status == 2
    assert KEY[-10:] not in everything_written(*outputs)


def test_a_transcript_cannot_send_a_key_to_a_strange_host_unasked(cli, server, monkeypatch):
    monkeypatch.setenv("MINE", KEY)
    server.queue.append(error(401))
    cli("match", server.player("chat", "key_env=MINE"), "bot:random", "--out", "m")
    path = Path("m/transcript.jsonl")
    path.write_text(path.read_text().replace(server.url, "https://elsewhere.invalid"))
    monkeypatch.setattr(
        "llm_arena.runs.match.lineup.connect", lambda *arguments: pytest.fail("connected")
    )
    status, _, err = cli("resume", "m")
    assert status == 2
    assert "send the key in MINE to https://elsewhere.invalid" in err and "--yes" in err
    assert entries(Path("m"), "resume") == []
    path.write_text(path.read_text().replace('"https://elsewhere.invalid/v1"', "null"))
    assert "send the key in MINE to openai" in cli("resume", "m")[2]
