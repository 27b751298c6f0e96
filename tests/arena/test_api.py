from inspect import signature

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
    with pytest.raises(InputError, match=f"^{first} takes"):
        function(object())
    for name in keywords:
        with pytest.raises(InputError, match=f"^{name} takes"):
            function(BOTS if function is play_match else "run", **{name: object()})


def test_maps_and_rules_may_be_paths(tmp_path, tourney):
    field, rules = tmp_path / "field.csv", tmp_path / "rich.toml"
    field.write_text(bundled_map("ford").to_csv())
    rules.write_text("starting_gold = 900")
    assert play_match(BOTS, map=field, rules=rules, max_turns=1, out=tmp_path / "m").turns == 1
    assert "rich" in tourney(BOTS, {"rules": rules}).leaderboard.boards[0].title
