"""One slip in a reply is one fault: the calls that depended on it are skipped."""

import json
from random import Random

import pytest

from llm_arena.game.messages import Reply, ToolCall
from llm_arena.game.turns.calls import to_call
from tactics_engine import Game
from tactics_engine.dice import MedianDice
from tests.support.positions import Scene, position
from tests.support.random_games import random_game, some_action
from tests.support.tables import Played, call, reply

SLIPS = {
    "cut short": lambda c: {"arguments": c.arguments[:-1]},
    "unquoted": lambda c: {"arguments": c.arguments.replace('"', "")},
    "unreadable": lambda c: {"arguments": "{oops"},
    "another field": lambda c: {"arguments": c.arguments[:-1] + ', "why": "so"}'},
    "another tool": lambda c: {"name": f"do_{c.name}"},
    "off the board": lambda c: {"arguments": json.dumps(json.loads(c.arguments) | {"x": 99})},
    "nobody's name": lambda c: {"arguments": json.dumps(json.loads(c.arguments) | {"unit": "W99"})},
}


def spoiled(tool_call, slip):
    return tool_call.model_copy(update=SLIPS[slip](tool_call))


@pytest.mark.parametrize("slip", SLIPS)
def test_a_build_behind_a_refused_move_is_skipped(slip):
    calls = spoiled(call("move W1 1 0"), slip), call("create_unit W 0 0"), call("end_turn")
    played = Played(position("W1/b1 . . W2"), Reply(calls=calls))
    assert played.results[1:] == ["earlier_refusal", "react_first"] and played.tally.refused == 1


@pytest.mark.parametrize(
    ("board", "calls"),
    [
        ("W1/b1 . . . . W2", "move W1 4 0; create_unit W 0 0"),
        ("W1 W1 . W2", "move W1 9 0; move W2 0 0"),
        ("S1 b1 . W2", "create_unit B 1 0; haste S1 B2; move B2 2 0"),
        ("S1 . . W1 . W2", "wait W2; haste S1 W2; move W2 4 0"),
        ("A1 C2 W1 . W2", "attack A1 eC1; move W2 1 0"),
    ],
)
def test_what_follows_from_an_illegal_call_is_skipped(board, calls):
    scene = position(board, unit_data={"C": {"health": 1}})
    played = Played(scene, calls)
    assert played.tally.refused == 1 and played.results[-1] == "earlier_refusal"


@pytest.mark.parametrize(
    ("name", "arguments"),
    [
        ("move_unit", '{"unit_id": "W1", "to": [2, 0]}'),
        ("go", "W1 2 0"),
        ("wait", '{"unit": "W1", "x": 2, "y": 0}'),
    ],
)
def test_a_move_in_other_words_is_one_fault(name, arguments):
    later = reply("create_unit W 0 0; attack W1 eW1").calls
    played = Played(
        position("W1/b1 . . W2"), Reply(calls=(ToolCall(name=name, arguments=arguments), *later))
    )
    assert played.results[1:] == ["earlier_refusal"] * 2


def test_a_slip_after_a_roll_is_one_fault():
    calls = (
        call("attack W1 eW1"),
        spoiled(call("move W2 2 0"), "unreadable"),
        call("attack W2 eW1"),
    )
    played = Played(position("W1 W2 . W1 . W2", extends="wartiles"), Reply(calls=calls))
    assert played.results == ["accepted", "bad_json", "earlier_refusal"]


def test_a_refusal_knows_an_enemy_that_is_out_of_sight():
    scene = position(". W1 . . W2\nW1 o o o o", fog=True, explored=True)
    played = Played(scene, "move W1 0 0; attack W2 eW1")
    assert "eW1 is out of sight" in played.said("tool")[1]


@pytest.mark.parametrize("mistake", ["create_unit B 0 0", "move W2 0 1", "attack W2 eW1"])
def test_a_second_mistake_is_still_counted(mistake):
    calls = spoiled(call("move W1 1 0"), "cut short"), call(mistake)
    played = Played(position("W1/b1 . . W2\nw W1 . ."), Reply(calls=calls))
    assert played.tally.refused == 2


def test_one_unreadable_move_does_not_excuse_two_builds():
    calls = (
        spoiled(call("move W1 1 0"), "unreadable"),
        *reply("create_unit W 0 0; create_unit W 2 0").calls,
    )
    played = Played(position("W1/b1 . W1/b1 . W2", gold=999), Reply(calls=calls))
    assert played.results == ["bad_json", "earlier_refusal", "occupied"]


@pytest.mark.parametrize("seed", range(24))
@pytest.mark.sample(3)
def test_any_one_slip_in_a_legal_turn_is_one_fault(seed):
    random, tried = Random(seed), 0
    for game in random_game(seed, 400, fog=False):
        state = game.state
        if state.mover != 1 or (game.steps and game.steps[-1].action.kind != "end_turn"):
            continue
        plan, calls = Game(state), []
        for _ in range(30):
            action = some_action(plan.state, random)
            if action.kind not in ("cancel", "resign", "end_turn") and not plan.state.eliminated:
                calls.append(to_call(plan.view(1), action))
                plan.play(action, MedianDice())
            if plan.state.result:
                break
        if len(calls) > 1:
            index, slip = random.randrange(len(calls) - 1), random.choice(list(SLIPS)[:5])
            calls[index] = spoiled(calls[index], slip)
            played = Played(Scene(state), Reply(calls=tuple(calls)))
            assert played.tally.refused == 1, (
                slip,
                [(c.name, c.arguments, r) for c, r in zip(calls, played.results, strict=True)],
            )
            tried += 1
    assert tried


@pytest.mark.parametrize(
    ("calls", "cure"),
    [
        ("haste S1 W2; move W2 2 0; move W2 3 0", "call wait, then move"),
        ("wait W2; move W2 2 0", "moves before its action"),
        ("attack W2 eW1", "Move into range first"),
        ("move S1 1 0", "Move W2 off it first"),
        ("move W2 3 0; haste S1 W2", "To haste W2, first move to (1-2,0)."),
        ("haste W2 S1", "A Sorcerer can"),
    ],
)
def test_a_refusal_says_how_to_do_what_was_meant(calls, cure):
    assert cure in Played(position("S1 W1 . . . W2"), calls).said("tool")[-1]
