"""`view` in Chromium and Firefox, while a scripted player's run is played."""

import threading
from concurrent.futures import ThreadPoolExecutor
from itertools import count

import pytest
from playwright.sync_api import expect
from selenium.common.exceptions import StaleElementReferenceException
from selenium.webdriver.common.keys import Keys
from selenium.webdriver.support.ui import Select, WebDriverWait

from devtools.browser import chromium, find_chromium, find_firefox, firefox
from llm_arena import run_tournament
from llm_arena.ui.viewer import index
from tests.conftest import missing
from tests.support.hostile import HOSTILE, SPELT_OUT
from tests.support.server import Say
from tests.support.viewer import served

pytestmark = [pytest.mark.slow, pytest.mark.xdist_group("chromium")]

PATIENCE = 120  # seconds
FIRST, SECOND = "0001-m-bot_greedy", "0001-bot_greedy-m"


class LiveRun:
    """Two games, one after the other. The model ends one turn each time that it is let."""

    def __init__(self, server, folder):
        self._allowed, self._numbers = threading.Semaphore(0), count(1)
        server.hook, server.demands_reasoning = self._answer, False
        players = [server.player("chat", "name=m", "price_in=3", "price_out=15"), "bot:greedy"]
        settings = {"players": players, "seeds": 1, "max_turns": 4, "maps": ["small"]}
        self.play = lambda: run_tournament(settings | {"concurrency": 1}, out=folder, workers=1)

    def _answer(self, body):
        self._allowed.acquire()

        def think(reply):
            thought = f"Thought {next(self._numbers)}. {HOSTILE}"
            reply["choices"][0]["message"]["reasoning_content"] = thought

        return Say([("end_turn", {"notes": ""})], edit=think)

    def allow(self, replies=1):
        self._allowed.release(replies)


@pytest.fixture
def live(server, tmp_path, monkeypatch):
    """A viewer of an empty folder, and a run that begins there when it is started."""
    monkeypatch.setattr(index, "user_cache_path", lambda name: tmp_path / ".cache")
    run = LiveRun(server, tmp_path / "run")
    with served(tmp_path) as viewer, ThreadPoolExecutor(1) as pool:
        run.start = lambda: pool.submit(run.play)
        yield viewer, run
        run.allow(100)


