"""The way from pointing and choosing to actions, without a screen."""

import asyncio
import random

import pytest

from llm_arena import verify
from llm_arena.runs.match import session
from llm_arena.runs.match.setup import set_up
from llm_arena.ui.screens.orders import Orders
from tests.support.positions import position
from tests.support.runs import replay
from tests.support.screens import header


def play(game, folder, take_turn):
    async def take_orders(person):
        orders = Orders(person.seat)
        orders.begin_turn()
        take_turn(orders)

    async def run():
        async with session.begin(game, folder) as match:
            match.people[0].take_orders = take_orders
            return await match.play()

    result = asyncio.run(run())
    assert result.status == "finished", result.reason
    return [each["action"]["kind"] for each in replay(folder)["actions"]]


def pick(orders, *points):
    for point in points:
        orders.click(point)


def choose(orders, words):
    labels = [choice.label for choice in orders.menu.choices]
    orders.step(0, next(index for index, label in enumerate(labels) if words in label))
    orders.confirm()


@pytest.mark.parametrize(
    ("caster", "target", "label"),
    [
        ("C1", "W1", "Heal"),
        ("C1", "W1", "Cure"),
        ("M1", "W2", "Paralyze"),
        ("S1", "W1", "Haste"),
        ("S1", "W1", "Attack buff"),
        ("S1", "W1", "Defence buff"),
    ],
)
def test_every_ability_is_cast_after_the_move_that_it_needs(caster, target, label, tmp_path):
    scene = position(f"{caster} . . . {target} . W2")
    scene.set((4, 0), hp=5, paralysis=2 * (label == "Cure"))

    def take_turn(orders):
        pick(orders, (0, 0))
        assert (4, 0) in {*orders.overlay.helped, *orders.overlay.targets}
        pick(orders, (4, 0))
        choose(orders, label)
        orders.resign()

    played = play(header(scene, "human", "bot:random"), tmp_path, take_turn)
    assert played == ["move", label.lower().replace(" ", "_"), "resign"]


def test_a_sighting_on_the_way_holds_the_attack_back(tmp_path):
    def take_turn(orders):
        pick(orders, (0, 0), (3, 0))
        choose(orders, "Attack from (2,0)")
        assert orders.notice == "Enemy Mage eM2 sighted. Your unit has yet to act."
        choose(orders, "Take the move back")
        orders.resign()

    scene = position("W1 . . W2 . M2", fog=True)
    assert play(header(scene, "human", "bot:random"), tmp_path, take_turn)[-1:] == ["resign"]
    assert "attack" not in str(replay(tmp_path)["actions"])


def test_a_rogue_is_told_its_chance_and_a_doomed_unit_its_fate(tmp_path):
    def take_turn(orders):
        pick(orders, (0, 0), (1, 0))
        assert orders.menu.choice.label.split("\n  ")[2:] == [
            "Takes 6: YOURS DIES",
            "15% to dodge that",
        ]
        orders.resign()

    scene = position("R1 W2").set((0, 0), hp=3)
    assert play(header(scene, "human", "bot:random"), tmp_path, take_turn) == ["resign"]


@pytest.mark.sample(2)
@pytest.mark.parametrize("seed", range(4))
def test_aimless_keys_play_a_sound_game(seed, tmp_path):
    rng = random.Random(seed)

    def take_turn(orders):
        def anywhere():
            pick(orders, rng.choice([each.at for each in orders.view.units] or [(0, 0)]))

        def wander():
            orders.step(rng.randint(-2, 2), rng.randint(-2, 2))

        keys = [orders.back, orders.next_stop, orders.build, orders.undo, orders.toggle_danger]
        keys += [anywhere, wander, orders.confirm] * 4
        for _ in range(80):
            if orders.view.to_move:
                rng.choice(keys)()
                assert orders.hint and orders.overlay
        orders.end_turn()

    game = set_up(["human", "bot:random"], map="courtyard", seed=seed, fog=seed > 0, max_turns=10)
    assert {"create_unit", "move"} < set(play(game, tmp_path, take_turn))
    assert verify(tmp_path).finished
