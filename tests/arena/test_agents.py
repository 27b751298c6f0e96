"""Agents: the user's code round a model."""

import asyncio
import json
import pickle
import re
import sys
import time
from collections import Counter
from copy import deepcopy
from functools import partial
from itertools import count
from pathlib import Path

import pytest

from llm_arena import (
    Agent,
    Env,
    InputError,
    MismatchError,
    OwnPlayer,
    play_match,
    resume_match,
    resume_tournament,
    verify,
)
from llm_arena.game.entries import FaultEntry, PlayEntry, PromptEntry, ReplyEntry, RequestEntry
from llm_arena.players.bots.greedy import Greedy
from llm_arena.players.own import own_player
from llm_arena.records.transcript import read_transcript
from llm_arena.runs.match import agents
from llm_arena.runs.match.lineup import find_own, resolve
from llm_arena.runs.scheduling import pool
from llm_arena.runs.spending.limiter import RequestLimiter
from llm_arena.ui.replay.loading import load_review
from tactics_engine import Game
from tests.support import script
from tests.support.positions import position
from tests.support.protocols import Chat
from tests.support.server import ADAPTERS, Http, Say, sign

EXAMPLES = Path(__file__).parents[2] / "examples"
PLANNER, BEST = f"{EXAMPLES}/plan_then_act.py:Planner", f"{EXAMPLES}/best_of_n.py:BestOfN"
PRICED = ("price_in=1", "price_out=2", "max_tokens=4000")
GAME = {"map": "courtyard", "seed": 1, "max_turns": 2}


def call(name, **arguments):
    function = {"name": name, "arguments": json.dumps(arguments)}
    return {"role": "assistant", "tool_calls": [{"type": "function", "function": function}]}


def entries(folder, kind):
    return read_transcript(folder / "transcript.jsonl").of(kind)


@pytest.fixture
def planning(server):
    """The server answers in words if it is offered no tools, and never twice the same."""
    numbers = count()

    def answer(body):
        has_acted = bool(re.search("tool_call_id|tool_use_id|function_call_output", str(body)))
        server.brain = lambda prompt, replies: script.ending_separately(prompt, has_acted)
        return None if "tools" in body else Say(text=f"Plan {next(numbers)}.")

    server.hook = answer


class Racer:
    """What it plays depends on its memory, and on which of three like requests came back first."""

    def __init__(self):
        self.heard = []

    async def play_turn(self, turn):
        async def listen():
            self.heard.append((await turn.generate(turn.messages))["content"])

        await asyncio.gather(listen(), listen(), listen())
        reply = await turn.generate(turn.messages, tools=turn.tools)
        turn.step(
            {**reply, "tool_calls": reply["tool_calls"][:-1] or call("threats")["tool_calls"]}
        )
        turn.step(call("end_turn", notes=f"{self.heard} {turn.random.random()}"))


@pytest.mark.parametrize("kind", ADAPTERS)
def test_the_planner_plays_through_every_adapter(kind, server, planning, tmp_path):
    server.demands_reasoning = False  # the plan's was signed for a request without tools
    player = f"{PLANNER},model={server.player(kind, *PRICED)}"
    result = play_match([player, "bot:random"], out=tmp_path, **GAME)
    tally = result.players[0]
    assert result.status == "finished" and not tally.faults and not tally.failures
    assert tally.requests == len(server.requests) == 6 and tally.cost > 0
    assert "Your last plan was: Plan 0." in json.dumps(server.requests[3])
    assert len(entries(tmp_path, PlayEntry)) == 4 and verify(tmp_path).finished


