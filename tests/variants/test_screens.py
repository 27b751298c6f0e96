"""A person plays the variants."""

import pytest

from llm_arena.ui.replay.scene import Scene
from llm_arena.ui.replay.story import tell
from tactics_engine import SeededDice
from tests.support.positions import position, under
from tests.support.random_games import random_game
from tests.support.runs import replay
from tests.support.screens import header, in_a_loop, started

FATAL_SEED = next(seed for seed in range(99) if SeededDice(seed).roll([5 / 6, 1 / 6]))


def kinds(folder):
    return [each["action"]["kind"] for each in replay(folder)["actions"]]


@pytest.mark.slow
@in_a_loop
async def test_a_unit_attacks_from_a_height_and_then_chooses_its_facing(tmp_path):
    scene = position("W1/.^2 W2 .^3\nW2 W1 b1", extends="heights", max_turns=9)
    scene.tag((1, 0), "facing", "right")
    async with started(header(scene, "human", "bot:random"), tmp_path) as terminal:
        assert "►" in terminal.tile(1, 0) and terminal.tile(2, 0).split("|")[1][0] == "³"
        await terminal.click(0, 0)
        await terminal.click(1, 0)
        await terminal.see("With back hit, high")
        await terminal.press("enter")
        await terminal.see("Which way does it face?")
        await terminal.click_on("Face down")
        assert "▼" in terminal.tile(0, 0)
        await terminal.press("question_mark right")
        await terminal.see("Facing: an attack deals")
    assert kinds(tmp_path) == ["attack", "face"]


@pytest.mark.slow
@in_a_loop
async def test_odds_and_perils_are_shown_before_they_are_risked(tmp_path):
    scene = position("W1 d . W2\nW2 w w b1", extends="wartiles", max_turns=9)
    async with started(header(scene, "human", "bot:random"), tmp_path) as terminal:
        await terminal.click(0, 0)
        assert terminal.tile(2, 0).startswith("-")
        await terminal.press("right")
        await terminal.see("The way there takes 1 roll for a wound.")
        await terminal.click(0, 1)
        await terminal.see("Deals 6.5 on average")
        await terminal.see("to rout it")


@pytest.mark.slow
@in_a_loop
async def test_a_unit_that_dies_on_its_way_to_attack_is_put_down(tmp_path):
    rules = under(dangerous_terrain={"wound": 99})
    scene = position("K1 d d d d W2\nW1 w w w w b1", max_turns=9, **rules)
    game = header(scene, "human", "bot:random").model_copy(update={"seed": FATAL_SEED})
    async with started(game, tmp_path) as terminal:
        await terminal.click(0, 0)
        await terminal.click(5, 0)
        await terminal.press("enter")
        await terminal.see("Your unit died on the way.")
        assert "Target" not in terminal.words


@in_a_loop
async def test_standing_orders_are_in_the_menu(tmp_path):
    scene = position("W1 . . . . . . . W2", fog=True, max_turns=9, **under("standing_orders"))
    async with started(header(scene, "human", "bot:random"), tmp_path) as terminal:
        await terminal.click(0, 0)
        await terminal.click(0, 0)
        await terminal.click_on("Explore")
        assert "E" in terminal.tile(3, 0)
    assert kinds(tmp_path) == ["explore"]


@pytest.mark.slow
def test_every_event_of_a_variant_has_a_sentence():
    unworded = set()
    for seed in range(12):
        *_, game = random_game(seed, 400, rules="mixture")
        scene = Scene(game.state)
        unworded |= {e.type for step in game.steps for e in step.events if not tell([e], scene)}
    assert unworded <= {"turn_started", "earned", "game_ended"}
