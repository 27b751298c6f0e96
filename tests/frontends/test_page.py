"""The replay page, in headless Chromium."""

import json
import re
import shlex
from pathlib import Path

import pytest
from playwright.sync_api import expect

from devtools.browser import chromium, find_chromium
from llm_arena import play_match
from llm_arena.game.outcome import material
from llm_arena.runs.match.setup import set_up
from llm_arena.ui.replay.loading import load_review
from llm_arena.ui.replay.scene import Scene
from llm_arena.ui.replay.timeline import Timeline
from llm_arena.ui.web.page import BackLink, write_page
from tests.conftest import missing
from tests.support.hostile import SPELT_OUT
from tests.support.server import Say

EXAMPLES = Path(__file__).parents[2] / "transcripts/examples"
# Every unit's code is 9 pixels high or more, and lies below its HP.
READABLE = """[...document.querySelectorAll("#board .code")].every((code) =>
  parseFloat(getComputedStyle(code).fontSize) * code.getScreenCTM().a >= 9
  && code.getBBox().y >= code.parentNode.querySelector(".hp").y.baseVal[0].value)"""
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

    def open_page(game, link=""):
        review = load_review(game) if isinstance(game, Path) else game
        write_page(review, path, back=BackLink("games.html", "All games"))
        page.goto("about:blank")
        page.goto(path.as_uri() + link)
        return page, review

    yield open_page
    page.close()
    assert {url.partition("#")[0] for url in requests} == {path.as_uri()} and not errors


def step(page):
    return page.inner_text("#position").split()[1]


def press(page, keys):
    for key in keys.split():
        page.keyboard.press(key)


@pytest.mark.slow
def test_keys_buttons_links_and_the_scrubber_step(visit, hostile_game):
    page, review = visit(hostile_game)
    stops = Timeline(review).stops
    assert page.get_attribute("#way-back", "href") == "games.html"
    assert "`llm-arena analyse`" in page.inner_text("#review")
    for key, expected in [("ArrowRight", "0.1"), ("ArrowDown", "1"), ("End", stops[-1].number)]:
        page.keyboard.press(key)
        assert step(page) == expected
    for button, expected in [("next-fault", "0.1"), ("next-fault", "0.2"), ("forward", "1")]:
        page.click(f"#{button}")
        assert step(page) == expected
    assert page.locator("#calls .refused").count() == 2
    page.click("#scrub")
    assert abs(int(page.input_value("#scrub")) - len(stops) / 2) <= 1

    page.evaluate("location.hash = '#turn=2&view=2'")  # before the turn's first call
    expect(page.locator("#story")).to_contain_text("Turn 2: player 2 is to play.")
    opening = next(s for s in stops if (s.turn.number, s.turn.seat) == (1, 2))
    link = f"#step={opening.at}&turn=2&seat=2&view=2"
    expect(page).to_have_url(re.compile(f"{link}$"))
    page.evaluate("delete Navigator.prototype.clipboard")  # as over plain http
    page.evaluate("addEventListener('copy', (event) => { window.copied = event.target.value; })")
    page.click("#link")
    assert page.evaluate("window.copied").endswith(link)
    assert page.inner_text("#offer-status") == "Copied."
    page.evaluate("location.hash = '#step=nonsense&view=99'")
    expect(page.locator("#position")).to_contain_text("Step 0 ")


@pytest.mark.slow
def test_play_runs_until_it_is_paused_or_the_game_ends(visit, hostile_game):
    page, review = visit(hostile_game)
    stops = Timeline(review).stops
    page.clock.install()
    page.clock.pause_at("2100-01-01")
    page.keyboard.press("Space")
    page.clock.run_for(1500)
    page.click("#play")
    page.clock.run_for(5000)
    assert step(page) == stops[3].number
    page.click("#play")
    page.clock.run_for(700 * len(stops))
    assert (step(page), page.inner_text("#play")) == (stops[-1].number, "Play")