@pytest.mark.parametrize("kind", ADAPTERS)
def test_a_history_that_the_code_wrote_is_sent(kind, server, tmp_path):
    class Primed:
        async def play_turn(self, turn):
            turn.step(call("threats") | {"content": "First I look."})
            turn.step(await turn.generate(turn.messages, tools=turn.tools))

    server.demands_reasoning = False
    agent = Agent("primed", Primed, model=server.player(kind))
    assert play_match([agent, "bot:random"], out=tmp_path, **GAME).status == "finished"
    sent = json.dumps(server.requests[0])
    assert "First I look." in sent and sent.count("call00001") == 2


@pytest.mark.slow
def test_a_game_killed_at_any_line_resumes_the_same_and_buys_nothing_twice(server, tmp_path):
    numbers = count()

    def out_of_order(body):
        if "tools" in body:
            return None
        reply = Chat(sign, False).reply(body, [], f"Word {(n := next(numbers))}.")
        return Http(200, reply, delay=0.02 * (2 - n % 3))

    server.hook = out_of_order
    players = [Agent("racer", Racer, model=server.player("chat", *PRICED)), "bot:greedy"]
    whole = play_match(players, out=tmp_path / "whole", **GAME).dir
    lines = (whole / "transcript.jsonl").read_text().splitlines(keepends=True)
    types, total = [json.loads(line)["type"] for line in lines], len(server.requests)
    server.hook = lambda body: None if "tools" in body else Say(text="Late.")
    for cut in [n for n in range(2, len(lines)) if types[n - 1] in ("reply", "play", "turn")]:
        (folder := tmp_path / str(cut)).mkdir()
        (folder / "transcript.jsonl").write_text("".join(lines[:cut]))
        server.requests.clear()
        assert resume_match(folder, players=players).status == "finished"
        assert len(server.requests) == total - types[:cut].count("reply")
        assert max(Counter(each.digest for each in entries(folder, ReplyEntry)).values()) == 1
        assert (folder / "replay.json").read_text() == (whole / "replay.json").read_text()
        if not server.requests:  # so its memory, too, is the same
            assert entries(folder, PlayEntry) == entries(whole, PlayEntry)
    assert verify(folder).finished


@pytest.mark.parametrize("kind", ADAPTERS)
def test_an_agent_that_adds_nothing_sends_what_the_plain_model_does(kind, server, tmp_path):
    class Plain:
        async def play_turn(self, turn):
            while not turn.done:
                turn.step(await turn.generate(turn.messages, tools=turn.tools))

    server.brain, model = script.ending_separately, server.player(kind)
    for name, player in {"model": model, "agent": Agent("a", Plain, model=model)}.items():
        play_match([player, "bot:random"], out=tmp_path / name, **GAME)
    assert len(server.requests) == 8 and server.requests[:4] == server.requests[4:]


def test_an_agent_is_an_opponent_in_an_env_and_is_copied_with_its_memory(server, planning):
    with Env([f"{PLANNER},model={server.player('chat')}", None], **GAME) as env:
        env.reset()
        with deepcopy(env) as branch:
            for each in (branch, env):
                each.step(call("end_turn", notes=""))
    assert all("Your last plan was: Plan 0." in str(server.requests[n]) for n in (3, 6))


def test_a_pickled_env_holds_the_code_of_an_agents_file(server, planning, monkeypatch):
    player = f"{PLANNER},model={server.player('chat')}"
    with Env([player, None], **GAME) as env:
        env.reset()
        pickled = pickle.dumps(env)
    monkeypatch.delitem(sys.modules, own_player(player).strategy.__module__)  # as in a new process
    with pickle.loads(pickled) as branch:
        branch.step(call("end_turn", notes=""))
    assert "Your last plan was: Plan 0." in str(server.requests[3])


def test_best_of_n_plays_the_attack_that_forecasts_best():
    state = position("W1 . W2").state
    worth = partial(own_player(BEST).strategy().worth, view=Game(state).view(1))
    move, attack = call("move", unit="W1", x=1, y=0), call("attack", unit="W1", target="eW1")
    both = {"tool_calls": move["tool_calls"] + attack["tool_calls"]}
    assert worth(both) > worth(attack) == worth(move) == 0 > worth({"content": "Hm."})


