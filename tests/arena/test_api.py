import tomllib
from inspect import signature
from pathlib import Path

import pytest

import llm_arena
from llm_arena import InputError, leaderboard, play_match, run_tournament
from tactics_engine import bundled_map

BOTS = ["bot:greedy", "bot:random"]
FUNCTIONS = [getattr(llm_arena, name) for name in llm_arena.__all__ if name.islower()]


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: play_match("bot:greedy"), "players takes a list"),
        (lambda: play_match([object, "bot:greedy"]), "players takes .* or an OwnPlayer"),
        (lambda: play_match(BOTS, map=bundled_map("ford")), "map takes a name or a file"),
        (lambda: play_match(BOTS, rules={}), "rules takes a name or a file"),
        (lambda: play_match(BOTS, seed="x"), "seed takes a whole number"),
        (lambda: run_tournament("run", add="bot:greedy"), "add takes a list"),
        (lambda: leaderboard(["run"]), "folders takes a path"),
    ],
)
def test_an_argument_of_the_wrong_type_is_named(call, message):
    with pytest.raises(InputError, match=message):
        call()


@pytest.mark.parametrize("function", FUNCTIONS)
def test_every_argument_is_checked(function):
    first, *keywords = signature(function).parameters
    required = {"b": "bot:random"} if "b" in keywords else {}
    with pytest.raises(InputError, match=f"^{first} takes"):
        function(object(), **required)
    for name in keywords:
        with pytest.raises(InputError, match=f"^{name} takes"):
            function(BOTS if first == "players" else "run", **required | {name: object()})


def test_maps_and_rules_may_be_paths(tmp_path, tourney):
    field, rules = tmp_path / "field.csv", tmp_path / "rich.toml"
    field.write_text(bundled_map("ford").to_csv())
    rules.write_text("starting_gold = 900")
    assert play_match(BOTS, map=field, rules=rules, max_turns=1, out=tmp_path / "m").turns == 1
    assert "rich" in tourney(BOTS, {"rules": rules}).leaderboard.boards[0].title


def test_teams_are_given_by_seat(tmp_path):
    (tmp_path / "m.csv").write_text("h_1_1,b_1,p,b_2,h_2\np,p,p,b_3,h_3_1\n")
    options = {"map": tmp_path / "m.csv", "max_turns": 1}
    played = llm_arena.play_match(
        ["bot:greedy"] * 3, teams={1: 1, 3: 1}, out=tmp_path / "game", **options
    )
    assert played.winners == (1, 3)
    with pytest.raises(llm_arena.InputError, match="players 1 and 3 on one team"):
        llm_arena.Env([None] * 3, teams={1: 1, 3: 2}, **options).reset()


def test_a_wheel_would_hold_every_package():
    root = Path(__file__).parents[2]
    listed = tomllib.loads((root / "pyproject.toml").read_text())["tool"]["setuptools"]
    for name, folder in listed["package-dir"].items():
        for file in (root / folder).rglob("__init__.py"):
            package = ".".join([name, *file.parent.relative_to(root / folder).parts])
            assert package in listed["packages"]
