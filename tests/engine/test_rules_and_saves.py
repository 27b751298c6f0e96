import ast
import sys
from pathlib import Path

import pytest

import tactics_engine
from tactics_engine import Ruleset, load_state, make_rules, save_state
from tactics_engine.errors import RulesError, SaveError
from tactics_engine.overrides import rules_to_dict
from tests.support.positions import position

EVERYTHING = {
    "starting_gold": 900,
    "headquarters_income": 1,
    "building_income": 20,
    "tower_income": 300,
    "headquarters_health": 7,
    "building_health": 8,
    "tower_health": 9,
    "damage_model": "hp_scaled",
    "max_units_per_player": 2,
    "unit_data": {
        "W": {"cost": 5, "movement": 1, "health": 40, "attack": 20, "defence": 0},
        "M": {"attack": {"adjacent": 1, "range": 30}},
    },
    "enabled_units": ["M", "W"],
    "terrain_move_cost": {"r": 0.1, "f": "1/3"},
    "charge_distance": "path",
    "forest_concealment": True,
    "hq_always_visible": True,
    "begin_first_turn": True,
}


def test_no_overrides_is_the_classic_game_with_every_optional_rule_off():
    rules = make_rules({})
    assert rules == Ruleset()
    assert not (rules.forest_concealment or rules.hq_always_visible or rules.begin_first_turn)
    assert (rules.terrain_move_cost, rules.charge_distance) == ((), "displacement")


def test_overrides_reach_the_game():
    game = position("M1 . W2 h1 b1 t1\nW1 . . h2 . .", **EVERYTHING)
    assert game.state.gold[1:] == [900 + 321, 900]
    assert [game.hp((x, 0)) for x in (3, 4, 5)] == [7, 8, 9]
    assert game.moves((0, 1)) == {(1, 1)}
    assert game.refusal("create_unit", None, (4, 0), "W") == "unit_limit"
    assert game.hit((0, 0), (2, 0)) == (30, 0)
    assert game.unit((2, 0)).hp == 10


def test_rules_survive_being_written_down():
    rules = make_rules(EVERYTHING)
    assert make_rules(rules_to_dict(rules)) == rules


def test_tools_follow_the_enabled_units():
    tools = make_rules({"enabled_units": ["M"]}).tools
    assert "paralyze" in tools
    assert not {"heal", "haste", "cancel"} & set(tools)


@pytest.mark.parametrize(
    ("overrides", "message"),
    [
        ({"startng_gold": 1}, "Did you mean 'starting_gold'"),
        ({"unit_data": {"W": {"defense": 1}}}, "Did you mean 'defence'"),
        ({"unit_data": {"M": {"attack": 3}}}, "adjacent, range"),
        ({"starting_gold": True}, "whole number"),
        ({"tower_health": 0}, "from 1"),
        ({"damage_model": "x"}, "'flat' or 'hp_scaled'"),
        ({"forest_concealment": "yes"}, "true or false"),
        ({"terrain_move_cost": {"w": 1}}, "Unknown key 'w'"),
        ({"terrain_move_cost": {"f": 0}}, "positive"),
        ({"terrain_move_cost": {"f": -1}}, "positive"),
        ({"enabled_units": []}, "unit codes"),
    ],
)
def test_bad_overrides_name_the_cause(overrides, message):
    with pytest.raises(RulesError, match=message):
        make_rules(overrides)


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda save: save.update(version=2), "Upgrade"),
        (lambda save: save.pop("format"), "not a save"),
        (lambda save: save.pop("turn"), "'turn' is missing"),
        (lambda save: save.update(mover=5), "mover cannot be 5"),
        (lambda save: save["players"][0]["units"][0].update(hp=99), "hp cannot be 99"),
        (lambda save: save["players"][0]["units"][0].update(at=[1, 0]), "not a possible tile"),
        (lambda save: save["players"][0].update(side=[1, 2]), "sides"),
    ],
)
def test_a_damaged_save_names_the_cause(damage, message):
    save = save_state(position("W1 w W2", fog=True).state)
    damage(save)
    with pytest.raises(SaveError, match=message):
        load_state(save)


def test_the_engine_imports_only_the_standard_library():
    imported = set()
    for path in Path(tactics_engine.__file__).parent.rglob("*.py"):
        for node in ast.walk(ast.parse(path.read_text())):
            if isinstance(node, ast.Import | ast.ImportFrom):
                names = (
                    [node.module]
                    if isinstance(node, ast.ImportFrom)
                    else [a.name for a in node.names]
                )
                imported |= {name.partition(".")[0] for name in names}
    assert imported - sys.stdlib_module_names == {"tactics_engine"}
