import json

import jsonschema
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from llm_arena.game.messages import Reply, ToolCall
from llm_arena.game.turns.tools import parse, schema
from tactics_engine import Ruleset
from tests.support.positions import position
from tests.support.tables import Played

RULES = Ruleset()


def read(name, arguments):
    return parse(ToolCall(name=name, arguments=arguments), RULES.tools, RULES)


def test_the_tools_are_those_of_the_contract():
    targeted = ["attack", "heal", "cure", "paralyze", "haste", "attack_buff", "defence_buff"]
    assert {name: schema(name, RULES)["required"] for name in RULES.tools} == {
        "create_unit": ["unit_type", "x", "y"],
        "move": ["unit", "x", "y"],
        "seize": ["unit"],
        "wait": ["unit"],
        **{name: ["unit", "target"] for name in targeted},
        "end_turn": ["notes"],
        "resign": [],
        "forecast": ["unit", "x", "y", "target"],
        "threats": [],
    }
    for name in RULES.tools:
        jsonschema.Draft202012Validator.check_schema(schema(name, RULES))


@pytest.mark.parametrize(
    ("arguments", "slips"),
    [
        ('{"unit": "W1", "x": 3, "y": 4}', ()),
        ('{"unit": "W1", "x": "3", "y": 4.0}', ("number_form", "number_form")),
        ('{"unit": " w1", "x": 3, "y": 4}', ("name_form",)),
        (json.dumps('{"unit": "W1", "x": 3, "y": 4}'), ("encoded_twice",)),
    ],
)
def test_harmless_slips_are_accepted_and_counted(arguments, slips):
    call = read("move", arguments)
    assert (call.problem, call.values, call.slips) == (None, {"unit": "W1", "x": 3, "y": 4}, slips)


def test_other_slips():
    assert read("threats", "").slips == ("empty_arguments",)
    assert read("end_turn", "{}").values == {"notes": ""}
    assert (
        read("create_unit", '{"unit_type": "warrior", "x": 0, "y": 0}').values["unit_type"] == "W"
    )
    assert read("heal", '{"unit": "a1", "target": "AA1"}').values == {"unit": "A1", "target": "aA1"}


@pytest.mark.parametrize(
    ("name", "arguments", "problem"),
    [
        ("fly", "{}", "unknown_tool"),
        ("move", '{"unit":', "bad_json"),
        ("move", "[1]", "bad_json"),
        ("move", "[" * 50_000, "bad_json"),
        ("move", '{"unit": "W1", "x": 1, "x": 2, "y": 0}', "bad_json"),
        ("move", "", "missing_field"),
        ("move", '{"unit": "W1", "x": true, "y": 0}', "bad_value"),
        ("move", '{"unit": "W1", "x": 2.5, "y": 0}', "bad_value"),
        ("move", '{"unit": "W1", "x": NaN, "y": 0}', "bad_value"),
        ("move", '{"unit": 1, "x": 1, "y": 0}', "bad_value"),
        ("attack", '{"unit": "W1", "target": "eW1", "x": 1}', "unknown_field"),
    ],
)
def test_what_has_no_single_reading_is_refused(name, arguments, problem):
    assert read(name, arguments).problem == problem


text = st.text(st.characters(), max_size=6) | st.sampled_from(
    ["W1", "eW1", "W", "3", "\ud800", "{{ 7*7 }}"]
)
values = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | text, st.lists, max_leaves=3
)
fields = st.sampled_from(["unit", "target", "x", "y", "unit_type", "notes"]) | text


@pytest.mark.slow
@settings(max_examples=300)
@given(
    st.sampled_from(RULES.tools) | text,
    st.dictionaries(fields, values, max_size=4).map(json.dumps) | text,
)
def test_any_call_gets_a_result_that_can_be_sent(name, arguments):
    call = ToolCall.model_construct(id="a", name=name, arguments=arguments, slips=())
    played = Played(position("W1 W2 b1"), Reply(calls=(call,)))
    (result,) = played.said("tool")
    assert 0 < len(result.encode()) < 2000
    assert all(message.encode() for message in played.said("user"))
