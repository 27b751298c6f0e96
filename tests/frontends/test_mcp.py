"""`mcp`, through the real client and a server in a process of its own."""

import os

from mcp import Client, StdioServerParameters

from llm_arena import verify
from tactics_engine.ruleset import CLASSIC
from tests.support import script
from tests.support.runs import command, entries, run
from tests.support.screens import in_a_loop


def connect(*arguments):
    program, *rest = command(*arguments)
    return Client(StdioServerParameters(command=program, args=rest, env=dict(os.environ)))


async def call(client, name, **arguments):
    return (await client.call_tool(name, arguments)).content[0].text


async def play_turn(client, shown):
    """Gives the answer to `end_turn`, which holds the next turn."""
    for name, arguments in script.whole_turn(shown):
        answer = await call(client, name, **arguments)
        if "The game is over" in answer:
            break
    return answer


@in_a_loop
async def test_an_agent_plays_a_recorded_game_to_its_end(tmp_path):
    options = "--map", "courtyard", "--seed", 1, "--max-turns", 8, "--seat", 2, "--out", tmp_path
    async with connect("mcp", "bot:random", *options) as client:
        tools = [tool.name for tool in (await client.list_tools()).tools]
        assert tools == ["look", "rules", *CLASSIC.tools]
        assert "You are player 2 of 2" in await call(client, "rules")
        shown = await call(client, "look")
        refused = await client.call_tool("move", {"unit": "W9", "x": 0, "y": 0})
        assert refused.is_error and "unknown_unit" in refused.content[0].text
        for _ in range(8):
            if "The game is over" not in shown:
                shown = await play_turn(client, shown)
        assert "The game is over" in shown
        assert (await client.call_tool("end_turn", {"notes": ""})).is_error
    (end,) = entries(tmp_path, "end")
    assert ("you won" in shown) == (end["winners"] == [2])
    assert verify(tmp_path).finished and (tmp_path / "replay.html").exists()


@in_a_loop
async def test_a_client_that_leaves_can_resume_in_mid_turn(tmp_path):
    async with connect("mcp", "bot:greedy", "--map", "ford", "--out", tmp_path) as client:
        await call(client, "look")
        assert "W1" in await call(client, "create_unit", unit_type="W", x=1, y=1)
    assert not (tmp_path / "replay.html").exists()
    async with connect("resume", tmp_path) as client:
        assert "W1 Warrior (1,1)" in await call(client, "look")
        assert "you lost" in await call(client, "resign")
    assert verify(tmp_path).finished


def test_a_server_that_is_never_used_records_nothing(tmp_path):
    done = run("mcp", "bot:greedy", cwd=tmp_path)
    assert (done.returncode, done.stdout, list(tmp_path.iterdir())) == (0, "", [])
