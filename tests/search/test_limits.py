"""Games at the edge of what the search accepts. CI runs these with the arrays' bounds checked."""

import json
import os

import numpy as np
import pytest

from llm_arena.search import best_turn, unmodelled
from llm_arena.search.kernel.jit import compiled, entry_point
from tactics_engine import Action, Game, load_state, save_state
from tests.search.test_kernel_rules import NoEvasion
from tests.support.positions import position

LARGEST, HUGE = 10**6, 10**12  # in a rules file, and in a save
SKIRMISH = """
    h1 C1 K1   .  .  .  R2 M2 b2
    b1 S1 W1/t .  t  .  B2 A2 m
    m  A1 M1   .  .  W2 C2 S2 h2
"""


def play_turns(state, turns=2, effort=600):
    """Each side searches in turn. The engine refuses any order that is not legal."""
    game = Game(load_state(save_state(state)))
    assert not unmodelled(game.state)
    for _ in range(turns):
        if game.state.result:
            break
        seat = game.state.mover
        found = best_turn(game.view(seat), effort)
        assert 0 <= found.chance <= 1
        for action in found.actions:
            if not (game.state.fog and game.view(seat).check(action)):  # an ambush spoils a plan
                game.play(action, NoEvasion())


def armies(each, side=30, kinds="W"):
    cells = ["."] * side**2
    cells[:2], cells[-2:] = ["h1", "b1"], ["b2", "h2"]
    for number in range(each):
        kind = kinds[number % len(kinds)]
        cells[2 + number], cells[-3 - number] = f"{kind}1", f"{kind}2"
    return "\n".join(" ".join(cells[at : at + side]) for at in range(0, side**2, side))


@compiled
def item(array, index):
    return array[index]


@entry_point
def read(array, index):
    return item(array, index)


if os.environ.get("NUMBA_BOUNDSCHECK") == "1":

    @pytest.mark.parametrize("index", [3, -9])
    def test_bounds_are_checked_where_that_is_asked_for(index):
        with pytest.raises(IndexError):
            read(np.zeros(3), index)


@pytest.mark.slow
def test_it_plays_where_a_mirror_would_have_too_many_structures():
    rows = [["t1"] * 40 if y < 15 else ["."] * 40 for y in range(50)]
    rows[0][:2], rows[-1][-1] = ["h1", "b1"], "h2"
    play_turns(position("\n".join(map(" ".join, rows)), fog=True).state, effort=50)


def test_it_refuses_a_save_with_too_many_units_before_the_game(cli, tmp_path):
    (tmp_path / "save.json").write_text(json.dumps(save_state(position(armies(260)).state)))
    status, _, errors = cli(
        "match", "bot:level-5", "bot:greedy", "--from", "save.json", "--out", "m"
    )
    assert status == 2 and "more than 500 units" in " ".join(errors.split())
    assert not (tmp_path / "m").exists()


def test_the_units_that_can_yet_be_bought_count():
    state = position(armies(310), max_units_per_player=200).state
    for unit in state.army(2)[1:]:
        state.remove(unit)
    assert "more than 500 units" in unmodelled(state)


@pytest.mark.slow
@pytest.mark.parametrize("fog", [False, True])
def test_it_plays_the_most_units_with_the_most_orders(fog):
    scene = position(armies(250, kinds="SSSW"), fog=fog, gold=5000)
    for unit in scene.state.army(1):
        scene.set(unit.at, hasted=True)
    play_turns(scene.state, turns=1, effort=1)


@pytest.mark.slow
@pytest.mark.parametrize("fog", [False, True])
def test_it_plays_the_largest_map_with_the_most_structures(fog):
    text = armies(30, side=128, kinds="WSAK").replace(". . . . . . . . ", "t . . . . . . . ", 996)
    scene = position(text, fog=fog)
    assert scene.state.board.structures.bit_count() == 1000
    play_turns(scene.state, turns=1, effort=1)


@pytest.mark.parametrize("turns", [128, 200, 999, HUGE])
@pytest.mark.parametrize("counter", ["paralysis", "attack_buff", "defence_buff", "cooldowns"])
def test_an_effect_of_any_length_is_a_long_one(counter, turns):
    def turn_with(length):
        scene = position(SKIRMISH)
        value = (("haste", length), ("paralyze", length)) if counter == "cooldowns" else length
        for at in ((1, 1), (2, 2), (7, 0), (7, 2)):
            scene.set(at, **{counter: value})
        return best_turn(Game(load_state(save_state(scene.state))).view(1), 300)

    assert turn_with(turns) == turn_with(100)


@pytest.mark.parametrize("fog", [False, True])
def test_it_plays_a_save_with_the_largest_numbers(fog):
    scene = position(SKIRMISH, fog=fog, gold=HUGE // 2)
    scene.do("move", (2, 0), (4, 0))
    scene.set((4, 0), trip=scene.unit((4, 0)).trip._replace(run_up=HUGE))
    scene.state.structure_hp[scene.tile((2, 1))] = HUGE
    scene.state.turn, scene.state.built[2] = HUGE - 5, HUGE - 50
    play_turns(scene.state)


@pytest.mark.parametrize("fog", [False, True])
@pytest.mark.parametrize("value", [0, LARGEST])
@pytest.mark.parametrize("field", ["cost", "movement", "health", "attack", "defence"])
def test_it_plays_the_least_and_the_largest_rules(field, value, fog):
    units = {kind: {field: max(value, int(field == "health"))} for kind in "WMCAKRSB"}
    if field == "attack":
        units["M"] = units["S"] = {field: {"adjacent": value, "range": value}}
    sites = {f"{kind}_income": LARGEST for kind in ("headquarters", "building", "tower")}
    state = position(SKIRMISH, fog=fog, gold=HUGE // 10, unit_data=units, **sites).state
    state.odds = {1: 10_000, 2: 1}
    play_turns(state, effort=200)


def test_a_hint_may_hold_anything():
    view = position(SKIRMISH, gold=300).view(1)
    buy, move = Action("create_unit", None, (0, 1), "W"), Action("move", (0, 1), (3, 0))
    odd = Action("create_unit", (2, 0), (7, 2), "nothing")
    for hint in ([*[buy] * 1499, move], [odd]):
        assert not view.check(best_turn(view, 10, hint=hint).actions[0])
