import json
from pathlib import Path

import pytest

from tests.support.server import PLAYERS, Http, Say, error

BUILD = Say([("create_unit", {"unit_type": "W", "x": 1, "y": 0})])


@pytest.mark.parametrize("kind", PLAYERS)
def test_doctor_offers_a_games_tools_and_sends_the_result_back(kind, cli, server, play):
    server.queue.extend([BUILD, Say(text="Done.")])
    status, out, _ = cli("doctor", server.player(kind))
    assert (status, out.count(" ok\n"), list(Path().iterdir())) == (0, 3, [])
    first, second = server.requests
    assert "A thought." in json.dumps(second) or kind == "litellm-gemini"
    assert len(json.dumps(first | {"tools": None})) < 1000
    play(kind)
    assert first["tools"] == second["tools"] == server.requests[-1]["tools"]


@pytest.mark.parametrize(
    ("responses", "line"),
    [
        ([error(401)], "key           FAILED"),
        ([error(404)], "model         FAILED"),
        ([Say(text="I build a Warrior.")], "tool calling  FAILED"),
        ([Say([("create_unit", "{")])], "tool calling  FAILED"),
        ([error(400, "m does not support tools")], "tool calling  FAILED"),
        ([BUILD, error(400, "No such field: reasoning.")], "tool calling  FAILED"),
        ([error(503)], "model         not known"),
    ],
)
def test_doctor_says_what_fails(responses, line, cli, server):
    server.queue.extend(responses)
    status, out, _ = cli("doctor", server.player("chat"))
    assert (status, len(server.requests)) == (1, len(responses))
    assert line in out


def test_a_model_may_have_nothing_to_say_once_it_has_done_as_asked(cli, server):
    def empty(body):
        body["choices"][0]["message"], body["usage"] = {"content": ""}, None

    server.queue.extend([BUILD, Say(edit=empty)])
    assert cli("doctor", server.player("chat"))[0] == 0


@pytest.mark.parametrize(
    ("player", "response", "cures"),
    [
        ("chat:m,base_url={}", Http(404, "404 page not found"), ["/v1"]),
        ("chat:m,base_url={}/", Http(200, {"error": "Unexpected endpoint or method."}), ["/v1"]),
        ("chat:m,base_url={}/v1/chat/completions", Http(404, {"detail": "Not Found"}), ["/v1"]),
        ("openai:m,base_url={}/v1", Http(404, {"detail": "Not Found"}), ["chat:"]),
        ("openai:m,base_url={}", Http(405), ["/v1", "chat:"]),
        ("openai:m,base_url={}/v1", error(404, "The model m does not exist."), []),
        ("chat:m,base_url={}/v1", Http(404), []),
    ],
)
def test_doctor_suggests_another_address_or_adapter(player, response, cures, cli, server):
    server.queue.append(response)
    status, out, _ = cli("doctor", player.format(server.url))
    words = {"/v1": f"base_url={server.url}/v1.", "chat:": "as chat:m."}
    said = [cure for cure, text in words.items() if text in " ".join(out.split())]
    assert (status, said) == (1, cures)