def test_parallel_requests_keep_to_the_budget_and_are_kept_at_a_pause(server, tmp_path):
    player = (
        f"{BEST},model={server.player('chat', 'price_in=1', 'price_out=100', 'max_tokens=200')}"
    )
    paused = play_match([player, "bot:greedy"], out=tmp_path, budget=0.085, **GAME)
    assert paused.code == "budget" and 0 < paused.cost <= 0.085
    assert 0 < len(entries(tmp_path, ReplyEntry)) == len(server.requests) < 4
    assert resume_match(tmp_path, players=[BEST], budget=5).status == "finished"
    assert len(server.requests) == len(entries(tmp_path, RequestEntry)) == 8


def test_a_request_that_the_code_gives_up_is_still_recorded(server, tmp_path):
    class Hasty:
        async def play_turn(self, turn):
            asking = asyncio.create_task(turn.generate(turn.messages, tools=turn.tools))
            await asyncio.sleep(0)
            asking.cancel()
            turn.step(call("end_turn", notes=""))

    result = play_match([Agent("a", Hasty, model=server.player("chat"))] * 2, out=tmp_path, **GAME)
    assert sum(each.requests for each in result.players) == len(server.requests) == 4


def test_it_gets_a_models_refusals_and_limits(server, tmp_path):
    results = []

    class Stubborn:
        async def play_turn(self, turn):
            turn.step(await turn.generate(turn.messages, tools=turn.tools))
            while not turn.done:
                results.extend(turn.step(call("move", unit="Z9", x=0, y=0)))
            assert turn.step(call("end_turn", notes="")) == []

    server.queue += [Say([("end_turn", {"notes": ""})], stop="cut_off")] * 2
    players = [Agent("a", Stubborn, model=server.player("chat", "max_tokens=200")), "bot:greedy"]
    result = play_match(players, out=tmp_path, **GAME)
    assert result.status == "finished" and result.players[0].refused == len(results) == 8
    assert [each.kind for each in entries(tmp_path, FaultEntry)] == ["cut_off"] * 2
    lines = (tmp_path / "transcript.jsonl").read_text().splitlines(keepends=True)
    (cut := tmp_path / "cut").mkdir()
    (cut / "transcript.jsonl").write_text("".join(lines[:-1]))
    assert resume_match(cut, players=players).status == "finished" and len(server.requests) == 2


async def returns_early(turn):
    pass


async def raises(turn):
    raise KeyError("plan")


async def sends_text(turn):
    await turn.generate("Hello")


async def never_plays(turn):
    while not turn.done:
        try:  # noqa: SIM105
            await turn.generate(turn.messages)
        except Exception:
            pass


@pytest.mark.parametrize(
    ("play", "problem"),
    [
        (returns_early, "a: play_turn returned before the turn was over"),
        (raises, "a: its code raised KeyError('plan') in raises"),
        (sends_text, "a: generate takes a list of messages"),
        (never_plays, "a: it made 3 requests in one turn"),
    ],
)
def test_a_fault_in_the_code_pauses_the_game(play, problem, server, tmp_path, monkeypatch):
    monkeypatch.setattr(agents, "MOST_REQUESTS", 3)
    code = type("Code", (), {"play_turn": staticmethod(play)})
    result = play_match([Agent("a", code, model=server.player("chat")), "bot:greedy"], out=tmp_path)
    assert result.code == "player_error" and problem in result.reason