@pytest.mark.slow
def test_a_players_view_hides_the_rest_until_it_is_revealed(visit, hostile_game):
    page, review = visit(hostile_game, "#step=0.1&view=2")
    press(page, "p")
    secrets = [f"{word} {SPELT_OUT}" for word in ("thinking", "said", "noted")]
    secrets += ["unknown unit", "refused", "tokens", "$0.0", "Turn 1 of 6.", review.headline]
    assert "gold" not in page.inner_text(".player.seat1")
    assert [each for each in secrets if each in page.inner_text("body")] == []
    assert not page.get_attribute("#chart .faults", "d")
    page.click("#reveal")
    assert [each for each in secrets if each not in page.inner_text("body")] == []
    assert "could not know" in page.inner_text("#secrecy")
    press(page, "v v")  # another view hides again
    page.fill("#scrub", "5")  # the enemy has built a unit, out of sight
    assert "0 material in sight" in page.inner_text(".player.seat2")
    assert "create_unit" not in page.inner_text("main")
    seen = page.get_attribute("#chart .line.seat2", "d")
    press(page, "x")
    assert "create_unit" in page.inner_text("#calls")
    assert page.get_attribute("#chart .line.seat2", "d") != seen


@pytest.mark.slow
def test_the_command_plays_on_from_the_position_shown(visit, hostile_game):
    page, review = visit(hostile_game, "#step=7")
    page.click("#continue")
    *_, option, name, at, number = shlex.split(page.input_value("#offer-text"))
    assert (option, name) == ("--from", hostile_game.name)
    assert str(hostile_game.parent) not in page.content()
    assert at == "--at"
    shown = Timeline(review).stops[int(page.input_value("#scrub"))].moment.state
    start = set_up(["bot:random"] * 2, start_from=hostile_game, at=int(number)).opening()
    assert (start.units, start.gold, start.mover) == (shown.units, shown.gold, shown.mover)


@pytest.mark.slow
def test_every_view_of_a_team_game_draws_what_the_engine_says(visit, tmp_path):
    game = play_match(
        ["bot:greedy"] * 4, map="crossfire", teams="2v2", seed=2, max_turns=8, out=tmp_path / "game"
    )
    page, review = visit(game.dir)
    assert page.title().startswith("Team 1 (1. bot:greedy, 3. bot:greedy) vs Team 2 (2. ")
    assert page.locator(".team").first.locator(".seat1, .seat3").count() == 2
    assert "cannot be judged" in page.inner_text("#review")
    first, _, third, _ = review.outcome.scores
    assert f"team 1 has {round(first + third):,} " in page.inner_text("#scores")
    stops = Timeline(review).stops
    assert len(stops) > 200
    for index in range(len(stops) - 1, 0, -61):
        truth = stops[index].moment.state
        page.fill("#scrub", str(index))
        assert f"{round(material(truth, 1)):,} material" in page.inner_text(".player.seat1")
        assert page.locator("#board rect.token").count() == len([*truth.army(2), *truth.army(4)])
        for viewer in range(5):
            scene = Scene.seen_by(viewer, truth)
            titles = " ".join(page.locator("#board .unit title").all_text_contents())
            drawn = {tuple(map(int, t)) for t in re.findall(r"\((\d+),(\d+)\), (\d+) of", titles)}
            assert drawn == {(*unit.at, unit.hp) for unit in scene.state.units.values()}
            assert page.locator("#board .clear").count() == scene.visible.bit_count()
            page.keyboard.press("v")


@pytest.mark.slow
def test_what_a_model_wrote_is_shown_and_never_run(visit, hostile_game):
    page, _ = visit(hostile_game, "#step=0.1")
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
    page.keyboard.press("ArrowDown")  # which scrolls the prompt
    assert step(page) == "0.1"
    page.keyboard.press("r")
    assert page.text_content("#call").startswith(SPELT_OUT)
    assert page.evaluate("[window.ran, document.images.length]") == [None, 0]