def test_chromium_follows_a_run(live):
    if not find_chromium():
        missing("Chromium is not on PATH")
    viewer, run = live
    expect.set_options(timeout=PATIENCE * 1000)
    with chromium() as browser:
        context, errors, requests = browser.new_context(), [], []
        context.set_default_timeout(PATIENCE * 1000)
        context.on("weberror", lambda error: errors.append(error.error))
        context.on("console", lambda message: errors.append(message.text))
        context.on("request", lambda request: requests.append(request.url))
        page, game = context.new_page(), context.new_page()
        page.goto(viewer.url)
        expect(page.locator("#nothing")).to_be_visible()
        playing = run.start()
        page.click("#runs a")
        expect(page.locator("#progress")).to_have_text("0 of 2 finished, 1 playing")
        expect(page.locator("#cost")).to_have_text("$0.00")
        units = page.frame_locator("#live iframe").locator("#board .unit")
        expect(page.frame_locator("#live iframe").locator("#board")).to_be_visible()
        expect(units).to_have_count(0)
        page.evaluate("document.querySelector('iframe').contentWindow.isTheSame = true")
        page.focus("[name=min_cost]")
        game.goto(viewer.url + page.get_attribute("#live h3 a", "href"))

        run.allow()
        for each in (page, game):
            expect(each.locator("#live .thinking")).to_have_text(f"Thought 1. {SPELT_OUT}")
        expect(page.locator("#cost")).not_to_have_text("$0.00")
        expect(units.first).to_be_visible()
        expect(game.locator("#board .unit").first).to_be_visible()
        assert page.evaluate("document.querySelector('iframe').contentWindow.isTheSame")
        expect(page.locator("[name=min_cost]")).to_be_focused()

        # The bot's view has none of the model's reasoning.
        game.click("#views .seat2")
        expect(game.locator("#live .thinking")).to_have_count(0)
        game.click("#views .seat0")

        # A reader who has gone back stays there, and one at the end follows it.
        game.keyboard.press("Home")
        game.keyboard.press("ArrowRight")
        game.keyboard.press("p")
        game.click("#messages summary >> nth=0")
        before = game.inner_text("#position")
        run.allow()
        expect(game.locator("#position")).not_to_have_text(before)
        assert game.input_value("#scrub") == "1"
        expect(game.locator("#messages details").first).to_have_attribute("open", "")
        game.click("#to-latest")
        expect(game.locator("#live .thinking")).to_contain_text("Thought 2.")
        run.allow()
        expect(game.locator("#live .thinking")).to_contain_text("Thought 3.")
        assert game.evaluate("now.step === last")

        expect(page.locator("#standings")).to_contain_text("no ratings yet")
        run.allow(100)
        result = playing.result()
        expect(game.locator("header")).to_contain_text("wins")
        expect(page.locator("#progress")).to_have_text("2 of 2 finished")
        expect(page.locator("#cost")).to_have_text(f"${result.cost:.4f}")
        expect(page.locator("#standings .standings")).to_contain_text("2-0-0")
        expect(page.locator("#live")).to_have_count(0)

        names = page.locator("#games .lead a")
        page.click("#games th >> text=Game")
        expect(names).to_have_text([FIRST, SECOND])
        page.select_option("[name=player]", "m")
        page.select_option("[name=result]", "win")
        expect(page.locator("#matching")).to_have_text("0 of 2 games")
        page.select_option("[name=result]", "loss")
        names.first.click()
        page.click("a[href^='/runs/']")
        expect(page.locator("[name=result]")).to_have_value("loss")
        expect(names).to_have_text([FIRST, SECOND])
        page.fill("[name=min_cost]", "50")
        expect(names).to_have_count(0)
        page.click("text=Clear the filters")
        expect(page.locator("[name=min_cost]")).to_have_value("")
        expect(names).to_have_count(2)

        page.set_viewport_size({"width": 390, "height": 800})
        assert page.evaluate("document.documentElement.scrollWidth") == 390
        assert names.first.bounding_box()["x"] < 100
    assert not errors and all(url.startswith(viewer.url) for url in requests)


def test_firefox_follows_a_run_and_opens_a_game(live):
    if not (programs := find_firefox()):
        missing("Firefox is not on PATH, or geckodriver is neither there nor in GECKODRIVER")
    viewer, run = live
    with firefox(*programs) as browser:
        wait = WebDriverWait(browser, PATIENCE, 0.1, [StaleElementReferenceException])

        def find(selector, words=""):
            def first(_):
                found = browser.find_elements("css selector", selector)
                return next((each for each in found if words in each.text), None)

            return wait.until(first, f"{selector} never had {words!r}")

        browser.get(viewer.url)
        playing = run.start()
        find("#runs a").click()
        run.allow()
        find("#live .thinking", "Thought 1.")
        browser.switch_to.frame(find("#live iframe"))
        find("#board .unit")
        browser.switch_to.default_content()
        find("#live h3 a").click()
        find("#live-state", "Playing")
        run.allow()
        find("#live .thinking", f"Thought 2. {SPELT_OUT}")
        find("body").send_keys(Keys.HOME, Keys.RIGHT)
        find("#thinking", "Thought 1.")
        find("a[href^='/runs/']").click()
        run.allow(100)
        playing.result()
        find("#standings .standings", "2-0-0")
        Select(find("[name=player]")).select_by_value("m")
        Select(find("[name=result]")).select_by_value("win")
        find("#matching", "0 of 2 games")
