"""`play`, at 80x24, through keys and clicks."""

import asyncio
import threading

import pytest
from textual.widgets import Button

from llm_arena import verify
from llm_arena.runs.match import session
from llm_arena.runs.match.setup import set_up
from llm_arena.ui.screens import game
from tests.support.hostile import HOSTILE, MARKUP, is_inert
from tests.support.positions import position
from tests.support.runs import entries, replay
from tests.support.screens import Terminal, header, in_a_loop, seated, started
from tests.support.server import Say, error

YOUR_MOVE = "picks this unit up"
APART = """
    W1 b1 h1 . . . . . .
    .  .  .  . . . . . .
    """ + "\n".join([". . . . . . . . ."] * 5) + "\n. . . . . . h2 b2 K2"  # fmt: skip


def passive(server, *options):
    server.brain = lambda prompt, replies: [("end_turn", {"notes": "secret notes"})]
    return server.player("chat", *options)


def kinds(folder):
    return [each["action"]["kind"] for each in replay(folder)["actions"] if each["seat"] == 1]


@in_a_loop
async def test_a_game_is_played_to_its_end_by_keys(server, tmp_path):
    scene = position("h1 b1 . . h2 b2", fog=True, gold=400, max_turns=9)
    async with started(header(scene, "human", passive(server)), tmp_path) as terminal:
        await terminal.press("enter up")
        assert "> Barbarian 400" in terminal.words
        await terminal.press("enter e")
        await terminal.see("Turn 2/9")
        await terminal.see(YOUR_MOVE)
        await terminal.press("enter right right right enter")
        assert "Seize the HQ 30 HP left to take" in terminal.words
        await terminal.press("enter e y")
        for turn in (3, 4):
            await terminal.see(f"Turn {turn}/9")
            await terminal.see(YOUR_MOVE)
            assert "secret" not in terminal.text
            await terminal.press("enter enter enter" + " e y" * (turn == 3))
        await terminal.see("You win!")
        await terminal.press("w down right")
        await terminal.see("Notes secret notes")
    assert (terminal.result.winners, terminal.result.reason) == ((1,), "hq_capture")
    assert verify(tmp_path).finished


@pytest.mark.slow
@in_a_loop
async def test_the_mouse_aims_and_the_forecast_is_what_happens(tmp_path):
    scene = position("K1 . . . W2 .\n. . . . . W2")
    async with started(header(scene, "human", "bot:greedy"), tmp_path) as terminal:
        await terminal.click(0, 0)
        marks = {x: terminal.tile(x, 0)[0] for x in range(6)}
        assert marks == {0: ">", 1: "+", 2: "+", 3: "+", 4: "x", 5: " "}
        await terminal.click(4, 0)
        forecast = "Attack from (3,0) Deals 8: 7 HP left Takes 6: 12 HP left With charge"
        assert forecast in terminal.words
        await terminal.click(4, 0, button=3)
        assert "Attack from" not in terminal.words
        await terminal.click(4, 0)
        await terminal.click_on("Attack from (3,0)")
        assert (terminal.tile(3, 0), terminal.tile(4, 0)) == (">K1✓ | 12  ", " eW1 | 7   ")
        await terminal.click_on("End turn")
        await terminal.see("You lose")


@pytest.mark.slow
@in_a_loop
async def test_danger_undo_wait_and_the_warning(tmp_path):
    scene = position("W1 . . . . . . W2\nb1 . . . . . . .")
    async with started(header(scene, "human", "bot:greedy"), tmp_path) as terminal:
        await terminal.click(7, 0)
        assert [x for x in range(8) if "!" in terminal.tile(x, 0)] == [3, 4, 5, 6, 7]
        await terminal.press("tab d enter right right right")
        assert [x for x in range(8) if "-7" in terminal.tile(x, 0)] == [3]
        assert "There W1 risks 7 damage to its 15 HP (7 by eW1)." in terminal.words
        await terminal.press("d left left enter")
        assert "-7" not in terminal.text and "W1✓" in terminal.tile(1, 0)
        await terminal.press("u escape e")
        assert "1 unit can still move or act: W1" in terminal.words
        assert "build with your 250 gold" in terminal.words
        await terminal.press("enter w b up enter")  # the default answer keeps the turn
        assert "it costs 400 and you have 250 gold" in terminal.words
    assert kinds(tmp_path) == ["wait"]


