"""A site of several boards, and a puzzle report, in Chromium on a phone and on wide screens."""

import re
from itertools import combinations

import pytest

from devtools.browser import chromium, find_chromium
from llm_arena import leaderboard, play_match, puzzles, run_tournament
from llm_arena.results.ratings.assemble import assemble
from llm_arena.results.ratings.gather import gather
from llm_arena.support.text import abbreviated, dollars
from llm_arena.ui.web.back_links import find_back_link
from llm_arena.ui.web.report import write_report
from llm_arena.ui.web.site import entrant_page, write_site
from tests.conftest import missing
from tests.support.server import Say, Server

pytestmark = pytest.mark.xdist_group("site")
LONG = [
    f"scripted:example-lab/long-model-name-{size}-instruct-2026-preview" for size in ("8b", "9b")
]
PHONE = {"width": 390, "height": 800}

# The texts of the names that have a line break between two letters or digits.
BROKEN_NAMES = """() => [...document.querySelectorAll(".name, h2, h3, .result")].filter(name =>
  [...name.childNodes].some(text => text.nodeType === 3 && [...text.data].some((_, at) => {
    if (!/^[a-z0-9]{2}$/i.test(text.data.slice(at, at + 2))) return false;
    const range = new Range();
    range.setStart(text, at);
    range.setEnd(text, at + 2);
    return new Set([...range.getClientRects()].map(box => box.top)).size > 1;
  }))).map(name => name.textContent)"""
# The rows that show no name, or nothing beside it, once their tables are scrolled to the end.
NAMELESS_ROWS = """() => [...document.querySelectorAll(".scroll")].flatMap(scroll => {
  scroll.scrollLeft = 10000;
  const frame = scroll.getBoundingClientRect();
  return [...scroll.querySelectorAll("tbody tr")].filter(row => {
    const name = row.querySelector(".name").getBoundingClientRect();
    return name.left < frame.left - 1 || name.right > frame.right - 100;
  }).map(row => row.textContent);
})"""
BOXES = "all => all.map(each => each.getBoundingClientRect().toJSON())"


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("boards")
    with Server() as server:
        server.brain = lambda prompt, replies: [("end_turn", {"notes": ""})]
        one, two = (server.player("chat", f"name={n}", "price_in=3", "price_out=15") for n in LONG)
        runs = {
            "duels": {"players": [one, two, "bot:greedy"], "max_turns": 3},
            "short": {"players": [one, "bot:greedy"]},
            "teams": {"players": [[one, "bot:tactician"], "bot:greedy"], "mode": "2v2"},
            "all": {
                "players": [two, "bot:greedy", "bot:random"],
                "mode": "free-for-all",
                "seats": 3,
            },
        }
        for name, settings in runs.items():
            settings = {"name": "Boards", "seeds": 1, "max_turns": 2, "maps": ["small"], **settings}
            run_tournament(settings, out=folder / "runs" / name, workers=1)
        play_match([one, "bot:greedy"], map="small", seed=1, max_turns=3, out=folder / "runs/lone")
        server.queue.append(Say([("seize", {"unit": "W99"})]))
        tried = puzzles([one, two], count=2, out=folder / "puzzles", workers=1, concurrency=1)
    write_report(tried.report, tried.dir)
    sources = gather([folder / "runs"])
    write_site(assemble(sources), sources, folder / "site")
    return folder


@pytest.fixture(scope="module")
def page():
    if not find_chromium():
        missing("Chromium is not on PATH")
    with chromium() as browser:
        yield browser.new_page(offline=True)


@pytest.fixture
def visit(page, folder):
    def go(path, viewport=PHONE):
        page.set_viewport_size(viewport)
        page.goto((folder / path).as_uri())

    return go


@pytest.mark.slow
def test_a_cell_opens_the_games_that_it_counts_and_a_replay_leads_back(page, visit, folder):
    visit("site/index.html")
    cells = page.locator(".matrix a").evaluate_all("all => all.map(a => [a.hash, a.textContent])")
    assert len(cells) == 16 and len({anchor for anchor, _ in cells}) == 8
    page.locator(".matrix a").first.click()
    for anchor, record in cells:
        assert page.locator(f"{anchor} .watch").count() == sum(map(int, record.split("-")))
    assert page.locator("section").last.locator(".watch").count() == 1
    assert "Not rated: not played from every seat" in page.locator("section").last.inner_text()
    watch = page.locator(":target .watch").last
    address = watch.get_attribute("href")
    watch.click()
    back = page.get_attribute("#way-back", "href")
    page.click("#way-back")
    assert page.get_attribute("tr:target .watch", "href") == address
    again = find_back_link((folder / "site" / address).parent, back.partition("#")[2])
    assert again.address == back and find_back_link(folder / "runs/lone") is None