@pytest.mark.slow
def test_a_blunder_has_a_better_turn_and_a_reply_that_play_as_any_turn(visit, blundered):
    page, _ = visit(blundered, "#step=2")
    assert "chance of winning" in page.inner_text("#chart-title")
    assert page.inner_text("#chart-scale").split() == ["100%", "50%", "0%"]
    assert "blunder" in page.inner_text("#chart-key")
    page.click(".dot.blunder")
    assert (step(page), page.inner_text("#label").lower()) == ("0", "blunder")
    assert "could have won by seizing the HQ at (7,0) with Warrior W1" in page.inner_text("#story")
    assert page.locator("#board .habit-tile").count() == 2
    page.clock.install()
    press(page, "ArrowRight t ArrowRight")
    assert page.locator("#calls code").all_inner_texts() == ["move W1 7 0", "seize W1"]
    assert "(7,0)" in page.text_content("#board .unit.seat1 title")
    assert "I rest." not in page.inner_text("main")
    page.click("#play")
    assert "captures the HQ" in page.inner_text("#story")
    page.click("#variations [data-kind=reply]")
    press(page, "Space")
    page.clock.run_for(3000)
    assert "Player 2's Warrior W1 captures the HQ" in page.inner_text("#story")
    press(page, "Escape c")
    assert "(5,0)" in page.text_content("#board .unit.seat1 title")
    assert page.inner_text("#said") == "I rest." and "Material" in page.inner_text("#chart-title")
    press(page, "v v")
    assert not page.locator("#variations button, .dot.seat1, #label:visible").count()
    visit(blundered, "#turn=1&view=1&better=2")
    expect(page.locator("#story")).to_contain_text("captures the HQ")


@pytest.mark.slow
def test_a_real_game_is_ranked_and_can_be_read_on_a_small_screen(visit, blundered):
    blunder = load_review(blundered).judgements[0]
    review = load_review(EXAMPLES / "model-vs-master")
    losses = {(1, 4): 12, (2, 5): 30, (1, 7): 6, (1, 11): 25, (1, 12): 1}
    change = {
        "better": None,
        "reply": None,
        "true_before": 50,
        "true_chance": 40,
        "ends_game": False,
    }
    review.judgements = [
        blunder.model_copy(
            update=change | {"seat": seat, "turn": turn, "ply": 2 * turn + seat - 1, "loss": loss}
        )
        for (seat, turn), loss in losses.items()
    ]
    page, _ = visit(review, "#view=1")
    for key, turn in [("b", 12), ("b", 5), ("b", 8), ("m", 12)]:
        press(page, key)
        assert page.inner_text("#turn-title").startswith(f"Turn {turn} of 30: model")
    for width, height in [(1366, 650), (390, 700)]:
        page.set_viewport_size({"width": width, "height": height})
        page.click("#ranking button >> nth=0")
        for part in ("#board", "#change"):
            expect(page.locator(part)).to_be_in_viewport(ratio=0.99)
        page.wait_for_function(f"() => {READABLE}")
        assert page.evaluate("document.documentElement.scrollWidth") == width


@pytest.mark.slow
def test_the_key_explains_a_variants_marks_and_a_puzzle_has_its_solution(visit):
    page, _ = visit(EXAMPLES / "all-variants")
    press(page, "End")
    marks = set("".join(page.locator("#board .marks").all_text_contents()))
    page.click("nav [popovertarget=key]")
    assert marks and marks <= set(page.locator("#key .marks").all_text_contents())
    assert "facing" in page.inner_text("#key") and "Height" in page.inner_text("#key")
    visit(EXAMPLES / "puzzles/games/0001-bot_greedy-judge", "#solution=99")
    assert "The goal is to win in this turn." in page.inner_text("header")
    assert "captures the HQ" in page.inner_text("#story")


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