@pytest.mark.slow
@in_a_loop
async def test_a_thinking_model_leaves_the_screen_alive_and_tells_nothing(server, tmp_path):
    release = threading.Event()
    server.hook = lambda body: len(server.requests) == 3 and release.wait(30) and None
    server.queue += [
        error(529),
        Say([("create_unit", {"unit_type": "A", "x": 7, "y": 7})], "secret words"),
    ]
    model = passive(server, f"name={HOSTILE}", "price_in=3", "price_out=15")
    async with started(header(position(APART, fog=True), "human", model), tmp_path) as terminal:
        await terminal.press("e y")
        await terminal.see("0:01")
        assert "Cost $0.0123" in terminal.words and MARKUP in terminal.words
        await terminal.press("right right")
        assert "Your HQ (2,0)" in terminal.words
        release.set()
        await terminal.see(YOUR_MOVE)
        board = terminal.text
        await terminal.press("l")
        for shown in (board, terminal.text):
            assert "Turn 2" in shown and is_inert(shown)
            assert not any(
                word in shown for word in ("secret", "thought", "Arc", "Kni", "eA", "eK")
            )
    assert "Archer" in str(entries(tmp_path, "message"))


@pytest.mark.slow
@in_a_loop
async def test_the_others_moves_are_shown_one_by_one_until_skipped(tmp_path, monkeypatch):
    monkeypatch.setattr(game, "PACE", 1000)
    scene = position("B1 . . W2\n. . . W2")
    async with started(header(scene, "human", "bot:greedy"), tmp_path) as terminal:
        await terminal.press("e y")
        await terminal.see("Enter skips.")
        assert "20" in terminal.tile(0, 0)
        await terminal.press("enter")
        await terminal.see(YOUR_MOVE)
        assert "20" not in terminal.tile(0, 0)


@pytest.mark.slow
@in_a_loop
async def test_quitting_in_mid_turn_resumes_there(tmp_path):
    scene = position(APART, fog=True)
    async with started(header(scene, "bot:greedy", "human"), tmp_path) as terminal:
        await terminal.see(YOUR_MOVE)
        await terminal.press("enter up enter")
        before = [terminal.tile(x, y)[1:5] for x in range(9) for y in range(8)]
        await terminal.press("q q")
    assert terminal.result.status == "paused"
    async with seated(session.reopen(tmp_path)) as terminal:
        await terminal.see("Your Knight K1 moves from (8,7) to (8,6).")
        assert [terminal.tile(x, y)[1:5] for x in range(9) for y in range(8)] == before
        await terminal.press("u q r")
        await terminal.see("You lose")
        await terminal.press("b")
        assert "K1" in terminal.tile(8, 7)
    assert terminal.result.reason == "resignation" and verify(tmp_path).finished


@pytest.mark.slow
@pytest.mark.parametrize("fog", [True, False])
@in_a_loop
async def test_two_people_share_a_keyboard(fog, tmp_path):
    people = "human,name=one", "human,name=two"
    async with started(header(position(APART, fog=fog), *people), tmp_path) as terminal:
        for name, own, other in [("P1 one", " W1", "eK1"), ("P2 two", " K1", "eW1")] * 2:
            if fog:
                await terminal.see(f"Hand the keyboard to {name}")
                await terminal.press("enter")
                assert "Hand the" in terminal.text and own not in terminal.text
                await terminal.press("space")
            await terminal.see(f"{name} Turn")
            await terminal.see(YOUR_MOVE)
            assert own in terminal.text and (other[1:] in terminal.text) != fog
            await terminal.press("e y")


@pytest.mark.slow
@pytest.mark.parametrize(
    ("map", "seat", "told"),
    [("crossfire", 3, "allied with player 1"), ("four-winds", 4, "last HQ or last unit is out")],
)
@in_a_loop
async def test_any_seat_of_a_large_game_scrolls_into_view(map, seat, told, tmp_path):
    players = ["human" if each == seat else "bot:greedy" for each in range(1, 5)]
    async with seated(session.begin(set_up(players, map=map, seed=1), tmp_path)) as terminal:
        await terminal.see(told)
        await terminal.press("s")
        await terminal.see("units that you can buy")
        assert f"|P{seat}|" in terminal.text and ">/Bl" in terminal.text
        await terminal.press("up " * 15 + "left " * 15)
        assert "(0,0)" in terminal.words and terminal.tile(0, 0).startswith(">")


@pytest.mark.slow
@in_a_loop
async def test_double_clicks_neither_skip_nor_break_the_hand_over(tmp_path):
    scene = position("W1 . . . . . W2 . . . . . W3", fog=True, max_turns=1)
    async with started(header(scene, "human", "human", "bot:random"), tmp_path) as terminal:
        await terminal.see("Hand the keyboard to P1")
        for _ in range(2):
            terminal.app.screen.query_one(Button).press()
        await terminal.see(YOUR_MOVE)
        await terminal.press("e")
        place = terminal.find("End it anyway")
        await terminal.pilot.click(offset=place)
        await terminal.see("Hand the keyboard to P2")
        await terminal.pilot.click(offset=place)
        await terminal.pilot.pause()
        await terminal.click_on("Nobody else is looking")
        await terminal.see(YOUR_MOVE)
        await terminal.press("e y")
        await terminal.see("See the board")
        await terminal.press("b")
        assert " W1" in terminal.text


