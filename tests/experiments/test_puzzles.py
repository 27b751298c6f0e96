import json
from collections import Counter

import pytest

from llm_arena import MismatchError, verify
from llm_arena.game.puzzles.making import GRADES, make_puzzle
from llm_arena.game.puzzles.search import proves, solve, winning_line
from llm_arena.game.puzzles.themes import THEMES
from llm_arena.game.turns.tools import TOOLS
from tactics_engine import Action, load_state
from tests.support.hostile import HOSTILE
from tests.support.positions import position
from tests.support.server import Say, error

pytestmark = [pytest.mark.slow, pytest.mark.xdist_group("puzzles")]
SEED, COUNT = 3, 48  # each theme, in each length and with each of its ideas


@pytest.fixture(scope="module")
def puzzles():
    return [make_puzzle(SEED, number) for number in range(COUNT)]


@pytest.fixture
def run(cli, puzzles, monkeypatch):
    monkeypatch.setattr("llm_arena.runs.kinds.puzzles.make_puzzles", lambda _, n: puzzles[:n])
    return lambda *more: cli("puzzles", "--seed", SEED, "--workers", 1, "--out", "run", *more)


def as_calls(solution):
    words = (call.split() for call in solution)
    calls = [
        (tool, dict(zip(TOOLS[tool].model_fields, rest, strict=True))) for tool, *rest in words
    ]
    return [*calls, ("end_turn", {"notes": ""})]


def test_puzzles_cover_every_theme_and_length_and_follow_from_the_seed(puzzles):
    assert Counter((p.theme, p.grade) for p in puzzles) == {
        (t, g): 2 for t in THEMES for g in GRADES
    }
    used = {call.split()[0] for puzzle in puzzles for call in puzzle.solution}
    assert used >= {"seize", "paralyze", "cure", "attack_buff", "defence_buff", "haste"}
    assert make_puzzle(SEED, 1) == puzzles[1] != make_puzzle(SEED + 1, 1)
    assert not any(load_state(puzzle.start).fog for puzzle in puzzles)


def test_every_solution_solves_its_puzzle_through_the_tools_and_passing_solves_none(
    run, puzzles, server, model
):
    solutions = iter(puzzles)
    server.hook = lambda body: Say(
        as_calls(next(solutions).solution if body["model"] == "key" else [])
    )
    status, out, _ = run(
        model("key"), model("idle"), "--count", COUNT, "--concurrency", 1, "--json"
    )
    key, idle = json.loads(out)["players"]
    assert (status, key["solved"], key["faults"], idle["solved"]) == (0, COUNT, {}, 0)
    assert (idle["low"], round(idle["high"], 3), idle["by_theme"]["haste"]["puzzles"]) == (
        0,
        0.074,
        6,
    )
    assert [each["solution"] for each in idle["failures"]] == [list(p.solution) for p in puzzles]
    prompts = [body["messages"][1]["content"] for body in server.requests[::2]]
    assert ["Win the game in this turn" in text for text in prompts] == [
        p.goal == "win" for p in puzzles
    ]


def test_the_search_needs_no_luck_and_tries_every_reply():
    lucky = position("R1 W2 C2\nS1 . .", gold=0).set((0, 0), hp=1, hasted=True).set((1, 0), hp=12)
    lucky.state.remove(lucky.unit((2, 0))), lucky.state.remove(lucky.unit((0, 1)))
    twice = (Action("attack", (0, 0), (1, 0)),) * 2  # the second blow comes only after an evade
    assert not proves(lucky.state, "win", twice) and solve(lucky.state, "win") is None
    assert proves(lucky.set((0, 0), hp=12).state, "win", twice)
    # The weak unit must step off the HQ for the strong one.
    crowded = position("W1/h2 W1 .\nW2 . .", gold=0).set((0, 0), hp=1)
    crowded.state.structure_hp[0] = 9
    assert [action.kind for action in winning_line(crowded.state)] == ["move", "move", "seize"]


def test_scores_rise_along_the_ladder(run):
    players = ("bot:random", "bot:greedy", "bot:tactician")
    random, greedy, tactician = json.loads(run(*players, "--count", COUNT, "--json")[1])["players"]
    assert random["score"] < 0.1 < greedy["score"] < tactician["score"]


def test_a_run_is_resumed_verified_and_reported_but_not_rated(run, cli, server, tmp_path):
    player = server.player("chat", f"name={HOSTILE}")
    server.hook = lambda body: (
        error(401) if len(server.requests) > 2 else Say([(HOSTILE, {}), *as_calls([])])
    )
    assert run(player, "--count", 4, "--concurrency", 1)[0] == 3
    server.hook = lambda body: Say(as_calls([]))
    status, out, _ = cli("resume", "run")
    assert status == 0 and "0/4, 0% (0-49%)" in out and "A solution: " in out
    page = (tmp_path / "run/report.html").read_text()
    assert "<script" not in page and page.count("/replay.html") == 4
    assert len(list(tmp_path.glob("run/games/*/replay.html"))) == 4 == verify("run").games
    assert "give no ratings" in cli("leaderboard", "run")[2]
    report = tmp_path / "run/report.json"
    report.write_text(report.read_text().replace('"solved": 0', '"solved": 4', 1))
    with pytest.raises(MismatchError, match="solved is recorded as 4"):
        verify("run")


def test_a_budget_gives_every_player_the_same_puzzles(run, server, model):
    server.hook = lambda body: Say(as_calls([]))
    options = ("price_in=100", "price_out=100", "max_tokens=200", "service_tier=default")
    players = [model(name, *options) for name in "ab"]
    status, out, _ = run(*players, "--count", COUNT, "--budget", 8, "--json")
    result = json.loads(out)
    a, b = (player["puzzles"] for player in result["players"])
    assert status == 3 and 1 < a == b < COUNT and result["cost"] <= 8


def test_a_pack_that_hides_the_goal_is_refused(run, server, cli, tmp_path):
    cli("prompts", "new", "mine")
    (tmp_path / "mine/turn.jinja").write_text("Play.{{ ' Win.' if adjudication.goal == 'win' }}")
    status, _, errors = run(server.player("chat", "prompt=mine"), "--count", 8)
    assert status == 2 and "does not state a puzzle's goal, 'hold'" in errors
