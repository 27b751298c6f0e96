"""The replay page, in headless Chromium."""

import json
import re
from pathlib import Path

import pytest
from playwright.sync_api import expect

from devtools.browser import chromium, find_chromium
from llm_arena import play_match
from llm_arena.game.outcome import material
from llm_arena.ui.replay.loading import load_review
from llm_arena.ui.replay.scene import Scene
from llm_arena.ui.web.page import write_page
from tests.conftest import missing
from tests.support.hostile import SPELT_OUT
from tests.support.server import Say

pytestmark = pytest.mark.xdist_group("chromium")


@pytest.fixture(scope="module")
def browser():
    if not find_chromium():
        missing("Chromium is not on PATH")
    with chromium() as running:
        yield running


@pytest.fixture
def visit(browser, tmp_path):
    """Opens a game's page. At the end, it must have asked for nothing and reported no error."""
    page, requests, errors = browser.new_page(offline=True), [], []
    page.on("request", lambda request: requests.append(request.url))
    page.on("pageerror", lambda error: errors.append(error))
    page.on("console", lambda message: errors.append(message.text))
    path = tmp_path / "page.html"

    def open_page(folder, link=""):
        review = load_review(folder)
        write_page(review, path)
        page.goto(path.as_uri() + link)
        return page, review

    yield open_page
    page.close()
    assert {url.partition("#")[0] for url in requests} == {path.as_uri()} and not errors


def step(page):
    return int(re.search(r"\d+", page.inner_text("#position"))[0])


@pytest.mark.slow
def test_keys_buttons_and_the_scrubber_step(visit, hostile_game):
    page, review = visit(hostile_game)
    last = len(review.moments) - 1
    for key, expected in [("ArrowRight", 1), ("ArrowDown", 4), ("ArrowLeft", 3), ("End", last)]:
        page.keyboard.press(key)
        assert step(page) == expected
    for button, expected in [("next-fault", 1), ("next-fault", 2), ("forward", 3), ("back", 2)]:
        page.click(f"#{button}")
        assert step(page) == expected
    assert page.locator("#calls .refused").count() == 2
    page.click("#scrub")
    assert abs(step(page) - last / 2) <= 1
    page.click("#calls button >> nth=0")
    assert review.moments[step(page) - 1].seat != review.moments[step(page)].seat


@pytest.mark.slow
def test_play_runs_until_it_is_paused_or_the_game_ends(visit, hostile_game):
    page, review = visit(hostile_game)
    page.clock.install()
    page.clock.pause_at("2100-01-01")
    page.keyboard.press("Space")
    page.clock.run_for(1500)
    page.click("#play")
    page.clock.run_for(5000)
    assert step(page) == 3
    page.click("#play")
    page.clock.run_for(700 * len(review.moments))
    assert (step(page), page.inner_text("#play")) == (len(review.moments) - 1, "Play")


@pytest.mark.slow
def test_a_link_opens_its_step_and_view(visit, hostile_game):
    page, _ = visit(hostile_game, "#step=9&view=2")
    assert step(page) == 9 and page.inner_text("#views [aria-pressed=true]").startswith("2.")
    page.click("#forward")
    page.click("#views button >> nth=1")
    expect(page).to_have_url(re.compile("#step=10&view=1$"))
    assert page.get_attribute("#link", "href") == "#step=10&view=1"
    page.evaluate("location.hash = '#step=nonsense&view=99'")
    expect(page.locator("#position")).to_contain_text("Step 0 ")


@pytest.mark.slow
def test_every_view_draws_what_the_engine_says(visit, tmp_path):
    play_match(["bot:greedy"] * 4, map="crossfire", seed=2, max_turns=8, out=tmp_path / "game")
    page, review = visit(tmp_path / "game")
    assert len(review.moments) > 200
    for index in range(len(review.moments) - 1, 0, -41):
        truth = review.moments[index].state
        page.fill("#scrub", str(index))
        assert f"{round(material(truth, 1)):,} material" in page.inner_text(".player.seat1")
        for viewer in range(5):
            scene = Scene.seen_by(viewer, truth)
            titles = " ".join(page.locator("#board .unit title").all_text_contents())
            drawn = {tuple(map(int, t)) for t in re.findall(r"\((\d+),(\d+)\), (\d+) of", titles)}
            assert drawn == {(*unit.at, unit.hp) for unit in scene.state.units.values()}
            assert page.locator("#board .clear").count() == scene.visible.bit_count()
            page.keyboard.press("v")


@pytest.mark.slow
def test_what_a_model_wrote_is_shown_and_never_run(visit, hostile_game):
    page, _ = visit(hostile_game, "#step=1")
    page.keyboard.press("p")
    first = json.loads((hostile_game / "requests.json").read_text())[0]["messages"]
    expect(page.locator("#messages pre")).to_have_count(3)
    system, _, user = page.locator("#messages pre").all_text_contents()
    assert [system, user] == [message["content"] for message in first]
    for place, opening in {"#thinking": "thinking", "#said": "said", "#notes": "noted"}.items():
        assert page.text_content(place) == f"{opening} {SPELT_OUT}"
    assert page.title().startswith(SPELT_OUT) and SPELT_OUT in page.text_content(".player small")
    assert "3,000 tokens in" in page.inner_text("#usage") and "$0.0123" in page.inner_text(
        "#players"
    )
    page.keyboard.press("r")
    assert page.text_content("#call").startswith(SPELT_OUT)
    assert page.evaluate("[window.ran, document.images.length]") == [None, 0]


@pytest.mark.slow
def test_a_blunder_opens_its_better_turn_which_can_be_played(visit, blundered):
    page, _ = visit(blundered)
    assert "chance of winning" in page.inner_text("#chart-title")
    assert page.locator("#chart .blunder").count() == 1
    page.keyboard.press("b")
    assert page.inner_text("#label").lower() == "blunder"
    assert page.locator("#better li").all_inner_texts() == ["move W1 7 0", "seize W1"]
    assert page.locator("#board .planned").count() == 2 and page.inner_text("#said") == "I rest."
    page.keyboard.press("ArrowRight")
    expect(page.locator(".unit.seat1 title")).to_contain_text("(7,0)")
    page.keyboard.press("t")
    expect(page.locator(".unit.seat1 title")).to_contain_text("(5,0)")
    page.keyboard.press("c")
    assert "Material" in page.inner_text("#chart-title")
    visit(blundered, "#turn=1&view=1&better=2")
    expect(page.locator("#story")).to_contain_text("captures the HQ")


@pytest.mark.slow
def test_an_agents_request_is_shown_with_what_was_sent(visit, server, tmp_path):
    server.queue.append(Say(text="Hold the bridge."))
    code = Path(__file__).parents[2] / "examples/plan_then_act.py"
    players = [f"{code}:Planner,model={server.player('chat')}", "bot:random"]
    page, _ = visit(play_match(players, max_turns=1, out=tmp_path / "game").dir)
    page.keyboard.press("ArrowRight")
    expect(page.locator("#said")).to_have_text("Hold the bridge.")
    page.locator("#prompt > summary").click()
    expect(page.locator("#messages")).to_contain_text("write a plan for this turn")