@pytest.mark.slow
@in_a_loop
async def test_a_player_who_is_out_watches_to_the_end(server, tmp_path):
    release = threading.Event()
    server.hook = lambda body: release.wait(30) and None
    scene = position("W1 . . . W2 . . . W3", max_turns=2)
    async with started(header(scene, "human", passive(server), "bot:greedy"), tmp_path) as terminal:
        await terminal.press("q r")
        await terminal.see("You are out, and can watch to the end.")
        assert terminal.tile(8, 0).startswith(" eW2₃")
        release.set()
        await terminal.see("Watch the replay")
        await terminal.press("b")
        assert "eW2₃" in terminal.text and "eW2₃" not in terminal.tile(8, 0)


@pytest.mark.slow
@in_a_loop
async def test_fog_and_what_was_last_seen_need_no_colour(tmp_path, monkeypatch):
    monkeypatch.setenv("NO_COLOR", "1")
    scene = position(". . . . . B1 . t . . . .", fog=True)
    async with started(header(scene, "human", "bot:random"), tmp_path) as terminal:
        assert terminal.tile(7, 0) == " /Tw\\| |__|"
        await terminal.press("enter left left enter")
        assert (terminal.tile(7, 0), terminal.tile(8, 0)) == ("░/Tw\\|░|__|", "     |  ?  ")
        await terminal.click(7, 0)
        assert "As last seen" in terminal.words


@pytest.mark.slow
@in_a_loop
async def test_help_and_prices_come_from_the_rules(tmp_path):
    scene = position("W1 b1 . W2", tower_health=77, unit_data={"W": {"cost": 123}})
    async with started(header(scene, "human", "bot:random"), tmp_path) as terminal:
        await terminal.press("b")
        assert "Warrior 123" in terminal.words
        await terminal.press("question_mark right end")
        assert "Tower: HP 77" in terminal.words
        await terminal.press("right")
        assert "Warrior, 123 gold" in terminal.words


@in_a_loop
async def test_an_outage_closes_the_screen_and_pauses(server, tmp_path):
    server.queue.append(error(401, "Bad key."))
    async with started(header(position(APART), "human", passive(server)), tmp_path) as terminal:
        await terminal.press("e")
        await terminal.pilot.press("y")
        while terminal.app.return_code is None:
            await asyncio.sleep(0.02)
    assert terminal.result.status == "paused" and "Bad key" in terminal.result.reason


@in_a_loop
async def test_a_tick_that_comes_after_the_screen_has_closed_does_nothing(tmp_path):
    scene = position("W1 . . W2")
    async with session.begin(header(scene, "human", "bot:greedy"), tmp_path) as match:
        app = game.GameApp(match)
        async with app.run_test(size=(80, 24)) as pilot:
            await Terminal(pilot).see("Reinforce Tactics")
        app._tick()
        assert (await app.stop_match("The test left.")).reason == "The test left."


@pytest.mark.slow
@in_a_loop
async def test_a_person_can_review_their_mistakes_after_the_game(tmp_path):
    scene = position("h1 . W2 . . W1 . h2", headquarters_health=15)
    async with started(header(scene, "human", "bot:tactician"), tmp_path) as terminal:
        await terminal.press("e y")
        await terminal.see("Review your mistakes (m)")
        await terminal.press("m")
        await terminal.see("Blunder: by what it knew")
        assert "1. move W1 7 0" in terminal.words and "chance of winning" in terminal.text
        await terminal.press("right")
        assert "W1" in terminal.tile(7, 0)
        await terminal.press("t")
        assert "W1" in terminal.tile(5, 0)
        await terminal.press("m")
        await terminal.see("There is no mistake after this step.")
        await terminal.press("q")
        await terminal.see("Rematch as player 2 (r)")


@in_a_loop
async def test_units_have_the_replays_names_and_the_end_offers_more(tmp_path):
    scene = position("W1 W1 A1 W2\nW1 . . W2").set((0, 0), hp=3)
    async with started(header(scene, "human", "bot:greedy"), tmp_path / "game") as terminal:
        tiles = [(0, 0), (1, 0), (2, 0), (0, 1), (3, 0), (3, 1)]
        labels = [terminal.tile(*at)[1:5].strip() for at in tiles]
        assert labels == ["W1", "W2", "A3", "W4", "eW1", "eW2"]
        await terminal.press("d")
        assert terminal.tile(2, 0).endswith("15†18") and "Your Warrior W1" in terminal.words
        await terminal.press("q r")
        await terminal.see("Rematch as player 2 (r)")
        await terminal.press("w")
        await terminal.see("the true board")
        assert [terminal.tile(x, 0)[1:4] for x in (0, 3)] == ["W1₁", "W1₂"]
        await terminal.press("q")
        await terminal.pilot.press("r")
    assert [each.name for each in terminal.app.next_game.players] == ["bot:greedy", "human"]