def test_code_that_goes_another_way_is_refused_and_buys_nothing(server, tmp_path):
    numbers = count()

    class Fickle:
        async def play_turn(self, turn):
            await turn.generate([turn.messages[0], {"role": "user", "content": f"{next(numbers)}"}])
            turn.step(call("end_turn", notes=""))

    server.hook = lambda body: Say(text="Yes.")
    players = [Agent("a", Fickle, model=server.player("chat")), "bot:greedy"]
    path = play_match(players, out=tmp_path, **GAME).dir / "transcript.jsonl"
    path.write_text(kept := "".join(path.read_text().splitlines(keepends=True)[:-1]))
    with pytest.raises(MismatchError, match="a has gone another way"):
        resume_match(tmp_path, players=players)
    assert len(server.requests) == 2 and path.read_text() == kept


def test_the_replay_shows_each_request_as_it_was_sent(server, planning, tmp_path):
    play_match([f"{PLANNER},model={server.player('chat')}", "bot:random"], out=tmp_path, **GAME)
    asked = [each for each in load_review(tmp_path).moments if each.status == "asked"]
    assert [(each.seat, each.turn) for each in asked] == [(1, 0)] * 3 + [(1, 1)] * 3
    for moment, body in zip(asked, server.requests, strict=True):
        shown = [said.text for said in moment.exchange.prompt if said.role in ("system", "user")]
        assert shown == [m["content"] for m in body["messages"] if m["role"] in ("system", "user")]
    assert asked[0].exchange.reply.text == "Plan 0." and asked[-1].spent[0].requests == 6
    parts = [key for prompt in entries(tmp_path, PromptEntry) for key in prompt.parts]
    assert len(parts) == len(set(parts))
    path = tmp_path / "transcript.jsonl"
    path.write_text(path.read_text().replace("carry out your plan", "win"))
    with pytest.raises(MismatchError, match="this prompt does not follow"):
        verify(path)


def test_an_agent_is_an_entrant_of_its_own():
    def of(code, model="ollama:m", **version):
        return resolve(Agent("a", code, model=model, **version)).fingerprint

    others = [of(Racer, version=2), of(Racer, "ollama:n"), resolve("ollama:m").fingerprint]
    others += [of(partial(Racer, n=n)) for n in (2, 4)]
    assert of(Racer) == of(Racer) and len({of(Racer), *others}) == 6


CELL = """
class Player:
    SAMPLES = 2
    def __init__(self, random=None, words="Plan."):
        self.words = words
    @staticmethod
    def is_idle(kind):
        return kind in {"wait", "end_turn"}
    async def play_turn(self, turn):
        turn.step(max([], key=lambda reply: 1))
    def next_action(self, view):
        return view.legal_actions()[0]
"""


def from_a_notebook(text):
    exec(text, cell := {"__name__": "cell"})
    return cell["Player"]


@pytest.mark.parametrize("player", [OwnPlayer, partial(Agent, model="ollama:m")])
def test_an_edited_class_in_a_notebook_is_another_entrant(player):
    def of(text):
        return resolve(player("a", from_a_notebook(text))).fingerprint

    edits = [("= 2", "= 3"), ("Plan", "Act"), ("wait", "move"), ("max", "min"), (": 1", ": 0")]
    assert of(CELL) == of(f"# A comment.\n{CELL}")
    assert len({of(CELL), *(of(CELL.replace(*each)) for each in edits)}) == 1 + len(edits)


def test_a_notebooks_player_is_known_by_the_fingerprint_that_format_2_gave_it():
    player = OwnPlayer("a", from_a_notebook(CELL))
    stored = resolve(player).model_copy(update={"fingerprint": "08c95ba04d33d274"})
    assert find_own(stored, [player]) is player.strategy


def test_a_changed_prompt_beside_the_class_is_another_entrant(tmp_path):
    source = (EXAMPLES / "plan_then_act.py").read_text()
    digests = set()
    for text in (source, source + "# A comment.\n", source.replace("five", "two")):
        (tmp_path / "a.py").write_text(text)
        digests.add(resolve(f"{tmp_path}/a.py:Planner,model=ollama:m").fingerprint)
    assert len(digests) == 2


