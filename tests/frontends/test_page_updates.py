"""The replay page takes newer data while it is open, as `view` hands it."""

import pytest

from devtools.browser import chromium, find_chromium
from llm_arena.ui.replay.loading import load_review
from llm_arena.ui.web.data import page_data
from llm_arena.ui.web.page import render_page
from tests.conftest import missing

pytestmark = [pytest.mark.slow, pytest.mark.xdist_group("chromium")]


def test_a_page_that_took_newer_data_is_as_one_made_from_it(hostile_game, tmp_path):
    if not find_chromium():
        missing("Chromium is not on PATH")
    lines = (hostile_game / "transcript.jsonl").read_text().splitlines(keepends=True)
    reviews = []
    for length in (3, len(lines) // 2, len(lines) - 1):
        (tmp_path / "transcript.jsonl").write_text("".join(lines[:length]))
        reviews.append(load_review(tmp_path))
    early, middle, late = reviews
    with chromium() as browser:
        page, errors = browser.new_page(), []
        page.on("pageerror", lambda error: errors.append(error))

        def shown(review, key, *newer):
            (tmp_path / "page.html").write_text(render_page(review))
            page.goto("about:blank")
            page.goto((tmp_path / "page.html").as_uri())
            page.keyboard.press(key)
            for each in newer:
                page.evaluate("data => takeNewer(data)", page_data(each))
            return sorted(page.inner_text("main").split("\n")), page.inner_html("#chart")

        assert shown(early, "End", middle, late) == shown(late, "End")  # it follows the end
        assert shown(middle, "ArrowRight", late) == shown(late, "ArrowRight")  # or stays put
    assert not errors
