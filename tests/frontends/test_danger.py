"""The damage that a person is warned of, and the colours that show it."""

import pytest

from llm_arena.ui.replay.scene import Scene
from llm_arena.ui.screens.tiles import LARGE, SMALL, Overlay, draw_tile
from llm_arena.ui.terminal import board
from llm_arena.ui.terminal.danger import danger_after, dangers_in_reach, indirect_threats
from tactics_engine import Action
from tests.support.positions import position
from tests.support.random_games import CLASSIC_TURNS, random_game


def danger(scene, *actions):
    view = scene.view(1)
    return danger_after(view, view.own_units[0], actions)


def told(scene):
    return danger(scene).in_words(scene.view(1))


def test_the_figure_is_what_the_attacks_then_do():
    scene = position(". . . . .\nB1 . . . K2\n. . R2 . .")
    warned = danger(scene)
    assert {each.forecast.modifiers[0] for each in warned.attacks} == {"charge", "flank"}
    scene.do("end_turn")
    for attack in warned.attacks:
        scene.do("move", scene.state.find(attack.enemy.ref).at, attack.enemy.at)
    hits = [scene.hit(attack.enemy.at, (0, 1))[0] for attack in warned.attacks]
    assert sum(hits) == warned.damage


def test_a_tile_holds_one_attacker_and_the_strongest_takes_it():
    assert told(position("W1 C2 W2 W2")) == "7 damage to its 15 HP (7 by eW2)"
    assert told(position("W2 . W1 . W2").set((2, 0), hp=14)) == (
        "14 damage to its 14 HP, so it DIES (7 by eW1, 7 by eW2)"
    )


def test_what_cannot_happen_or_is_not_known_is_no_danger():
    assert told(position("W1 W2").set((1, 0), paralysis=2)) == "no damage"
    assert told(position("B1 . . K2", fog=True)) == "no damage"
    assert told(position("B1 . . K2")) != "no damage"
    killing = position("W1 W2 . . . . . . . W2").set((1, 0), hp=1)
    assert danger(killing).attacks
    assert not danger(killing, Action("attack", (0, 0), (1, 0))).attacks


def test_the_facing_counts_and_dice_give_a_chance():
    scene = position("W1 . W2", extends="heights")
    ahead, away = (danger(scene, Action("face", (0, 0), None, way)) for way in ("right", "left"))
    assert 0 < ahead.damage < away.damage
    rolled = position("W1 . W2", extends="wartiles").set((0, 0), hp=7)
    assert 0 < danger(rolled).dies < 1 and told(rolled).startswith("about ")


def test_a_hasted_enemys_reach_is_told_apart():
    view = position("W1 . . . . . W2 S2").view(1)
    assert not danger_after(view, view.own_units[0]).attacks and (0, 0) in indirect_threats(view)


@pytest.mark.sample(2)
@pytest.mark.parametrize("rules", ["classic", *CLASSIC_TURNS])
def test_every_tile_in_reach_has_a_figure_under_any_rules(rules):
    hurt = 0
    for seed in range(4):
        for number, game in enumerate(random_game(seed, 240, rules=rules)):
            view = game.view(game.state.mover)
            for unit in view.own_units[:2] if number % 20 == 0 and view.to_move else ():
                dangers = dangers_in_reach(view, unit)
                assert list(dangers) == [unit.at, *view.destinations(unit)]
                hurt += any(each.damage for each in dangers.values())
    assert hurt


@pytest.mark.parametrize("size", [SMALL, LARGE])
def test_reach_is_never_blue_and_a_figure_keeps_its_tiles_width(size):
    view = position("K1 . f r w\nW2 t . W2 .").view(1)
    dangers = dangers_in_reach(view, view.own_units[0])
    for overlay in (Overlay(reach=dangers), Overlay(reach=dangers, dangers=dangers)):
        for at in dangers:
            lines = draw_tile(Scene.of(view), at, overlay, size, colour=True)
            assert {sum(len(part.text) for part in line) for line in lines} == {size.width}
            red, _, blue = lines[0][0].style.bgcolor.get_truecolor()
            assert red > blue


def test_the_printed_board_names_units_as_the_replay_does():
    rows = board.draw(position("W1 W1/t1 . W2").state).plain.splitlines()
    assert rows[:2] == ["   0    1     2   3", " 0 1:W1 1:W2t .   2:W1 "]