def test_a_run_plays_agents_at_once_and_resumes(server, tourney, model):
    player = f"{BEST},name=best,model={server.player('chat', *PRICED)}"
    paused = tourney([player, "bot:greedy"], seeds=2, budget=0.06)
    assert paused.status == "paused"
    held = resume_tournament(paused.dir, budget=5, workers=1)
    assert "--player FILE.py:NAME" in held.reasons[0]
    result = resume_tournament(paused.dir, players=[player], budget=5, workers=1)
    assert result.status == "finished" and len(server.requests) == 4 * 2 * 4
    assert "best" in [row.name for row in result.leaderboard.players] and verify(result.dir)


@pytest.mark.slow
def test_a_worker_keeps_the_replies_on_their_way_when_a_run_is_stopped(
    server, tourney, monkeypatch
):
    async def three_then_none(limiter, seat, claim, acquire=RequestLimiter.acquire):
        limiter.stopping = next(numbers) >= 3
        return await acquire(limiter, seat, claim)

    numbers = count()
    monkeypatch.setattr(RequestLimiter, "acquire", three_then_none)
    monkeypatch.setattr(pool, "_WAITING_GAMES_A_CORE", 0.9)
    server.hook = lambda body: time.sleep(0.2)
    player = f"{BEST},model={server.player('chat')}"
    result = tourney([player, "bot:greedy"], {"workers": 2, "concurrency": 1})
    replies = [each for game in result.dir.glob("games/*") for each in entries(game, ReplyEntry)]
    assert result.status == "paused" and len(replies) == len(server.requests) == 3


def test_an_agent_takes_puzzles_and_is_exported(cli, server):
    player = f"{BEST},model={server.player('chat')}"
    status, out, _ = cli("puzzles", player, "--count", 1, "--workers", 1, "--out", "p")
    assert status == 0 and "BestOfN" in out and len(server.requests) >= 4
    assert cli("export", "p", "--out", "tables")[0] == 0


def test_no_file_has_code_run_unasked(cli, server):
    Path("mine.py").write_text((EXAMPLES / "best_of_n.py").read_text() + "open('ran', 'w').close()")
    player = f"mine.py:BestOfN,model={server.player('chat', *PRICED)}"
    Path("t.toml").write_text(f'players = ["{player}", "bot:random"]\nseeds = 1\n')
    status, _, errors = cli("tournament", "t.toml", "--dry-run")
    assert status == 2 and "asks to run the code" in errors and not Path("ran").exists()
    assert cli("tournament", "t.toml", "--dry-run", "--yes")[0] == 0
    Path("ran").unlink()
    errors = cli("match", player, "bot:random", "--max-turns", 1, "--budget", 0.001, "--out", "m")[
        2
    ]
    assert "resume m --player mine.py:BestOfN,model=" in " ".join(errors.split())
    assert "mine.py" not in Path("m/transcript.jsonl").read_text()
    assert "--player" in cli("resume", "m", "--budget", 1, "--yes")[2]
    assert cli("resume", "m", "--budget", 1, "--player", "mine.py:BestOfN")[0] == 0


@pytest.mark.parametrize(
    ("player", "problem"),
    [
        ("none.py:A", "Cannot read none.py"),
        (PLANNER[:-1], "Did you mean .*plan_then_act.py:Planner"),
        (PLANNER, "Planner needs a model"),
        (f"{PLANNER},model=bot:greedy", "needs a model on a server"),
        (f"{PLANNER},temperature=1", "takes name= and then model="),
        (Agent("a", Greedy, model="ollama:m"), "async def play_turn"),
    ],
)
def test_a_wrong_agent_is_explained(player, problem):
    with pytest.raises(InputError, match=problem):
        resolve(player)


def test_the_cost_of_an_own_player_is_unknown(tmp_path):
    result = play_match([OwnPlayer("mine", Greedy), "bot:random"], out=tmp_path, **GAME)
    assert [each.cost for each in result.players] == [None, 0] and result.cost is None