@pytest.mark.slow
def test_warnings_costs_and_teammates_are_where_they_belong(page, visit, folder):
    rated = leaderboard(folder / "runs")
    visit("site/index.html")
    shown = page.locator("#caveats li").all_inner_texts()
    assert any(each.startswith("Not rated") for each in shown)
    for number, board in enumerate(page.locator(".board").all(), 1):
        shown += [f"Board {number}: {each}" for each in board.locator("li").all_inner_texts()]
    assert shown == rated.warnings and any(each.startswith("Board 2") for each in shown)
    games = [game for source in gather([folder / "runs"]) for game in source.games]
    total = sum(tally.cost for game in games for tally in game.summary.tallies)
    assert total and f"Total cost: {dollars(total)}." in page.inner_text("header")
    visit(f"site/{entrant_page(LONG[0])}")
    links = page.locator(".examples a").all_inner_texts()
    assert not [each for each in links if re.search("against.*tactician", each)]
    assert any(each.endswith("with bot:tactician against bot:greedy") for each in links)


@pytest.mark.slow
def test_the_puzzle_report_has_costs_faults_and_a_way_back(page, visit):
    visit("puzzles/report.html")
    assert re.search(r"Total cost: \$0\.0*[1-9]", page.inner_text("header"))
    assert re.search(r"\$0\.\d+\s.*\s1 \w+", page.locator(".usage tbody tr").first.inner_text())
    page.locator(".failures a").first.click()
    page.click("#way-back")
    assert page.url.endswith("puzzles/report.html")


@pytest.mark.slow
@pytest.mark.parametrize(("width", "height"), [(390, 800), (1366, 650), (1920, 1080)])
def test_every_page_can_be_read(page, visit, width, height):
    names = "games.html", entrant_page(LONG[0]), "../puzzles/report.html", "index.html"
    for name in names:
        visit(f"site/{name}", {"width": width, "height": height})
        assert page.evaluate("document.documentElement.scrollWidth") <= width
        assert all(0 < box["right"] <= width for box in page.locator(".watch").evaluate_all(BOXES))
        assert page.evaluate(BROKEN_NAMES) == page.evaluate(NAMELESS_ROWS) == []
    chart = page.locator(".costs:visible").first
    labels, frame = chart.locator(".label"), chart.evaluate_all(BOXES)[0]
    assert len(set(labels.all_text_contents())) == 3
    boxes = labels.evaluate_all(BOXES)
    assert all(frame["left"] <= box["left"] and box["right"] <= frame["right"] for box in boxes)
    for a, b in combinations(boxes, 2):
        apart = a["right"] <= b["left"] or b["right"] <= a["left"]
        assert apart or abs(a["top"] - b["top"]) >= 0.9 * a["height"]


@pytest.mark.slow
def test_the_colours_follow_the_screens(page, visit):
    visit("site/index.html")
    for scheme, is_light in (("dark", False), ("light", True)):
        page.emulate_media(color_scheme=scheme)
        colours = page.evaluate(
            "(s => [s.backgroundColor, s.color])(getComputedStyle(document.body))"
        )
        back, ink = (int(re.search(r"\d+", each)[0]) for each in colours)
        assert (back > 200, ink < 60) == (is_light, is_light)


@pytest.mark.parametrize(
    ("names", "short"),
    [
        (["bot:greedy", "openai:some-model-mini"], ["bot:greedy", "openai:…l-mini"]),
        (["lab:model-a-preview", "lab:model-b-preview"], ["lab:model-a-p…", "lab:model-b-p…"]),
        (["same-name-twice-over"] * 2, ["same-na…e-over"] * 2),
        (LONG, ["…-name-8b-ins…", "…-name-9b-ins…"]),
    ],
)
def test_names_are_cut_where_they_still_differ(names, short):
    assert abbreviated(names, 14) == short
