"""`mcp`, through the real client and a server in a process of its own."""

import asyncio
import json
import os
import shutil
import threading
from contextlib import asynccontextmanager

import psutil
import pytest
from mcp import Client, StdioServerParameters

from llm_arena import verify
from llm_arena.game.messages import ToolCall
from llm_arena.records.private import records_of
from llm_arena.records.recorder import Recorder
from llm_arena.results.ratings.gather import gather
from llm_arena.runs.match import mcp_seat, session
from llm_arena.runs.match.setup import set_up
from tactics_engine.ruleset import CLASSIC
from tests.support import script
from tests.support.runs import command, entries, run
from tests.support.screens import in_a_loop


def connect(*arguments):
    program, *rest = command(*arguments)
    return Client(StdioServerParameters(command=program, args=rest, env=dict(os.environ)))


def files_in(folder):
    return {path.name for path in folder.rglob("*") if path.is_file()}


async def call(client, name, **arguments):
    return (await client.call_tool(name, arguments)).content[0].text


async def play_turn(client, shown):
    for name, arguments in script.whole_turn(shown):
        await call(client, name, **arguments)
    return await call(client, "look")


@pytest.mark.slow
@in_a_loop
async def test_an_agent_plays_a_recorded_game_to_its_end(tmp_path):
    options = "--map", "courtyard", "--seed", 1, "--max-turns", 8, "--seat", 2, "--out", tmp_path
    async with connect("mcp", "bot:random", *options) as client:
        assert client.instructions.startswith("rules: Shows") and len(client.instructions) < 2048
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


@pytest.mark.slow
@in_a_loop
async def test_a_client_that_leaves_can_resume_in_mid_turn(tmp_path):
    async with connect("mcp", "bot:greedy", "--map", "ford", "--out", tmp_path) as client:
        await call(client, "look")
        assert "W1" in await call(client, "create_unit", unit_type="W", x=1, y=1)
    assert files_in(tmp_path) == {".lock", "in-progress"}
    async with connect("resume", tmp_path) as client:
        assert "W1 (1,1) 15 HP" in await call(client, "look")
        assert "you lost" in await call(client, "resign")
    assert verify(tmp_path).finished
    async with connect("resume", tmp_path) as client:
        assert "you lost" in await call(client, "look")


@asynccontextmanager
async def agent_against(folder, *opponents):
    """The server's own side, in this process. Gives a function that makes a call."""
    async with session.begin(set_up(["mcp", *opponents], map="small", seed=1), folder) as match:
        match.guests[1] = agent = mcp_seat.McpSeat(match.loop.conversations[1])
        game = asyncio.create_task(match.play())
        game.add_done_callback(lambda _: agent.close(finished=True, winners=(), reason="over"))

        async def send(name, **arguments):
            made = ToolCall(name=name, arguments=json.dumps(arguments))
            return (await agent.call(made, None)).text

        yield send
        game.cancel()
        await game


@in_a_loop
async def test_calls_for_one_turn_never_run_in_the_next(tmp_path):
    async with agent_against(tmp_path, "bot:greedy") as send:
        await send("look")
        _, queued = await asyncio.gather(send("end_turn", notes=""), send("end_turn", notes=""))
        assert queued.startswith("Not run") and (await send("resign")).startswith("Not run")
        assert (await send("look")).startswith("Turn 2 ")


@in_a_loop
async def test_an_agent_meets_a_models_limits(tmp_path):
    async with agent_against(tmp_path, "bot:greedy") as send:
        answers = [await send("wait", unit="W9") for _ in range(5)]
        assert ["met a limit" in answer for answer in answers] == [False] * 4 + [True]


@in_a_loop
async def test_waiting_calls_are_answered_before_the_client_gives_up(server, tmp_path, monkeypatch):
    monkeypatch.setattr(mcp_seat, "PATIENCE", 0.2)
    release = threading.Event()
    server.hook = lambda body: release.wait(30) and None
    async with agent_against(tmp_path, server.player("chat"), "bot:greedy") as send:
        await send("end_turn", notes="")
        for answer in await asyncio.gather(send("look"), send("look")):
            assert "still moving" in answer
        release.set()
        monkeypatch.setattr(mcp_seat, "PATIENCE", 30)
        assert (await send("look")).startswith("Turn 2 ")
        assert "You are out" in await send("resign")


@in_a_loop
async def test_the_records_are_out_of_reach_until_the_game_ends(tmp_path):
    async with agent_against(tmp_path / "game", "bot:greedy") as send:
        await send("end_turn", notes="")
        await send("look")
        assert files_in(tmp_path) == {".lock", "in-progress"}
        kept = records_of(tmp_path / "game")
        assert str(kept.parent) not in (tmp_path / "game/in-progress").read_text()
        (tmp_path / "game").rename(tmp_path / "moved")
        await send("resign")
    assert files_in(tmp_path) == {".lock", "transcript.jsonl", "replay.json", "result.json"}
    assert verify(tmp_path / "moved").finished and not kept.exists()


@in_a_loop
async def pause_an_agents_game(folder):
    async with agent_against(folder, "bot:greedy") as send:
        await send("end_turn", notes="")
        await send("look")


def test_commands_find_a_paused_agents_game_and_keep_it_secret(cli, tmp_path, monkeypatch):
    pause_an_agents_game(tmp_path / "game")
    assert cli("verify", ".")[:2] == (0, "ok game: all actions, unfinished\n")
    assert len(gather([tmp_path])[0].withheld) == 1
    for reader in (["replay"], ["prompts", "show"]):
        assert "add --reveal" in cli(*reader, "game")[2]
        assert cli(*reader, "game", "--reveal")[0] == 0
    assert "already holds a match" in cli("match", "bot:greedy", "bot:random", "--out", "game")[2]
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path / "another"))
    for reader in ("verify", "replay", "resume"):
        assert "as the user who began it" in cli(reader, "game")[2]


def test_a_game_that_was_paused_in_the_open_is_hidden_on_resuming(tmp_path):
    pause_an_agents_game(tmp_path / "game")
    folder = shutil.copytree(records_of(tmp_path / "game"), tmp_path / "open")
    before = entries(folder)
    with Recorder.reopen(folder):
        assert files_in(folder) == {".lock", "in-progress"}
    assert entries(records_of(folder)) == before


@pytest.mark.slow
@in_a_loop
async def test_a_killed_server_loses_nothing(tmp_path):
    async with connect("mcp", "bot:greedy", "--map", "ford", "--out", tmp_path) as client:
        await call(client, "look")
        await call(client, "create_unit", unit_type="W", x=1, y=1)
        (server,) = (p for p in psutil.Process().children() if str(tmp_path) in p.cmdline())
        server.kill()
    async with connect("resume", tmp_path) as client:
        assert "W1 (1,1) 15 HP" in await call(client, "look")


@pytest.mark.slow
def test_a_server_that_is_never_used_records_nothing(tmp_path):
    done = run("mcp", "bot:greedy", cwd=tmp_path)
    assert (done.returncode, done.stdout, list(tmp_path.iterdir())) == (0, "", [])
