"""`orders` through Env, agents, MCP and the records. No opponent learns a secret by any of them."""

import asyncio
import copy
import json
import pickle
from dataclasses import replace

import pytest

from llm_arena import Agent, Env, play_match, resume_match, verify
from llm_arena.game.messages import ToolCall
from llm_arena.runs.match import mcp_seat, session
from llm_arena.runs.match.setup import set_up
from tactics_engine import load_state, save_state
from tests.arena.test_agents import call
from tests.support.orders import secret_starts
from tests.support.random_games import random_game
from tests.support.runs import replay

pytestmark = pytest.mark.filterwarnings("ignore:The map long-march lacks")
SEEDS = (1, 2)  # which decide what the random bot does in secret


@pytest.fixture(params=["army", "orders"])
def start(request, tmp_path):
    return secret_starts(tmp_path)[request.param]


def differ(folder):
    first, second = (replay(folder / str(seed))["actions"] for seed in SEEDS)
    return first != second


def test_an_env_and_its_copies_show_the_same_whatever_was_secret(start, tmp_path):
    seen = []
    for seed in SEEDS:
        with Env(["bot:random", None], out=tmp_path / str(seed), **start) as env:
            first = env.reset(seed)
            copies = copy.deepcopy(env), pickle.loads(pickle.dumps(env))
            shown = [first, *(each.observe() for each in copies)]
            seen.append([replace(each, view=repr(each.view)) for each in shown])
    assert seen[0] == seen[1] and seen[0][0].action is None and differ(tmp_path)


def test_a_copy_of_an_env_plays_the_round_as_the_original_does(tmp_path):
    with Env(["bot:random", None], **secret_starts(tmp_path)["orders"]) as env:
        env.reset(1)
        env.step(call("end_turn", notes=""))
        branches = env, copy.deepcopy(env), pickle.loads(pickle.dumps(env))
        told = [each.step(call("end_turn", notes="")).messages for each in branches]
    assert told[0] == told[1] == told[2] and "Order of" in told[0][1]["content"]


def test_an_agent_is_shown_the_same_whatever_was_secret(start, server, tmp_path):
    seen = []

    class Watcher:
        async def play_turn(self, turn):
            seen.append((repr(turn.view), turn.messages, turn.tools))
            turn.step(call("resign"))

    for seed in SEEDS:
        agent = Agent("watcher", Watcher, model=server.player("chat"))
        play_match(["bot:random", agent], seed=seed, out=tmp_path / str(seed), **start)
    assert len(seen) == 2 and seen[0] == seen[1] and differ(tmp_path)


def test_an_mcp_agent_is_told_the_same_whatever_was_secret(start, tmp_path, capsys):
    async def answers(seed):
        header = set_up(["bot:random", "mcp"], seed=seed, **start)
        async with session.begin(header, tmp_path / str(seed)) as match:
            match.guests[2] = agent = mcp_seat.McpSeat(match.loop.conversations[2])
            playing = asyncio.create_task(match.play())
            calls = [("look", {}), ("rules", {}), ("recruit", {"unit_type": "W"}), ("look", {})]
            calls += [("charge", {"unit": "W1", "target": "eW1"}), ("look", {}), ("resign", {})]
            told = [
                await agent.call(ToolCall(name=name, arguments=json.dumps(fields)), None)
                for name, fields in calls[:-1]
            ]
            resigning = asyncio.create_task(
                agent.call(ToolCall(name="resign", arguments="{}"), None)
            )
            await playing
            resigning.cancel()
        return agent.instructions, told

    first, second = (asyncio.run(answers(seed)) for seed in SEEDS)
    assert first == second and differ(tmp_path)
    assert sum(each.is_error for each in first[1]) == 1


def test_a_spectator_is_told_the_round_apart_from_the_last_turn(cli, server, tmp_path):
    server.brain = lambda prompt, replies: [("end_turn", {"notes": ""})]
    options = "--from", secret_starts(tmp_path)["orders"]["start_from"], "--max-turns", 2
    out = cli("match", "bot:greedy", server.player("chat"), *options)[1]
    turn, together = out.split("Turn 2: all players")
    assert "1 request" in turn and "moves from" not in turn
    assert "Orders: " in together and "Movement: " in together


def test_a_turns_cost_is_its_own_when_a_seat_has_several_in_a_round(cli, server):
    def brain(prompt, replies):
        army = [("recruit", {"unit_type": "W"})] * 2 if "Recruit your whole" in prompt else []
        return [*army, ("end_turn", {"notes": ""})]

    server.brain = brain
    out = cli("match", server.player("chat"), "bot:greedy", "--rules", "orders", "--max-turns", 1)[
        1
    ]
    assert out.count("  1 request, ") == len(server.requests) > 2


def test_every_position_can_be_saved():
    for game in random_game(1, 60, rules="orders"):
        assert load_state(save_state(game.state)) == game.state


@pytest.mark.sample(2)
@pytest.mark.parametrize("kind", ["deploy", "advance", "recruit", "end_turn"])
def test_a_game_goes_on_from_the_middle_of_any_stage(kind, tmp_path):
    players = ["bot:greedy", "bot:random"]
    play_match(players, rules="orders", seed=1, max_turns=3, out=tmp_path / "whole")
    actions = replay(tmp_path / "whole")["actions"]
    at = 1 + [n for n, each in enumerate(actions) if each["action"]["kind"] == kind][1]
    result = play_match(players, start_from=tmp_path / "whole", at=at, out=tmp_path / "later")
    assert result.status == "finished" and verify(tmp_path / "later").finished

    lines = (tmp_path / "whole/transcript.jsonl").read_text().splitlines(keepends=True)
    cut = next(n for n, line in enumerate(lines) if json.loads(line).get("index") == at - 1)
    (tmp_path / "cut").mkdir()
    (tmp_path / "cut/transcript.jsonl").write_text("".join(lines[: cut + 1]))
    assert resume_match(tmp_path / "cut").status == "finished"
    assert replay(tmp_path / "cut")["actions"] == actions and verify(tmp_path / "cut").finished
